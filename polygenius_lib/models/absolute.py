"""What a model needs to give absolute risks: its level, its modifiers and its uncertainty."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from polygenius_lib.models.families import KINDS
from polygenius_lib.models.model_data import ModelData
from polygenius_lib.models.risk_model import Equation, Modifiers, RiskModel, ScoreScale, Uncertainty
from polygenius_lib.stats import matrices
from polygenius_lib.stats.design import Term, learn_encoding
from polygenius_lib.stats.inference import normal_p_value
from polygenius_lib.stats.influence import HazardInfluence, fit_influence
from polygenius_lib.stats.regression import Fit, Nested
from polygenius_lib.stats.solver import Problem
from polygenius_lib.stats.threads import map_in_threads

CLEAR_MODIFIER = 0.01  # a p-value
LARGE_GROUP = 30  # cases, and controls
_MARKED = 0.9  # the share of a group's variance that the covariates explain


def score_scale(data: ModelData, score: np.ndarray, ancestry: Sequence[str]) -> ScoreScale:
    return scale_after(data.encoding.terms, data.design, score, ancestry)


def scale_after(
    terms: list[Term], design: np.ndarray, score: np.ndarray, ancestry: Sequence[str]
) -> ScoreScale:
    """The least-squares part of a score that the ``ancestry`` columns predict, and the SD left."""
    used = [k for k, term in enumerate(terms) if {f.column for f in term.factors} <= set(ancestry)]
    slopes, design = np.zeros(len(terms)), design[used]
    if used:
        slopes[used] = np.linalg.lstsq(design @ design.T, design @ score)[0]
    sd = float((score - slopes[used] @ design).std(ddof=1)) or 1.0
    return ScoreScale(slopes.tolist(), sd)


def at_prevalence(model: RiskModel, data: ModelData) -> RiskModel:
    """Sampling on the outcome moves a logistic intercept alone (Prentice and Pyke 1979)."""
    if model.sampling == "cohort":
        return model
    model = replace(model, case_share=float(data.response.case.mean()))
    if model.prevalence is None:
        return model
    shift = special.logit(model.prevalence) - special.logit(model.case_share)
    fitted = model.equations["logistic"]
    moved = replace(fitted, intercept=fitted.intercept + float(shift))
    return replace(model, equations=model.equations | {"logistic": moved})


def for_risks(
    model: RiskModel,
    data: ModelData,
    score: np.ndarray,
    risk: np.ndarray,
    candidates: pd.DataFrame,
    jobs: int | None,
) -> RiskModel:
    """The model with the ``candidates`` that clearly modify its score, and its uncertainty.

    ``score`` is adjusted for ancestry, and ``risk`` is the linear predictor, as they were fitted.
    """
    terms, modifiers = np.vstack([data.design, score]), None
    if model.sampling == "case_control":  # its risks are not given by age or sex
        ancestry = model.ancestry_terms
        kept = [
            name for name in candidates if name in ancestry or name not in model.encoding.columns
        ]
        candidates = candidates[kept]
    if len(candidates.columns):
        modifiers, terms, risk = _modified(model, data, terms, risk, candidates)
    return replace(
        model, modifiers=modifiers, uncertainty=_uncertainty(model, data, terms, risk, jobs)
    )


def _modified(
    model: RiskModel, data: ModelData, terms: np.ndarray, risk: np.ndarray, columns: pd.DataFrame
) -> tuple[Modifiers | None, np.ndarray, np.ndarray]:
    """The correction is the difference of two fits, so an ensemble keeps its shrinkage."""
    likelihood = KINDS[model.kind].own.likelihood(data.response)
    plain = Nested(likelihood, terms)
    found = _groups(model, data, columns)
    covariates = [name for name in columns if name in model.encoding.columns]
    encoding = learn_encoding(columns, covariates, data.response)
    fitted = {(term.column, term.level) for term in model.covariates}
    for term, values in zip(encoding.terms, encoding.apply(columns), strict=True):
        if (term.column, term.level) in fitted:
            fit = plain.adding(values * terms[-1]).fit
            is_clear = normal_p_value(fit.coefficients[-1], fit.se[-1]) < CLEAR_MODIFIER
            is_large = term.column in model.ancestry_terms and term.level is not None
            if is_clear or (is_large and _is_large(values > 0, data)):
                found.terms.append(term)
                found.by_score.append(True)
    if not found.terms:
        return None, terms, risk
    wider = np.vstack([terms, found.apply(columns, model.levels, terms[-1])])
    fit = Nested(likelihood, wider, plain).base
    if fit.failure:
        return None, terms, risk
    shift = _difference(fit, plain.base)
    corrected = risk + shift.intercept + np.array(shift.coefficients) @ wider
    if model.horizon is not None:  # the baseline hazard is kept, so its change goes here
        problem = Problem(likelihood, corrected[None])
        steps = problem.as_fits(matrices.no_score(len(risk)), np.array([0.0, 1, 0]), None).steps
        [[hazard]] = likelihood.hazards(steps, np.array([model.horizon]))
        shift = replace(shift, intercept=float(np.log(hazard / model.hazard())))
    return replace(found, shift=shift), wider, corrected


def _groups(model: RiskModel, data: ModelData, columns: pd.DataFrame) -> Modifiers:
    """A level and a slope for each large group of a column that is no covariate.

    They are not tested: a score is known to be weaker outside the ancestry of its GWAS. A group
    that the covariates mark already, as principal components may, needs no level: the two would
    get large and opposite coefficients.
    """
    found = Modifiers([], Equation(0.0, []), [], {})
    for name in columns.columns.difference(model.encoding.columns):
        labels = columns[name].astype(object)
        common = [each for each in labels.value_counts().index if isinstance(each, str)]
        large = [each for each in common if _is_large((labels == each).to_numpy(), data)]
        if len(large) > 1:
            found.levels[name] = large
            for level in large[1:]:
                members = (labels[labels.isin(large)] == level).to_numpy(float)
                by_score = [True] if _is_marked(labels == level, data.design) else [False, True]
                term = Term(name, level, members.mean(), members.std())
                found.terms.extend([term] * len(by_score))
                found.by_score.extend(by_score)
    return found


def _is_marked(members: pd.Series, design: np.ndarray) -> bool:
    centred = members.to_numpy(float) - members.mean()
    products = design @ centred
    explained = products @ np.linalg.lstsq(design @ design.T, products)[0]
    return bool(explained > _MARKED * (centred @ centred))


def _is_large(members: np.ndarray, data: ModelData) -> bool:
    cases = np.count_nonzero(data.response.case[members])
    return bool(min(cases, np.count_nonzero(members) - cases) >= LARGE_GROUP)


def _difference(wider: Fit, plain: Fit) -> Equation:
    padded = np.pad(plain.coefficients, (0, len(wider.coefficients) - len(plain.coefficients)))
    return Equation(wider.intercept - plain.intercept, (wider.coefficients - padded).tolist())


def _uncertainty(
    model: RiskModel, data: ModelData, terms: np.ndarray, risk: np.ndarray, jobs: int | None
) -> Uncertainty:
    family = KINDS[model.kind].own
    problem = Problem(family.likelihood(data.response), terms)
    information = problem.likelihood.information(terms, np.zeros(len(risk)), risk)
    inverse = matrices.inverse_on(information, problem.free)[:-1, :-1]
    influence = fit_influence(
        problem.likelihood, family.outcome(data.response), terms, risk, inverse
    )
    intercept, *slopes = np.eye(len(inverse))
    if not isinstance(influence, HazardInfluence):
        level, case = influence.on(intercept), data.response.case
        if model.sampling == "case_control":  # the share of cases was chosen, and is divided out
            level -= (case - case.mean()) / (len(case) * case.var())
        levels = [level]
    else:
        times, steps = influence.sums.times, influence.sums.steps
        passed = [times <= time for time in model.times]
        weights = (each / (each @ steps or 1.0) for each in passed)
        levels = list(map_in_threads(influence.on_hazard, weights, jobs))
    rows = np.array([*levels, *map_in_threads(influence.on, slopes, jobs)])
    if data.clusters is not None:
        rows = np.array([np.bincount(data.clusters, row) for row in rows])
    return Uncertainty((rows @ rows.T).tolist())
