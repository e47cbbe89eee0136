"""The one gate between a table and the shared outputs."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from polygenius_lib.disclosure import columns
from polygenius_lib.disclosure.estimates import shared_estimates, shared_p_values
from polygenius_lib.disclosure.numbers import Numbers
from polygenius_lib.disclosure.rounding import is_small, round_down, significant
from polygenius_lib.disclosure.rules import HIDDEN, Rules
from polygenius_lib.disclosure.undeclared import is_whole, shared_undeclared
from polygenius_lib.study.strata import EVERYONE

_EXTREMES = ("min", "max")  # each is one person's value
_UNSEEN = 1e-12  # of a value: too little to print or to plot


def share(table: pd.DataFrame, rules: Rules | int, *, keep_order: bool = False) -> pd.DataFrame:
    """A copy of ``table`` that may leave the secure environment. ``rules`` may be a ``min_cell``.

    A small count becomes ``"hidden"``, and the estimates that rest on it go. Any other is rounded
    down, and estimates keep the digits that their errors support. A row about a few people loses
    their label too. With ``keep_order``, estimates that round alike still sort as they did.

    >>> table = pd.DataFrame({"stratum": ["all", "a", "b"], "n": [104, 101, 3]})
    >>> share(table, 5).to_numpy().tolist()
    [['all', 100], ['a', 100], ['hidden', 'hidden']]
    """
    rules = rules if isinstance(rules, Rules) else Rules(rules)
    if rules.change_nothing or table.empty:
        return table.copy()
    if _is_symmetric(table):  # as correlations are
        return pd.DataFrame(significant(table.to_numpy(), 3), table.index, table.columns)
    if table.index[0] == "count" and "mean" in table.index:  # from `describe()`
        return share(table.T, rules).T

    flat, labels = _flattened(_without_extremes(table))
    if "message" in flat and "stratum" in flat:  # of a few, even "nobody is a case" says too much
        is_told = ~flat["stratum"].map(rules.people.is_rare_when_held_out).astype(bool)
        flat, table = flat[is_told].reset_index(drop=True), table[is_told.to_numpy()]
    numbers = Numbers(flat, labels, rules.min_cell)
    nameless = _about_a_few(numbers, rules)
    shared = flat.copy()
    with np.errstate(all="ignore"):
        for name, (values, hidden) in _shared_numbers(numbers, nameless, rules).items():
            if keep_order and name not in (*numbers.counts, *numbers.undeclared):
                values = _in_the_order_of(values, numbers.values[name])
            shared[name] = _column(flat[name], values, hidden, numbers)
    _hide_labels(shared, numbers, labels, nameless, rules)
    # How many such rows there are would be a small count too.
    unnamed = [name for name in labels if name.startswith("#")]
    repeated = np.zeros(len(shared), bool)
    alike = nameless | _is_of_a_few(numbers)
    repeated[alike] = shared[alike].drop(columns=unnamed).astype(str).duplicated()
    return _unflattened(shared, table, labels, rules)[~repeated]


def _is_symmetric(table: pd.DataFrame) -> bool:
    if len(table) < 2 or not table.index.equals(table.columns) or (table.dtypes != "float").any():
        return False
    values = table.to_numpy()
    is_count = is_whole(values).all() or np.isclose(values.sum(), 1)
    return not is_count and np.allclose(values, values.T, equal_nan=True)


def _without_extremes(table: pd.DataFrame) -> pd.DataFrame:
    rows, names = (axis.get_level_values(-1).isin(_EXTREMES) for axis in table.axes)
    return table.mask(rows[:, None] | names) if rows.any() or names.any() else table


def _flattened(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table with its index as columns, whose names come second, and each name distinct."""
    index = table.index.set_names([None] * table.index.nlevels).to_frame(index=False)
    given = [*table.columns, *table.index.names]
    names = [
        name if isinstance(name, str) and name not in given[:at] else f"#{at}"
        for at, name in enumerate(given)
    ]
    flat = pd.concat([table.reset_index(drop=True), index], axis=1).set_axis(names, axis=1)
    flat.attrs = table.attrs
    return flat, names[table.shape[1] :]


def _unflattened(
    flat: pd.DataFrame, table: pd.DataFrame, labels: list[str], rules: Rules
) -> pd.DataFrame:
    shared = flat.drop(columns=labels).set_axis(table.columns, axis=1).set_axis(table.index)
    if flat[labels].isin([HIDDEN]).any(axis=None):
        shared.index = flat.set_index(labels).index.set_names(table.index.names)
    shared.attrs = {}
    rare = [rules.people.is_rare(name) for name in shared]
    if any(rare):  # as in a cross-tabulation
        shared = shared.loc[:, ~np.array(rare)]
    return shared


def _about_a_few(numbers: Numbers, rules: Rules) -> np.ndarray:
    """The rows whose label is an id, or a level that too few people have."""
    table, few = numbers.table, np.zeros(len(numbers.table), bool)
    for name in table.select_dtypes(["object", "string", "category"]):
        if name not in (*columns.NAMES, "message"):
            cells = table[name].astype(str)
            few |= cells.isin([*filter(rules.people.is_rare, cells.unique())]).to_numpy()
    if "stratum" in table and "message" not in table:
        sizes = pd.Series(numbers.total).groupby(table["stratum"].astype(str)).transform("max")
        few |= ((sizes < rules.min_cell) & (table["stratum"] != EVERYONE)).to_numpy()
    elif not numbers.measures and not set(columns.NAMES) & set(table):
        # A plain tally, whose labels may be anything, even a measurement.
        tallies = [numbers.values[name] for name in numbers.counts or _tallies(numbers)]
        if tallies and len(table) > 1:
            few |= is_small(np.nansum(tallies, axis=0), rules.min_cell)
    return few


def _is_of_a_few(numbers: Numbers) -> np.ndarray:
    """The diagnostics that name a level of which there are only a few where it was merged."""
    is_merged = np.asarray(numbers.table.get("code", "") == "level_merged")
    return is_merged & is_small(numbers.total, numbers.min_cell)


def _tallies(numbers: Numbers) -> list[str]:
    """The undeclared columns that hold nothing but whole numbers."""
    values = {name: numbers.values[name] for name in numbers.undeclared}
    names = [name for name, each in values.items() if (is_whole(each) | np.isnan(each)).all()]
    return [name for name in names if name in ("count", "size")] or names


def _shared_numbers(
    numbers: Numbers, nameless: np.ndarray, rules: Rules
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each column of numbers as it is shared, with the cells that are to read ``hidden``."""
    limit, exact, never = rules.min_cell, numbers.values, np.zeros(len(nameless), bool)
    few = nameless | is_small(numbers.total, limit)
    thin = few | is_small(numbers.cases, limit) | is_small(numbers.total - numbers.cases, limit)
    for name in (*_tallies(numbers), *{"controls"} & set(exact)):
        thin |= is_small(np.abs(exact[name]), limit)

    # Past a curve's start, the step from 0 to hidden would date one person's diagnosis or death.
    along = numbers.first(numbers.along)
    is_later = along > np.fmin.reduce(along, initial=np.inf)
    hidden = {name: few | is_small(exact[name], limit) for name in numbers.counts}
    for name in {*columns.CASES, "deaths"} & set(hidden):
        hidden[name] = hidden[name] | is_later & (exact[name] == 0)
    shared = {name: (round_down(exact[name], limit), hidden[name]) for name in numbers.counts}
    for measure in numbers.measures:
        # A prediction for a group rests on how many they are, and not on what befell them.
        blank = few if measure.value in (*columns.PREDICTIONS, "died") else thin
        if measure.value not in (*columns.PREDICTIONS, *columns.RATES):
            so_far = numbers.first(columns.SHARES.get(measure.value), *columns.CASES)
            blank = blank | is_later & (so_far == 0)
        for name, values in shared_estimates(numbers, measure, rules).items():
            shared[name] = np.where(blank, np.nan, values), never
    for name in numbers.p_values:
        lost = [np.isnan(shared[m.value][0]) & ~np.isnan(exact[m.value]) for m in numbers.measures]
        blank = thin | lost[0] if lost else thin
        shared[name] = np.where(blank, np.nan, shared_p_values(exact[name])), never
    for name in numbers.undeclared:
        values, is_hidden = shared_undeclared(exact[name], limit)
        is_count = is_whole(exact[name])
        blank = few | thin & ~is_count
        shared[name] = np.where(blank, np.nan, values), is_hidden & ~blank | few & is_count
    return shared


def _in_the_order_of(shared: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """The shared values, with ties broken as the exact ones sort, among themselves and with 0."""
    ranks = np.searchsorted(np.unique(np.append(exact, 0)), np.append(exact, 0))
    size = np.where(shared == 0, _UNSEEN, np.abs(shared))
    return shared + _UNSEEN * size * (ranks[:-1] - ranks[-1]) / len(ranks)


def _column(exact: pd.Series, values: np.ndarray, hidden: np.ndarray, numbers: Numbers) -> Any:
    """Shared numbers in the type that they came in, with any text among them kept."""
    name = str(exact.name)
    was_number = ~np.isnan(numbers.values[name])
    hidden = hidden & was_number
    column = pd.Series(np.where(hidden, np.nan, values), exact.index)
    is_text = ~was_number & exact.notna().to_numpy()
    if name in numbers.counts or name in _tallies(numbers):
        is_plain = column.notna().all() and exact.dtype.kind in "iu"
        column = column.astype(exact.dtype if is_plain else "Int64")
    if hidden.any() or is_text.any():
        column = column.astype(object).mask(is_text, exact.astype(object)).mask(hidden, HIDDEN)
    return column


def _hide_labels(
    shared: pd.DataFrame, numbers: Numbers, labels: list[str], nameless: np.ndarray, rules: Rules
) -> None:
    for name in shared:
        cells = shared[name]
        if name == "message":
            messages = zip(cells, _is_of_a_few(numbers), strict=True)
            shared[name] = [
                rules.people.without_rare(str(text), "(rare)", few) for text, few in messages
            ]
        elif cells.dtype.kind in "mM" or isinstance(next(iter(cells.dropna()), None), date):
            shared[name] = HIDDEN
        elif nameless.any() and name not in columns.NAMES:
            is_position = name in labels and name.startswith("#") and cells.dtype.kind in "iu"
            if numbers.measures and (is_position or name in (*numbers.keys, *columns.KEYS)):
                continue  # a curve of a few people still has its times
            is_done = name in numbers.values and name not in numbers.keys
            is_label = np.isnan(numbers.values[name]) & cells.notna() if is_done else True
            if (nameless & is_label).any():
                shared[name] = cells.astype(object).mask(nameless & is_label, HIDDEN)
