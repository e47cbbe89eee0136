"""Fit one model to everyone in a study."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from polygenius_lib.disclosure.models import support_of
from polygenius_lib.disclosure.terms import resting_on_a_few
from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.models.absolute import at_prevalence, for_risks, score_scale
from polygenius_lib.models.families import FAMILIES, KINDS, Family, TraitKind, problems_of
from polygenius_lib.models.model_data import ModelData, prepare
from polygenius_lib.models.profiles import profile_points, profile_risks, uses_profiles
from polygenius_lib.models.risk_model import FORMAT, Equation, RiskModel
from polygenius_lib.models.survey import Ensembles, Sum, Survey
from polygenius_lib.stats import matrices
from polygenius_lib.stats.design import Encoding
from polygenius_lib.stats.ensemble import fit_sum
from polygenius_lib.stats.names import BASE, ENSEMBLE
from polygenius_lib.stats.solver import FAILURES, Problem, solve_each
from polygenius_lib.stats.survival import choose_horizon, time_grid
from polygenius_lib.stats.threads import jobs_for, map_in_threads, single_threaded_blas
from polygenius_lib.study.layers import with_columns
from polygenius_lib.study.outcomes import Outcome, Surv, as_outcome
from polygenius_lib.study.sampling import sampling_of
from polygenius_lib.study.study import DEFAULT_LAYER, Study


def fit_model(
    study: Study,
    outcome: str | Outcome | Surv,
    *,
    covariates: Sequence[str] = (),
    score: str | None = None,
    horizon: float | None = None,
    times: Sequence[float] = (),
    incidence: Literal["individual", "profile"] = "individual",
    max_missing: float = 0.05,
    scores_layer: str = DEFAULT_LAYER,
    min_cell: int = 5,
    equations: Sequence[str] | None = None,
    ancestry: Sequence[str] = (),
    modifiers: Sequence[str] = (),
    family: str | None = None,
    jobs: int | None = None,
) -> RiskModel:
    """Fit the covariates with one ``score``, with none, or with the ``"ensemble"`` of all.

    ``times`` are further horizons at which the model should know absolute risk. A covariate's
    level with under ``min_cell`` people joins the commonest, and any other term that would rest
    on so few is dropped. ``equations`` names the model families to fit, if not those that are
    tuned: ``["cox"]`` gives cause-specific hazard ratios.

    ``ancestry`` names the covariates that stand for ancestry: effects and percentiles are then of
    what they leave of the score. ``modifiers`` names covariates, such as age, with which the
    score's effect may change: each that clearly does so is kept for absolute risks, as is each
    large group of a column of ancestry. A case-control study's risks are moved to the outcome's
    prevalence. The other arguments are those of :func:`tune`.
    """
    outcome, layer, name = as_outcome(outcome), study.unread_layer(scores_layer), score or BASE
    require_known([name], [BASE, ENSEMBLE, *layer.columns], "score")
    scores = layer if name == ENSEMBLE else with_columns(layer, [] if name == BASE else [name])
    jobs = jobs if name == ENSEMBLE else jobs_for(len(study), jobs)
    with single_threaded_blas():
        data = prepare(
            study,
            outcome,
            covariates,
            scores,
            max_missing=max_missing,
            family=family,
            smallest_level=min_cell,
            jobs=jobs,
        )
        data = _without_rare_terms(data, min_cell)
        require_known([*ancestry, *modifiers], study.samples.columns, "column")
        horizon = data.horizon(horizon)
        grid: list[float] = []
        if horizon is not None:
            further = [choose_horizon(data.response, time) for time in times]
            grid = np.unique([*time_grid(horizon), *further]).tolist()
        families = _families(KINDS[data.response.kind], equations)
        problems = problems_of(families, data.response, data.design)
        ensemble = Ensembles(Survey(data, jobs=jobs), jobs).of(0) if name == ENSEMBLE else None
        data = replace(data, score_terms=ensemble.terms) if ensemble else data.holding()
        fitted, hazards, profiles = dict[str, Equation](), [], None
        own, parts = KINDS[data.response.kind].own, None
        fits = list(map_in_threads(partial(_fit, data=data, ensemble=ensemble), problems, jobs))
        for each, problem, fit in zip(families, problems, fits, strict=True):
            values, coefficients, weights, failure = fit
            if failure and not fitted:
                raise PolyGeniusError(
                    f"The model {name!r} cannot be fitted: {FAILURES[failure]}. Drop the covariate "
                    "or score that causes it.",
                    "a model could not be fitted",
                )
            if failure:
                continue
            terms = [*coefficients[1:-1].tolist(), *weights.tolist()]
            fitted[each.name] = Equation(float(coefficients[0]), terms)
            if each is own or parts is None:
                part = values * coefficients[-1] if ensemble else values
                parts = part, problem.risk(values, coefficients)
            if each.has_baseline_hazard:
                steps = problem.as_fits(values[None], coefficients, None).steps
                [hazards] = problem.likelihood.hazards(steps, np.array(grid)).tolist()
                if uses_profiles(incidence):
                    points = profile_points(data.design, data.encoding.terms)
                    profiles = profile_risks(points, values, coefficients).tolist()
    model = RiskModel(
        name=name,
        kind=data.response.kind,
        covariates=data.encoding.terms,
        levels=data.encoding.levels,
        scores=data.score_terms,
        layer=scores_layer,
        equations=fitted,
        horizon=horizon,
        unit=outcome.unit if isinstance(outcome, Surv) else None,
        times=grid,
        hazards=hazards,
        profiles=profiles,
        format=FORMAT,
        carriers=[term.column for term in ensemble.terms[: ensemble.carriers]]
        if ensemble
        else None,
        sampling=sampling_of(data.response, getattr(outcome, "sampling", None)),
        prevalence=data.response.prevalence,
        support=support_of(data.response, data.design, parts[1], grid, min_cell) if parts else None,
    )
    if model.scores and parts:
        with single_threaded_blas():
            (part, risk), scale = parts, score_scale(data, parts[0], ancestry)
            model = replace(model, score_scale=scale)
            if own.has_absolute_risk and own.name in fitted:
                adjusted = (part - np.array(scale.slopes) @ data.design) / scale.sd
                candidates = study.samples[list(dict.fromkeys(modifiers))].iloc[data.rows]
                model = for_risks(model, data, adjusted, risk, candidates, jobs)
    return at_prevalence(model, data)


def _without_rare_terms(data: ModelData, min_cell: int) -> ModelData:
    rare = resting_on_a_few(data.design, min_cell)
    if not rare:
        return data
    terms = [term for k, term in enumerate(data.encoding.terms) if k not in rare]
    used = {factor.column for term in terms for factor in term.factors}
    levels = {name: each for name, each in data.encoding.levels.items() if name in used}
    return replace(data, encoding=Encoding(terms, levels), design=np.delete(data.design, rare, 0))


def _families(kind: TraitKind, names: Sequence[str] | None) -> tuple[Family, ...]:
    require_known(names or [], [each.name for each in kind.families + kind.others], "equation")
    return tuple(FAMILIES[name] for name in names) if names else kind.families


def _fit(
    problem: Problem, data: ModelData, ensemble: Sum | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, str | None]:
    """The one score or weighted sum, the coefficients, each score's weight, and any failure."""
    base, people = problem.fit_base(), len(data.response)
    if ensemble:
        values, _, weights, _, shrinkage, failure = ensemble
        [coefficients], _, [failure] = fit_sum(problem, base, values, shrinkage, failure)
        return values, coefficients, coefficients[-1] * weights, failure
    if not len(data.scores):
        return matrices.no_score(people)[0], base.coefficients, np.empty(0), base.failure
    [solved] = solve_each(problem, base, data.scores)
    return data.scores[0], solved.coefficients, solved.coefficients[-1:], solved.failure
