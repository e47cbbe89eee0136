"""The three likelihoods behind one interface, so that one solver serves them all."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from polygenius_lib.kernels import exponential, fine_gray, products, regression
from polygenius_lib.stats import matrices
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import risk_sets, times_of


class Slopes(NamedTuple):
    """Each model's gradient, and the by-product of Fine-Gray's: its baseline hazard's steps."""

    gradients: np.ndarray
    steps: np.ndarray


class Origin(NamedTuple):
    """What is added to each person's risk, and the outcome from which their residual is taken."""

    offset: np.ndarray
    outcomes: np.ndarray


class Likelihood(ABC):
    """A log-likelihood, as a function of each person's linear predictor: their risk."""

    intercept: float | None  # where a fit starts; None if the model has none
    event_times = np.empty(0)  # at which a baseline hazard steps
    unit = 1.0  # the size of a coefficient that counts as large

    @abstractmethod
    def value(self, risk: np.ndarray) -> float: ...

    @abstractmethod
    def residuals(self, risk: np.ndarray) -> np.ndarray:
        """The log-likelihood's derivative with respect to each person's risk."""

    @abstractmethod
    def weights(self, risk: np.ndarray) -> np.ndarray:
        """Each person's weight in the information."""

    def information(self, design: np.ndarray, score: np.ndarray, risk: np.ndarray) -> np.ndarray:
        """Of the model with this score, in the precision of the design."""
        return matrices.gram(design, score, self.weights(risk))

    def gradients(self, design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray) -> Slopes:
        """The gradient of each score's model."""
        risks = matrices.predict(design, scores, coefficients)
        return Slopes(matrices.project(design, scores, self.residuals(risks)), risks[:, :0])

    def hazards(self, steps: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Each model's cumulative hazard at ``times``, for someone whose risk is 0."""
        passed = np.searchsorted(self.event_times, times, side="right")
        return np.take(np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0))), passed, axis=1)


class CompiledLikelihood(Likelihood):
    """One whose gradients come from a kernel, in either precision and from any origin."""

    _outcomes: np.ndarray

    @abstractmethod
    def gradients_from(
        self, origin: Origin, design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray
    ) -> Slopes:
        """The gradient of each score's model, in the precision of the arrays."""

    def gradients(self, design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray) -> Slopes:
        origin = Origin(matrices.NO_OFFSET, self._outcomes)
        return self.gradients_from(origin, design, scores, coefficients)

    def origin_at(self, risk: np.ndarray) -> tuple[Origin, np.ndarray]:
        """A model as an origin in single precision, and the residuals that this leaves out."""
        offset = risk.astype(np.float32)
        expected = self._outcomes - self.residuals(offset.astype(float))
        rounded = expected.astype(np.float32)
        return Origin(offset, rounded), self.residuals(risk) + (expected - rounded)


def _regression_gradients(
    origin: Origin, design: np.ndarray, scores: np.ndarray, at: np.ndarray, is_logistic: bool
) -> np.ndarray:
    totals, models = np.zeros(at.shape), matrices.models(design, scores, at, origin.offset)
    regression.gradients(models, origin.outcomes, is_logistic, totals)
    return totals


class Logistic(CompiledLikelihood):
    def __init__(self, response: Response) -> None:
        self._outcomes = response.case.astype(float)
        cases = self._outcomes.sum()
        self.intercept = float(np.log((cases + 0.5) / (len(response) - cases + 0.5)))

    def value(self, risk: np.ndarray) -> float:
        softplus = np.maximum(risk, 0) + np.log1p(_exp(-np.abs(risk)))
        return float(self._outcomes @ risk - softplus.sum())

    def residuals(self, risk: np.ndarray) -> np.ndarray:
        work = _exp(risk)
        regression.to_residuals(work, self._outcomes, True)
        return work

    def weights(self, risk: np.ndarray) -> np.ndarray:
        size = np.abs(self.residuals(risk))
        size *= 1 - size
        return size

    def gradients_from(
        self, origin: Origin, design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray
    ) -> Slopes:
        totals = _regression_gradients(origin, design, scores, coefficients, is_logistic=True)
        return Slopes(totals, totals[:, :0])


def _exp(risk: np.ndarray) -> np.ndarray:
    """Several times faster than NumPy's, on a processor without AVX-512."""
    ratio = np.empty(len(risk))
    exponential.exponentiate(matrices.as_rows(risk), ratio)
    return ratio


class FineGray(CompiledLikelihood):
    """Efron's partial likelihood on Fine-Gray risk sets, for people in time order."""

    intercept = None

    def __init__(self, ordered: Response) -> None:
        self._sets = risk_sets(ordered)
        self._cases, self._outcomes = np.flatnonzero(ordered.case), ordered.case.astype(float)
        self.event_times = times_of(ordered)[self._sets.first[:-1]]

    def _sums(self, values: np.ndarray) -> np.ndarray:
        sums = np.empty(len(self._cases))
        fine_gray.efron_sums(values, self._sets, sums)
        return sums

    def value(self, risk: np.ndarray) -> float:
        return float(risk[self._cases].sum() - np.log(self._sums(_exp(risk))).sum())

    def residuals(self, risk: np.ndarray) -> np.ndarray:
        return self._residuals(_exp(risk))

    def weights(self, risk: np.ndarray) -> np.ndarray:
        return self._expected(_exp(risk))

    def _residuals(self, ratio: np.ndarray) -> np.ndarray:
        residuals, steps = np.empty(len(ratio)), np.empty(len(self.event_times))
        fine_gray.residuals(ratio, self._outcomes, self._sets, residuals, steps)
        return residuals

    def _expected(self, ratio: np.ndarray) -> np.ndarray:
        """Each person's expected diagnoses."""
        return self._outcomes - self._residuals(ratio)

    def information(self, design: np.ndarray, score: np.ndarray, risk: np.ndarray) -> np.ndarray:
        ratio = _exp(risk)
        rounded = ratio.astype(design.dtype, copy=False)
        work = matrices.scratch("weighted term", ratio.shape, design.dtype)
        terms = (np.multiply(rounded, x, out=work) for x in (*design, score))
        sums = np.array([self._sums(rounded), *map(self._sums, terms)])
        means = sums / sums[0]
        return matrices.gram(design, score, self._expected(ratio)) - means @ means.T

    def gradients_from(
        self, origin: Origin, design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray
    ) -> Slopes:
        # Each model's residuals go where the hazard ratios of the one before it were.
        work = matrices.scratch("hazard ratios", (len(scores) + 1, scores.shape[1]), scores.dtype)
        ratios, residuals = work[1:], work[:-1]
        products.combine(matrices.models(design, scores, coefficients, origin.offset), True, ratios)
        steps = np.empty((len(scores), len(self.event_times)))
        for m in range(len(scores)):
            fine_gray.residuals(ratios[m], origin.outcomes, self._sets, residuals[m], steps[m])
        return Slopes(matrices.project(design, scores, residuals), steps)


class Linear(CompiledLikelihood):
    """Least squares, in units of the outcome's variance."""

    def __init__(self, response: Response) -> None:
        self._outcomes = matrices.as_rows(response.values)
        self.intercept = float(self._outcomes.mean())
        self.unit = float(self._outcomes.std()) or 1.0

    def value(self, risk: np.ndarray) -> float:
        return float(-np.sum((self._outcomes - risk) ** 2) / (2 * self.unit**2))

    def residuals(self, risk: np.ndarray) -> np.ndarray:
        return (self._outcomes - risk) / self.unit**2

    def weights(self, risk: np.ndarray) -> np.ndarray:
        return np.full(len(risk), self.unit**-2)

    def gradients_from(
        self, origin: Origin, design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray
    ) -> Slopes:
        totals = _regression_gradients(origin, design, scores, coefficients, is_logistic=False)
        return Slopes(totals / self.unit**2, totals[:, :0])

    def origin_at(self, risk: np.ndarray) -> tuple[Origin, np.ndarray]:
        # Residuals change alike from any origin, and a large mean would swamp single precision.
        zeros = np.zeros(len(risk), np.float32)
        return Origin(zeros, zeros), self.residuals(risk)
