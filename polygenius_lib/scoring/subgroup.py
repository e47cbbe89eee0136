"""The people behind a row of results, and how an estimate among them becomes that row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.metrics import Metric, Prediction, Scorer, metric_named
from polygenius_lib.models.families import KINDS, Family
from polygenius_lib.stats.estimates import Estimate, clustered, paired_difference
from polygenius_lib.stats.explained import varies
from polygenius_lib.stats.inference import Interval, normal_p_value
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.threads import jobs_for, lazy, map_in_threads

Item = TypeVar("Item")
Found = TypeVar("Found")


class Row(NamedTuple):
    """One estimate, and the remark that explains it if it needs one."""

    model: str
    model_ref: str | None
    metric: str
    estimate: float
    lower: float
    upper: float
    p_value: float
    n: int
    n_events: int | None
    remark: Diagnostic | None = None


Findings = Iterable[Row | Diagnostic]


@dataclass(frozen=True, eq=False)
class Subgroup:
    """The people of one stratum who have one outcome.

    ``rows`` are their places in the study, and so in ``relatives`` and in each model's row of
    ``layer``.
    """

    outcome: str
    stratum: str
    response: Response
    rows: np.ndarray
    layer: np.ndarray
    models: list[str]
    conf_level: float
    relatives: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def score(self, model: str) -> np.ndarray:
        """These people's values of one score. What is not finite is missing."""
        return self.layer[self.models.index(model)][self.rows]

    def subset(self, keep: np.ndarray) -> "Subgroup":
        """The people for whom ``keep`` is true. If that is all, what is cached is kept."""
        if keep.all():
            return self
        return replace(self, response=self.response[keep], rows=self.rows[keep])

    def having(self, model: str) -> tuple["Subgroup", np.ndarray]:
        """The people who have a score, and their values of it."""
        score = self.score(model)
        known = np.isfinite(score)
        people = self.subset(known)
        return people, score if people is self else score[known]

    def each_score(self, analyse: Callable[[str], Findings], but: str | None = None) -> Findings:
        """What ``analyse`` finds for each model, in the layer's order."""
        return self.each([model for model in self.models if model != but], analyse)

    def each(
        self, items: Iterable[Item], analyse: Callable[[Item], Iterable[Found]]
    ) -> Iterator[Found]:
        """What ``analyse`` finds for each item in turn. Among many people it runs in threads."""

        def findings(item: Item) -> list[Found]:
            with np.errstate(all="ignore"):  # explained() reports whatever is not finite
                return list(analyse(item))

        for found in map_in_threads(findings, items, jobs_for(len(self))):
            yield from found

    @property
    def family(self) -> Family:
        """The model family that uses all of this outcome."""
        return KINDS[self.response.kind].own

    @lazy
    def events(self) -> int | None:
        return int(np.count_nonzero(self.response.case)) if self.response.has_cases else None

    @lazy
    def scorer(self) -> Scorer:
        return Scorer(self.response)

    @lazy
    def clusters(self) -> np.ndarray | None:
        return None if self.relatives is None else self.relatives[self.rows]

    @lazy
    def obstacle(self) -> Diagnostic | None:
        """Why no score can be measured on these people, if that is so."""
        if not len(self):
            return Diagnostic("nobody_complete", "Nobody here has every value that is needed.")
        if self.events == 0:
            return Diagnostic("one_class", "There is only one class here: nobody is a case.")
        if self.response.time is None and self.events == len(self):
            return Diagnostic("one_class", "There is only one class here: everyone is a case.")
        if self.events is None and not varies(self.response.values):
            return Diagnostic("outcome_constant", "The outcome does not vary here.")
        return None

    def accuracy(self, values: np.ndarray) -> Estimate:
        """The AUC, concordance or R² of a prediction for these people."""
        return Prediction(self.scorer, values).measure(self.family.accuracy)

    def measure(
        self,
        model: str,
        prediction: Prediction,
        metrics: Sequence[Metric],
        base: Prediction | None = None,
    ) -> Iterator[Row]:
        """A row for each metric, and then one for each paired gain over ``base``."""
        for metric in metrics:
            row = self.report(model, metric, prediction.measure(metric))
            if metric.p_value:
                row = row._replace(p_value=metric.p_value(prediction, self.clusters))
            if metric.counts:
                people, events = metric.counts(prediction)
                row = row._replace(n=people, n_events=events)
            yield row
        for metric in metrics:
            if metric.gain and base is not None and base is not prediction:
                gain = paired_difference(prediction.measure(metric), base.measure(metric))
                yield self.report(model, metric_named(metric.gain), gain)

    def report(self, model: str, metric: Metric, found: Estimate) -> Row:
        """The row of an estimate, with its scale's interval and Wald's test against its null."""
        found, scale, p_value = clustered(found, self.clusters), metric.scale, np.nan
        if metric.null is not None:
            away = scale.linearise(found.estimate) - scale.linearise(metric.null)
            p_value = normal_p_value(away, found.se)
        numbers = found.estimate, *scale.interval(found, self.conf_level), p_value
        return Row(model, None, metric.name, *numbers, len(self), self.events)

    def row(
        self,
        model: str,
        metric: str,
        estimate: float = np.nan,
        interval: Interval | None = None,
        p_value: float = np.nan,
        *,
        model_ref: str | None = None,
        remark: Diagnostic | None = None,
    ) -> Row:
        """An :meth:`explained` row, for an estimate whose interval was found in another way."""
        numbers = estimate, *(interval or (np.nan, np.nan)), p_value
        row = Row(model, model_ref, metric, *numbers, len(self), self.events, remark)
        return self.explained(row, has_interval=interval is not None)

    def explained(self, row: Row, has_interval: bool = True) -> Row:
        """The row, with a remark if its estimate or a bound is not finite."""
        remark, metric = row.remark, row.metric
        if remark is None and not np.isfinite(row.estimate):
            message = f"There is no {metric}: a score is constant here, or too few people have it."
            remark = self.obstacle or Diagnostic("estimate_missing", message)
        elif remark is None and has_interval and not np.isfinite(row.lower + row.upper):
            message = f"The interval of {metric} cannot be computed: too few people, or no spread."
            remark = Diagnostic("interval_missing", message)
        return row._replace(remark=remark)


def remarks_in(findings: Findings) -> Iterator[Diagnostic]:
    """The diagnostics among some findings, and those that their rows carry."""
    for each in findings:
        if isinstance(each, Diagnostic):
            yield each
        elif each.remark:
            yield each.remark._replace(model=each.model)
