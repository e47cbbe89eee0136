"""A model from another cohort, with its score adjusted for ancestry in this one.

There, the ancestry terms' coefficients partly cancelled the score's shift between groups. So what
travels is the coefficient per SD of the adjusted score, and not that of the raw one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from polygenius_lib.models.absolute import scale_after
from polygenius_lib.models.families import KINDS
from polygenius_lib.models.risk_model import Equation, RiskModel, ScoreScale
from polygenius_lib.stats.design import learn_encoding
from polygenius_lib.stats.response import Response
from polygenius_lib.study.study import Study


def adjusted_here(
    model: RiskModel, saved: RiskModel, study: Study, ancestry: Sequence[str]
) -> RiskModel:
    """``model`` is what is left of ``saved`` once terms are held, with scores standardised here."""
    if not model.scores:
        return model
    columns, there = [*model.ancestry_terms, *ancestry], model.score_scale
    # A kept term may cancel a shift that the file does not record, which must not be taken twice.
    is_unrecorded = set(ancestry) & set(model.encoding.columns) - set(saved.ancestry_terms)
    model = _with_columns(replace(model, score_scale=None), study, ancestry)
    score = model.adjusted_score(study)
    score, design = score[np.isfinite(score)], model.covariate_design(study)[:, np.isfinite(score)]
    centre = design.mean(axis=1)
    here = scale_after(model.covariates, design - centre[:, None], score, columns)
    if is_unrecorded or not (saved.ancestry_terms or ancestry):
        return replace(model, score_scale=here)

    if there is None:
        there = ScoreScale([], 1.0 if model.score else here.sd)
    elif len(model.scores) < len(saved.scores):  # a part of a sum must not stand for the whole
        there = replace(there, sd=here.sd)
    return _rescaled(model, there, here, float(score.mean() - here.slopes @ centre))


def _with_columns(model: RiskModel, study: Study, ancestry: Sequence[str]) -> RiskModel:
    """The model with any of these columns that it lacks as further terms, with coefficients 0."""
    added = [name for name in ancestry if name not in model.encoding.columns]
    local = learn_encoding(study.samples, added, Response("continuous", np.zeros(len(study))))
    count, zeros = len(model.covariates), [0.0] * len(local.terms)

    def widened(equation: Equation) -> Equation:
        own = equation.coefficients
        return replace(equation, coefficients=[*own[:count], *zeros, *own[count:]])

    modifiers = model.modifiers
    return replace(
        model,
        covariates=[*model.covariates, *local.terms],
        levels=model.levels | local.levels,
        equations={name: widened(each) for name, each in model.equations.items()},
        modifiers=modifiers and replace(modifiers, shift=widened(modifiers.shift)),
    )


def _rescaled(model: RiskModel, there: ScoreScale, here: ScoreScale, mean: float) -> RiskModel:
    """The model whose ``risk_equation`` under the scale ``here`` is what it was ``there``.

    ``mean`` is that of the score less its slopes ``here``, which is moved to 0.
    """
    count, stretch = len(model.covariates), there.sd / here.sd
    moved = np.pad(there.slopes, (0, count - len(there.slopes))) - stretch * np.array(here.slopes)
    # An ensemble's score is its sum, which has the weights of the trait's own equation in it.
    unit = 1.0 if model.score else model.equations[KINDS[model.kind].own.name].coefficients[count]

    def carried(equation: Equation) -> Equation:
        slopes, weights = np.split(np.array(equation.coefficients), [count])
        coefficients = np.append(slopes + weights[0] / unit * moved, stretch * weights)
        return replace(equation, coefficients=coefficients.tolist())

    first, *others = model.scores
    grown = 1.0 if model.score else stretch
    return replace(
        model,
        scores=[replace(first, mean=first.mean + first.sd * mean / unit), *others],
        equations={name: carried(each) for name, each in model.equations.items()},
        score_scale=ScoreScale([grown * each for each in here.slopes], grown * here.sd),
    )
