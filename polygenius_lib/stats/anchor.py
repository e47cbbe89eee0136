"""Gradients in single precision that are nearly as good as those in double.

A gradient is a sum of large residuals that almost cancel, which single precision does badly. So
it is split into the gradient of a nearby model, found once in double precision, and the change
from there, whose terms are all small.
"""

import numpy as np

from polygenius_lib.stats import matrices
from polygenius_lib.stats.likelihoods import CompiledLikelihood, Slopes

_ROUNDING = 1e-7  # of a gradient, as a share of its standard deviation
_LARGEST_RISK = 30  # exp overflows at 88, and a score has yet to be added


class Anchor:
    """The model with these ``coefficients`` and no score. ``rounded`` is the design in single."""

    def __init__(
        self,
        likelihood: CompiledLikelihood,
        design: np.ndarray,
        rounded: np.ndarray,
        coefficients: np.ndarray,
    ) -> None:
        self.coefficients, self._likelihood, self._design = coefficients, likelihood, rounded
        no_score = matrices.no_score(design.shape[1])
        [risk] = matrices.predict(design, no_score, coefficients[None])
        self._origin, self._residuals = likelihood.origin_at(risk)
        self._gradient = matrices.project(design, no_score, self._residuals[None])
        self.serves = fits_in_single(self._origin.offset)

    def gradients(self, scores: np.ndarray) -> np.ndarray:
        """Each score's gradient at the anchor."""
        gradients = self._gradient.repeat(len(scores), axis=0)
        gradients[:, -1] = matrices.dot_rows(scores, self._residuals)
        return gradients

    def changes(self, scores: np.ndarray, at: np.ndarray, informations: np.ndarray) -> Slopes:
        """What each score's gradient gains between the anchor and ``at``."""
        away = at - self.coefficients
        rounded = away.astype(np.float32)
        found = self._likelihood.gradients_from(self._origin, self._design, scores, rounded)
        skipped = (informations * (away - rounded)[:, None, :]).sum(axis=2)
        return found._replace(gradients=found.gradients - skipped)


def fits_in_single(risk: np.ndarray) -> bool:
    """Whether no outlier takes these linear predictors out of single precision's range."""
    return bool(max(risk.max(), -risk.min()) < _LARGEST_RISK)


def rounding_errors(informations: np.ndarray, inverses: np.ndarray) -> np.ndarray:
    """About how far single precision moves each model's least certain coefficient."""
    variances = informations.diagonal(axis1=1, axis2=2)[:, None, :]
    return _ROUNDING * np.sqrt(np.abs(inverses**2 * variances).sum(axis=2).max(axis=1))
