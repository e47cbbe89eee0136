"""Predicted and observed incidence by group, on a grid of times."""

from typing import NamedTuple

import numpy as np

from polygenius_lib.kernels.exponential import exp, exponentiate
from polygenius_lib.kernels.options import kernel

_POWERS = 8
_SMALL = 0.2  # up to this H·exp(risk), so many powers give an incidence and its square to 1e-9


@kernel
def _power_sums(
    ratios: np.ndarray, scale: float, groups: np.ndarray, group: int
) -> tuple[float, ...]:
    """The sums of the first ``_POWERS`` powers of ``scale`` times each of one group's ratios."""
    a = b = c = d = e = f = g = h = 0.0
    for at in range(len(ratios)):
        x = ratios[at] * scale
        x = x if groups[at] == np.uint16(group) else 0.0
        square = x * x
        cube, fourth = square * x, square * square
        a, b, c, d = a + x, b + square, c + cube, d + fourth
        e, f, g, h = e + fourth * x, f + fourth * square, g + fourth * cube, h + fourth * fourth
    return a, b, c, d, e, f, g, h


@kernel
def predicted_moments(
    risk: np.ndarray, groups: np.ndarray, sizes: np.ndarray, hazards: np.ndarray, sums: np.ndarray
) -> None:
    """Fill ``sums[power - 1, group, time]`` with sums of 1 − exp(−H·exp(risk)) and its square.

    For people at low risk these are series in H, whose sums over people serve every time.
    """
    largest, ratios = hazards.max(), np.empty(len(risk))
    exponentiate(risk, ratios)
    rest, count = np.empty(len(risk), np.uint32), np.uint64(0)
    for i in range(len(risk)):
        rest[count] = i
        count += np.uint64(ratios[i] * largest > _SMALL)
    highs, counts = np.empty((len(sizes), np.int64(count))), np.zeros(len(sizes), np.int64)
    for i in rest[:count]:
        highs[groups[i], counts[groups[i]]], ratios[i] = ratios[i], 0.0
        counts[groups[i]] += 1
    for group in range(len(sizes)):
        powers, high = _power_sums(ratios, largest, groups, group), highs[group, : counts[group]]
        for time in range(len(hazards)):
            total = squares = 0.0
            for j in range(len(high)):
                incidence = 1.0 - exp(-hazards[time] * high[j])
                total += incidence
                squares += incidence * incidence
            term, share = 1.0, hazards[time] / largest if largest else 0.0
            for k in range(_POWERS):
                term *= -share / (k + 1)
                total -= term * powers[k]
                squares += term * powers[k] * ((2 << k) - 2)
            sums[0, group, time], sums[1, group, time] = total, squares


class Timeline(NamedTuple):
    """When people leave and enter, for people in order of exit with the censored last at a tie."""

    status: np.ndarray  # per person
    left_before: np.ndarray  # per time asked for, how many have left before it
    left_by: np.ndarray  # the same, with those who leave at it
    arrivals: np.ndarray  # the people in order of entry; empty if all are there from the start
    arrived_at_exit: np.ndarray  # per person, how many have entered before their exit
    arrived_at_time: np.ndarray  # per time asked for, how many have entered before it


@kernel
def aalen_johansen(
    line: Timeline, groups: np.ndarray, sizes: np.ndarray, out: np.ndarray, trace: np.ndarray
) -> None:
    """Fill ``out[group, time]`` with the incidence, and any ``trace`` with each event's terms.

    Taking tied events one by one gives the same estimate as taking them together.
    """
    status, left_before, left_by, arrivals, arrived_at_exit, arrived_at_time = line
    is_delayed, is_traced, arrived = len(arrivals) > 0, trace.shape[1] > 0, 0
    at_risk = sizes * (not is_delayed)
    event_free, incidence = np.ones(len(sizes)), np.zeros(len(sizes))
    start, is_followed = np.uint64(0), np.empty(len(sizes), np.bool_)
    for step in range(2 * len(left_by)):  # up to each time, and then through it
        time, through = step // 2, step % 2
        stop = np.uint64(left_by[time] if through else left_before[time])
        for i in range(start, stop):
            group = groups[i]
            if status[i]:
                while is_delayed and arrived < arrived_at_exit[i]:
                    at_risk[groups[arrivals[arrived]]] += 1
                    arrived += 1
                share = event_free[group] / at_risk[group]
                incidence[group] += share * (status[i] == 1)
                if is_traced:
                    trace[0, i], trace[1, i] = at_risk[group], event_free[group]
                    trace[2, i] = incidence[group]
                event_free[group] -= share
            at_risk[group] -= 1
        start = max(start, stop)
        while arrived < arrived_at_time[time]:
            at_risk[groups[arrivals[arrived]]] += 1
            arrived += 1
        for group in range(len(sizes)):
            if not through:
                is_followed[group] = at_risk[group] > 0 or event_free[group] == 0
            out[group, time] = incidence[group] if is_followed[group] else np.nan
