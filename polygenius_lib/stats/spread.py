"""A normal model in which both the mean and the log variance are linear in some terms."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from polygenius_lib.stats.quasi_newton import quasi_newton

_STEPS = 200
_ROUNDING = 1e-24  # a residual variance under this share of the mean square is rounding error


class Spread(NamedTuple):
    """Coefficients, with a row per score and a column per term."""

    means: np.ndarray
    log_variances: np.ndarray


def fit_spread(design: np.ndarray, scores: Iterable[np.ndarray]) -> Spread:
    """Least squares for each score's mean, then a gamma regression of its squared residuals.

    The first row of ``design`` is the intercept. Values that are not finite are skipped. A score
    with nothing left to vary gets NaN.
    """
    inverse, fits = np.linalg.pinv(design @ design.T), []
    for values in scores:
        finite = np.isfinite(values)
        if finite.all():
            fits.append(_fit(design, inverse, values))
        else:
            part = design[:, finite]
            fits.append(_fit(part, np.linalg.pinv(part @ part.T), values[finite]))
    return Spread(*np.reshape(fits, (-1, 2, len(design))).swapaxes(0, 1))


def _fit(design: np.ndarray, inverse: np.ndarray, values: np.ndarray) -> np.ndarray:
    mean = inverse @ (design @ values)
    squares = (values - mean @ design) ** 2
    if squares.sum() <= _ROUNDING * (values @ values):
        return np.full((2, len(design)), np.nan)

    def gradients(_models: np.ndarray, at: np.ndarray, _rough: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            return (squares * np.exp(-at @ design) - 1) @ design.T

    # With a log link the expected information is constant, so its inverse is the one above.
    # statsmodels' GLM solves for it afresh in each step, and takes seconds a score on a biobank.
    start = np.log(squares.mean()) * np.eye(1, len(design))
    for caution in (1, 10, 100):  # very unequal variances can make the first step overshoot
        [log_variance] = quasi_newton(gradients, start, inverse[None] / caution, 1.0, _STEPS)
        if not np.isnan(log_variance[0]):
            break
    return np.array([mean, log_variance])
