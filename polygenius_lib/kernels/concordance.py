"""The weight of each person's concordant pairs, in two sweeps through time.

Weights sit in a tree over the places of `ranks`, with three wide levels. Everyone visits it, but
few are cases, so a case does the wide work (`_mark_below`, `_sum_below`) and the others touch one
cell a level (`_read`, `_drop`).
"""

from typing import Any

import numpy as np

from polygenius_lib.kernels.fine_gray import RiskSets
from polygenius_lib.kernels.options import kernel
from polygenius_lib.kernels.vectors import lanes, load, only_first, store, total, zeros

Tree = tuple[np.ndarray, np.ndarray, np.ndarray]
_FAN = 32
_ONE_UP, _TWO_UP = 5, 10
_BELOW = np.tri(_FAN, k=-1)
_BELOW_OR_TIED = _BELOW + np.eye(_FAN) / 2


@kernel
def _mark_siblings(cells: np.ndarray, cell: int, shares: np.ndarray, weight: float) -> None:
    width, digit = lanes(cells), cell & (_FAN - 1)
    for k in range(0, _FAN, width):
        added = load(shares, (digit, k), width) * weight
        store(cells, cell - digit + k, width, load(cells, cell - digit + k, width) + added)


@kernel
def _mark_below(tree: Tree, place: np.uint32, weight: float) -> None:
    """Credit ``weight`` to every place under this one, and half of it to this one."""
    leaves, branches, top = tree
    _mark_siblings(leaves, place, _BELOW_OR_TIED, weight)
    _mark_siblings(branches, place >> _ONE_UP, _BELOW, weight)
    for k in range(0, len(top), lanes(top)):
        added = only_first((place >> _TWO_UP) - k, zeros(top) + weight)
        store(top, k, lanes(top), load(top, k, lanes(top)) + added)


@kernel
def _read(tree: Tree, place: np.uint32) -> float:
    """All that `_mark_below` has credited to this place."""
    return (
        tree[0][place] + tree[1][np.uint32(place >> _ONE_UP)] + tree[2][np.uint32(place >> _TWO_UP)]
    )


@kernel
def _drop(tree: Tree, place: np.uint32, weight: float) -> None:
    tree[0][place] += weight
    tree[1][np.uint32(place >> _ONE_UP)] += weight
    tree[2][np.uint32(place >> _TWO_UP)] += weight


@kernel
def _siblings(cells: np.ndarray, cell: int, shares: np.ndarray) -> Any:
    width, digit, sums = lanes(cells), cell & (_FAN - 1), zeros(cells)
    for k in range(0, _FAN, width):
        sums += load(cells, cell - digit + k, width) * load(shares, (digit, k), width)
    return sums


@kernel
def _sum_below(tree: Tree, place: np.uint32) -> float:
    """All that `_drop` has put under this place, and half of what it has put here."""
    leaves, branches, top = tree
    sums = _siblings(leaves, place, _BELOW_OR_TIED) + _siblings(branches, place >> _ONE_UP, _BELOW)
    for k in range(0, len(top), lanes(top)):
        sums += only_first((place >> _TWO_UP) - k, load(top, k, lanes(top)))
    return total(sums)


@kernel
def _tree(size: int) -> Tree:
    leaves = np.zeros(size + _FAN)
    top = np.zeros(((size >> _TWO_UP) // lanes(leaves) + 1) * lanes(leaves))
    return leaves, np.zeros((size >> _ONE_UP) + _FAN), top


@kernel
def concordant_weights(places: np.ndarray, size: int, sets: RiskSets, weights: np.ndarray) -> None:
    """Fill ``weights`` with each person's concordant pairs, as the case or as the other."""
    first, diagnosed, uncensored, _, _, _, dead, dead_from, dead_weight = sets[:9]

    cases_tree, others_tree, death = _tree(size), _tree(size), 0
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

    cases_tree, others_tree = _tree(size), _tree(size)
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
def to_influence(concordant: np.ndarray, pairs: np.ndarray, all_pairs: float) -> float:
    """The concordance. Each person's ``concordant`` weight becomes their influence on it."""
    agreeing = 0.0
    for weight in concordant:
        agreeing += weight
    estimate, scale = agreeing / all_pairs, 2 / all_pairs  # which counts each pair twice
    for i in range(len(pairs)):
        concordant[i] = (concordant[i] - estimate * pairs[i]) * scale
    return estimate
