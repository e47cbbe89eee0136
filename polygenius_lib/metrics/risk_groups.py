"""The highest quintile of predicted risk against the lowest, and each group's incidence."""

from functools import partial

import numpy as np

from polygenius_lib.metrics.registry import NEITHER, Metric, Scale, metric, register
from polygenius_lib.metrics.scorer import Prediction
from polygenius_lib.stats import discrimination
from polygenius_lib.stats.discrimination import HIGH, LOW
from polygenius_lib.stats.estimates import Estimate, from_influence, missing
from polygenius_lib.stats.incidence import incidence_at
from polygenius_lib.stats.names import GROUPS
from polygenius_lib.stats.survival import times_of

_PREDICTED, _OBSERVED = 0, 2  # in Prediction.curves
_GROUP_LABELS = ("low risk", "middle risk", "high risk")


def _groups(prediction: Prediction) -> np.ndarray:
    prediction.remark("empty_group", not prediction.sizes.all())
    return prediction.groups


@metric("odds_ratio", "odds ratio", Scale.RATIO, null=1, families=("logistic",), ranks=True)
def odds_ratio(prediction: Prediction) -> Estimate:
    """The odds of being a case in the high group over those in the low one."""
    cases, groups = prediction.scorer.cases, _groups(prediction)
    if not 0 < len(cases.rows) < len(groups):
        return missing(len(groups))
    cells = cases.cells(groups)
    found = discrimination.odds_ratio(*cells)
    prediction.remark("zero_cell", not all(cells) and not np.isnan(found.estimate))
    if prediction.scorer.wants_influence("odds_ratio") and not np.isnan(found.estimate):
        return found._replace(influence=cases.odds_ratio_influence(groups))
    return found


@metric(
    "mean_difference", "mean difference", Scale.LINEAR, null=0, families=("linear",), ranks=True
)
def mean_difference(prediction: Prediction) -> Estimate:
    """The high group's mean outcome less the low group's."""
    return discrimination.mean_difference(_groups(prediction), prediction.response.values)


def _predicted(group: int, prediction: Prediction) -> Estimate:
    return Estimate(prediction.curves[_PREDICTED, group, -1])


def _case_weights(prediction: Prediction) -> np.ndarray:
    """The sum of each group's, and of their squares."""
    weights = prediction.scorer.case_weights
    groups = prediction.groups[prediction.scorer.cases.rows].astype(np.intp)
    return np.array([np.bincount(groups, each, len(GROUPS)) for each in (weights, weights**2)])


def _observed(group: int, prediction: Prediction) -> Estimate:
    scorer, incidence = prediction.scorer, prediction.curves[_OBSERVED, group, -1]
    prediction.remark("not_followed", np.isnan(incidence) and prediction.sizes[group])
    if np.isnan(incidence):
        return missing(0)
    if not scorer.wants_influence(OBSERVED[group].name):
        # F is the group's mean of its cases' censoring weights, and this is the error of a mean.
        size, (total, squares) = prediction.sizes[group], prediction.once(_case_weights)[:, group]
        return Estimate(incidence, np.sqrt(squares - total**2 / size + 1e-9) / size)
    members, influence = prediction.groups == group, np.zeros(len(prediction.values))
    found = incidence_at(prediction.response[members], scorer.times[-1])
    influence[members] = found.influence
    return found._replace(influence=influence)


def _group_counts(group: int, prediction: Prediction) -> tuple[int, int]:
    members = prediction.response[prediction.groups == group]
    diagnosed = members.case & (times_of(members) <= prediction.scorer.times[-1])
    return len(members), int(diagnosed.sum())


def _high_over_low(incidences: list[Metric], prediction: Prediction) -> Estimate:
    _groups(prediction)
    high, low = prediction.measure(incidences[HIGH]), prediction.measure(incidences[LOW])
    if not (high.estimate > 0 and low.estimate > 0):
        return Estimate(np.nan)
    if not len(high.influence):
        se = np.hypot(high.se / high.estimate, low.se / low.estimate)
        return Estimate(high.estimate / low.estimate, se)
    of_log = high.influence / high.estimate - low.influence / low.estimate
    return from_influence(high.estimate / low.estimate, of_log)


def _of_each_group(name: str, label: str, observed: bool) -> list[Metric]:
    return [
        register(
            Metric(
                f"{name}_{GROUPS[group]}",
                f"{label}, {group_label}",
                Scale.RISK,
                direction=NEITHER,
                function=partial(_observed if observed else _predicted, group),
                families=("fine_gray",),
                uses_outcomes=observed,
                counts=partial(_group_counts, group) if observed else None,
            )
        )
        for group, group_label in enumerate(_GROUP_LABELS)
    ]


PREDICTED = _of_each_group("incidence", "predicted incidence", observed=False)


@metric(
    "incidence_ratio",
    "predicted incidence, high over low",
    Scale.RATIO,
    null=1,
    families=("fine_gray",),
    ranks=True,
    uses_outcomes=False,
)
def incidence_ratio(prediction: Prediction) -> Estimate:
    """The high group's mean predicted incidence at the horizon over the low group's."""
    return _high_over_low(PREDICTED, prediction)


OBSERVED = _of_each_group("observed", "observed incidence", observed=True)


def _fewer_cases(prediction: Prediction) -> tuple[int, int]:
    outer = (_group_counts(group, prediction) for group in (LOW, HIGH))
    return min(outer, key=lambda counts: counts[1])


@metric(
    "observed_ratio",
    "observed incidence, high over low",
    Scale.RATIO,
    null=1,
    families=("fine_gray",),
    counts=_fewer_cases,
)
def observed_ratio(prediction: Prediction) -> Estimate:
    """The high group's Aalen-Johansen incidence at the horizon over the low group's."""
    prediction.remark("no_observed_ratio", 0 in prediction.curves[_OBSERVED, [LOW, HIGH], -1])
    return _high_over_low(OBSERVED, prediction)
