"""Covariates as standardised numbers, by rules that are learnt once and applied to anyone."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.stats import matrices
from polygenius_lib.stats.explained import varies
from polygenius_lib.stats.formulas import (
    Covariates,
    Factor,
    Product,
    Variable,
    columns_of,
    model_matrix,
    parse,
    place_knots,
)
from polygenius_lib.stats.links import Link
from polygenius_lib.stats.response import Response

MAX_LEVELS = 500
# A few people in a level never seen take the reference level. More points to another coding.
_MAX_UNSEEN = 0.05
# Stands for levels that a few people have, whose names would tell of them. Where there are such
# levels, many new people will have an unseen one. Saved models hold this very text.
UNNAMED, _MAX_UNSEEN_IF_UNNAMED = "(rare levels)", 0.75
_REST = 0  # stands for the levels that have no indicator, whose names are all text
_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


@dataclass(frozen=True)
class Term:
    """One column of a design, less ``mean`` and over ``sd``.

    It is a numeric column, the indicator of a ``level``, a spline's ``basis`` function, or a
    risk through its ``link``. In an interaction, that is multiplied ``by`` others.
    """

    column: str
    level: str | None
    mean: float
    sd: float
    knots: tuple[float, ...] = ()
    basis: int | None = None
    by: tuple[Factor, ...] = ()
    link: Link | None = None

    @property
    def factors(self) -> tuple[Factor, ...]:
        return Factor(self.column, self.level, self.knots, self.basis, self.link), *self.by

    @property
    def name(self) -> str:
        return ":".join(factor.name for factor in self.factors)

    @property
    def is_number(self) -> bool:
        """Whether its coefficient is read per SD, and not per whole step."""
        return any(each.level is None and each.basis is None for each in self.factors)


@dataclass(frozen=True)
class Encoding:
    """The terms of a design. ``levels`` has every level known of each categorical column."""

    terms: list[Term]
    levels: dict[str, list[str]]
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def formula(self) -> list[Product]:
        """The covariates from which to learn the same design in other people."""
        products = (
            tuple(Variable(f.column, f.knots, f.link) for f in t.factors) for t in self.terms
        )
        return list(dict.fromkeys(products))

    @property
    def in_words(self) -> list[str]:
        """The covariates, as one would name them in a sentence."""
        return [
            " by ".join(
                f"a spline of {each.column}" if each.knots else each.column for each in product
            )
            for product in self.formula
        ]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(each.column for product in self.formula for each in product))

    def apply(self, samples: pd.DataFrame) -> np.ndarray:
        """A row per term and a column per person, NaN where a covariate is missing."""
        require_known(self.columns, samples.columns, "column")
        values = {
            name: (self._known_labels if name in self.levels else _numbers)(samples[name])
            for name in self.columns
        }
        design = _raw_design([term.factors for term in self.terms], values, len(samples))
        for row, term in zip(design, self.terms, strict=True):
            row -= term.mean
            row /= term.sd
        return design

    def levels_with(self, samples: pd.DataFrame) -> dict[str, list[str]]:
        """``levels`` with these people's too, which take the reference level if they are new."""
        return {
            name: [*dict.fromkeys([*known, *_labels(samples[name]).categories])]
            for name, known in self.levels.items()
        }

    def _known_labels(self, column: pd.Series) -> pd.Categorical:
        labels, known = _labels(column), self.levels[str(column.name)]
        unseen = labels.notna() & ~labels.isin(known)
        if unseen.mean() > (_MAX_UNSEEN_IF_UNNAMED if UNNAMED in known else _MAX_UNSEEN):
            raise PolyGeniusError(
                f"The covariate {column.name!r} holds {labels[unseen][0]!r}, which the model has "
                f"not seen. Code it as when the model was fitted: {', '.join(known[:10])}.",
                "unknown covariate level",
            )
        return labels


def complete_rows(samples: pd.DataFrame, covariates: Covariates) -> np.ndarray:
    """Who has every covariate."""
    complete = np.ones(len(samples), dtype=bool)
    for name in columns_of(covariates, samples.columns):
        column = samples[name]
        complete &= column.notna().to_numpy() if _is_label(column) else ~np.isnan(_numbers(column))
    return complete


def learn_encoding(samples: pd.DataFrame, covariates: Covariates, response: Response) -> Encoding:
    return learn_design(samples, covariates, response)[0]


def learn_design(
    samples: pd.DataFrame,
    covariates: Covariates,
    response: Response,
    folds: np.ndarray | None = None,
    smallest_level: int = 1,
) -> tuple[Encoding, np.ndarray]:
    """The encoding and the design of people who have every covariate.

    Text becomes indicators against its commonest level. A level joins that one if it lacks cases
    or controls, here or in a training set of ``folds``, or has under ``smallest_level`` people.
    Constant and collinear terms are dropped. Each such change is a diagnostic.
    """
    products = parse(covariates, samples.columns)
    values: dict[str, np.ndarray | pd.Categorical] = {}
    factors, levels, remarks = dict[Variable, list[Factor]](), {}, []
    for variable in (each for product in products for each in product if each not in factors):
        name = variable.column
        if _is_label(samples[name]):
            if variable.knots or variable.link:
                what = f"a {variable.link or 'spline'}"
                message = f"{name!r} holds labels, so it cannot have {what}. Name it plainly."
                raise PolyGeniusError(message, "a covariate is not numeric")
            labels = values[name] = _labels(samples[name])
            levels[name] = list(dict.fromkeys(_tellable(labels, smallest_level)))
            factors[variable], joined = _indicators(name, labels, response, folds, smallest_level)
            remarks += joined
        else:
            numbers = values[name] = _numbers(samples[name])
            factors[variable] = _numeric_factors(variable, numbers)
            if _is_rare_flag(numbers, response, folds):
                factors[variable] = []
                message = (
                    f"Dropped the covariate {name!r}: one of its two values has too few people, "
                    "cases or controls to fit."
                )
                remarks.append(Diagnostic("level_merged", message, analysis="covariates"))
                continue
        if not factors[variable]:
            message = f"Dropped the covariate {name!r}: it is constant."
            remarks.append(Diagnostic("covariate_constant", message, analysis="covariates"))

    expanded = [
        term for each in products for term in itertools.product(*map(factors.__getitem__, each))
    ]
    design = _raw_design(expanded, values, len(samples))
    terms = [_standardise(*pair) for pair in zip(expanded, design, strict=True)]
    gram = matrices.gram(design, np.zeros(len(samples)), np.ones(len(samples)))
    kept, independent = [], matrices.independent_terms(gram)[1:-1]
    for term, is_independent in zip(terms, independent, strict=True):
        if is_independent:
            kept.append(term)
        else:
            message = f"Dropped the covariate {term.name!r}: it is collinear with those before it."
            remarks.append(Diagnostic("covariate_collinear", message, analysis="covariates"))
    used = {factor.column for term in kept for factor in term.factors}
    encoding = Encoding(kept, {name: levels[name] for name in levels if name in used}, remarks)
    return encoding, design if independent.all() else design[independent]


def _numeric_factors(variable: Variable, values: np.ndarray) -> list[Factor]:
    """The number itself, or a spline's basis less its first function, since they sum to 1."""
    if not varies(values):
        return []
    knots = variable.knots
    knots = place_knots(values, knots) if isinstance(knots, int) else knots
    bases = [Factor(variable.column, None, knots, k) for k in range(2, len(knots) + 1)]
    return bases or [Factor(variable.column, link=variable.link)]


def _raw_design(
    terms: Sequence[Sequence[Factor]], values: dict[str, np.ndarray | pd.Categorical], people: int
) -> np.ndarray:
    if not (terms and people):
        return np.empty((len(terms), people))
    lacking, filled = {name: pd.isna(each) for name, each in values.items()}, dict(values)
    for name, each in values.items():
        if isinstance(each, pd.Categorical):  # a level of the model may be absent here
            wanted = {f.level for term in terms for f in term if f.column == name}
            filled[name] = each.set_categories([*sorted(map(str, wanted)), _REST]).fillna(_REST)
        elif lacking[name].any():
            filled[name] = np.nan_to_num(each)
    # Most terms are a column or one level, which formulaic would copy several times over.
    is_plain = [list(term) == [Factor(term[0].column, term[0].level)] for term in terms]
    others = list(itertools.compress(terms, np.logical_not(is_plain)))
    needed = {factor.column: filled[factor.column] for term in others for factor in term}
    built = iter(model_matrix(others, needed) if others else ())
    design = np.empty((len(terms), people))
    for row, term, plain in zip(design, terms, is_plain, strict=True):
        column, level = filled[term[0].column], term[0].level
        row[:] = next(built) if not plain else column if level is None else column == level
        for factor in term:
            row[lacking[factor.column]] = np.nan
    return design


def _standardise(factors: Sequence[Factor], row: np.ndarray) -> Term:
    """The term of a row of the design, which is standardised in place."""
    first, *by = factors
    mean, sd = float(row.mean()), float(row.std(ddof=int(first.level is None))) or 1.0
    row -= mean
    row /= sd
    return Term(
        first.column, first.level, mean, sd, first.knots, first.basis, tuple(by), first.link
    )


def _indicators(
    name: str, labels: pd.Categorical, response: Response, folds: np.ndarray | None, smallest: int
) -> tuple[list[Factor], list[Diagnostic]]:
    codes, names = labels.codes.astype(np.intp), labels.categories
    sizes = np.bincount(codes, minlength=len(names))
    # A level for nearly everyone is an id or a date, which diagnostics would then publish.
    if np.count_nonzero(sizes) > min(MAX_LEVELS, max(len(codes) / 3, 10)):
        raise PolyGeniusError(
            f"The covariate {name!r} has {np.count_nonzero(sizes):,} levels among {len(codes):,} "
            f"people; the limit is {MAX_LEVELS}, or one for every three people. If it is a number, "
            "store it as one; otherwise group its levels.",
            "a covariate has too many levels",
        )
    sound = (sizes >= max(smallest, 2)) & _has_both_classes(codes, len(names), response, folds)
    if not sound.any():
        return [], []
    reference = int(np.argmax(np.where(sound, sizes, -1)))
    lacks = "people, cases or controls" if response.has_cases else "people"
    told = _tellable(labels, smallest)
    joined = [
        Diagnostic(
            "level_merged",
            f"The level {told[level]!r} of {name!r} has too few {lacks} to fit, and joins "
            f"{names[reference]!r}.",
            analysis="covariates",
            people=int(sizes[level]),
        )
        for level in np.flatnonzero(~sound & (sizes > 0))
    ]
    sound[reference] = False
    return [Factor(name, names[k]) for k in np.flatnonzero(sound)], joined


def _is_rare_flag(values: np.ndarray, response: Response, folds: np.ndarray | None) -> bool:
    """Whether a number has two values, of which just one would be merged were they labels."""
    if not len(values) or len(pd.unique(values[:64])) > 2:
        return False
    codes, levels = pd.factorize(values)
    return len(levels) == 2 and _has_both_classes(codes, 2, response, folds).sum() == 1


def _has_both_classes(
    codes: np.ndarray, levels: int, response: Response, folds: np.ndarray | None
) -> np.ndarray:
    """Which levels have cases and controls in every training set."""
    sound = np.ones(levels, dtype=bool)
    for who in (response.case, ~response.case) if response.has_cases else ():
        their_folds = None if folds is None else folds[:, who]
        sound &= _fewest_in_training(codes[who], levels, their_folds) > 0
    return sound


def _tellable(labels: pd.Categorical, smallest: int) -> list[str]:
    sizes = labels.value_counts()
    return [UNNAMED if 0 < size < max(smallest, 2) else level for level, size in sizes.items()]


def _fewest_in_training(codes: np.ndarray, levels: int, folds: np.ndarray | None) -> np.ndarray:
    """For each level, its smallest count in any training set."""
    totals = np.bincount(codes, minlength=levels)
    if folds is None or not len(codes):
        return totals
    width = int(folds.max()) + 1
    tested = [np.bincount(codes * width + fold, minlength=levels * width) for fold in folds]
    return totals - np.reshape(tested, (len(folds), levels, width)).max(axis=(0, 2))


def _is_label(column: pd.Series) -> bool:
    """Text is labels. Dates, and numbers among words or kept as text, are taken for a mistake."""
    kind = pd.api.types.infer_dtype(column)
    if kind in ("categorical", "boolean"):
        return True
    if kind in _NUMERIC:
        return False
    distinct = pd.Series(column.dropna().unique())
    words = distinct[pd.to_numeric(distinct.astype(str), errors="coerce").isna()]
    if kind.startswith(("date", "time")) or len(distinct) - len(words) > max(len(words), 10):
        raise PolyGeniusError(
            f"The covariate {column.name!r} holds {[*words, *distinct][0]!r}, which is not a "
            "number. Convert the column to numbers or, if they are labels, to a category.",
            "a covariate is not numeric",
        )
    return True


def _labels(column: pd.Series) -> pd.Categorical:
    """The column with text for levels, in sorted order, and 6.0 spelt as 6."""
    coded = pd.Categorical(column)
    names = [
        f"{x:.0f}" if isinstance(x, float) and x % 1 == 0 else str(x) for x in coded.categories
    ]
    distinct, position = np.unique(np.array(names, dtype=object), return_inverse=True)
    return pd.Categorical.from_codes(np.append(position, -1)[coded.codes], distinct)


def _numbers(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):  # as a 0/1 covariate is once it makes strata
        numbers = pd.to_numeric(column.cat.categories, errors="coerce").to_numpy(float)
        if not np.isnan(numbers).any():
            return np.append(numbers, np.nan)[column.cat.codes]
    if pd.api.types.infer_dtype(column) not in _NUMERIC:
        raise PolyGeniusError(
            f"{column.name!r} must be numeric, as it was when the model was fitted. Convert it.",
            "a covariate is not numeric",
        )
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)
