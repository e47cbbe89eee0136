"""The people behind a row of results: those of one stratum who have one outcome."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.stats import metrics
from polygenius_lib.stats.explained import varies
from polygenius_lib.stats.inference import Interval
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.threads import map_in_threads

_WORTH_THREADS = 20_000  # people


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
    remark: Diagnostic | None


Findings = Iterable[Row | Diagnostic]


@dataclass(frozen=True, eq=False)
class Cell:
    """Some people, with ``rows`` for their columns in ``layer``, which has a row per model."""

    outcome: str
    stratum: str
    response: Response
    rows: np.ndarray
    layer: np.ndarray
    models: list[str]
    conf_level: float

    def __len__(self) -> int:
        return len(self.rows)

    def score(self, model: str) -> np.ndarray:
        """These people's values of one score. What is not finite is missing."""
        return self.layer[self.models.index(model)][self.rows]

    def subset(self, keep: np.ndarray) -> "Cell":
        """The people for whom ``keep`` is true; this very cell, with what it has cached, if all."""
        if keep.all():
            return self
        return replace(self, response=self.response[keep], rows=self.rows[keep])

    def having(self, model: str) -> tuple["Cell", np.ndarray]:
        """The people who have a score, and their values of it."""
        score = self.score(model)
        known = np.isfinite(score)
        people = self.subset(known)
        return people, score if people is self else score[known]

    def each_score(self, analyse: Callable[[str], Findings], but: str | None = None) -> Findings:
        """What ``analyse`` finds for each model, in the layer's order."""

        def findings(model: str) -> list[Row | Diagnostic]:
            with np.errstate(all="ignore"):  # row() reports whatever is not finite
                return list(analyse(model))

        models = [model for model in self.models if model != but]
        for found in map_in_threads(findings, models, None if len(self) > _WORTH_THREADS else 1):
            yield from found

    @cached_property
    def events(self) -> int | None:
        return (
            None
            if self.response.kind == "continuous"
            else int(np.count_nonzero(self.response.case))
        )

    @cached_property
    def measure(self) -> Callable[[np.ndarray], metrics.Estimate]:
        """The AUC, concordance or R² of a prediction for these people, by their kind of outcome."""
        if self.response.kind == "binary":
            return metrics.Cases(self.response.case).auc
        if self.response.kind == "dated":
            return metrics.Survival(self.response).concordance
        values = self.response.values
        return lambda prediction: metrics.r_squared(prediction, values)

    @cached_property
    def obstacle(self) -> Diagnostic | None:
        """Why no score can be judged on these people, if that is so."""
        if not len(self):
            return Diagnostic("nobody_complete", "Nobody here has every value that is needed.")
        if self.events == 0:
            return Diagnostic("one_class", "There is only one class here: nobody is a case.")
        if self.response.kind == "binary" and self.events == len(self):
            return Diagnostic("one_class", "There is only one class here: everyone is a case.")
        if self.response.kind == "continuous" and not varies(self.response.values):
            return Diagnostic("outcome_constant", "The outcome does not vary here.")
        return None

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
        """A row about these people. An estimate or bound that is not finite gets a remark."""
        if remark is None and not np.isfinite(estimate):
            message = f"There is no {metric}: a score is constant here, or too few people have it."
            remark = self.obstacle or Diagnostic("estimate_missing", message)
        elif remark is None and interval is not None and not np.isfinite(interval).all():
            message = f"The interval of {metric} cannot be computed: too few people, or no spread."
            remark = Diagnostic("interval_missing", message)
        lower, upper = interval or (np.nan, np.nan)
        numbers = (estimate, lower, upper, p_value)
        return Row(model, model_ref, metric, *numbers, len(self), self.events, remark)


def remarks_in(findings: Findings) -> Iterator[Diagnostic]:
    """The diagnostics among some findings, and those that their rows carry."""
    for each in findings:
        if isinstance(each, Diagnostic):
            yield each
        elif each.remark:
            yield each.remark._replace(model=each.model)
