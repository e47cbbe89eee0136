"""Cumulative incidence by age in each percentile group, and when each reaches a given risk."""

from typing import NamedTuple

import numpy as np

from polygenius_lib.scoring.subgroup import Subgroup
from polygenius_lib.stats.estimates import Estimate, clustered, from_influence
from polygenius_lib.stats.incidence import FEWEST_AT_RISK, counts_by, incidence_by
from polygenius_lib.stats.inference import risk_intervals
from polygenius_lib.stats.response import Response
from polygenius_lib.study.ages import OLDEST, followed_past

_SHARE_OF_PEAK, _ENOUGH_TO_START = 0.1, 15


def starting_age(aged: Response, groups: list[Response]) -> int:
    """The youngest whole age with a tenth of the peak number at risk, and 15 in each group.

    One diagnosis among the few who entered youngest would lift a whole curve. A group that never
    has twice as many is not waited for, and nor is any once half of the peak are at risk.
    """
    ages = np.arange(OLDEST)
    at_risk, counts = followed_past(aged, ages), [followed_past(each, ages) for each in groups]
    waited_for = [each for each in counts if each.max() >= 2 * _ENOUGH_TO_START]
    are_ready = np.all([each >= _ENOUGH_TO_START for each in waited_for], axis=0) & bool(waited_for)
    share = at_risk / at_risk.max()
    return int(np.argmax((share >= 0.5) | (are_ready & (share >= _SHARE_OF_PEAK))))


class Point(NamedTuple):
    """A group's risk by one age, with the diagnoses by then and the people then at risk."""

    age: int
    risk: Estimate
    lower: float
    upper: float
    diagnosed: int
    at_risk: int


def curve_of(group: Subgroup, start: int) -> list[Point]:
    """The incidence at each whole age from ``start``, until too few people are at risk."""
    ages = np.arange(start, OLDEST + 1)
    diagnosed, at_risk = counts_by(group.response, ages)
    at_risk[0] = followed_past(group.response, ages[:1])[0]
    # Nothing is known of the hazard across a gap, so a curve does not resume after one.
    last = int(np.argmin(np.append(at_risk, 0) >= FEWEST_AT_RISK))
    if last < 2:
        return []
    # Before any diagnosis, a curve's interval is that of none among so many people.
    observers = np.arange(1, last + 1) / np.cumsum(1 / at_risk[:last])
    families = group.clusters
    if families is not None:  # numbered afresh, so that a small group's sums are short
        families = np.unique(families, return_inverse=True)[1]
    risks = [
        clustered(risk, families)._replace(people=people)
        for risk, people in zip(
            incidence_by(group.response, ages[1:last]), observers[1:], strict=True
        )
    ]
    lower, upper = (np.append(0.0, bounds) for bounds in risk_intervals(risks, group.conf_level))
    at_start = from_influence(0.0, np.zeros(len(group)))  # all are free of the disease then
    points = zip(ages, [at_start, *risks], lower, upper, diagnosed, at_risk, strict=False)
    return [Point(*point) for point in points]


class Benchmark:
    """The risk of one group at one age, which other groups reach sooner or later."""

    def __init__(self, group: Subgroup, point: Point) -> None:
        self._point, self._by_family = point, None
        if group.relatives is not None:
            families = group.relatives[group.rows]
            self._by_family = np.bincount(families, point.risk.influence, len(group.relatives))

    def reached(self, group: Subgroup, curve: list[Point]) -> tuple[float, float, float]:
        """The age at which a curve of other people gets there, between whole years, with bounds.

        The interval is the run of ages at which the two risks are not shown to differ. A high group
        gets there on few diagnoses, so their difference has Newcombe's interval, made of the two
        Wilson intervals. A figure is missing if the curve ends first.
        """
        goal, at = self._point.risk, self._point
        ages, risks, lower, upper = np.array(
            [(each.age, each.risk.estimate, each.lower, each.upper) for each in curve]
        ).T
        alike = np.zeros(len(curve))  # the correlation, through relatives on both sides
        if self._by_family is not None:
            theirs = self._by_family[group.clusters]
            alike += [
                each.risk.influence @ theirs / (each.risk.se * goal.se or 1) for each in curve
            ]

        def margin(own: np.ndarray, other: float) -> np.ndarray:
            return np.sqrt(np.maximum(own**2 + other**2 - 2 * alike * own * other, 0))

        gaps = risks - goal.estimate
        highest = gaps + margin(upper - risks, goal.estimate - at.lower)
        lowest = gaps - margin(risks - lower, at.upper - goal.estimate)
        # In the first years so few are at risk that nothing can be shown to differ.
        shown_lower = np.flatnonzero((highest < 0) & ~np.maximum.accumulate(gaps >= 0))
        since = slice(shown_lower.max(initial=0), None)
        return (
            _crossing(ages, gaps),
            _crossing(ages[since], highest[since]),
            _crossing(ages, lowest),
        )


def _crossing(ages: np.ndarray, gaps: np.ndarray) -> float:
    """Where ``gaps`` first reaches 0."""
    if not np.any(gaps >= 0):
        return np.nan
    at = int(np.argmax(gaps >= 0))
    around = slice(max(at - 1, 0), at + 1)
    return float(np.interp(0, gaps[around], ages[around]))
