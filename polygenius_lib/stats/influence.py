"""Each person's influence on a fitted regression: R's ``dfbeta``, from which ``cluster`` follows.

Influence is linear, so that on any weighted sum of coefficients takes one pass over the people.
"""

from collections.abc import Callable, Sequence

import numpy as np

from polygenius_lib.stats import matrices
from polygenius_lib.stats.likelihoods import Likelihood
from polygenius_lib.stats.regression import Fit
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.risk_sums import RiskSums


class HazardSums:
    """Efron's risk-set sums of a Fine-Gray or Cox fit, for people in time order.

    Each diagnosis k has S₀(k) = Σⱼ wⱼₖ·exp(riskⱼ), and adds 1/S₀(k) to the baseline hazard. The
    censoring curve in the weights w is held fixed, as by R's ``finegray`` and ``coxph``.
    """

    def __init__(self, ordered: Response, risk: np.ndarray) -> None:
        self._sums, self._ratio = RiskSums(ordered), np.exp(risk)
        self._cases, self.times = self._sums.cases, self._sums.times
        self.steps = 1 / self._sums.of(self._ratio)
        self._expected = self._exposure(self.steps)

    def means(self, values: np.ndarray) -> np.ndarray:
        """The mean of ``values`` in each diagnosis's risk set."""
        return self._sums.of(self._ratio * values) * self.steps

    def score_residuals(self, values: np.ndarray, clock: np.ndarray | None = None) -> np.ndarray:
        """∫ g(t)·(x − x̄(t)) dM(t) for each person (Lin and Wei 1989).

        ``clock`` is g at each diagnosis, for a term whose effect changes with time.
        """
        means, steps, expected = self.means(values), self.steps, self._expected
        own = values[self._cases] - self._sums.tie_means(means)
        if clock is not None:
            own, steps, expected = clock * own, clock * steps, self._exposure(clock * steps)
        residuals = self._exposure(means * steps) - values * expected
        residuals[self._cases] += own
        return residuals

    def covariances(self, design: np.ndarray, clocks: list[np.ndarray]) -> list[np.ndarray]:
        """Σₖ g(k)·Cov(terms) over the risk sets, for each g. With g = 1 it is the information."""
        means = np.array([self.means(term) for term in design])
        weights = (self._exposure(clock * self.steps) for clock in clocks)
        return [
            matrices.gram(design[:-1], design[-1], weight)[1:, 1:] - (means * clock) @ means.T
            for clock, weight in zip(clocks, weights, strict=True)
        ]

    def of_hazard(self, weights: np.ndarray, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Influence on Σₖ weightsₖ/S₀(k) were the coefficients known, and its slope in each."""
        weighted = weights * self.steps
        influence = self._exposure(-weighted * self.steps)
        slopes = design @ influence
        influence[self._cases] += self._sums.tie_means(weighted)
        return influence, slopes

    def _exposure(self, values: np.ndarray) -> np.ndarray:
        return self._sums.exposure(values, self._ratio)


class FitInfluence:
    """Influence on the coefficients of one fit: its intercept, then each row of ``terms``.

    ``inverse`` is that of the information, with zeros for whatever was not estimated.
    """

    def __init__(
        self,
        terms: np.ndarray,
        inverse: np.ndarray,
        score_residuals: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self._terms, self._inverse, self._score_residuals = terms, inverse, score_residuals

    def on(self, weights: np.ndarray) -> np.ndarray:
        """Each person's influence on this weighted sum of the coefficients."""
        direction = self._inverse @ weights
        return self._score_residuals(direction[0] + direction[1:] @ self._terms)


class HazardInfluence(FitInfluence):
    """The same for a Fine-Gray or Cox fit, which has a baseline hazard too."""

    def __init__(
        self, ordered: Response, terms: np.ndarray, risk: np.ndarray, inverse: np.ndarray
    ) -> None:
        self.sums = HazardSums(ordered, risk)
        super().__init__(terms, inverse, self.sums.score_residuals)

    def on_hazard(self, weights: np.ndarray, slopes: np.ndarray | float = 0.0) -> np.ndarray:
        """On Σₖ weightsₖ/S₀(k), plus ``slopes`` times the coefficients."""
        influence, own_slopes = self.sums.of_hazard(weights, self._terms)
        return influence + self.on(np.append(0.0, slopes + own_slopes))


def fit_influence(
    likelihood: Likelihood,
    outcome: Response,
    terms: np.ndarray,
    risk: np.ndarray,
    inverse: np.ndarray,
) -> FitInfluence:
    """``outcome`` is as the model family sees it, and ``risk`` is the fitted linear predictor."""
    if outcome.time is not None:
        return HazardInfluence(outcome, terms, risk, inverse)
    residuals = likelihood.residuals(risk)
    return FitInfluence(terms, inverse, lambda values: values * residuals)


def clustered_errors(
    fit: Fit, outcome: Response, clusters: np.ndarray | None, terms: Sequence[int] | None = None
) -> np.ndarray:
    """The standard errors of these ``terms``, or of all. Among families they are the sandwich's."""
    wanted = np.arange(len(fit.coefficients))[slice(None) if terms is None else list(terms)]
    if clusters is None or fit.source is None:
        return fit.se[wanted]
    problem, solution, score, free = fit.source
    risk = problem.risk(score, solution.coefficients)
    inverse = matrices.inverse_on(solution.information, free)
    design = np.vstack([problem.design, score])
    influence = fit_influence(problem.likelihood, outcome, design, risk, inverse)
    sums = (np.bincount(clusters, influence.on(each)) for each in np.eye(len(free))[1 + wanted])
    return np.where(np.isnan(fit.se[wanted]), np.nan, [*map(np.linalg.norm, sums)])
