"""Each person's place among the sorted cases, the AUC that follows from it, and risk groups.

Nobody else is sorted. Place 2k + 1 is equal to the cases' k-th distinct risk, counting from 0, and
place 2k lies just below it.
"""

import numpy as np

from polygenius_lib.kernels.options import exact_kernel, kernel

_BUCKETS_PER_CASE, _FINE_BITS = 4, 10
_MOST_BUCKETS = 2**20  # so that a key has 31 bits
_BUCKETS, _SKIPPED_AT_ONCE = 4096, 64


@exact_kernel
def _bucket(risk: float, lowest: float, scale: float, last: float) -> np.uint32:
    position = (risk - lowest) * scale
    position = position if position > 0.0 else 0.0
    return np.uint32(np.int32(position if position < last else last))


@exact_kernel
def place(risk: np.ndarray, ordered: np.ndarray, places: np.ndarray) -> int:
    """Fill ``places``, and tell how many there are. ``ordered`` is the cases' sorted risks.

    Each risk gets a whole number that keeps its order, and is quicker to compare. Its high bits
    name a bucket with few cases in it, and only equal numbers need the risks themselves.
    """
    distinct, count = ordered.copy(), 1
    for case in range(1, len(ordered)):
        distinct[count] = ordered[case]
        count += ordered[case] > ordered[case - 1]
    buckets = min(_BUCKETS_PER_CASE * count, _MOST_BUCKETS)
    # The range leaves out the extremes, so that one outlier cannot crowd the rest into a bucket.
    lowest, highest = distinct[count // 256], distinct[count - 1 - count // 256]
    last = float(buckets << _FINE_BITS)
    scale = last / (highest - lowest) if highest > lowest else 0.0
    keys, before = np.full(count + 2, np.uint32(2**31)), np.zeros(buckets + 2, np.uint32)
    for case in range(count):
        keys[case] = _bucket(distinct[case], lowest, scale, last)
        before[np.uint32((keys[case] >> _FINE_BITS) + 1)] += 1
    total = np.uint32(0)
    for bucket in range(buckets + 2):
        total += before[bucket]
        before[bucket] = total

    for i in range(len(risk)):
        places[i] = _bucket(risk[i], lowest, scale, last)
    unsure, doubts = np.empty(len(risk), np.uint32), np.uint64(0)
    for i in range(len(risk)):
        key = places[i]
        k = np.uint64(before[np.uint32(key >> _FINE_BITS)])
        k += np.uint64(keys[k] < key) + np.uint64(keys[k + np.uint64(1)] < key)
        places[i], unsure[doubts] = k + k, i
        doubts += np.uint64(keys[k] <= key)
    for i in unsure[:doubts]:
        stop = before[np.uint32((_bucket(risk[i], lowest, scale, last) >> _FINE_BITS) + 1)]
        places[i] = _search(distinct, risk[i], np.uint64(places[i] >> 1), stop)
    return 2 * count + 1


@exact_kernel
def _search(distinct: np.ndarray, value: float, first: np.uint64, stop: np.uint32) -> np.uint64:
    """The place of a value above the cases before ``first``, and below any from ``stop``."""
    k, end = first, np.uint64(stop)
    if distinct[k] == value:
        return k + k + np.uint64(1)
    while k < end:
        middle = (k + end) >> np.uint64(1)
        if distinct[middle] < value:
            k = middle + np.uint64(1)
        else:
            end = middle
    return k + k + np.uint64(k < stop and distinct[k] == value)


@kernel
def auc(places: np.ndarray, size: int, cases: np.ndarray, influence: np.ndarray) -> float:
    """The AUC, ties counting half. ``influence`` gets values whose squares sum to its variance."""
    controls_at, cases_at = np.zeros(size, np.int32), np.zeros(size, np.int32)
    for i in range(len(places)):
        controls_at[places[i]] += 1
    for i in cases:
        controls_at[places[i]] -= 1
        cases_at[places[i]] += 1
    n_cases, n_controls = len(cases), len(places) - len(cases)

    # Twice the number of pairs that a case, or a control, at each place puts in the right order.
    case_wins, control_wins = np.empty(size), np.empty(size)
    controls_below, cases_above, wins = 0, n_cases, 0
    for at in range(size):
        cases_above -= cases_at[at]
        case_wins[at] = 2 * controls_below + controls_at[at]
        control_wins[at] = 2 * cases_above + cases_at[at]
        wins += cases_at[at] * (2 * controls_below + controls_at[at])
        controls_below += controls_at[at]

    pairs = 2.0 * n_cases * n_controls
    for own_wins, count in ((case_wins, n_cases), (control_wins, n_controls)):
        scale = 1.0 / (pairs * np.sqrt(count * (count - 1.0)))
        for at in range(size):
            own_wins[at] = (own_wins[at] * count - wins) * scale
    for i in range(len(places)):
        influence[i] = control_wins[places[i]]
    for i in cases:
        influence[i] = case_wins[places[i]]
    return wins / pairs


@exact_kernel
def around_ranks(risk: np.ndarray, low: int, high: int) -> tuple[np.ndarray, int, int]:
    """A few of the risks, among them those of these two ranks, and their ranks among the few."""
    lowest, highest = np.inf, -np.inf
    for i in range(0, len(risk), len(risk) // 64 + 1):
        lowest, highest = min(lowest, risk[i]), max(highest, risk[i])
    scale = _BUCKETS / (highest - lowest) if highest > lowest else 0.0
    buckets, before = np.empty(len(risk), np.uint32), np.zeros(_BUCKETS + 2, np.int64)
    for i in range(len(risk)):
        buckets[i] = _bucket(risk[i], lowest, scale, float(_BUCKETS))
    for i in range(len(risk)):
        before[buckets[i] + 1] += 1
    first = second = 0
    for bucket in range(_BUCKETS + 1):
        first = bucket if before[bucket] <= low else first
        second = bucket if before[bucket] <= high else second
        before[bucket + 1] += before[bucket]
    few, count = np.empty(len(risk)), 0
    lower, upper = np.uint32(first), np.uint32(second)
    for start in range(0, len(risk), _SKIPPED_AT_ONCE):
        some, wanted = buckets[start : start + _SKIPPED_AT_ONCE], False
        for i in range(len(some)):
            wanted |= (some[i] == lower) | (some[i] == upper)
        for i in range(len(some) if wanted else 0):
            if some[i] == lower or some[i] == upper:
                few[count] = risk[start + i]
                count += 1
    return few[:count], low - before[first], count - (before[second + 1] - high)


@kernel
def cut(risk: np.ndarray, low: float, high: float, groups: np.ndarray) -> None:
    """Fill ``groups`` with 0 below ``low``, 2 above ``high`` and 1 elsewhere."""
    for i in range(len(risk)):
        groups[i] = np.uint16(risk[i] >= low) + np.uint16(risk[i] > high)


@kernel
def count_groups(groups: np.ndarray) -> np.ndarray:
    middle = high = np.uint32(0)
    for i in range(len(groups)):
        middle = np.uint32(middle + (groups[i] & 1))
        high = np.uint32(high + (groups[i] >> 1))
    return np.array([len(groups) - middle - high, middle, high])
