"""A normal model in which both the mean and the log variance are linear in some terms."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

_STEPS, _TOLERANCE = 100, 1e-7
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
    log_variance = np.zeros(len(design))
    log_variance[0] = np.log(squares.mean())
    fitted, loss = log_variance @ design, np.inf
    step, change = np.zeros(len(design)), np.zeros(len(values))
    # With a log link the expected information is constant, so one inverse serves every step.
    for _ in range(_STEPS):
        with np.errstate(over="ignore"):
            ratios = squares * np.exp(-(fitted + change))
        tried = ratios.sum() + fitted.sum() + change.sum()
        if tried <= loss:
            loss, fitted, log_variance = tried, fitted + change, log_variance + step
            step = inverse @ (design @ (ratios - 1))
        else:
            step = step / 2
        if np.abs(step).max() < _TOLERANCE:
            break
        change = step @ design
    return np.array([mean, log_variance + step])
