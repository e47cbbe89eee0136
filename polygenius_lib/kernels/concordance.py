"""The weight of each person's concordant pairs, in two sweeps through time.

Weights sit in a tree over the places of `ranks`, with three wide levels. Everyone visits it, but
few are cases, so a case does the wide work (`_mark_below`, `_sum_below`) and the others touch one
cell a level (`_read`, `_drop`).
"""

import numpy as np

from polygenius_lib.kernels.fine_gray import RiskSets
from polygenius_lib.kernels.options import kernel

_FAN = 32
_ONE_UP, _TWO_UP = np.uint64(5), np.uint64(10)
_BELOW = np.tri(_FAN, k=-1)
_BELOW_OR_TIED = _BELOW + np.eye(_FAN) / 2


@kernel
def _fan(tree: np.ndarray) -> np.uint64:
    """``_FAN`` in disguise: the compiler unrolls a loop of known length, and leaves it scalar."""
    return np.uint64(min(_FAN, tree.shape[1]))


@kernel
def _mark_below(tree: np.ndarray, place: np.uint32, weight: float) -> None:
    """Credit ``weight`` to every place under this one, and half of it to this one."""
    leaf, branch = np.uint64(place), place >> _ONE_UP
    leaf_digit, branch_digit = leaf % np.uint64(_FAN), branch % np.uint64(_FAN)
    for k in range(_fan(tree)):
        tree[0, leaf - leaf_digit + k] += weight * _BELOW_OR_TIED[leaf_digit, k]
    for k in range(_fan(tree)):
        tree[1, branch - branch_digit + k] += weight * _BELOW[branch_digit, k]
    for k in range(place >> _TWO_UP):
        tree[2, k] += weight


@kernel
def _read(tree: np.ndarray, place: np.uint32) -> float:
    """All that `_mark_below` has credited to this place."""
    return tree[0, place] + tree[1, place >> _ONE_UP] + tree[2, place >> _TWO_UP]


@kernel
def _drop(tree: np.ndarray, place: np.uint32, weight: float) -> None:
    tree[0, place] += weight
    tree[1, place >> _ONE_UP] += weight
    tree[2, place >> _TWO_UP] += weight


@kernel
def _sum_below(tree: np.ndarray, place: np.uint32) -> float:
    """All that `_drop` has put under this place, and half of what it has put here."""
    leaf, branch = np.uint64(place), place >> _ONE_UP
    leaf_digit, branch_digit = leaf % np.uint64(_FAN), branch % np.uint64(_FAN)
    total = 0.0
    for k in range(_fan(tree)):
        total += tree[0, leaf - leaf_digit + k] * _BELOW_OR_TIED[leaf_digit, k]
        total += tree[1, branch - branch_digit + k] * _BELOW[branch_digit, k]
    for k in range(place >> _TWO_UP):
        total += tree[2, k]
    return total


@kernel
def concordant_weights(places: np.ndarray, size: int, sets: RiskSets, weights: np.ndarray) -> None:
    """Fill ``weights`` with each person's concordant pairs, as the case or as the other."""
    first, diagnosed, uncensored, _, _, _, dead, dead_from, dead_weight = sets
    shape = (3, size + _FAN)

    cases_tree, others_tree, death = np.zeros(shape), np.zeros(shape), 0
    for j in range(first[0]):
        weights[j] = 0.0
    for k in range(len(diagnosed)):
        start, others = np.uint64(first[k]), np.uint64(first[k] + diagnosed[k])
        while death < len(dead) and dead_from[death] <= k:
            _drop(others_tree, places[dead[death]], dead_weight[death])
            death += 1
        for i in range(start, others):
            weights[i] = _read(cases_tree, places[i])
            weights[i] += uncensored[k] * _sum_below(others_tree, places[i])
        for i in range(start, others):
            _mark_below(cases_tree, places[i], 1.0)
        for j in range(others, np.uint64(first[k + 1])):
            weights[j] = _read(cases_tree, places[j])

    cases_tree, others_tree = np.zeros(shape), np.zeros(shape)
    for k in range(len(diagnosed) - 1, -1, -1):
        start, others = np.uint64(first[k]), np.uint64(first[k] + diagnosed[k])
        for j in range(others, np.uint64(first[k + 1])):
            _drop(others_tree, places[j], 1.0)
        for i in range(start, others):
            weights[i] += _sum_below(others_tree, places[i])
        for i in range(start, others):
            _drop(others_tree, places[i], 1.0)
            _mark_below(cases_tree, places[i], uncensored[k])
        while death > 0 and dead_from[death - 1] == k:
            death -= 1
            weights[dead[death]] += dead_weight[death] * _read(cases_tree, places[dead[death]])


@kernel
def to_influence(concordant: np.ndarray, pairs: np.ndarray, total: float) -> float:
    """The concordance. Each person's ``concordant`` weight becomes their influence on it."""
    agreeing = 0.0
    for weight in concordant:
        agreeing += weight
    estimate, scale = agreeing / total, 2 / total  # the total has each pair twice
    for i in range(len(pairs)):
        concordant[i] = (concordant[i] - estimate * pairs[i]) * scale
    return estimate
