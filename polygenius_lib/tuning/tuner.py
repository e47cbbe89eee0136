"""Tuning: repeated cross-validation of every score."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.metrics import REMARKS
from polygenius_lib.metrics.risk_groups import OBSERVED, observed_ratio
from polygenius_lib.models.families import FAMILIES, KINDS
from polygenius_lib.models.model_data import prepare
from polygenius_lib.models.profiles import uses_profiles
from polygenius_lib.models.survey import Ensembles, Survey
from polygenius_lib.settings.analysis import SHORTLIST
from polygenius_lib.stats.discrimination import MID
from polygenius_lib.stats.names import BASE, ENSEMBLE, GROUPS
from polygenius_lib.stats.solver import FAILURES
from polygenius_lib.stats.survival import time_grid
from polygenius_lib.stats.threads import single_threaded_blas
from polygenius_lib.study.outcomes import Outcome, Surv, as_outcome
from polygenius_lib.study.study import DEFAULT_LAYER, Study
from polygenius_lib.tuning.cross_validation import CrossValidated, Plan, cross_validate, splits_of
from polygenius_lib.tuning.shortlist import shortlisted
from polygenius_lib.tuning.tuned import Tuned, summarise


def tune(
    study: Study,
    outcome: str | Outcome | Surv,
    *,
    covariates: Sequence[str] = (),
    folds: int = 3,
    repeats: int = 10,
    seed: int = 1,
    criterion: str | None = None,
    horizon: float | None = None,
    incidence: Literal["individual", "profile"] = "individual",
    ensemble: bool = False,
    shortlist: int | None = SHORTLIST,
    max_missing: float = 0.05,
    family: str | None = None,
    scores_layer: str = DEFAULT_LAYER,
    jobs: int | None = None,
) -> Tuned:
    """Cross-validate the covariates alone (``base``) and with each score in turn.

    Everyone in ``study`` is used, so hold people out first, with :func:`split`. The winner's
    figure is flattered by having been picked: see :func:`choice` and :func:`confirm`.

    Parameters
    ----------
    outcome
        ``surv(...)`` gets logistic and Fine-Gray models, a binary outcome the first alone, and a
        continuous one a linear model. Text is read as ``outcome(text)``.
    covariates
        Columns of the samples. Text, boolean and category columns become indicators. An entry may
        also be a term: ``"spline(age)"``, ``"spline(age, knots=5)"`` or ``"age:sex"``.
    folds, repeats, seed
        The splits, stratified by status. They depend on ids and never on row order.
    criterion
        The metric that picks the recommended score: by default ``concordance`` for a time to
        event, ``auc`` for a binary outcome and ``r_squared`` for a continuous one.
    horizon
        When incidence is reported; by default the 90th percentile of the times, or sooner if the
        covariates mark many people who could not be followed so long.
    incidence
        Predict for the people of each risk group, or for three made-up profiles.
    ensemble
        Also cross-validate a weighted sum of the scores, learnt afresh in each training set. It is
        never ranked among them, but may be the result's ``predictor``.
    shortlist
        Of more scores than this, only so many are cross-validated: those with the strongest score
        tests, and each method's strongest. The ensemble still draws on all. None means no limit.
    max_missing
        A score missing for a larger share is dropped. A gap in any other takes the score's mean,
        unless that person lacks most scores, and is left out.
    family
        A column whose equal values mark relatives, who then share a fold. Intervals allow for
        their being alike.
    jobs
        Threads; by default, the CPUs given to this process. No result depends on it.
    """
    outcome, profiles = as_outcome(outcome), uses_profiles(incidence)
    if shortlist is not None and shortlist < 1:
        raise PolyGeniusError(f"`shortlist` must be 1 or more, or None for all, not {shortlist}.")
    with single_threaded_blas():
        data = prepare(
            study,
            outcome,
            covariates,
            study.unread_layer(scores_layer),
            max_missing=max_missing,
            cross_validation=(folds, repeats, seed),
            family=family,
            jobs=jobs,
        )
        response, horizon = data.response, data.horizon(horizon)
        times = None if horizon is None else time_grid(horizon)
        kind = KINDS[response.kind]
        criterion, candidates = kind.criterion(criterion), study.catalogue(data.candidates.names)
        listed, ensembles, tests = np.arange(len(candidates)), None, pd.Series(dtype=float)
        is_long = shortlist is not None and len(candidates) > shortlist
        if is_long or ensemble:
            survey = Survey(data, splits_of(data, folds) if ensemble else (), jobs)
            ensembles = Ensembles(survey, jobs) if ensemble else None
            if shortlist and is_long:
                listed = shortlisted(survey.z[0], candidates["method"], shortlist)
                tests = pd.Series(survey.z[0], data.candidates.names)
        data = data.holding(listed, jobs)
        plan = Plan(kind, folds, criterion, times, profiles, ensembles)
        found = cross_validate(data, plan, jobs)
        is_sum = ensembles is not None and len(ensembles.of(0).terms) > 1

    catalogue = candidates.iloc[listed]
    rows = [(BASE,) * 3, *catalogue.itertuples(index=False), *[(ENSEMBLE,) * 3] * ensemble]
    catalogue = pd.DataFrame(rows, columns=catalogue.columns)
    models = list(catalogue["model"])
    splits = {"repeat": range(1, repeats + 1), "fold": range(1, folds + 1)}
    return Tuned(
        kind=response.kind,
        criterion=plan.criterion,
        horizon=horizon,
        unit=outcome.unit if isinstance(outcome, Surv) else None,
        incidence=incidence,
        folds=folds,
        repeats=repeats,
        seed=seed,
        people=len(response),
        covariates=data.encoding.in_words,
        catalogue=catalogue,
        split_metrics=_long(
            found.values.swapaxes(0, 1),
            {"model": models, **splits, "metric": found.metrics},
            ["estimate", "se"],
        ),
        summary=summarise(_while_followed(found), catalogue, found.metrics, folds, response),
        curves=_long(
            np.moveaxis(found.curves, 1, -1),
            {"model": models, "group": GROUPS, "time": [] if times is None else list(times)},
            ["predicted", "sd", "observed"],
        ),
        covariance=pd.DataFrame(found.covariance, index=models, columns=models),
        evidence=pd.Series(found.evidence, [term.column for term in data.score_terms]),
        score_tests=tests,
        is_sum=is_sum,
        diagnostics=diagnostics_table([*data.diagnostics, *_remarks(found, models)]),
    )


def _while_followed(found: CrossValidated) -> np.ndarray:
    """The splits' values, less each observed incidence whose curve ends before the horizon."""
    values = found.values.copy()
    for group, metric in enumerate(OBSERVED if found.curves.size else []):
        ended = np.isnan(found.curves[:, -1, group, -1])
        for each in [metric] if group == MID else [metric, observed_ratio]:
            values[:, ended, found.metrics.index(each.name), 0] = np.nan
    return values


def _long(
    values: np.ndarray, axes: dict[str, Sequence[object]], columns: list[str]
) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame(values.reshape(-1, len(columns)), index, columns).reset_index()


def _remarks(found: CrossValidated, models: list[str]) -> list[Diagnostic]:
    remarks = []
    for (model, family, code), splits in sorted(found.remarks.items()):
        what = REMARKS.get(code) or f"No metrics: {FAILURES[code]}"
        where = f"{FAMILIES[family].label.title()} model, {splits} of {len(found.values)} splits"
        remarks.append(Diagnostic(code, f"{what} ({where}).", models[model], "tuning"))
    return remarks
