"""A model of the covariates, and what one more term adds to it."""

from typing import NamedTuple

import numpy as np

from polygenius_lib.stats import matrices
from polygenius_lib.stats.likelihoods import likelihood_of
from polygenius_lib.stats.models import Fit, named_fit
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.solver import Problem, Solution, solve_each


def free_terms(fit: Fit) -> int:
    """How many coefficients were estimated, besides the intercept."""
    return int(np.count_nonzero(np.isfinite(fit.se)))


class Added(NamedTuple):
    """The fit whose last term is ``term``, after those of ``design``."""

    fit: Fit
    design: np.ndarray
    term: np.ndarray

    def risk(self, errors: float = 0.0) -> np.ndarray:
        """The linear predictor, had the last coefficient been so many standard errors larger.

        The other coefficients move with it, to where they would then fit best.
        """
        fit = self.fit
        away_from_zero = np.copysign(1.0, fit.coefficients[-1])
        moved = fit.coefficients + away_from_zero * errors * fit.covariance[-1] / fit.se[-1]
        coefficients = np.append(fit.intercept, moved)
        return matrices.predict(self.design, self.term[None], coefficients[None])[0]


class Nested:
    """The base model of a standardised design. People with times must be in time order.

    ``near`` is this model on more people, or without its last terms. It saves time, and changes no
    answer.
    """

    base: Fit
    people: int
    _solution: Solution

    def __init__(
        self, response: Response, design: np.ndarray, near: "Nested | None" = None
    ) -> None:
        self.design = matrices.as_rows(design)
        self._problem = Problem(likelihood_of(response), self.design)
        start, share = None, 1.0
        if near is not None and len(near.design) == len(design):
            start, share = near._solution, len(response) / near.people
        elif near is not None and not near.base.failure:
            padded = np.pad(near._solution.coefficients, (0, len(design) - len(near.design)))
            start = self._problem.with_information(np.zeros(len(response)), padded)
        self._solution = self._problem.fit_base(start, share)
        self.people = len(response)
        self.base = named_fit(self._problem, self._solution, None)

    def adding(self, term: np.ndarray) -> Added:
        """The model with one more standardised term."""
        [solution] = solve_each(self._problem, self._solution, term[None])
        return Added(named_fit(self._problem, solution, term), self.design, term)
