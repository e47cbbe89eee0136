"""Measure fitted models once, on people who had no part in choosing them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.stats import models as regression
from polygenius_lib.stats.accuracy import Known
from polygenius_lib.stats.design import learn_encoding
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.metrics import Estimate, from_influence
from polygenius_lib.stats.names import BASE, GAINS, GROUPS, OBSERVED, PER_SD, is_ratio
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.roc import coarse_roc
from polygenius_lib.stats.survival import time_grid, time_order, times_of
from polygenius_lib.stats.threads import single_threaded_blas
from polygenius_lib.study.outcomes import Outcome, Surv, as_outcome
from polygenius_lib.study.strata import EVERYONE, strata_of
from polygenius_lib.study.study import Study
from polygenius_lib.tuning.judge import REMARKS, Judge, Verdict
from polygenius_lib.tuning.risk_model import RiskModel

Row = tuple[object, ...]
_COLUMNS = ["model", "stratum", "metric", "estimate", "lower", "upper", "n", "n_events"]


@dataclass(frozen=True, repr=False)
class Confirmed:
    """The result of :func:`confirm`.

    Attributes
    ----------
    results
        ``model, stratum, metric, estimate, lower, upper, n, n_events``. An observed incidence has
        its own group's counts at the horizon, and their ratio those of the group with fewer events.
    roc
        ``model, false_positive_rate, true_positive_rate``, each point resting on a group of people.
    curves
        ``model, group, time, predicted, observed, n, n_events, at_risk``, for a dated trait.
    """

    results: pd.DataFrame
    roc: pd.DataFrame
    curves: pd.DataFrame
    diagnostics: pd.DataFrame

    def of(self, model: str, metric: str, stratum: str = EVERYONE) -> pd.Series:
        """One row of the results."""
        return self.results.set_index(["model", "metric", "stratum"]).loc[model, metric, stratum]

    def __repr__(self) -> str:
        return self.results.round(4).to_string(index=False, max_rows=40)

    def _repr_html_(self) -> str:
        caption = escape(f"Held-out results of {', '.join(self.results['model'].unique())}")
        return f"<p>{caption}</p>{self.results.round(4).to_html(index=False, max_rows=40)}"


def confirm(
    study: Study,
    outcome: str | Outcome | Surv,
    models: Sequence[RiskModel],
    *,
    strata: Sequence[str] = (),
    min_cell: int = 5,
) -> Confirmed:
    """Measure models from :func:`fit_model` on held-out people, overall and in each stratum.

    Each model gets every tuning metric. If ``base`` is among them, the others also get their
    paired gain over it. A single score gets its effect per SD of the tuning set, estimated in
    these people and adjusted for the covariates. Choose nothing from the result: a choice made
    here needs new people to test it.
    """
    response = response_for(study, outcome, models)
    models = sorted({each.name: each for each in models}.values(), key=lambda m: m.name != BASE)
    with single_threaded_blas():
        test = _Test(study, response, models)
        rows, verdicts = list[Row](), {}
        for label, members in strata_of(study.samples, list(strata)).items():
            people = test.people[members[test.people]]
            verdicts[label] = test.verdicts(people)
            rows += test.rows(label, people, verdicts[label])
    roc, curves = list[Row](), list[Row]()
    for (name, equation), verdict in verdicts[EVERYONE].items():
        if equation == "logistic":
            risk, case = test.risks[name, equation][test.people], response.case[test.people]
            roc += [(name, *point) for point in coarse_roc(risk, case, min_cell)]
        elif verdict.curves is not None:
            curves += _curves(name, response[test.people], verdict, test.times)
    return Confirmed(
        pd.DataFrame(rows, columns=_COLUMNS).astype({"n_events": "Int64"}),
        pd.DataFrame(roc, columns=["model", "false_positive_rate", "true_positive_rate"]),
        pd.DataFrame(
            curves,
            columns=["model", "group", "time", "predicted", "observed", "n", "n_events", "at_risk"],
        ),
        diagnostics_table(dict.fromkeys(test.remarks)),
    )


def response_for(
    study: Study, outcome: str | Outcome | Surv, models: Sequence[RiskModel]
) -> Response:
    """The outcome, which must be of the kind that the models were fitted to."""
    response = as_outcome(outcome).resolve(study.samples)
    if not models or {model.kind for model in models} != {response.kind}:
        raise PolyGeniusError(f"Give one or more models fitted to a {response.kind} outcome.")
    return response


def people_to_judge(
    response: Response, risks: Iterable[np.ndarray]
) -> tuple[np.ndarray, list[Diagnostic]]:
    """The rows that have the outcome and every risk, in time order if dated, and who does not."""
    people = np.flatnonzero(response.known & ~np.isnan(sum(risks)))
    if response.kind == "dated":
        people = people[time_order(response[people])]
    message = "Left out: people who lack the outcome, a covariate or a score."
    left_out = len(response) - len(people)
    remark = Diagnostic("people_incomplete", message, analysis="held_out", people=left_out)
    return people, [remark] if left_out else []


class _Test:
    def __init__(self, study: Study, response: Response, models: list[RiskModel]) -> None:
        self.study, self.response = study, response
        self.models = {model.name: model for model in models}
        self.risks = {
            (model.name, equation): model.predict(study, equation).to_numpy()
            for model in models
            for equation in model.equations
        }
        self.people, self.remarks = people_to_judge(response, self.risks.values())
        self.times = None if models[0].horizon is None else time_grid(models[0].horizon)

    def verdicts(self, people: np.ndarray) -> dict[tuple[str, str], Verdict]:
        if len(people) < 2:
            return {}
        judge, found = Judge(self.response[people], self.times), {}
        for (name, equation), risk in self.risks.items():
            model, hazards, profiles = self.models[name], None, None
            if equation == "fine_gray" and self.times is not None:
                hazards = np.array([model.hazard(time) for time in self.times])
                profiles = None if model.profiles is None else np.array(model.profiles)
            found[name, equation] = judge.measure(equation, risk[people], hazards, profiles)
        return found

    def rows(
        self, stratum: str, people: np.ndarray, verdicts: dict[tuple[str, str], Verdict]
    ) -> Iterator[Row]:
        response = self.response[people]
        events = None if response.kind == "continuous" else int(response.case.sum())
        for (name, equation), verdict in verdicts.items():
            found, counts = dict(verdict.metrics), {}
            if verdict.curves is not None and self.times is not None:
                counts = _add_observed_errors(found, response, verdict.groups, self.times[-1])
            base, metric = verdicts.get((BASE, equation)), GAINS[equation]
            if base and name != BASE:
                mine, theirs = found[metric], base.metrics[metric]
                gain = mine.estimate - theirs.estimate, mine.influence - theirs.influence
                found[f"{metric}_gain"] = from_influence(*gain)
            if self.models[name].score:
                found[PER_SD[equation]] = self._effect(self.models[name], equation, stratum, people)
            for code in verdict.remarks:
                self.remarks.append(
                    Diagnostic(code, f"{REMARKS[code]}.", name, "held_out", "", stratum)
                )
            for metric, (estimate, se, _) in found.items():
                bounds = normal_interval(estimate, se, log=is_ratio(metric))
                if metric in OBSERVED[:3] and estimate > 0:
                    bounds = normal_interval(estimate, se / estimate, log=True)
                yield (
                    name,
                    stratum,
                    metric,
                    estimate,
                    *bounds,
                    *counts.get(metric, (len(people), events)),
                )

    def _effect(
        self, model: RiskModel, equation: str, stratum: str, people: np.ndarray
    ) -> Estimate:
        response = self.response[people]
        response = response.as_binary() if equation == "logistic" else response
        columns = list(dict.fromkeys(term.column for term in model.covariates))
        samples = self.study.samples[columns].iloc[people]
        encoding = learn_encoding(samples, columns, response)
        score = model.standardised(self.study, model.scores[0])[people]
        [fit] = regression.fit_each(response, encoding.apply(samples), score[None])
        self.remarks += [
            each._replace(analysis="held_out", stratum=stratum) for each in encoding.diagnostics
        ]
        if fit.failure:
            message = f"No effect per SD: {fit.failure}."
            self.remarks.append(
                Diagnostic("no_effect", message, model.name, "held_out", "", stratum)
            )
        effect = fit.coefficients[-1]
        return Estimate(effect if equation == "linear" else np.exp(effect), fit.se[-1], np.empty(0))


def _add_observed_errors(
    found: dict[str, Estimate], response: Response, groups: np.ndarray, horizon: float
) -> dict[str, tuple[int, int]]:
    """Give the observed incidences standard errors, and return the counts that each rests on."""
    counts = {}
    for k, metric in enumerate(OBSERVED[:3]):
        known = Known(response[groups == k], horizon)
        found[metric] = found[metric]._replace(se=known.incidence().se)
        counts[metric] = len(known.case), int(known.case.sum())
    low, high = found["observed_low"], found["observed_high"]
    se = np.hypot(low.se / low.estimate, high.se / high.estimate)
    found["observed_ratio"] = found["observed_ratio"]._replace(se=se)
    outer = counts["observed_low"], counts["observed_high"]
    return {**counts, "observed_ratio": min(outer, key=lambda pair: pair[1])}


def _curves(
    name: str, response: Response, verdict: Verdict, times: np.ndarray | None
) -> Iterator[Row]:
    assert times is not None and verdict.curves is not None
    predicted, _, observed = verdict.curves
    for k, group in enumerate(GROUPS):
        members = response[verdict.groups == k]
        for t, time in enumerate(times):
            events = np.count_nonzero(members.case & (times_of(members) <= time))
            at_risk = np.count_nonzero(times_of(members) >= time)
            yield name, group, time, predicted[k, t], observed[k, t], len(members), events, at_risk
