"""A weighted sum of many scores, learnt from their score tests, and the model that it joins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.stats.mixture_prior import posterior_mean
from polygenius_lib.stats.solver import Fits, Problem, Solution, solve_each

MOST_SCORES = 500  # the work grows as the cube of this
_WEAKEST_Z = 2.0  # of a score that is weighed, once there are more
_CLEAR_Z, _LEAST_LEFT = 4.0, 0.01  # of a score, and of its variance, given those already chosen
_KEPT_SHARE = 0.995
CARRIED_SHARE = 0.95


class Combination(NamedTuple):
    """Weights per SD of what the covariates leave of each score, scaled so that the sum's is 1.

    ``shrinkage`` is the share of the sum's fitted coefficient that is not owed to having chosen
    the weights on the same people. ``carriers`` counts the fewest heaviest scores whose part
    of the sum has a squared correlation of ``CARRIED_SHARE`` with the whole.
    """

    weights: np.ndarray
    shrinkage: float
    carriers: int


def worth_weighing(z: np.ndarray, needed: Sequence[int] | np.ndarray = ()) -> np.ndarray:
    """The places of the scores that may get a weight: those ``needed``, and then the strongest.

    One that repeats the covariates has no z.
    """
    usable = np.flatnonzero(np.isfinite(z))
    if len(usable) <= MOST_SCORES:
        return usable
    first = pd.unique(np.append(needed, promising(z)).astype(np.intp))
    return np.sort(first[:MOST_SCORES])


def promising(z: np.ndarray) -> np.ndarray:
    """The places of the scores with some evidence, the strongest first; at least one if any."""
    order = np.argsort(-np.abs(z), kind="stable")[: np.isfinite(z).sum()]
    return order[: max(np.count_nonzero(np.abs(z) >= _WEAKEST_Z), 1)]


def forward_selection(z: np.ndarray, correlations: np.ndarray, sampled: int) -> list[int]:
    """The scores that each clearly add to those before, where near copies may crowd them out.

    The correlations are those of ``sampled`` people, whose error grows with what is explained.
    """
    z, left, explained = z.copy(), np.ones(len(z)), 0.0
    factors, chosen = np.empty((MOST_SCORES // 5, len(z))), list[int]()
    for step in range(len(factors)):
        adds = np.where(left > _LEAST_LEFT, z**2 / np.maximum(left, _LEAST_LEFT), 0)
        best = int(adds.argmax())
        if adds[best] < _CLEAR_Z**2 * (1 + explained / sampled):
            break
        own = correlations[best] - factors[:step, best] @ factors[:step]
        factors[step] = own / np.sqrt(left[best])
        z -= factors[step] * z[best] / np.sqrt(left[best])
        left, explained = left - factors[step] ** 2, explained + adds[best]
        chosen.append(best)
    return chosen


def combination(z: np.ndarray, correlations: np.ndarray, others: np.ndarray) -> Combination:
    """From the score tests and partial correlations of those worth weighing, and the others' z."""
    weights = posterior_mean(z, correlations, others[np.abs(others) < _WEAKEST_Z])
    order = np.argsort(-np.abs(weights), kind="stable")
    products = (correlations * np.outer(weights, weights))[np.ix_(order, order)]
    # Of the sum of the heaviest 1, 2, … scores: its variance, and its covariance with the whole.
    variance = np.diag(products.cumsum(axis=0).cumsum(axis=1))
    covariance = products.sum(axis=1).cumsum()
    share = covariance**2 / (variance * variance[-1])
    kept, carrying = (np.argmax(share >= least) for least in (_KEPT_SHARE, CARRIED_SHARE))
    weights[order[kept + 1 :]] = 0
    shrinkage = float(np.clip(covariance[kept] / (weights @ z), 0, 1))
    return Combination(weights / np.sqrt(variance[kept]), shrinkage, int(carrying) + 1)


def fit_sum(
    problem: Problem,
    base: Solution,
    combined: np.ndarray,
    shrinkage: float,
    failure: str | None,
    rough: bool = False,
) -> Fits:
    """The model of the covariates and the ``combined`` score, as a batch of one.

    Score tests treat the likelihood as quadratic, so the sum's coefficient comes from a real fit.
    It is then shrunk, and the covariates are fitted again around it. A ``failure`` to find the
    weights is passed on.
    """
    if failure:
        full = problem.failed(failure)
    else:
        [full] = solve_each(problem, base, combined[None], rough)
    if full.failure:
        return problem.as_fits(combined[None], full.coefficients, full.failure)
    return problem.fit_around(combined, base, full, shrinkage * full.coefficients[-1], rough)
