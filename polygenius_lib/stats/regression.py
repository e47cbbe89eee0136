"""A regression with its standard errors, and what one more term adds to it.

A design has a row per term, a column per person and no intercept. Terms should be standardised:
convergence and collinearity are judged on that scale.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from polygenius_lib.stats import matrices
from polygenius_lib.stats.likelihoods import Likelihood, Linear
from polygenius_lib.stats.solver import FAILURES, Problem, Solution, solve_each


class Source(NamedTuple):
    """What a fit was made from, for its influence values."""

    problem: Problem
    solution: Solution
    score: np.ndarray
    free: np.ndarray


@dataclass(frozen=True)
class Fit:
    """A fitted model. If ``failure`` says why there is none, every number is NaN.

    A term that repeats earlier ones has coefficient 0 and no standard error.
    """

    intercept: float
    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    people: int
    failure: str | None = None
    source: Source | None = field(default=None, repr=False, compare=False)

    @property
    def se(self) -> np.ndarray:
        variances = np.diag(self.covariance)
        return np.sqrt(np.where(variances > 0, variances, np.nan))

    @property
    def terms(self) -> int:
        """How many coefficients were estimated, besides the intercept."""
        return int(np.count_nonzero(np.isfinite(self.se)))

    @property
    def degrees(self) -> int:
        """The residual degrees of freedom."""
        return self.people - 1 - self.terms

    def predict(self, design: np.ndarray) -> np.ndarray:
        """The linear predictor."""
        return linear_predictor(design, self.intercept, self.coefficients)


def linear_predictor(design: np.ndarray, intercept: float, coefficients: np.ndarray) -> np.ndarray:
    padded = np.concatenate([[intercept], coefficients, [0.0]])[None]
    return matrices.predict(matrices.as_rows(design), matrices.no_score(design.shape[1]), padded)[0]


def named_fit(problem: Problem, solution: Solution, score: np.ndarray | None) -> Fit:
    terms = slice(1, -1 if score is None else None)
    free = problem.free if score is None else problem.free_with_score
    coefficients = solution.coefficients[terms]
    people, likelihood = problem.design.shape[1], problem.likelihood
    if solution.failure:
        unknown = solution.information[terms, terms]
        return Fit(np.nan, coefficients, unknown, np.nan, people, FAILURES[solution.failure])
    source = Source(problem, solution, np.zeros(people) if score is None else score, free)
    risk = problem.risk(source.score, solution.coefficients)
    covariance = matrices.inverse_on(solution.information, free)[terms, terms]
    value = likelihood.value(risk)
    if isinstance(likelihood, Linear):  # the residual variance is estimated too
        unexplained = np.float64(-2 * value)
        with np.errstate(divide="ignore", invalid="ignore"):
            covariance = covariance * (unexplained / (people - free.sum()))
            variance = unexplained * likelihood.unit**2 / people
            value = float(-people / 2 * (np.log(2 * np.pi * variance) + 1))
    return Fit(
        float(solution.coefficients[0]), coefficients, covariance, value, people, None, source
    )


class Added(NamedTuple):
    """The fit whose last term is ``term``, after those of ``design``."""

    fit: Fit
    design: np.ndarray
    term: np.ndarray

    def risk(self, further: float = 0.0) -> np.ndarray:
        """The linear predictor, had the last coefficient been so much further from 0.

        The other coefficients move with it, to where they would then fit best.
        """
        fit = self.fit
        away_from_zero = np.copysign(1.0, fit.coefficients[-1])
        moved = fit.coefficients + away_from_zero * further * fit.covariance[-1] / fit.se[-1] ** 2
        coefficients = np.append(fit.intercept, moved)
        return matrices.predict(self.design, self.term[None], coefficients[None])[0]


class Nested:
    """The base model of a standardised design, to which terms can be added one at a time.

    ``near`` is this model on more people, or without its last terms. It saves time, and changes no
    answer.
    """

    base: Fit
    people: int
    _solution: Solution

    def __init__(
        self, likelihood: Likelihood, design: np.ndarray, near: "Nested | None" = None
    ) -> None:
        self.design, self.people = matrices.as_rows(design), design.shape[1]
        self._problem = Problem(likelihood, self.design)
        start, share = None, 1.0
        if near is not None and len(near.design) == len(design):
            start, share = near._solution, self.people / near.people
        elif near is not None and not near.base.failure:
            padded = np.pad(near._solution.coefficients, (0, len(design) - len(near.design)))
            start = self._problem.with_information(np.zeros(self.people), padded)
        self._solution = self._problem.fit_base(start, share)
        self.base = named_fit(self._problem, self._solution, None)

    def adding(self, term: np.ndarray) -> Added:
        """The model with one more standardised term."""
        [solution] = solve_each(self._problem, self._solution, term[None])
        return Added(named_fit(self._problem, solution, term), self.design, term)
