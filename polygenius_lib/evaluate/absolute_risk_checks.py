"""Are a model's absolute risks right, and would acting on them help?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.disclosure import rests_on_too_few
from polygenius_lib.disclosure.pooling import counts_between, safe_cuts
from polygenius_lib.errors import require_known
from polygenius_lib.evaluate.held_out import complete_people, in_unit_of, response_for
from polygenius_lib.metrics import Prediction, Scorer, effects, metrics_where
from polygenius_lib.metrics.calibration import calibration_slope, observed_over_expected
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.results import Result
from polygenius_lib.scoring.grid import Grid
from polygenius_lib.scoring.subgroup import Findings, Row, Subgroup
from polygenius_lib.stats.censoring import CaseControlWeights, CensoringWeights, CoxWeights
from polygenius_lib.stats.censoring_model import CensoringModel
from polygenius_lib.stats.links import at_or_above, require_thresholds
from polygenius_lib.stats.names import BASE
from polygenius_lib.stats.steps import round_step
from polygenius_lib.study.bands import levels_of
from polygenius_lib.study.outcomes import Outcome, Surv
from polygenius_lib.study.study import Study

TREAT_ALL = "treat all"
_THRESHOLDS = 40  # at most, up to the risk that one person in fifty exceeds
_BOUNDS = ["lower", "upper", "n", "n_events"]


@dataclass(frozen=True, repr=False, eq=False)
class AbsoluteRisk(Result):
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
    subgroups
        ``model, by, stratum, metric, estimate, lower, upper, n, n_events``, at the horizon:
        ``observed_over_expected`` and ``calibration_slope`` in each level of the columns ``by``.
    """

    main, keys = "metrics", ("model", "metric", "time")

    metrics: pd.DataFrame
    calibration: pd.DataFrame
    decisions: pd.DataFrame
    diagnostics: pd.DataFrame
    horizon: float | None
    unit: str | None
    subgroups: pd.DataFrame

    def _defaults(self) -> dict[str, object]:
        return {} if self.horizon is None else {"time": self.horizon}


def absolute_risk(
    study: Study,
    outcome: str | Outcome | Surv,
    models: Sequence[RiskModel],
    *,
    times: Sequence[float] = (),
    groups: int = 10,
    thresholds: Sequence[float] = (),
    by: Sequence[str] = (),
    censoring: Literal["cox", "km"] = "cox",
    family: str | None = None,
    min_cell: int = 5,
) -> AbsoluteRisk:
    """Check the risks of fitted models against what happened to held-out people.

    For a time to event a case is someone diagnosed by the time in question, and everyone else,
    dead or alive, is not (Blanche et al. 2013). Those censored earlier are allowed for by
    IPCW. The people of a case-control study are weighted to the models' prevalence, and without
    one there are no absolute risks to check.

    Parameters
    ----------
    models
        From :func:`fit_model`, on other people. All are measured on those whom all can predict.
    times
        When to compute the metrics, besides the models' horizon. Fit the models with them too.
    groups
        How many equal groups of predicted risk to check the calibration in.
    thresholds
        Risks, as shares, through which the decision curve must pass.
    by
        Columns, such as age or ancestry, in whose levels to check it too. Numbers are banded.
    censoring
        The weights come from a Cox model of censoring on the models' covariates. ``"km"`` takes
        Kaplan-Meier's, which assumes that censoring is unrelated to risk.
    family
        A column that marks relatives, as in :func:`confirm`.
    min_cell
        Groups are joined and thresholds skipped until no step of either curve rests on fewer cases
        or non-cases than this.
    """
    require_known([censoring], ["cox", "km"], "model of censoring")
    require_thresholds(thresholds)
    response, models = response_for(study, outcome, models), in_unit_of(outcome, models)
    horizon = models[0].horizon
    moments: list[float | None] = [None] if horizon is None else [*sorted({horizon, *times})]
    by_label = {str(time): time for time in reversed(moments)}  # each time is an outcome
    risks = {
        time: {model.name: model.risk(study, time).to_numpy() for model in models}
        for time in moments
    }
    complete, left_out = complete_people(response, risks[horizon].values(), "absolute_risk")
    grid = Grid(study.samples, dict.fromkeys(by_label, response), complete, family=family)
    calibration, decisions = list[tuple[object, ...]](), list[tuple[object, ...]]()
    subgroups = list[tuple[object, ...]]()
    weigh = weigher(study, grid.subgroup(next(iter(by_label))), models, censoring == "cox")

    def analyse(people: Subgroup) -> Findings:
        time = by_label[people.outcome]
        scorer = Scorer(people.response, by=time, weights=weigh(time))
        weights, cases = scorer.weights, int(scorer.weights.case.sum())
        predicted = {name: risk[people.rows] for name, risk in risks[time].items()}
        weights.measurable &= not rests_on_too_few(len(people), cases, min_cell)
        for row in _metrics(people, scorer, predicted):
            if not weights.measurable:
                row = row._replace(estimate=np.nan, lower=np.nan, upper=np.nan)
            yield row._replace(n_events=cases)
        if not weights.measurable:
            when = "" if time is None else f" at {time:g} {models[0].unit}"
            message = f"Not measured{when}: too few cases, non-cases or people followed so long."
            yield Diagnostic("not_measurable", message)
        elif time == horizon:
            curve = _decisions(people, weights, predicted, thresholds, min_cell)
            decisions.extend((*point, len(people), cases) for point in curve)
            for name, risk in predicted.items():
                group = _risk_groups(risk, weights, groups, min_cell)
                points = _calibration(people, weights, risk, group)
                calibration.extend((name, *point) for point in points)
            for column in by:
                for level, members in levels_of(study.samples, column, people.rows).items():
                    rows = _in_subgroup(people, time, weights.within(members), predicted)
                    counts = int(members.sum()), int(weights.case[members].sum())
                    subgroups.extend((row.model, column, level, *row[2:6], *counts) for row in rows)

    rows, remarks = grid.collect("absolute_risk", analyse)
    rows["time"] = rows["outcome"].map(by_label).astype(float)
    rows = rows.sort_values("time", kind="stable", ignore_index=True)
    return AbsoluteRisk(
        rows[["model", "time", "metric", "estimate", *_BOUNDS]],
        _table(calibration, ["model", "group", "predicted", "observed"]),
        _table(decisions, ["model", "threshold", "net_benefit"]),
        diagnostics_table([*left_out, *(each._replace(outcome="") for each in remarks)]),
        horizon,
        models[0].unit,
        _table(subgroups, ["model", "by", "stratum", "metric", "estimate"]),
    )


def weigher(
    study: Study, people: Subgroup, models: Sequence[RiskModel], by_covariates: bool = True
) -> Callable[[float | None], CensoringWeights]:
    """Gives these people's weights at a time, as the design of the study calls for."""
    response, fullest = people.response, max(models, key=lambda model: len(model.covariates))
    if fullest.sampling == "case_control" and (prevalence := fullest.prevalence):
        return lambda _: CaseControlWeights(response, prevalence)
    fitted = cache(
        lambda: CensoringModel(response, fullest.covariate_design(study)[:, people.rows])
    )

    def weigh(time: float | None) -> CensoringWeights:
        plain = CensoringWeights(response, time)
        if time is None or not (by_covariates and fullest.covariates and plain.measurable):
            return plain
        return plain if plain.weights.all() else CoxWeights(response, time, fitted())

    return weigh


def _in_subgroup(
    people: Subgroup, time: float | None, weights: CensoringWeights, risks: dict[str, np.ndarray]
) -> Iterator[Row]:
    scorer = Scorer(people.response, by=time, weights=weights)
    for name, risk in risks.items():
        if name != BASE or len(risks) == 1:
            metrics = [observed_over_expected, calibration_slope]
            yield from people.measure(name, Prediction(scorer, risk), metrics)


def _table(rows: list[tuple[object, ...]], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*columns, *_BOUNDS]).astype({"n_events": "Int64"})


def _metrics(people: Subgroup, scorer: Scorer, risks: dict[str, np.ndarray]) -> Iterator[Row]:
    predictions = {name: Prediction(scorer, risk) for name, risk in risks.items()}
    paired = metrics_where(lambda metric: metric.of_risks and metric.gain)
    others = metrics_where(lambda metric: metric.of_risks and not metric.gain)
    for name, prediction in predictions.items():
        for metrics in (paired, others):
            yield from people.measure(name, prediction, metrics, predictions.get(BASE))


def _risk_groups(
    risk: np.ndarray, weights: CensoringWeights, groups: int, min_cell: int
) -> np.ndarray:
    shares, case = np.linspace(0, 1, groups + 1)[1:-1], weights.case
    cuts = _quantiles(risk, shares, weights)
    kept = safe_cuts(counts_between(risk, cuts, [case, ~case]), min_cell)
    return np.searchsorted(cuts[kept], risk, side="right")


def _quantiles(risk: np.ndarray, shares: Any, weights: CensoringWeights) -> Any:
    if isinstance(weights, CaseControlWeights):
        return np.quantile(risk, shares, method="inverted_cdf", weights=weights.shares)
    return np.quantile(risk, shares, method="higher")


def _calibration(
    people: Subgroup, weights: CensoringWeights, risk: np.ndarray, group: np.ndarray
) -> Iterator[tuple[object, ...]]:
    def point(number: int) -> Iterator[tuple[object, ...]]:
        members = weights.within(inside := group == number)
        row = people.report("", effects.risk, members.incidence())
        counts = int(inside.sum()), int(weights.case[inside].sum())
        yield number + 1, members.shares @ risk, row.estimate, row.lower, row.upper, *counts

    return people.each(range(group.max() + 1), point)


def _decisions(
    people: Subgroup,
    weights: CensoringWeights,
    risks: dict[str, np.ndarray],
    wanted: Sequence[float],
    min_cell: int,
) -> Iterator[tuple[object, ...]]:
    highest = min(0.95, max(_quantiles(risk, 0.98, weights) for risk in risks.values()))
    highest = max([highest, *wanted])
    step = round_step(highest, _THRESHOLDS)
    thresholds, kinds = np.arange(step, highest, step).round(12), [weights.case, ~weights.case]
    counts = [counts_between(risk, thresholds, kinds) for risk in risks.values()]
    thresholds = thresholds[safe_cuts(np.concatenate(counts), min_cell, allow_none=True)]
    rules = {**risks, TREAT_ALL: np.ones(len(people))}

    def point(rule: tuple[str, float]) -> Iterator[tuple[object, ...]]:
        name, threshold = rule
        benefit = weights.net_benefit(at_or_above(rules[name], threshold), threshold)
        row = people.report(name, effects.net_benefit, benefit)
        yield name, threshold, row.estimate, row.lower, row.upper

    return people.each(product(rules, np.union1d(thresholds, wanted)), point)
