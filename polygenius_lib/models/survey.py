"""Every score's score test against the base model, in one pass, and the ensembles that follow."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from polygenius_lib.models.families import KINDS
from polygenius_lib.models.model_data import ModelData
from polygenius_lib.stats import matrices
from polygenius_lib.stats.design import Term
from polygenius_lib.stats.ensemble import combination, forward_selection, promising, worth_weighing
from polygenius_lib.stats.solver import COLLINEAR, Problem
from polygenius_lib.stats.threads import map_in_threads

_BATCH_CELLS = 5_000_000
_LEAST_LEFT = 1e-3  # of a score's variance. With less it repeats the covariates, up to rounding
_SETS_PER_PASS = 64  # bounds the residuals that are held at once
_SAMPLED, _MOST_COMPARED = 5_000, 4_000  # people and scores, where scores compete for places


class Survey:
    """Score tests of all the candidates, by the trait's own model family.

    Attributes
    ----------
    z
        ``[set, score]``: in everyone, and then in each training set. NaN for a score that repeats
        the covariates, and throughout a set whose base model has one of the ``failures``.
    slopes, left
        Each score's regression on the covariates, and the share of its variance that this leaves.
    """

    def __init__(
        self, data: ModelData, splits: Sequence[tuple[np.ndarray, int]] = (), jobs: int | None = 1
    ) -> None:
        """Each of ``splits`` is everyone's fold, and the fold that is left out."""
        self.data, self._family = data, KINDS[data.response.kind].own
        self.everyone = Problem(self._family.likelihood(data.response), data.design)
        self._base = self.everyone.fit_base()
        people, count = len(data.response), len(data.candidates)
        self.slopes, self.left = np.empty((count, len(data.design) + 2)), np.empty(count)
        size = max(_BATCH_CELLS // people, 1)
        batches = [np.arange(at, min(at + size, count)) for at in range(0, count, size)]

        self.failures: list[str | None] = []
        tests, fitted = [], map_in_threads(self._residuals, [None, *splits], jobs)
        while some := list(islice(fitted, _SETS_PER_PASS)):
            self.failures += [failure for _, failure in some]
            residuals = np.array([each for each, _ in some])
            del some
            tests.append(self._tests(residuals, batches, jobs))
        self.z = np.vstack(tests)

    def _residuals(self, split: tuple[np.ndarray, int] | None) -> tuple[np.ndarray, str | None]:
        """The base model's residuals, of length 1, with 0 for the people who are left out."""
        data, problem, base = self.data, self.everyone, self._base
        residuals, rows = np.zeros(len(data.response)), np.arange(len(data.response))
        if split is not None:
            rows = np.flatnonzero(split[0] != split[1])
            likelihood = self._family.likelihood(data.response[rows])
            problem = Problem(likelihood, matrices.take(data.design, rows, "training design"))
            base = problem.fit_base(base, len(rows) / len(residuals), rough=True)
        if base.failure:
            return residuals + np.nan, base.failure
        risk = problem.risk(np.zeros(len(rows)), base.coefficients)
        residuals[rows] = problem.likelihood.residuals(risk)
        return residuals / (np.linalg.norm(residuals) or np.nan), None

    def _tests(
        self, residuals: np.ndarray, batches: list[np.ndarray], jobs: int | None
    ) -> np.ndarray:
        def test(batch: np.ndarray) -> np.ndarray:
            scores = matrices.scratch("surveyed", (len(batch), residuals.shape[1]))
            self.data.candidates.read(batch, scores)
            self.slopes[batch], squares = self.everyone.regress(scores)
            left = squares / residuals.shape[1]
            self.left[batch] = np.where(left > _LEAST_LEFT, left, np.nan)
            return residuals @ scores.T / np.sqrt(self.left[batch])

        return np.hstack(list(map_in_threads(test, batches, jobs)))


class Sum(NamedTuple):
    """An ensemble: everyone's value, and the weight per SD of each score in it, heaviest first.

    The first ``carriers`` of them carry it. After a ``failure`` there are none.
    """

    values: np.ndarray
    terms: list[Term]
    weights: np.ndarray
    carriers: int
    shrinkage: float
    failure: str | None = None


class Ensembles:
    """The ensemble of each of a survey's sets of people.

    Only the correlations between scores, which involve no outcome, come from everyone.
    """

    def __init__(self, survey: Survey, jobs: int | None = 1) -> None:
        self._survey, self._weighed = survey, _weighed(survey, jobs)
        self._held = held = np.unique(np.concatenate(self._weighed))
        people = len(survey.data.response)
        # Single precision halves the largest array. The products below are still in double.
        self._scores = np.empty((len(held), people), np.float32)
        self._terms = survey.data.candidates.read(held, self._scores, jobs)
        slopes, self._sd = survey.slopes[held], np.sqrt(survey.left[held])
        products = matrices.products_of_rows(self._scores, jobs)
        left = (products - slopes @ survey.everyone.gram @ slopes.T) / people
        self._correlations = left / np.outer(self._sd, self._sd)

    def of(self, number: int) -> Sum:
        """The ensemble of everyone (0), or of this training set."""
        z, weighed = self._survey.z[number], self._weighed[number]
        if not np.any(z[weighed]):
            failure = self._survey.failures[number] or COLLINEAR
            return Sum(np.zeros(self._scores.shape[1]), [], np.empty(0), 0, 0.0, failure)
        at = np.searchsorted(self._held, weighed)
        found = combination(z[weighed], self._correlations[np.ix_(at, at)], np.delete(z, weighed))
        heaviest = np.argsort(-np.abs(found.weights), kind="stable")
        heaviest = heaviest[: np.count_nonzero(found.weights)]
        rows = at[heaviest]
        weights = found.weights[heaviest] / self._sd[rows]
        values = matrices.weighted_sum(self._scores, rows, weights)
        return Sum(
            values, [self._terms[row] for row in rows], weights, found.carriers, found.shrinkage
        )


def _weighed(survey: Survey, jobs: int | None) -> list[np.ndarray]:
    """Each set's scores that may get a weight."""
    weighed = [worth_weighing(z) for z in survey.z]
    rivals = [promising(z)[:_MOST_COMPARED] for z in survey.z]
    crowded = [at for at, each in enumerate(rivals) if len(each) > len(weighed[at])]
    if not crowded:
        return weighed
    compared = np.unique(np.concatenate([rivals[at] for at in crowded]))
    correlations, sampled = _sample_correlations(survey.data, compared, jobs)
    for at in crowded:
        z, places = survey.z[at], np.searchsorted(compared, rivals[at])
        needed = forward_selection(z[rivals[at]], correlations[np.ix_(places, places)], sampled)
        weighed[at] = worth_weighing(z, rivals[at][needed])
    return weighed


def _sample_correlations(
    data: ModelData, places: np.ndarray, jobs: int | None
) -> tuple[np.ndarray, int]:
    """Of what the covariates leave of these scores, in a sample of people, and its size."""
    sample = slice(None, None, -(-len(data.response) // _SAMPLED))
    rows, design = np.ascontiguousarray(data.candidates.rows[sample]), data.design[:, sample]
    scores = np.empty((len(places), len(rows)))
    replace(data.candidates, rows=rows).read(places, scores, jobs)
    centred = design - design.mean(axis=1, keepdims=True)
    scores -= scores @ np.linalg.pinv(centred) @ centred
    scores /= np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), _LEAST_LEFT)
    return matrices.products_of_rows(scores, jobs), len(rows)
