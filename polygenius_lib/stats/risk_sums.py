"""Sums over the risk sets of a Fine-Gray or Cox model, with Efron's ties and delayed entry."""

import numpy as np

from polygenius_lib.kernels.fine_gray import efron_sums, less_exposure
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import risk_sets, times_of


class RiskSums:
    """The weight wⱼₖ of person j at diagnosis k, as a linear map, for people in time order.

    Someone is at risk at t if entry < t ≤ time. So a sum with delayed entry is the usual one, less
    that of the people who are yet to enter. With entry times, no event may compete.
    """

    def __init__(self, ordered: Response) -> None:
        self._sets, self.cases = risk_sets(ordered), np.flatnonzero(ordered.case)
        self.times = times_of(ordered)[self.cases]
        self._case_time = self._sets.case_time.astype(np.intp)  # as NumPy wants an index
        self._zeros, starts = np.zeros(len(ordered)), self._sets.first[:-1]
        self._missed = None  # how many times of diagnosis have passed when each person enters
        if ordered.entry is not None:
            assert not len(self._sets.dead), "Fine-Gray's weights know nothing of delayed entry"
            self._missed = times_of(ordered)[starts].searchsorted(ordered.entry, side="right")

    def of(self, values: np.ndarray) -> np.ndarray:
        """Σⱼ wⱼₖ·valuesⱼ for each diagnosis k."""
        sums = np.empty(len(self.cases))
        efron_sums(values, self._sets, sums)
        if self._missed is None:
            return sums
        entering = np.bincount(self._missed, values, len(self._sets.first))
        return sums - entering[::-1].cumsum()[::-1][1:][self._case_time]

    def exposure(self, values: np.ndarray, ratios: np.ndarray) -> np.ndarray:
        """ratiosⱼ·Σₖ wⱼₖ·valuesₖ for each person j. The sum is the transpose of :meth:`of`."""
        total, negated = np.empty(len(ratios)), np.empty(len(self._sets.diagnosed))
        less_exposure(ratios, self._zeros, -values, self._sets, total, negated)
        if self._missed is not None:
            total += ratios * np.append(0.0, negated.cumsum())[self._missed]
        return total

    def tie_means(self, values: np.ndarray) -> np.ndarray:
        """For each diagnosis, the mean over those at its time."""
        sets = self._sets
        by_time = np.bincount(self._case_time, values, len(sets.diagnosed))
        return (by_time / sets.diagnosed)[self._case_time]
