"""The table of participants."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from polygenius_lib.disclosure.people import picks_out_a_few
from polygenius_lib.disclosure.rules import Rules, strictest
from polygenius_lib.errors import require_known
from polygenius_lib.formatting.numbers import number, time_axis
from polygenius_lib.study.cohort import Cohort
from polygenius_lib.study.outcomes import Surv
from polygenius_lib.study.roles import is_component

POOLED = "other (pooled)"
_SETS = ("Tuning set", "Held-out set")
_MOST_CODES = 5  # a number with so few values is counted, since its mean would give away a count
_MOST_LEVELS = 25
_STATUSES = {
    "time_to_event": {1: "diagnosed", 2: "competing event first", 0: "censored"},
    "binary": {1: "case", 0: "control"},
}


def participants(
    cohort: Cohort, *, also: Sequence[str | None] = (), min_cell: int = 5
) -> pd.DataFrame:
    """Who was analysed, in the tuning and the held-out set: a paper's first table.

    It has the outcome, the length of follow-up, each covariate but for principal components, and
    the columns named in ``also``. Numbers get a mean and SD, and the rest counts. Counts are
    rounded down to a multiple of ``min_cell``, and levels that fewer people have are pooled.
    """
    rules = strictest(min_cell)
    sides = dict(zip(_SETS, (cohort.tuning, cohort.held_out), strict=True))
    sides = sides if cohort.mode == "tuned" else {"Whole cohort": cohort.held_out}
    people = pd.concat([side.samples for side in sides.values()], ignore_index=True)
    ends = dict(zip(sides, np.cumsum([len(side) for side in sides.values()]), strict=True))
    sizes = {name: len(side) for name, side in sides.items()}
    sets = [name for name in sides if sizes[name] >= rules.min_cell]
    response = cohort.outcome.resolve(people)
    outcome = pd.Series(response.values, people.index)
    if response.kind != "continuous":
        labels = _STATUSES[response.kind]
        outcome = outcome.map(labels).astype(pd.CategoricalDtype(list(labels.values())))
    columns = [("Outcome", outcome)]
    if isinstance(cohort.outcome, Surv) and response.time is not None:
        per, unit = time_axis(response.time.max(), cohort.outcome.unit)
        columns.append((f"Follow-up in {unit}", pd.Series(response.time / per, people.index)))
    names = [name for name in cohort.covariates if not _is_component(name, cohort)]
    names = list(dict.fromkeys([*names, *filter(None, also)]))
    require_known(names, people.columns, "column")
    columns += [(name, people[name]) for name in names]

    rows = [("People", *(rules.count(sizes[name]) for name in sets))]
    for title, values in columns:
        parts = [values.iloc[ends[name] - sizes[name] : ends[name]] for name in sets]
        if pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_CODES:
            rows.append((f"{title}, mean (SD)", *(_mean_and_sd(part, rules) for part in parts)))
        elif parts:
            rows += _counted(title, parts, rules, title == "Outcome")
    return pd.DataFrame(rows, columns=["Characteristic", *sets])


def flow(cohort: Cohort) -> pd.DataFrame:
    """The cohort's flow, with the ``cases`` among those who are analysed."""
    if cohort.kind == "continuous":
        return cohort.flow
    sides = (cohort.tuning, cohort.held_out)
    cases = [int(cohort.outcome.resolve(side.samples).case.sum()) for side in sides]
    counts = dict(zip(["Analysed", *_SETS], [sum(cases), *cases], strict=True))
    return cohort.flow.assign(cases=cohort.flow["step"].map(counts).astype("Int64"))


def _is_component(name: str, cohort: Cohort) -> bool:
    return name in cohort.components or is_component(name)


def _mean_and_sd(values: pd.Series, rules: Rules) -> str:
    if values.count() < rules.min_cell or picks_out_a_few(values, rules.min_cell):
        return ""
    return f"{number(values.mean())} ({number(values.std())})"


def _counted(
    title: str, parts: list[pd.Series], rules: Rules, name_all: bool
) -> Iterator[tuple[str, ...]]:
    counts = pd.concat([part.value_counts(dropna=False).sort_index() for part in parts], axis=1)
    counts = counts.fillna(0).astype(int).loc[lambda table: table.any(axis=1)]
    counts.index = [_level(level) for level in counts.index]
    sizes = counts.sum(axis=1)
    is_rare = (sizes < rules.min_cell) & (not name_all)
    pooled = is_rare | (sizes.rank(method="first", ascending=False) > _MOST_LEVELS)
    if pooled.all():
        return
    others = counts[pooled].sum().to_frame(POOLED).T[: int(pooled.any())]
    for level, row in pd.concat([counts[~pooled], others]).iterrows():
        yield f"{title}: {level}", *map(rules.count_among, row, map(len, parts))


def _level(level: object) -> str:
    if pd.isna(level):
        return "missing"
    return f"{level:g}" if isinstance(level, float) else str(level)
