"""A model without some of its terms, which are held at the mean of the cohort that fitted it."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import compress

import numpy as np

from polygenius_lib.errors import PolyGeniusError, suggest
from polygenius_lib.models.risk_model import Equation, RiskModel, ScoreScale
from polygenius_lib.stats.design import Term


def held_names(model: RiskModel, patterns: Iterable[str]) -> list[str]:
    """The model's covariates and scores that these names or globs stand for.

    Ancestry groups are held with the principal components that were fitted beside them.
    """
    known = [*model.encoding.columns, *(term.column for term in model.scores)]
    known += model.base.encoding.columns if model.base else []
    known += model.modifiers.levels if model.modifiers else []
    held: list[str] = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        found = [name for name in known if name == pattern or fnmatchcase(name, pattern)]
        if not found:
            raise PolyGeniusError(
                f"`at_mean` names {pattern!r}, which the model does not have. "
                + suggest(pattern, known),
                "bad settings",
            )
        held += found
    # Groups and components say much the same, so their coefficients can be large and opposite.
    if set(held) & set(model.ancestry_terms):
        held += [name for name in model.ancestry_terms if name in model.levels]
    if model.scores and all(term.column in held for term in model.scores):
        raise PolyGeniusError(
            "`at_mean` names every score of the model, which leaves none to test. Compute the "
            "score in this cohort, under the name that the model has for it.",
            "bad settings",
        )
    return list(dict.fromkeys(held))


def at_their_mean(model: RiskModel, held: list[str]) -> RiskModel:
    """Terms are centred, so a held one is 0. In an interaction it leaves a multiple of the rest."""
    kept, into = _folded(model.covariates, held)
    count = len(model.covariates)

    def reduced(equation: Equation, stays: list[bool]) -> Equation:
        constant, *own = into @ equation.coefficients[:count]
        rest = compress(equation.coefficients[count:], stays)
        return Equation(equation.intercept + float(constant), [*map(float, own), *rest])

    scores = [term.column not in held for term in model.scores]
    modifiers, scale = model.modifiers, model.score_scale
    if modifiers:
        # A group's own level goes with the components, as it would were it a covariate.
        has_level = set(held).isdisjoint(model.ancestry_terms)
        pairs = zip(modifiers.terms, modifiers.by_score, strict=True)
        stays = [term.column not in held and (by_score or has_level) for term, by_score in pairs]
        terms = list(compress(modifiers.terms, stays))
        by_score = list(compress(modifiers.by_score, stays))
        shift = reduced(modifiers.shift, [True, *stays])
        modifiers = replace(modifiers, terms=terms, shift=shift, by_score=by_score)
    return replace(
        model,
        covariates=kept,
        levels={name: each for name, each in model.levels.items() if name not in held},
        scores=[term for term in model.scores if term.column not in held],
        equations={name: reduced(each, scores) for name, each in model.equations.items()},
        modifiers=modifiers,
        score_scale=scale and ScoreScale((into[1:] @ scale.slopes).tolist(), scale.sd),
        uncertainty=None,
    )


def _folded(terms: list[Term], held: list[str]) -> tuple[list[Term], np.ndarray]:
    """The terms that stay, and the matrix from all coefficients to the intercept and theirs."""
    kept = [term for term in terms if not any(f.column in held for f in term.factors)]
    place = {frozenset(term.factors): k for k, term in enumerate(kept, 1)}
    means = {term.factors[0]: term.mean for term in terms if not term.by}
    into = np.zeros((len(kept) + 1, len(terms)))
    for column, term in enumerate(terms):
        row = place.get(frozenset(f for f in term.factors if f.column not in held))
        if row is not None:
            # (m·x − mean) / sd, for the held factors' mean m and the rest x = its mean + its sd·z.
            fixed = np.prod([means.get(f, 0.0) for f in term.factors if f.column in held])
            into[row, column] = fixed * kept[row - 1].sd / term.sd
            into[0, column] = (fixed * kept[row - 1].mean - term.mean) / term.sd
    return kept, into
