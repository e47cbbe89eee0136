"""Predicted and observed incidence by group, on a grid of times."""

import numpy as np

from polygenius_lib.kernels.exponential import exp, exponentiate
from polygenius_lib.kernels.options import kernel


@kernel
def predicted_moments(
    risk: np.ndarray, groups: np.ndarray, sizes: np.ndarray, hazards: np.ndarray, sums: np.ndarray
) -> None:
    """Fill ``sums[power - 1, group, time]`` with sums of 1 − exp(−H·exp(risk)) and its square."""
    ends, ratios = np.zeros(len(sizes), np.uint64), np.empty(len(risk))
    for group in range(1, len(sizes)):
        ends[group] = ends[group - 1] + np.uint64(sizes[group - 1])
    for i in range(len(risk)):
        ratios[ends[groups[i]]] = risk[i]
        ends[groups[i]] += np.uint64(1)
    exponentiate(ratios)
    for group in range(len(sizes)):
        for time in range(len(hazards)):
            total = squares = 0.0
            for j in range(ends[group] - np.uint64(sizes[group]), ends[group]):
                incidence = 1.0 - exp(-hazards[time] * ratios[j])
                total += incidence
                squares += incidence * incidence
            sums[0, group, time], sums[1, group, time] = total, squares


@kernel
def aalen_johansen(
    status: np.ndarray, groups: np.ndarray, sizes: np.ndarray, stops: np.ndarray, out: np.ndarray
) -> None:
    """Fill ``out[group, time]`` with the incidence once ``stops[time]`` people have left.

    People come in order of time, the censored last at a tie. Taking tied events one by one then
    gives the same estimate as taking them together.
    """
    at_risk, event_free, incidence = sizes.copy(), np.ones(len(sizes)), np.zeros(len(sizes))
    start = np.uint64(0)
    for time in range(len(stops)):
        for i in range(start, np.uint64(stops[time])):
            group = groups[i]
            if status[i]:
                share = event_free[group] / at_risk[group]
                event_free[group] -= share
                incidence[group] += share * (status[i] == 1)
            at_risk[group] -= 1
        start = np.uint64(stops[time])
        for group in range(len(sizes)):
            out[group, time] = incidence[group]
