"""A term with a few values, whose mean, SD, coefficient and variance are made of counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from polygenius_lib.disclosure.rounding import is_small, midpoint, to_midpoint

_MOST_VALUES = 5


@dataclass(frozen=True)
class Tally:
    """The people and the cases at each of a term's ``values``, which ascend."""

    values: list[float]
    people: list[int]
    cases: list[int]

    def moments(self, min_cell: int) -> tuple[float, float]:
        """The mean and SD, were the total and each rarer value's count the middle of its range."""
        weights, values = midpoint(np.array(self.people), min_cell), np.array(self.values)
        weights[np.argmax(self.people)] += midpoint(sum(self.people), min_cell) - weights.sum()
        mean = np.average(values, weights=weights)
        return float(mean), float(np.average((values - mean) ** 2, weights=weights) ** 0.5)

    def line_to_middle(self, min_cell: int, by_controls: bool) -> tuple[float, float]:
        """The intercept and slope that move a side's hidden count to the middle of its range.

        They are of the log odds or hazard, for a term with two values. Larger counts stay, since
        moving them would cost the accuracy that a shared model promises.
        """
        if len(self.values) != 2:
            return 0.0, 0.0
        cases, controls = (
            np.log(np.where(is_small(each, min_cell), to_midpoint(each, min_cell), 1))
            for each in self._sides()
        )
        slope, intercept = np.polyfit(self.values, cases - by_controls * controls, 1)
        return float(intercept), float(slope)

    def error_to_middle(self, min_cell: int, by_controls: bool) -> float:
        """The factor for its standard error, whose square is about the sum of 1 / count."""
        counts = np.concatenate(self._sides()[: 1 + by_controls])
        if len(self.values) != 2 or not counts.all():
            return 1.0
        return float(np.sqrt(np.sum(1 / midpoint(counts, min_cell)) / np.sum(1 / counts)))

    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.cases), np.subtract(self.people, self.cases)


def tally_of(values: np.ndarray, case: np.ndarray | None = None) -> Tally | None:
    """None for a number with many values."""
    if len(pd.unique(values[:64])) > _MOST_VALUES:
        return None
    codes, distinct = pd.factorize(values, sort=True)
    if len(distinct) > _MOST_VALUES:
        return None
    cases = np.bincount(codes[:0] if case is None else codes[case], minlength=len(distinct))
    return Tally(distinct.tolist(), np.bincount(codes).tolist(), cases.tolist())
