"""Fine-Gray sums with Efron's ties, as running sums over people in order of time.

No row is ever expanded. A risk set's sum is that of the people still followed, plus G(t−) times
that of the earlier deaths, each divided by G(T−) at their own time.

Loops run flat over all cases, all deaths or all runs of people, since short ones within each time
mispredict.
"""

from typing import NamedTuple

import numpy as np

from polygenius_lib.kernels.options import kernel
from polygenius_lib.kernels.vectors import lanes, load, only_first, store, total

RUN = 16  # people: a whole number of vectors in either precision


class RiskSets(NamedTuple):
    """The risk sets of people sorted by time, with the diagnosed first at a tie."""

    first: np.ndarray  # per event time, its first person; then the number of people
    diagnosed: np.ndarray  # per event time, how many
    uncensored: np.ndarray  # per event time, G(t−)
    cases: np.ndarray  # per diagnosis, the person
    case_time: np.ndarray  # per diagnosis, its event time
    tie_share: np.ndarray  # per diagnosis, Efron's 0/d, 1/d, … among the d at that time
    dead: np.ndarray  # per death, the person
    dead_from: np.ndarray  # per death, the first event time after it
    dead_weight: np.ndarray  # per death, 1/G(T−)
    runs: np.ndarray  # per run of up to RUN people between event times, its first; then the end
    run_time: np.ndarray  # per run, its event time


@kernel
def efron_sums(values: np.ndarray, sets: RiskSets, sums: np.ndarray) -> None:
    """For each diagnosis, the risk set's weighted sum of ``values``, less Efron's share of ties."""
    _, _, uncensored, cases, case_time, tie_share, dead, dead_from, dead_weight = sets[:9]
    times, runs = len(uncensored), sets.runs
    at_risk, tied, newly_dead = np.empty(times), np.zeros(times), np.zeros(times + 1)
    followed = 0.0
    for run in range(len(runs) - 2, -1, -1):
        start, stop = np.int64(runs[np.uint64(run)]), np.int64(runs[np.uint64(run + 1)])
        for j in range(0, RUN, lanes(values)):
            some = load(values, start + j, max(len(values) - start - j, 0))
            followed += total(only_first(stop - start - j, some))
        at_risk[sets.run_time[np.uint64(run)]] = followed
    for death in range(len(dead)):
        newly_dead[dead_from[death]] += values[dead[death]] * dead_weight[death]
    earlier = 0.0
    for k in range(times):
        earlier += newly_dead[k]
        at_risk[k] += uncensored[k] * earlier
    for case in range(len(cases)):
        tied[case_time[case]] += values[cases[case]]
    for case in range(len(cases)):
        sums[case] = at_risk[case_time[case]] - tie_share[case] * tied[case_time[case]]


@kernel
def residuals(
    ratios: np.ndarray, observed: np.ndarray, sets: RiskSets, out: np.ndarray, steps: np.ndarray
) -> None:
    """Fill ``out`` with ``observed`` minus expected diagnoses, given hazard ratios.

    ``steps`` receives the baseline hazard's step at each event time.
    """
    values = np.empty(len(sets.cases))
    efron_sums(ratios, sets, values)
    for case in range(len(values)):
        values[case] = 1.0 / values[case]
    less_exposure(ratios, observed, values, sets, out, steps)


@kernel
def less_exposure(
    ratios: np.ndarray,
    observed: np.ndarray,
    values: np.ndarray,
    sets: RiskSets,
    out: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Fill ``out`` with ``observed`` less ``ratios`` times the transpose of `efron_sums`.

    That is each person's weighted sum of the ``values`` of the diagnoses at which they are at risk.
    ``steps`` receives the values' sum at each event time.
    """
    first, _, uncensored, cases, case_time, tie_share, dead, dead_from, dead_weight = sets[:9]
    times = len(uncensored)
    spared, later = np.zeros(times), np.zeros(times + 1)
    for k in range(times):
        steps[k] = 0.0
    for case in range(len(cases)):
        steps[case_time[case]] += values[case]
        spared[case_time[case]] += values[case] * tie_share[case]
    borne = 0.0
    for k in range(times - 1, -1, -1):
        borne += uncensored[np.uint64(k)] * steps[np.uint64(k)]
        later[np.uint64(k)] = borne

    hazards, hazard = np.empty((times, 2), out.dtype), 0.0
    for k in range(times):
        hazard += steps[k]
        hazards[k, 0] = hazard
        hazards[k, 1] = hazard - hazards[k, 0]  # its rounding would count for all who leave then

    for j in range(first[0]):
        out[j] = observed[j]
    for run in range(len(sets.run_time)):  # what spills over is overwritten by the next
        high, low = hazards[sets.run_time[run], 0], hazards[sets.run_time[run], 1]
        for j in range(0, RUN, lanes(out)):
            start = np.int64(sets.runs[run]) + j
            left = max(len(out) - start, 0)
            ratio = load(ratios, start, left)
            store(out, start, left, load(observed, start, left) - ratio * high - ratio * low)
    # A case is spared part of the hazard at their own time, and the dead bear part of all later.
    for case in range(len(cases)):
        out[cases[case]] += ratios[cases[case]] * spared[case_time[case]]
    for death in range(len(dead)):
        out[dead[death]] -= ratios[dead[death]] * dead_weight[death] * later[dead_from[death]]
