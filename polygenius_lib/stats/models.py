"""Logistic, Fine-Gray and linear regression, chosen by the kind of response.

A design has a row per term, a column per person and no intercept. Terms should be standardised:
convergence and collinearity are judged on that scale.
"""

from dataclasses import dataclass

import numpy as np

from polygenius_lib.stats import matrices
from polygenius_lib.stats.likelihoods import Linear, likelihood_of
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.solver import FAILURES, Problem, Solution, solve_each
from polygenius_lib.stats.survival import time_order

BATCH = 10  # scores that share each pass through the design


@dataclass(frozen=True)
class Fit:
    """A fitted model. If ``failure`` says why there is none, every number is NaN.

    A term that repeats earlier ones has coefficient 0 and no standard error.
    """

    intercept: float
    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    failure: str | None = None

    @property
    def se(self) -> np.ndarray:
        variances = np.diag(self.covariance)
        return np.sqrt(np.where(variances > 0, variances, np.nan))

    def predict(self, design: np.ndarray) -> np.ndarray:
        """The linear predictor."""
        return linear_predictor(design, self.intercept, self.coefficients)


def linear_predictor(design: np.ndarray, intercept: float, coefficients: np.ndarray) -> np.ndarray:
    padded = np.concatenate([[intercept], coefficients, [0.0]])[None]
    return matrices.predict(matrices.as_rows(design), matrices.no_score(design.shape[1]), padded)[0]


def fit(response: Response, design: np.ndarray) -> Fit:
    """Fit by maximum likelihood: logistic, Fine-Gray with Efron's ties, or linear."""
    problem, _ = _problem(response, design)
    return named_fit(problem, problem.fit_base(), None)


def fit_each(response: Response, design: np.ndarray, scores: np.ndarray) -> list[Fit]:
    """Fit the design with each row of ``scores`` in turn as its last term."""
    problem, order = _problem(response, design)
    base, fits = problem.fit_base(), []
    for start in range(0, len(scores), BATCH):
        batch = matrices.take(matrices.as_rows(scores[start : start + BATCH]), order)
        solutions = solve_each(problem, base, batch)
        fits += [named_fit(problem, *pair) for pair in zip(solutions, batch, strict=True)]
    return fits


def _problem(response: Response, design: np.ndarray) -> tuple[Problem, np.ndarray]:
    order = time_order(response) if response.kind == "dated" else np.arange(len(response))
    ordered = matrices.take(matrices.as_rows(design), order)
    return Problem(likelihood_of(response[order]), ordered), order


def named_fit(problem: Problem, solution: Solution, score: np.ndarray | None) -> Fit:
    terms = slice(1, -1 if score is None else None)
    free = problem.free if score is None else problem.free_with_score
    coefficients = solution.coefficients[terms]
    if solution.failure:
        unknown = solution.information[terms, terms]
        return Fit(np.nan, coefficients, unknown, np.nan, FAILURES[solution.failure])
    people, likelihood = problem.design.shape[1], problem.likelihood
    risk = problem.risk(np.zeros(people) if score is None else score, solution.coefficients)
    covariance = matrices.inverse_on(solution.information, free)[terms, terms]
    value = likelihood.value(risk)
    if isinstance(likelihood, Linear):  # the residual variance is estimated too
        unexplained = np.float64(-2 * value)
        with np.errstate(divide="ignore", invalid="ignore"):
            covariance = covariance * (unexplained / (people - free.sum()))
            variance = unexplained * likelihood.unit**2 / people
            value = float(-people / 2 * (np.log(2 * np.pi * variance) + 1))
    return Fit(float(solution.coefficients[0]), coefficients, covariance, value)
