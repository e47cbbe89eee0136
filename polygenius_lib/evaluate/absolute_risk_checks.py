"""Are a model's absolute risks right, and would acting on them help?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.stats.accuracy import Known
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.metrics import Estimate, from_influence
from polygenius_lib.stats.names import BASE
from polygenius_lib.stats.pooling import counts_between, round_step, safe_cuts
from polygenius_lib.stats.response import Response
from polygenius_lib.study.outcomes import Outcome, Surv
from polygenius_lib.study.study import Study
from polygenius_lib.tuning import RiskModel
from polygenius_lib.tuning.held_out import people_to_judge, response_for

TREAT_ALL = "treat all"
_THRESHOLDS = 40  # at most, up to the risk that one person in fifty exceeds
_BOUNDS = ["lower", "upper", "n", "n_events"]

Row = tuple[object, ...]


@dataclass(frozen=True, repr=False)
class AbsoluteRisk:
    """The result of :func:`absolute_risk`. ``n_events`` counts diagnoses up to the row's time.

    Attributes
    ----------
    metrics
        ``model, time, metric, estimate, lower, upper, n, n_events``, for ``auc``, ``brier``,
        ``calibration_slope`` and ``observed_over_expected``; and, paired against the base model,
        ``auc_gain`` and ``brier_change`` (negative is better).
    calibration
        ``model, group, predicted, observed, lower, upper, n, n_events``, at the horizon.
    decisions
        ``model, threshold, net_benefit, lower, upper, n, n_events``, at the horizon, with the
        rule ``"treat all"`` as a model. The counts are everyone's.
    """

    metrics: pd.DataFrame
    calibration: pd.DataFrame
    decisions: pd.DataFrame
    diagnostics: pd.DataFrame
    horizon: float | None
    unit: str | None

    def of(self, model: str, metric: str) -> pd.Series:
        """One row of the metrics, at the horizon."""
        rows = self.metrics
        rows = rows if self.horizon is None else rows[rows["time"] == self.horizon]
        return rows.set_index(["model", "metric"]).loc[model, metric]

    def __repr__(self) -> str:
        return self.metrics.round(4).to_string(index=False)

    def _repr_html_(self) -> str:
        return self.metrics.round(4).to_html(index=False)


def absolute_risk(
    study: Study,
    outcome: str | Outcome | Surv,
    models: Sequence[RiskModel],
    *,
    times: Sequence[float] = (),
    groups: int = 10,
    min_cell: int = 5,
) -> AbsoluteRisk:
    """Check the risks of fitted models against what happened to held-out people.

    For a dated trait a case is someone diagnosed by the time in question, and everyone else,
    dead or alive, is not (Blanche et al. 2013). People censored earlier hand their weight to
    those who stayed, which assumes that censoring is unrelated to risk. For a binary trait the
    risks, and so the decision curve, hold only where cases are as common as in this study.

    Parameters
    ----------
    models
        From :func:`fit_model`, on other people. All are judged on those whom all can predict.
    times
        When to compute the metrics, besides the models' horizon. Fit the models with them too.
    groups
        How many equal groups of predicted risk to check the calibration in.
    min_cell
        Groups are joined and thresholds skipped until no step of either curve rests on fewer cases
        or non-cases than this.
    """
    response, horizon = response_for(study, outcome, models), models[0].horizon
    moments: list[float | None] = [None] if horizon is None else [*sorted({horizon, *times})]
    risks = {
        time: {model.name: model.risk(study, time).to_numpy() for model in models}
        for time in moments
    }
    people, remarks = people_to_judge(response, risks[horizon].values())
    response = response[people]

    metrics, calibration, decisions = list[Row](), list[Row](), list[Row]()
    later_cases = int(response.case.sum())
    for time in reversed(moments):
        known = Known(response, time)
        predicted = {name: risk[people] for name, risk in risks[time].items()}
        cases = int(known.case.sum())
        known.measurable &= min(cases, len(people) - cases) >= min_cell
        if not known.measurable:
            when = "" if time is None else f" at {time:g} {models[0].unit}"
            message = f"Not measured{when}: too few cases, non-cases or people followed so long."
            remarks.append(Diagnostic("not_measurable", message))
        # Two counts a few apart would tell of the few who were diagnosed in between.
        is_told = not 0 < later_cases - cases < min_cell
        later_cases = cases if is_told else later_cases
        counts = len(people), cases if is_told else None
        metrics[:0] = [(name, time, *row, *counts) for name, *row in _metrics(known, predicted)]
        if time == horizon and known.measurable:
            decisions += [(*row, *counts) for row in _decisions(known, predicted, min_cell)]
            for name, risk in predicted.items():
                group = _risk_groups(risk, known.case, groups, min_cell)
                rows = _calibration(response, time, risk, group)
                calibration += [(name, *row, events if is_told else None) for *row, events in rows]
    return AbsoluteRisk(
        _table(metrics, ["model", "time", "metric", "estimate"]).astype({"time": float}),
        _table(calibration, ["model", "group", "predicted", "observed"]),
        _table(decisions, ["model", "threshold", "net_benefit"]),
        diagnostics_table(remark._replace(analysis="absolute_risk") for remark in remarks),
        horizon,
        models[0].unit,
    )


def _table(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*columns, *_BOUNDS]).astype({"n_events": "Int64"})


def _bounded(found: Estimate, log: bool = False) -> tuple[float, float, float]:
    return found.estimate, *normal_interval(found.estimate, found.se, log=log)


def _metrics(known: Known, risks: dict[str, np.ndarray]) -> Iterator[Row]:
    found = {name: (known.auc(risk), known.brier(risk)) for name, risk in risks.items()}
    for name, risk in risks.items():
        for metric, value in zip(("auc", "brier"), found[name], strict=True):
            yield name, metric, *np.clip(_bounded(value), 0, 1)
        if name != BASE and BASE in found:
            paired = zip(("auc_gain", "brier_change"), found[name], found[BASE], strict=True)
            for metric, mine, base in paired:
                gap = from_influence(mine.estimate - base.estimate, mine.influence - base.influence)
                yield name, metric, *_bounded(gap)
        yield name, "calibration_slope", *_bounded(known.slope(risk))
        yield name, "observed_over_expected", *_bounded(known.observed_over_expected(risk), True)


def _risk_groups(risk: np.ndarray, case: np.ndarray, groups: int, min_cell: int) -> np.ndarray:
    cuts = np.quantile(risk, np.linspace(0, 1, groups + 1)[1:-1], method="higher")
    kept = safe_cuts(counts_between(risk, cuts, [case, ~case]), min_cell)
    return np.searchsorted(cuts[kept], risk, side="right")


def _calibration(
    response: Response, time: float | None, risk: np.ndarray, group: np.ndarray
) -> Iterator[Row]:
    for number in range(group.max() + 1):
        members = np.flatnonzero(group == number)
        known = Known(response[members], time)
        observed, se, _ = known.incidence()
        odds = np.array(
            normal_interval(observed / (1 - observed), se / observed / (1 - observed), log=True)
        )
        counts = len(members), int(known.case.sum())
        yield number + 1, risk[members].mean(), observed, *(odds / (1 + odds)), *counts


def _decisions(known: Known, risks: dict[str, np.ndarray], min_cell: int) -> Iterator[Row]:
    highest = min(0.95, max(np.quantile(risk, 0.98) for risk in risks.values()))
    step = round_step(highest, _THRESHOLDS)
    thresholds = np.arange(step, highest, step).round(12)
    counts = [
        counts_between(risk, thresholds, [known.case, ~known.case]) for risk in risks.values()
    ]
    thresholds = thresholds[safe_cuts(np.concatenate(counts), min_cell, allow_none=True)]
    for name, risk in {**risks, TREAT_ALL: np.ones(len(known.case))}.items():
        for threshold in thresholds:
            yield name, threshold, *_bounded(known.net_benefit(risk >= threshold, threshold))
