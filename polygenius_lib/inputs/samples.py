"""The columns that a cohort has beside its outcome, and the rule that picks people."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.dates import are_dates
from polygenius_lib.inputs.names import plain
from polygenius_lib.inputs.participants import Participants
from polygenius_lib.inputs.variables import as_labels
from polygenius_lib.study.strata import strata_of

MOST_LEVELS = 100
_RESERVED = ("id", "set", "time", "status", "outcome")


class Samples(NamedTuple):
    frame: pd.DataFrame
    covariates: list[str]
    components: list[str]


def read_samples(people: Participants) -> Samples:
    """Covariates, principal components, strata, ancestry and family, for everyone."""
    trait, files = people.trait, people.files
    columns: dict[str, pd.Series] = {}
    with files.carrying_on():
        people.names.matching(trait.categorical)
    for pattern in trait.missing.keys() - {"*"}:
        with files.carrying_on():
            people.names.matching([pattern])
    covariates = _each(people, trait.covariates, _covariate, columns)
    components = _each(people, trait.adjust_for, _component, columns)
    for name in filter(None, [*trait.strata, trait.ancestry]):
        with files.carrying_on():
            columns[name] = _groups(people, name, columns.get(name))
            strata_of(columns[name].to_frame(name), [name])  # refuses a level called "all"
    if trait.family:
        with files.carrying_on():
            family = people.labels(trait.family)
            if family.cat.categories.astype(str).str.fullmatch(r"-?\d+\.0").all():  # once floats
                family = family.cat.rename_categories(lambda label: label.removesuffix(".0"))
            columns[trait.family] = family.astype(object).mask(family.isin(["0", "-9"]))
    for name in columns.keys() & set(_RESERVED):
        with files.carrying_on():
            raise PolyGeniusError(
                f"A cohort has a column {name!r} of its own. Use yours under another name, with "
                f"`derive: {{my_{name}: {name}}}`.",
                "bad settings",
            )
    return Samples(pd.DataFrame(columns, index=people.roster.index), covariates, components)


def meeting(people: Participants, condition: str) -> np.ndarray:
    """Who meets a condition. Someone for whom it is unknown does not."""
    if people.reads_ids(condition):
        raise PolyGeniusError(
            "`include` is printed in the book, so it may not use the ids. List the people to "
            "leave out in a file, and name it as `exclude`.",
            "unreadable expression",
        )
    values = people.evaluate(condition)
    if not values.dropna().astype(object).isin([True, False]).all():
        raise PolyGeniusError(
            f"`include` must be true or false for each person, unlike {condition!r}. Write a "
            "comparison, as in \"sex == 'M'\".",
            "unreadable expression",
        )
    meets = values.to_numpy(dtype=bool, na_value=False)
    if not meets.any():
        examples = {
            name: people.variable(name).dropna().unique()[:4].tolist()
            for name in people.read_by(condition)
        }
        seen = "; ".join(f"{name} holds {values}" for name, values in examples.items())
        raise PolyGeniusError(
            f"Nobody meets `include: {condition}`. Check its spelling: {seen}.", "too few people"
        )
    return meets


def _each(
    people: Participants,
    patterns: list[str],
    read: Callable[[Participants, str], pd.Series],
    columns: dict[str, pd.Series],
) -> list[str]:
    """Read what each name or glob stands for into ``columns``, and give the names."""
    names: dict[str, str] = {}
    for pattern in patterns:
        with people.files.carrying_on():
            for name in people.expand([pattern]):
                if plain(name) in ("fid", "iid") and people.names.is_glob(pattern):
                    continue
                with people.files.carrying_on():
                    if names.setdefault(people.names.one(name), name) == name:
                        columns[name] = read(people, name)
    return list(names.values())


def _covariate(people: Participants, name: str) -> pd.Series:
    outcome = people.trait.outcome
    predicted = filter(None, [outcome.column, outcome.time, outcome.status] if outcome else [])
    if plain(name) in ("fid", "iid") or people.is_listed(name, predicted):
        raise PolyGeniusError(
            f"{name!r} is an id or the outcome, so it cannot be a covariate. Remove it from this "
            "trait's `covariates`.",
            "bad settings",
        )
    values = people.variable(name)
    if people.is_listed(name, people.trait.categorical):
        return _undated(people, name, as_labels(values))
    return (
        _checked_labels(people, name, values)
        if values.dtype == "category"
        else values.astype(float)
    )


def _component(people: Participants, name: str) -> pd.Series:
    values = _covariate(people, name)
    if values.dtype == "category":
        raise PolyGeniusError(
            f"`adjust_for` takes numbers, and {name!r} holds labels. Remove it.", "bad settings"
        )
    return values


def _groups(people: Participants, name: str, as_covariate: pd.Series | None) -> pd.Series:
    if as_covariate is not None and as_covariate.dtype != "category" and as_covariate.nunique() > 2:
        raise PolyGeniusError(
            f"{name!r} is both a numeric covariate and a grouping. List it under `categorical`, or "
            f'derive groups from it, as in `derive: {{high: "{name} > 60"}}`.',
            "bad settings",
        )
    if people.is_listed(name, people.trait.categorical):
        return _undated(people, name, as_labels(people.variable(name)))
    return _checked_labels(people, name, people.variable(name))


def _undated(people: Participants, name: str, labels: pd.Series) -> pd.Series:
    """Labels are printed in the book, where no date of a person may be."""
    if are_dates(labels):
        raise PolyGeniusError(
            f"{people.home(name)}: the column {name!r} holds dates, which cannot be labels. Make a "
            "number of it under `derive`, such as the years from one date to another.",
            "unclear labels",
        )
    return labels


def _checked_labels(people: Participants, name: str, values: pd.Series) -> pd.Series:
    """Labels that the user has not vouched for under ``categorical``."""
    labels = _undated(people, name, as_labels(values))
    levels = labels.cat.categories
    problem = None
    if len(levels) > MOST_LEVELS:
        problem = f"has {len(levels):,} labels, such as {levels[0]!r}. Use numbers or fewer groups"
    elif len(alike := levels[levels.str.casefold().duplicated(keep=False)]):
        first, second, *_ = sorted(alike, key=str.casefold)
        problem = f"holds both {first!r} and {second!r}. Spell them alike"
    if problem:
        raise PolyGeniusError(
            f"{people.home(name)}: the column {name!r} {problem} or, if that is meant, list it "
            "under `categorical`.",
            "unclear labels",
        )
    return labels
