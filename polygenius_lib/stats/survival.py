"""Time order, the censoring curve, risk sets and predicted incidence under competing death."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.kernels import incidence
from polygenius_lib.kernels.fine_gray import RUN, RiskSets
from polygenius_lib.stats.response import CENSORED, COMPETING, Response

GRID_POINTS = 10
HORIZON_QUANTILE = 0.9  # the very last time rests on too few people when entry is staggered


class Predicted(NamedTuple):
    """Predicted incidence, with a row per group and a column per time."""

    mean: np.ndarray
    sd: np.ndarray


def choose_horizon(response: Response, given: float | None) -> float:
    """The time at which incidence is reported: the one given, if follow-up reaches it."""
    times = times_of(response)
    if given is not None and not 0 < given <= times.max():
        raise PolyGeniusError(
            f"The horizon {given:g} must be above 0 and within follow-up, which lasts at most "
            f"{times.max():g}. Give it in the unit of the trait's times.",
            "unsuitable horizon",
        )
    return float(np.quantile(times, HORIZON_QUANTILE) if given is None else given)


def time_grid(horizon: float) -> np.ndarray:
    """Tenths of the horizon. Curves are kept on these, since their steps would date people."""
    return np.linspace(0, horizon, GRID_POINTS + 1)[1:]


def times_of(response: Response) -> np.ndarray:
    assert response.time is not None, "only a time-to-event response has times"
    return response.time


def time_order(response: Response) -> np.ndarray:
    """The order of time. At a tie, diagnoses come first, then deaths, then censorings.

    People who have no times stay as they are.
    """
    if response.time is None:
        return np.arange(len(response))
    time, rank = times_of(response), np.where(response.values == CENSORED, 3, response.values)
    if np.all((time[1:] > time[:-1]) | ((time[1:] == time[:-1]) & (rank[1:] >= rank[:-1]))):
        return np.arange(len(time))
    # Times repeat, so that their numbers are small integers, which sort by radix.
    numbers, distinct = pd.factorize(time, sort=True, use_na_sentinel=False)
    keys = 4 * numbers + np.nan_to_num(rank).astype(np.intp)
    return np.argsort(keys.astype(np.min_scalar_type(4 * len(distinct))), kind="stable")


def censoring_before(response: Response, times: np.ndarray | None = None) -> np.ndarray:
    """G(t−), the Kaplan-Meier curve of censoring just before ``times`` or each person's own."""
    ordered = response[time_order(response)]
    wanted = times_of(response) if times is None else times
    return _uncensored(ordered)[np.searchsorted(times_of(ordered), wanted)]


def risk_sets(ordered: Response) -> RiskSets:
    """The Fine-Gray risk sets of people who are in :func:`time_order`."""
    cases, dead = np.flatnonzero(ordered.case), np.flatnonzero(ordered.values == COMPETING)
    _, starts, case_time, diagnosed = np.unique(
        times_of(ordered)[cases], return_index=True, return_inverse=True, return_counts=True
    )
    first, uncensored = cases[starts], _uncensored(ordered)
    starts_run = np.zeros(len(ordered), dtype=bool)
    starts_run[first] = starts_run[first.min(initial=len(ordered)) :: RUN] = True
    runs = np.flatnonzero(starts_run)
    return RiskSets(
        first=np.append(first, len(ordered)),
        diagnosed=diagnosed,
        uncensored=uncensored[first],
        cases=cases.astype(np.uint32),
        case_time=case_time.astype(np.uint32),
        tie_share=(cases - first[case_time]) / diagnosed[case_time],
        dead=dead.astype(np.uint32),
        dead_from=np.searchsorted(first, dead).astype(np.uint32),
        dead_weight=1 / uncensored[dead],
        runs=np.append(runs, len(ordered)).astype(np.uint32),
        run_time=(np.searchsorted(first, runs, side="right") - 1).astype(np.uint32),
    )


def predicted_incidence(
    risk: np.ndarray, groups: np.ndarray, hazards: np.ndarray, sizes: np.ndarray | None = None
) -> Predicted:
    """Each group's mean and SD of 1 − exp(−H·exp(risk)), for each baseline hazard H."""
    sizes = np.bincount(groups) if sizes is None else sizes
    sums = np.empty((2, len(sizes), len(hazards)))
    incidence.predicted_moments(risk, groups.astype(np.uint16, copy=False), sizes, hazards, sums)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = sums[0] / sizes[:, None]
        variance = np.maximum(sums[1] - sums[0] * mean, 0) / (sizes[:, None] - 1)
    return Predicted(mean, np.sqrt(variance))


def _uncensored(ordered: Response) -> np.ndarray:
    """The chance of being uncensored after the first 0, 1, … people have left."""
    at_risk = np.arange(len(ordered), 0, -1)
    return np.append(1.0, np.cumprod(1 - (ordered.values == CENSORED) / at_risk))
