"""Diagnoses from coded records: a long table, or paired columns of codes and dates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.codes import CodeList, as_lists, coding_systems
from polygenius_lib.inputs.column import Column
from polygenius_lib.inputs.dates import UNDATED, as_dates, holds_dates, read_dates
from polygenius_lib.inputs.ids import Located, in_full_digits
from polygenius_lib.inputs.names import plain, some, ukb_field
from polygenius_lib.inputs.participants import Participants
from polygenius_lib.inputs.table import Table
from polygenius_lib.inputs.variables import as_variable
from polygenius_lib.settings.base import natural_order
from polygenius_lib.settings.files import Reading, Source
from polygenius_lib.study.expressions import columns_in, evaluate_expression

ROLE = "diagnoses"
_USUAL_DATES = ("opdate", "epistart", "admidate")
_VOCABULARIES = ("source_vocabulary", "vocabulary_id", "source_vocabulary_id", "ICDVER")
_ONE_DATE_FIELDS = (53, 40000, 40005)  # of UK Biobank: a visit, a death, a cancer


class Records(NamedTuple):
    """Each record's person, as a place in the roster or -1, and its date or ``UNDATED``."""

    places: np.ndarray
    days: np.ndarray
    codes: pa.Array | None = None
    column: str = ""  # that of the dates, in a table with one row a person


def long_records(
    people: Participants, table: Table, source: Source, codes: CodeList, entry: np.ndarray
) -> Records:
    """The matching records of a table with one row per diagnosis."""
    files = people.files
    code = table.names.one(str(source.code))
    episodes = (
        files.table(source.dates, Reading(id=source.id, date_order=source.date_order), ROLE)
        if source.dates
        else None
    )
    own, theirs = _date_columns(table, episodes, source)
    links = table.names.matching(source.join) if episodes else []
    tested = table.names.matching(columns_in(source.where)) if source.where else _systems(table)
    wanted = [code, *own, *links, *tested]
    files.reader.once((table, *wanted), lambda: table.load(wanted))
    files.used(table, ROLE, wanted)
    if table.may_count_rows:
        raise table.no_ids("Its first column only counts the rows.")
    located = people.locate(table, ROLE, once=False)
    lists = files.reader.once((table, code, as_lists), lambda: as_lists(table.column(code)))
    rows, _, found = codes.find(table.column(code), lists)
    if source.where and len(table.ids):
        stays = _meeting(table, source.where, rows)
        rows, found = rows[stays], found.filter(stays)
    elif codes.exact_in(code) is None:
        _require_one_system(table, rows, found)
    places = located.places[rows]

    days = np.full(len(rows), np.nan)
    for name in own:
        column = table.column(name).take(rows)
        days = (
            entry[places] + people.times(column)
            if source.time
            else _first_known(days, read_dates(column, are_onsets=True))
        )
    if episodes and theirs:
        files.used(episodes, ROLE, [*episodes.names.matching(source.join), *theirs])
        key = (table, episodes, people.roster, *links, *theirs)
        joined = files.reader.once(key, lambda: _joined(people, table, episodes, links, theirs))
        people.locate(episodes, ROLE, once=False)
        days = _first_known(days, joined[rows])
    return Records(places, np.where(np.isnan(days), UNDATED, days), found)


def paired_records(
    columns: dict[str, tuple[Column, Located]],
    code_names: list[str],
    date_names: list[str],
    codes: CodeList,
) -> Iterator[Records]:
    """The matching records of columns in which each code, or each in a list, has its own date."""
    for name, dated in _pairs(code_names, date_names).items():
        column, located = columns[name]
        lists = as_lists(column)
        rows, items, found = codes.find(column, lists)
        if isinstance(dated, str):
            dated, items = [dated], np.zeros_like(items)
        else:
            lengths = np.bincount(lists.cells, minlength=len(column.distinct))
            problem = f"has more codes than its {len(dated)} date columns. Export them all."
            column.refuse(lengths > len(dated), problem, "columns do not pair up")
            _require_a_code_for_each_date(column, located, lengths, [columns[n] for n in dated])
        for at, date_name in enumerate(dated):
            places, (dates, dates_located) = located.places[rows[items == at]], columns[date_name]
            days = read_dates(dates, whole_years=True, are_onsets=True)
            days = dates_located.aligned(np.where(np.isnan(days), UNDATED, days), UNDATED)[places]
            yield Records(places, days, found.filter(items == at), date_name)


def _systems(table: Table) -> list[str]:
    """The columns that say in which coding system each record is, in OMOP and FinnGen."""
    is_finngen = plain(table.id_name or "") == "finngenid" and table.names.find("CODE1")
    names = (*_VOCABULARIES, *["SOURCE"] * bool(is_finngen))
    return [found for name in names for found in table.names.find(name)]


def _require_one_system(table: Table, rows: np.ndarray, found: pa.Array) -> None:
    """One prefix means different things in different systems: M05 is arthritis, and a drug."""
    for name in _systems(table):
        held = sorted(pc.unique(table.column(name).take(rows).text()).drop_null().to_pylist())
        if len(held) > 1:
            raise PolyGeniusError(
                f"{table.path}: the matching records are of several kinds of {name} "
                f"({some(held)}), in which a code may mean different things. Pick some, as in "
                f'`where: "{name} in {held[:1]}"`.',
                "codes of several systems",
            )
    if len(examples := coding_systems(found)) > 1:
        raise PolyGeniusError(
            f"{table.path}: the matching codes {some(examples)} are of different coding systems. "
            "Pick the rows with `where`, list whole codes with `exact: true` or, if all are meant, "
            "add `exact: false`.",
            "codes of several systems",
        )


def _meeting(table: Table, condition: str, rows: np.ndarray) -> np.ndarray:
    """Which of these rows meet a condition. One for which it is unknown does not."""
    columns = {name: table.column(table.names.one(name)) for name in columns_in(condition)}
    frame = pd.DataFrame({name: _comparable(column, rows) for name, column in columns.items()})
    meets = evaluate_expression(condition, frame)
    if meets.dtype.kind != "b" or (len(rows) and not meets.any()):
        held = "; ".join(f"{n} holds {frame[n].dropna().unique()[:6].tolist()}" for n in frame)
        raise PolyGeniusError(
            f"{table.path}: none of the matching records meets `where: {condition}`. Write a "
            f"comparison, and check its spelling: {held}.",
            "no record matches",
        )
    return meets.to_numpy(dtype=bool, na_value=False)


def _comparable(column: Column, rows: np.ndarray) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """These rows as dates, numbers or labels. A stray value in any other row is of no concern."""
    held = np.isin(np.arange(len(column.distinct)), column.codes[rows])
    own = column.take(rows).respelt(pc.if_else(held, column.distinct, None))
    if holds_dates(column):
        return as_dates(read_dates(own, are_onsets=True))
    return as_variable(own) if column.lead_of_numbers >= 0 else as_variable(column)[rows]


def _date_columns(
    table: Table, episodes: Table | None, source: Source
) -> tuple[list[str], list[str]]:
    """The date columns in the table of records, and those in the table of episodes."""
    if episodes is None:
        return table.names.matching([source.time] if source.time else source.date), []
    wanted = source.date or _USUAL_DATES
    own = [found for name in wanted for found in table.names.find(name)]
    others = [name for name in wanted if not table.names.find(name)]
    if not source.date:
        others = [name for name in others if episodes.names.find(name)] or ["epistart"]
    return own, episodes.names.matching(others)


def _joined(
    people: Participants, table: Table, episodes: Table, links: list[str], dates: list[str]
) -> np.ndarray:
    """The date of each record's episode."""
    their_links = episodes.names.matching(links)
    episodes.load([*their_links, *dates])
    ours, theirs = (
        people.locate(each, ROLE, once=False).places.astype(np.int64) for each in (table, episodes)
    )
    for own_name, their_name in zip(links, their_links, strict=True):
        own = in_full_digits(table.column(own_name))
        other = in_full_digits(episodes.column(their_name))
        same = own.spread(pc.index_in(own.distinct, other.distinct).fill_null(-2).to_numpy(), -2)
        ours = ours * (len(other.distinct) + 2) + same + 2
        theirs = theirs * (len(other.distinct) + 2) + other.codes + 2
    days = np.full(len(theirs), np.nan)
    for name in dates:
        days = _first_known(days, read_dates(episodes.column(name), are_onsets=True))
    by_episode = pd.Series(days, index=theirs)[theirs >= 0]
    if not by_episode.index.is_unique:
        by_episode = by_episode.groupby(level=0).min()
    found = by_episode.index.get_indexer(ours)
    if 2 * np.count_nonzero(found >= 0) < np.count_nonzero(ours >= 0):
        raise PolyGeniusError(
            f"Under half of the records in {table.path} have a row in {episodes.path} with the "
            f"same id and {', '.join(links)}. Use files from one export, or name other columns "
            "under `join`.",
            "too few ids in common",
        )
    return np.append(by_episode.to_numpy(), np.nan)[found]


def _first_known(days: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(days), days, fallback)


def _pairs(code_names: list[str], date_names: list[str]) -> dict[str, str | list[str]]:
    """For each column of codes, the one column that dates them all, or one for each in its list."""
    code_names, date_names = (
        sorted(names, key=lambda name: natural_order(ukb_field(name) or name))
        for names in (code_names, date_names)
    )
    fields = {name: field for name in (*code_names, *date_names) if (field := ukb_field(name))}
    if not fields.keys() >= {*code_names, *date_names}:
        if len(date_names) in (1, len(code_names)):
            return dict(zip(code_names, date_names * len(code_names), strict=False))
        if len(code_names) == 1:
            return {code_names[0]: date_names}
        raise PolyGeniusError(
            f"The {len(code_names)} columns of codes ({code_names[0]} to {code_names[-1]}) do not "
            f"pair up with the {len(date_names)} of dates ({date_names[0]} to {date_names[-1]}). "
            "Give one date column for each code column, or one for all.",
            "columns do not pair up",
        )
    dates = {fields[name][1:]: name for name in date_names}  # by instance and array index
    coded = {fields[name][1:] for name in code_names}
    pairs: dict[str, str | list[str]] = {}
    for name in code_names:
        _, instance, first = fields[name]
        if (shared := dates.get((instance, 0))) and fields[shared][0] in _ONE_DATE_FIELDS:
            pairs[name] = shared
            continue
        last = first
        while (instance, last) in dates and (last == first or (instance, last) not in coded):
            last += 1
        pairs[name] = [dates[instance, at] for at in range(first, last)]
    return pairs


def _require_a_code_for_each_date(
    column: Column, located: Located, lengths: np.ndarray, dated: list[tuple[Column, Located]]
) -> None:
    """A date beyond the end of its list shows that the list was not split where it should be."""
    counts = located.aligned(column.spread(lengths, 0), 0)
    for at, (dates, dates_located) in enumerate(dated[1:], 1):
        beyond = dates_located.aligned(dates.codes >= 0, False) & (counts > 0) & (counts <= at)
        if beyond.any():
            column.take(located.rows[beyond]).refuse(
                np.ones(len(lengths), bool),
                f"has no code for the date in {dates.name!r}. Put | between the codes of a list, "
                "and export all columns of codes.",
                "columns do not pair up",
            )
