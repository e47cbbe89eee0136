"""Fine-Gray sums with Efron's ties, as running sums over people in order of time.

No row is ever expanded. A risk set's sum is that of the people still followed, plus G(t−) times
that of the earlier deaths, each divided by G(T−) at their own time.
"""

from typing import NamedTuple

import numpy as np

from polygenius_lib.kernels.options import kernel


class RiskSets(NamedTuple):
    """The risk sets of people sorted by time, with the diagnosed first at a tie."""

    first: np.ndarray  # per event time, its first person; then the number of people
    diagnosed: np.ndarray  # per event time, how many
    uncensored: np.ndarray  # per event time, G(t−)
    deaths_before: np.ndarray  # per event time, how many died earlier; then how many in all
    dead: np.ndarray  # per death, the person
    dead_weight: np.ndarray  # per death, 1/G(T−)


@kernel
def efron_sums(values: np.ndarray, sets: RiskSets, sums: np.ndarray) -> None:
    """For each diagnosis, the risk set's weighted sum of ``values``, less Efron's share of ties."""
    first, diagnosed, uncensored, deaths_before, dead, dead_weight = sets
    followed, case = 0.0, len(sums)
    for k in range(len(diagnosed) - 1, -1, -1):
        tied = others = 0.0
        for j in range(first[k], first[k] + diagnosed[k]):
            tied += values[np.uint64(j)]
        for j in range(np.uint64(first[k] + diagnosed[k]), np.uint64(first[k + 1])):
            others += values[j]
        followed += tied + others
        case -= diagnosed[k]
        share = tied / diagnosed[k]
        for rank in range(diagnosed[k]):
            sums[np.uint64(case + rank)] = followed - rank * share
    earlier, death = 0.0, 0
    for k in range(len(diagnosed)):
        while death < deaths_before[k]:
            earlier += values[np.uint64(dead[death])] * dead_weight[death]
            death += 1
        for _ in range(diagnosed[k]):
            sums[np.uint64(case)] += uncensored[k] * earlier
            case += 1


@kernel
def to_residuals(risk: np.ndarray, sets: RiskSets) -> None:
    """Turn hazard ratios into observed minus expected diagnoses, in place."""
    first, diagnosed, uncensored, deaths_before, dead, dead_weight = sets
    increments = np.empty(diagnosed.sum())  # the baseline hazard's step at each diagnosis
    efron_sums(risk, sets, increments)
    for case in range(len(increments)):
        increments[case] = 1.0 / increments[case]

    # The dead stay in later risk sets. Their part is set aside while `risk` still holds ratios.
    after_death = np.zeros(len(dead))
    later, case = 0.0, len(increments)
    for k in range(len(diagnosed) - 1, -1, -1):
        for _ in range(diagnosed[k]):
            case -= 1
            later += uncensored[k] * increments[np.uint64(case)]
        for death in range(deaths_before[k - 1] if k else 0, deaths_before[k]):
            after_death[death] = risk[np.uint64(dead[death])] * dead_weight[death] * later

    for j in range(first[0]):
        risk[j] = 0.0
    hazard = 0.0
    for k in range(len(diagnosed)):
        spared = 0.0
        for rank in range(diagnosed[k]):
            hazard += increments[np.uint64(case)]
            spared += rank * increments[np.uint64(case)]
            case += 1
        own = hazard - spared / diagnosed[k]
        for j in range(first[k], first[k] + diagnosed[k]):
            risk[np.uint64(j)] = 1.0 - risk[np.uint64(j)] * own
        for j in range(np.uint64(first[k] + diagnosed[k]), np.uint64(first[k + 1])):
            risk[j] *= -hazard
    for death in range(len(dead)):
        risk[np.uint64(dead[death])] -= after_death[death]
