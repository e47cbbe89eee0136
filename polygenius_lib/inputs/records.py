"""Diagnoses from coded records: a long table, or paired columns of codes and dates."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.column import Column, matches
from polygenius_lib.inputs.dates import UNDATED, read_dates
from polygenius_lib.inputs.ids import Located, in_full_digits
from polygenius_lib.inputs.names import ukb_field
from polygenius_lib.inputs.participants import Participants
from polygenius_lib.inputs.table import Table
from polygenius_lib.settings.base import natural_order
from polygenius_lib.settings.files import Reading, Source

ROLE = "diagnoses"
_USUAL_DATES = ("opdate", "epistart", "admidate")


class Records(NamedTuple):
    """Each record's person, as a place in the roster or -1, and its date or ``UNDATED``."""

    places: np.ndarray
    days: np.ndarray


class CodeList:
    """Prefixes of codes, which remembers those that no record has had."""

    def __init__(self, prefixes: list[str], match_case: bool | None) -> None:
        self._unseen = {prefix: re.sub(r"[.*]", "", prefix).strip() for prefix in prefixes}
        self._pattern = "^(" + "|".join(map(_literal, self._unseen.values())) + ")"
        self._match_case = match_case

    def rows(self, codes: Column) -> np.ndarray:
        """The rows whose code starts with one of the prefixes."""
        text = pc.replace_substring(codes.distinct, ".", "")
        exact = matches(text, self._pattern)
        fits = exact if self._match_case else matches(text, f"(?i){self._pattern}")
        if self._match_case is None and exact.any():
            problem = "matches only if case is ignored. Add `match_case: true` or `false`."
            codes.refuse(fits & ~exact, problem, "unclear labels")
        found = pc.utf8_upper(text.filter(fits)).to_pylist()
        self._unseen = {
            given: prefix
            for given, prefix in self._unseen.items()
            if not any(code.startswith(prefix.upper()) for code in found)
        }
        return np.flatnonzero(codes.spread(fits, False))

    def unseen(self) -> list[str]:
        for prefix in self._unseen:
            if re.match(r"[A-Za-z]?\d[\d.]*[-–,; ]+[A-Za-z]?\d", prefix):
                raise PolyGeniusError(
                    f"No record has the code {prefix!r}. List each code of a range or a series on "
                    "its own, as in `match: [I21, I22]`.",
                    "bad settings",
                )
        return list(self._unseen)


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
    files.reader.once((table, code, *own, *links), lambda: table.load([code, *own, *links]))
    files.used(table, ROLE, [code, *own, *links])
    located = people.locate(table, ROLE, once=False)
    rows = codes.rows(table.column(code))
    places = located.places[rows]

    days = np.full(len(rows), np.nan)
    for name in own:
        column = table.column(name).take(rows)
        days = (
            entry[places] + column.numbers()
            if source.time
            else _first_known(days, read_dates(column))
        )
    if episodes and theirs:
        files.used(episodes, ROLE, [*episodes.names.matching(source.join), *theirs])
        key = (table, episodes, people.roster, *links, *theirs)
        joined = files.reader.once(key, lambda: _joined(people, table, episodes, links, theirs))
        people.locate(episodes, ROLE, once=False)
        days = _first_known(days, joined[rows])
    return Records(places, np.where(np.isnan(days), UNDATED, days))


def paired_records(
    columns: dict[str, tuple[Column, Located]],
    code_names: list[str],
    date_names: list[str],
    codes: CodeList,
) -> Iterator[Records]:
    """The matching records of columns in which the n-th code goes with the n-th date."""
    code_names, date_names = (sorted(names, key=_array_order) for names in (code_names, date_names))
    coded: Iterable[tuple[Column, Located]]
    if len(code_names) == 1:
        column, located = columns[code_names[0]]
        coded = ((each, located) for each in _listed_codes(column, date_names))
    else:
        _require_pairs(code_names, date_names)
        coded = [columns[name] for name in code_names]
    for (column, located), name in zip(coded, date_names, strict=True):
        places = located.places[codes.rows(column)]
        dates, dates_located = columns[name]
        days = dates_located.aligned(read_dates(dates, whole_years=True))[places]
        yield Records(places, np.where(np.isnan(days), UNDATED, days))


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
        days = _first_known(days, read_dates(episodes.column(name)))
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


def _array_order(name: str) -> list[object]:
    return natural_order(ukb_field(name) or name)


def _require_pairs(code_names: list[str], date_names: list[str]) -> None:
    ours, theirs = (
        [(ukb_field(name) or ())[1:] for name in names] for names in (code_names, date_names)
    )
    if len(ours) != len(theirs) or (all(ours) and all(theirs) and ours != theirs):
        raise PolyGeniusError(
            f"The {len(ours)} columns of codes ({code_names[0]} to {code_names[-1]}) do not pair "
            f"up with the {len(theirs)} of dates ({date_names[0]} to {date_names[-1]}). Give one "
            "date column for each code column.",
            "columns do not pair up",
        )


def _listed_codes(column: Column, date_names: list[str]) -> Iterator[Column]:
    """UK Biobank's platform exports all of a person's codes in one cell, and a column per date."""
    arrays = [(ukb_field(name) or (0, 0, at))[2] for at, name in enumerate(date_names)]
    if len(arrays) > 1 and arrays != list(range(len(date_names))):
        _require_pairs([column.name], date_names)
    text = pc.replace_substring_regex(column.distinct, r'^\["?|"?\]$', "")
    lists = pc.split_pattern_regex(text, r'\||", ?"')
    starts, lengths = lists.offsets.to_numpy()[:-1], lists.value_lengths().to_numpy()
    problem = f"has more codes than the {len(date_names)} date columns. Export them all."
    column.refuse(lengths > len(date_names), problem, "columns do not pair up")
    for at in range(len(date_names)):
        yield column.respelt(lists.values.take(pa.array(starts + at, mask=lengths <= at)))


def _literal(text: str) -> str:
    return "".join(sign if sign.isalnum() else f"\\x{{{ord(sign):x}}}" for sign in text)
