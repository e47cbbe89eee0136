"""Columns that pass for ids and may only number the rows, giving each person another's values."""

import re
from collections.abc import Iterable
from pathlib import Path

import pyarrow.compute as pc

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.column import Column
from polygenius_lib.inputs.dates import holds_dates
from polygenius_lib.inputs.ids import Ids, Roster, in_full_digits
from polygenius_lib.inputs.layout import ROW_NAMES

_ID_WORD = re.compile(r"\bid|id\b|_id", re.IGNORECASE)


def starts_low(row_names: Column) -> bool:
    """R numbers rows from 1, and leaves gaps where rows were cut."""
    return bool((row_names.distinct_numbers <= len(row_names.codes)).any())


def likely_ids(names: list[str]) -> list[str]:
    """The few columns that are worth reading to see whether they hold ids."""
    others = [name for name in names if name != ROW_NAMES]
    return [*others[:3], *filter(_ID_WORD.search, others)][:10]


def refuse_row_numbers(path: Path, row_names: Column, rivals: Iterable[Column]) -> None:
    """Raise if another column has a word or a whole number of its own for each row."""
    for rival in rivals:
        is_whole = not (rival.distinct_numbers % 1 > 0).any()
        is_key = len(rival.distinct) == len(row_names.codes) and is_whole and not holds_dates(rival)
        if is_key and set(rival.words) != set(row_names.words):
            raise PolyGeniusError(
                f"{path}: its row names may only count the rows, and {rival.name!r} may hold the "
                f"ids. Save it without row names, or give {{file: {path.name}, id: {rival.name}}}. "
                f"If the row names are the ids, give `id: {ROW_NAMES}` there.",
                "no column of ids",
            )


def refuse_second_id(ids: Ids, rivals: Iterable[Column], roster: Roster) -> None:
    """Raise if another column differs from the ids, and is mostly of participants' ids too."""
    for rival in map(in_full_digits, rivals):
        differs = pc.any(pc.not_equal(rival.text(), ids.person.text())).as_py()
        known = pc.mean(pc.is_in(rival.distinct, roster.ids.person.distinct)).as_py()
        if differs and known > 0.5:
            raise PolyGeniusError(
                f"{ids.path}: {rival.name!r} holds participants' ids, but {ids.person.name!r} may "
                f"too, and they differ. Name the right one, as in {{file: {ids.path.name}, "
                f"id: {rival.name}}}.",
                "no column of ids",
            )
