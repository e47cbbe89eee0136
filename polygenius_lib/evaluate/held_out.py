"""Measure fitted models once, on people who had no part in choosing them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.disclosure.pooling import coarse_roc
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.metrics import REMARKS, Prediction, Scorer
from polygenius_lib.models.families import COX, FINE_GRAY, LOGISTIC, Family
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.results import Result
from polygenius_lib.scoring.adjusted import Adjusted
from polygenius_lib.scoring.grid import Grid
from polygenius_lib.scoring.hazards import cox_rows
from polygenius_lib.scoring.subgroup import Findings, Subgroup
from polygenius_lib.stats.formulas import Product
from polygenius_lib.stats.incidence import counts_by
from polygenius_lib.stats.names import BASE, GROUPS
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import time_grid
from polygenius_lib.study.outcomes import Outcome, Surv, as_outcome
from polygenius_lib.study.strata import EVERYONE
from polygenius_lib.study.study import Study

_COLUMNS = ["model", "stratum", "metric", "estimate", "lower", "upper", "n", "n_events"]
_CURVES = ["model", "group", "time", "predicted", "observed", "n", "n_events", "at_risk"]


@dataclass(frozen=True, repr=False, eq=False)
class Confirmed(Result):
    """The result of :func:`confirm`. ``of(model, metric, stratum)`` is one row.

    Attributes
    ----------
    results
        ``model, stratum, metric, estimate, lower, upper, n, n_events``. An observed incidence has
        its own group's counts at the horizon, and their ratio those of the group with fewer events.
    roc
        ``model, false_positive_rate, true_positive_rate``, each point resting on a group of people.
    curves
        ``model, group, time, predicted, observed, n, n_events, at_risk``, for a time to event.
    """

    results: pd.DataFrame
    roc: pd.DataFrame
    curves: pd.DataFrame
    diagnostics: pd.DataFrame

    def _heading(self) -> str:
        return f"Held-out results of {', '.join(self.results['model'].unique())}"


def confirm(
    study: Study,
    outcome: str | Outcome | Surv,
    models: Sequence[RiskModel],
    *,
    strata: Sequence[str] = (),
    family: str | None = None,
    min_cell: int = 5,
) -> Confirmed:
    """Measure models from :func:`fit_model` on held-out people, overall and in each stratum.

    Each model gets every tuning metric. If ``base`` is among them, the others also get their
    paired gain over it. A score, or an ensemble, gets its effect per SD of
    :meth:`RiskModel.adjusted_score`, estimated in these people and adjusted for the covariates.
    For a time to event Cox's hazard ratio stands beside Fine-Gray's, with its trend over time.
    Choose nothing from the result: a choice made here needs new people to test it.

    With a ``family`` column, every interval allows for relatives being alike.
    """
    response, models = response_for(study, outcome, models), in_unit_of(outcome, models)
    by_name = {model.name: model for model in sorted(models, key=lambda each: each.name != BASE)}
    predictors = {
        (name, each): model.predict(study, each.name).to_numpy()
        for name, model in by_name.items()
        for each in model.families
    }
    scores = {name: model.adjusted_score(study) for name, model in by_name.items() if model.scores}
    complete, left_out = complete_people(response, predictors.values(), "held_out")
    grid = Grid(study.samples, {"": response}, complete, strata=strata, family=family)
    times = None if models[0].horizon is None else time_grid(models[0].horizon)
    of_everyone: dict[tuple[str, Family], Prediction] = {}

    def analyse(people: Subgroup) -> Findings:
        if len(people) < 2:
            return
        scorer = Scorer(people.response, times=times)
        predictions = {
            (name, each): _prediction(scorer, by_name[name], each, values[people.rows])
            for (name, each), values in predictors.items()
        }
        if people.stratum == EVERYONE:
            of_everyone.update(predictions)
        bases = _bases(people, study.samples, [by_name[name] for name in scores])

        def measure(key: tuple[str, Family]) -> Findings:
            (name, each), prediction = key, predictions[key]
            yield from people.measure(name, prediction, each.metrics, predictions.get((BASE, each)))
            if name in scores:
                yield from _effect_per_sd(bases[key], name, scores[name][people.rows])
            if name in scores and each is FINE_GRAY:
                yield from cox_rows(bases[name, COX], name, scores[name][people.rows])
            yield from (Diagnostic(code, f"{REMARKS[code]}.", name) for code in prediction.remarks)

        yield from people.each(predictions, measure)

    results, remarks = grid.collect("held_out", analyse)
    return Confirmed(
        results[_COLUMNS],
        _roc(of_everyone, min_cell),
        pd.DataFrame(_curves(of_everyone), columns=_CURVES),
        diagnostics_table([*left_out, *remarks]),
    )


def response_for(
    study: Study, outcome: str | Outcome | Surv, models: Sequence[RiskModel]
) -> Response:
    """The outcome, which must be of the kind that the models were fitted to."""
    response = as_outcome(outcome).resolve(study.samples)
    if not models or {model.kind for model in models} != {response.kind}:
        kind = response.kind.replace("_", "-")
        raise PolyGeniusError(f"Give one or more models fitted to a {kind} outcome.")
    return response


def in_unit_of(outcome: str | Outcome | Surv, models: Sequence[RiskModel]) -> list[RiskModel]:
    """The models, with their times in the outcome's unit."""
    return [model.in_unit(getattr(outcome, "unit", None)) for model in models]


def complete_people(
    response: Response, predictions: Iterable[np.ndarray], analysis: str
) -> tuple[np.ndarray, list[Diagnostic]]:
    """Who has the outcome and every prediction, and a remark if anyone does not."""
    complete = response.known & ~np.isnan(sum(predictions))
    message = "Left out: people who lack the outcome, a covariate or a score."
    left_out = int(np.count_nonzero(~complete))
    remark = Diagnostic("people_incomplete", message, analysis=analysis, people=left_out)
    return complete, [remark] if left_out else []


def _bases(
    people: Subgroup, samples: pd.DataFrame, models: Sequence[RiskModel]
) -> dict[tuple[str, Family], Adjusted]:
    """Each model's covariates alone, in these people. Each family starts from the one before."""
    bases, by_formula = {}, dict[tuple[Product, ...], dict[Family, Adjusted]]()
    for model in models:
        formula = model.encoding.formula
        fitted = by_formula.setdefault(tuple(formula), {})
        for family in [*model.families, *[COX] * (FINE_GRAY in model.families)]:
            if not fitted:
                fitted[family] = Adjusted(people, samples, formula, family=family)
            elif family not in fitted:
                fitted[family] = [*fitted.values()][-1].refitted(people, family)
            bases[model.name, family] = fitted[family]
    return bases


def _prediction(scorer: Scorer, model: RiskModel, family: Family, values: np.ndarray) -> Prediction:
    if not family.has_baseline_hazard:
        return Prediction(scorer, values)
    hazards = np.array([model.hazard(time) for time in scorer.times])
    return Prediction(scorer, values, hazards, np.array(model.profiles) if model.profiles else None)


def _effect_per_sd(adjusted: Adjusted, model: str, score: np.ndarray) -> Findings:
    people, metric = adjusted.subgroup, adjusted.family.effect_per_sd
    yield from adjusted.remarks
    if adjusted.nested is None:
        yield people.row(model, metric.name)
    else:
        fit = adjusted.nested.adding(score).fit
        yield adjusted.effect(people, model, metric, fit)


def _roc(predictions: Mapping[tuple[str, Family], Prediction], min_cell: int) -> pd.DataFrame:
    points = [
        (name, *point)
        for (name, family), prediction in predictions.items()
        if family is LOGISTIC
        for point in coarse_roc(prediction.values, prediction.response.case, min_cell)
    ]
    return pd.DataFrame(points, columns=["model", "false_positive_rate", "true_positive_rate"])


def _curves(predictions: Mapping[tuple[str, Family], Prediction]) -> Iterator[tuple[object, ...]]:
    for (name, family), prediction in predictions.items():
        for k, group in enumerate(GROUPS if family.has_baseline_hazard else ()):
            members, times = prediction.response[prediction.groups == k], prediction.scorer.times
            predicted, _, observed = prediction.curves[:, k]
            for *at, events, at_risk in zip(
                times, predicted, observed, *counts_by(members, times), strict=True
            ):
                yield name, group, *at, len(members), events, at_risk
