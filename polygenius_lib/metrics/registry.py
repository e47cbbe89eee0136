"""What a metric is, and the one list of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

import numpy as np

from polygenius_lib.stats import inference
from polygenius_lib.stats.estimates import Estimate
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.response import Kind

if TYPE_CHECKING:
    from polygenius_lib.metrics.scorer import Prediction

Function = Callable[["Prediction"], Estimate]
HIGHER, NEITHER, LOWER = 1, 0, -1


class Scale(Enum):
    """How a metric is averaged, given an interval and printed."""

    LINEAR = auto()
    RATIO = auto()  # on the log scale
    UNIT = auto()  # from 0 to 1, as an AUC is
    RISK = auto()  # a share of people: Wilson's interval, and printed as a percentage
    EXPLAINED = auto()  # an R² on the people who fitted it: an interval for its square root

    def linearise(self, values: Any) -> Any:
        """The values on the scale of their standard errors."""
        return np.log(values) if self is Scale.RATIO else values

    def restore(self, values: Any) -> Any:
        """The inverse of :meth:`linearise`, held within the scale's range."""
        if self is Scale.RATIO:
            return np.exp(values)
        return values if self is Scale.LINEAR else np.clip(values, 0, 1)

    def interval(self, found: Estimate, conf_level: float = 0.95) -> inference.Interval:
        if self is Scale.RISK:
            return inference.risk_interval(found, conf_level)
        if self is Scale.EXPLAINED:
            return inference.r_squared_interval(found, conf_level)
        lower, upper = normal_interval(self.linearise(found.estimate), found.se, conf_level)
        return self.restore(lower), self.restore(upper)


@dataclass(frozen=True, eq=False)
class Metric:
    """A number that describes predictions.

    Attributes
    ----------
    name, label
        In a table's column ``metric``, and in a sentence.
    null
        Its value for a score that predicts nothing, if that is fixed.
    direction
        Whether ``HIGHER`` or ``LOWER`` is better, or ``NEITHER``.
    function
        Computes it. A metric with none comes from a fit, or is a difference of others.
    families
        The model families for whose predictions ``tune`` and ``confirm`` report it.
    alone
        The kinds of trait for which ``evaluate.performance`` reports it of a bare score.
    selects
        The kind of trait for which it may be the ``metric=`` of ``evaluate``'s functions.
    of_risks
        Whether ``evaluate.absolute_risk`` reports it.
    ranks
        Whether tuning names the best score by it.
    uses_outcomes
        False if it is computed from predictions alone, and so cannot be a criterion.
    gain
        The name of its paired difference from the base model, if that is reported.
    p_value
        Its test against no association, in place of Wald's against ``null``. It is also given
        each person's family, or None.
    counts
        The people and cases on which it rests, if that is not everyone.
    """

    name: str
    label: str
    scale: Scale = Scale.LINEAR
    null: float | None = None
    direction: int = HIGHER
    function: Function | None = None
    families: tuple[str, ...] = ()
    alone: tuple[Kind, ...] = ()
    selects: Kind | None = None
    of_risks: bool = False
    ranks: bool = False
    uses_outcomes: bool = True
    needs_prevalence: bool = False
    gain: str | None = None
    p_value: Callable[["Prediction", np.ndarray | None], float] | None = None
    counts: Callable[["Prediction"], tuple[int, int]] | None = None

    @property
    def is_ratio(self) -> bool:
        return self.scale is Scale.RATIO

    @property
    def linear_label(self) -> str:
        """The label of the scale on which two values are subtracted."""
        return f"log {self.label}" if self.is_ratio else self.label

    def in_group(self, group: str) -> "Metric":
        """This metric of one group of people, such as ``q1`` or ``top_5``."""
        label = f"{self.label} {group.replace('_', ' ')}"
        return replace(self, name=f"{self.name}_{group}", label=label)


_METRICS: list[Metric] = []
_BY_NAME: dict[str, Metric] = {}
_GROUPED = re.compile(r"(.+)_(q\d+|top_[\d.]+)")


def register(metric: Metric) -> Metric:
    """Add a metric, and the names of its differences. Tables list metrics in this order."""
    _METRICS.append(metric)
    name, label, direction = metric.name, metric.linear_label, metric.direction
    change = "gain" if direction == HIGHER else "change"
    for each in (
        metric,
        Metric(metric.gain or f"{name}_gain", f"{change} in {label}", null=0, direction=direction),
        Metric(f"delta_{name}", f"difference in {label}", null=0, direction=direction),
        replace(metric, name=f"base_{name}", label=f"base {metric.label}"),
        replace(metric, name=f"full_{name}", label=f"full {metric.label}"),
    ):
        _BY_NAME.setdefault(each.name, each)
    return metric


def metric(name: str, label: str, scale: Scale, **facts: Any) -> Callable[[Function], Metric]:
    """A decorator that registers a function as a :class:`Metric`."""
    return lambda function: register(Metric(name, label, scale, function=function, **facts))


def metrics_where(wanted: Callable[[Metric], object]) -> list[Metric]:
    return [each for each in _METRICS if wanted(each)]


def metric_named(name: "str | Metric") -> Metric:
    """The metric that a table calls ``name``. An unknown name is a plain number.

    >>> metric_named("observed_over_expected").is_ratio, metric_named("risk_top_5").label
    (True, 'risk top 5')
    """
    if isinstance(name, Metric):
        return name
    if name in _BY_NAME:
        return _BY_NAME[name]
    grouped = _GROUPED.fullmatch(name)
    if grouped and grouped[1] in _BY_NAME:
        return _BY_NAME[grouped[1]].in_group(grouped[2])
    return Metric(name, name.replace("_", " "), direction=NEITHER)
