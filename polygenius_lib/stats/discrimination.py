"""How well a risk predicts. Higher risk always means case: no direction is ever flipped."""

import numpy as np
from numpy.typing import ArrayLike

from polygenius_lib.kernels import ranks
from polygenius_lib.kernels.concordance import concordant_weights, to_influence
from polygenius_lib.stats.estimates import Estimate, from_influence, missing
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import risk_sets, time_order

LOW, MID, HIGH = range(3)


class Cases:
    """Who is a case, prepared once for many risks."""

    def __init__(self, case: np.ndarray) -> None:
        self.case = np.asarray(case, dtype=bool)
        self.rows = np.flatnonzero(self.case)

    def places(self, risk: np.ndarray) -> tuple[np.ndarray, int]:
        """Each person's place among the sorted cases, and how many places there are."""
        risk = np.require(risk, float, ["C", "W"])
        if not len(self.rows):
            return np.zeros(len(risk), np.uint32), 1
        places = np.empty(len(risk), np.uint32)
        return places, ranks.place(risk, np.sort(risk[self.rows]), places)

    def auc(self, risk: np.ndarray) -> Estimate:
        """The Mann-Whitney AUC, ties counting half, with DeLong's standard error."""
        if not 0 < len(self.rows) < len(risk):
            return missing(len(risk))
        influence = np.empty(len(risk))
        return from_influence(ranks.auc(*self.places(risk), self.rows, influence), influence)

    def cells(self, groups: np.ndarray) -> tuple[int, int, int, int]:
        """Cases and controls in the high group, then in the low one."""
        cases, sizes = group_sizes(groups[self.rows]), group_sizes(groups)
        return cases[HIGH], sizes[HIGH] - cases[HIGH], cases[LOW], sizes[LOW] - cases[LOW]

    def odds_ratio_influence(self, groups: np.ndarray) -> np.ndarray:
        """Each person's influence on the log odds ratio of the high group to the low one."""
        high_cases, high_controls, low_cases, low_controls = _corrected(
            np.array(self.cells(groups))
        )
        by_cell = [[1 / low_controls, 0, -1 / high_controls], [-1 / low_cases, 0, 1 / high_cases]]
        return np.array(by_cell)[self.case.astype(np.uint8), groups]


class ComparablePairs:
    """Times and statuses, prepared once for many risks."""

    def __init__(self, response: Response) -> None:
        order = time_order(response)
        self._order = None if np.all(order[1:] > order[:-1]) else order
        ordered = response[order]
        self._cases, self._sets = Cases(ordered.case), risk_sets(ordered)
        # When every risk is tied, each pair counts a half.
        self._pairs = 2 * self._concordant(np.ones(len(order), np.uint32), 3)
        self._total = self._pairs.sum()

    def _concordant(self, places: np.ndarray, size: int) -> np.ndarray:
        weights = np.empty(len(places))
        concordant_weights(places, size, self._sets, weights)
        return weights

    def concordance(self, risk: np.ndarray) -> Estimate:
        """The weighted share of pairs in which the one diagnosed first has the higher risk.

        Each case is paired with everyone not diagnosed by then, at their Fine-Gray weight, and
        ties in risk count half. The standard error is the infinitesimal jackknife's.
        """
        if self._total == 0:
            return missing(len(risk))
        ordered = risk if self._order is None else risk[self._order]
        influence = self._concordant(*self._cases.places(ordered))
        estimate = to_influence(influence, self._pairs, self._total)
        if self._order is not None:
            influence[self._order] = influence.copy()
        return from_influence(estimate, influence)


def auc(risk: ArrayLike, case: ArrayLike) -> Estimate:
    """The AUC of ``risk`` for who is a ``case``, with DeLong's error and each person's influence.

    >>> auc(np.array([0.1, 0.4, 0.4, 0.8]), np.array([0, 0, 1, 1])).estimate
    0.875
    """
    return Cases(np.asarray(case)).auc(np.asarray(risk))


def risk_groups(risk: np.ndarray) -> np.ndarray:
    """0 below the 20th percentile, 2 above the 80th, and 1 for the rest.

    Percentiles are interpolated and the inequalities strict. That is the same as comparing with
    the nearest risk on the inner side of each cut, which no rounding can upset.

    >>> risk_groups(np.array([1.0, 2, 3, 4, 5, 5]))
    array([0, 1, 1, 1, 1, 1], dtype=uint16)
    """
    risk, last = np.require(risk, float, ["C", "W"]), len(risk) - 1
    low, high = -(-last // 5), 4 * last // 5
    few = risk
    if low < high:
        few, low, high = ranks.around_ranks(risk, low, high)
    few, groups = np.sort(few), np.empty(len(risk), np.uint16)
    ranks.cut(risk, few[low], few[high], groups)
    return groups


def group_sizes(groups: np.ndarray) -> np.ndarray:
    """How many people each of the three risk groups holds."""
    return ranks.count_groups(groups.astype(np.uint16, copy=False))


def odds_ratio(top_cases: int, top_controls: int, cases: int, controls: int) -> Estimate:
    """The odds of being a case in the top group over those in the other, with Wald's error.

    If a cell is 0, each gets 0.5. If a group is empty, there is no estimate.
    """
    if top_cases + top_controls == 0 or cases + controls == 0:
        return missing(0)
    a, b, c, d = _corrected(np.array([top_cases, top_controls, cases, controls]))
    return Estimate(a * d / (b * c), np.sqrt(1 / a + 1 / b + 1 / c + 1 / d))


def mean_difference(groups: np.ndarray, values: np.ndarray) -> Estimate:
    """The high group's mean less the low group's, with Welch's standard error."""
    influence, difference = np.zeros(len(values)), 0.0
    for group, sign in ((HIGH, 1), (LOW, -1)):
        members = np.flatnonzero(groups == group)
        if len(members) < 2:
            return missing(len(values))
        part = values[members]
        difference += sign * part.mean()
        influence[members] = sign * (part - part.mean()) / np.sqrt(len(part) * (len(part) - 1.0))
    return from_influence(difference, influence)


def _corrected(cells: np.ndarray) -> np.ndarray:
    return cells + (0.0 if cells.all() else 0.5)
