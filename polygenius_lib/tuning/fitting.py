"""Fit one model to everyone in a study."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.stats import matrices
from polygenius_lib.stats.likelihoods import FineGray
from polygenius_lib.stats.names import BASE, ENSEMBLE
from polygenius_lib.stats.ridge import Blender
from polygenius_lib.stats.solver import FAILURES, Problem, solve_each
from polygenius_lib.stats.survival import choose_horizon, time_grid
from polygenius_lib.stats.threads import single_threaded_blas
from polygenius_lib.study.outcomes import Outcome, Surv, as_outcome
from polygenius_lib.study.study import DEFAULT_LAYER, Study
from polygenius_lib.tuning.cross_validation import problems_of
from polygenius_lib.tuning.judge import profile_points, profile_risks, uses_profiles
from polygenius_lib.tuning.prepared import Prepared, prepare
from polygenius_lib.tuning.risk_model import Equation, RiskModel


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
) -> RiskModel:
    """Fit the covariates with one ``score``, with none, or with the ``"ensemble"`` of all.

    ``times`` are further horizons at which the model should know absolute risk. A covariate's
    level with under ``min_cell`` people joins the commonest, so that no coefficient describes a
    handful of people. The other arguments are those of :func:`tune`.
    """
    outcome, layer, name = as_outcome(outcome), study.layer(scores_layer), score or BASE
    require_known([name], [BASE, ENSEMBLE, *layer.columns], "score")
    scores = layer if name == ENSEMBLE else layer[[] if name == BASE else [name]]
    with single_threaded_blas():
        data = prepare(
            study, outcome, covariates, scores, max_missing=max_missing, smallest_level=min_cell
        )
        horizon = data.horizon(horizon)
        grid: list[float] = []
        if horizon is not None:
            further = [choose_horizon(data.response, time) for time in times]
            grid = np.unique([*time_grid(horizon), *further]).tolist()
        problems = problems_of(data.response, data.design)
        blender = Blender(problems[0], data.scores) if name == ENSEMBLE else None
        equations, hazards, profiles = dict[str, Equation](), [], None
        for problem in problems:
            values, coefficients, weights, failure = _fit(problem, data, blender)
            if failure and not equations:
                raise PolyGeniusError(
                    f"The model {name!r} cannot be fitted: {FAILURES[failure]}. Drop the covariate "
                    "or score that causes it.",
                    "a model could not be fitted",
                )
            if failure:
                continue
            terms = [*coefficients[1:-1].tolist(), *weights.tolist()]
            equations[problem.likelihood.name] = Equation(float(coefficients[0]), terms)
            if isinstance(problem.likelihood, FineGray):
                steps = problem.as_fits(values[None], coefficients, None).steps
                [hazards] = problem.likelihood.hazards(steps, np.array(grid)).tolist()
                if uses_profiles(incidence):
                    points = profile_points(data.design, data.encoding.terms)
                    profiles = profile_risks(points, values, coefficients).tolist()
    return RiskModel(
        name=name,
        kind=data.response.kind,
        covariates=data.encoding.terms,
        levels=data.encoding.levels,
        scores=data.score_terms,
        layer=scores_layer,
        equations=equations,
        horizon=horizon,
        unit=outcome.unit if isinstance(outcome, Surv) else None,
        times=grid,
        hazards=hazards,
        profiles=profiles,
    )


def _fit(
    problem: Problem, data: Prepared, blender: Blender | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, str | None]:
    """The model's one score or blend, its coefficients, each score's weight, and any failure."""
    base, people = problem.fit_base(), len(data.response)
    if blender:
        blend = blender.fit(problem, base, np.arange(people))
        return blender.combine(blend.weights)[0], blend.coefficients, blend.weights, blend.failure
    if not len(data.scores):
        return matrices.no_score(people)[0], base.coefficients, np.empty(0), base.failure
    [solved] = solve_each(problem, base, data.scores)
    return data.scores[0], solved.coefficients, solved.coefficients[-1:], solved.failure
