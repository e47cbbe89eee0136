"""Codes of diagnoses: several in one cell, and which of them count."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.column import Column, matches
from polygenius_lib.settings.files import Source

_WORD = r"(^|[^\w.])\pL+($|[^\w.])"  # a code has a digit in it
_BRACKETS = r"^(?:(?:c|list|\w*[aA]rray\w*)?\((.*)\)|\[(.*)\]|\{(.*)\})$"
_NULL = r"\b(None|null|NULL|NA|nan)\b"
_QUOTES = r"""["']\s*,?\s*["']"""
# Each separator, surest first. A group is the start of the next item.
_BETWEEN_CODES = (r"\|()", f"{_QUOTES}()", "[;,]()", r"\s+()", r"\b[/:+&]([A-Z]?\d\d)")
_BETWEEN_LABELS = (*_BETWEEN_CODES[:2], ";()", r",(\pL| ?[A-Z]?\d\d)")
# FinnGen's endpoints and OMOP's concepts form no tree by prefix.
_WHOLE_NAMES = r"(?i)endpoint|.*concept_id|standard_concept_code"


class Lists(NamedTuple):
    """A column's cells as lists: each item, its distinct cell, and its place in that cell."""

    items: pa.Array
    cells: np.ndarray
    places: np.ndarray


class Found(NamedTuple):
    """Each matching code: its row, its place in the row's list, and the code as it was spelt."""

    rows: np.ndarray
    places: np.ndarray
    codes: pa.DictionaryArray


def as_lists(column: Column) -> Lists:
    """Split a cell of codes at the surest separator that it has.

    A label may hold the less sure ones, so labels are split at the surest that any of them has.
    """
    text = column.distinct
    if matches(text, r"[^\w.]").any():
        text = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, _BRACKETS, r"\1\2\3"))
        # An empty place in a list keeps its turn, in quotes if its neighbours have them.
        gap = "'-'" if matches(text, """["']$|^["']""").any() else "-"
        text = pc.replace_substring_regex(text, f"""(^|[,|;] ?)({_NULL}|''|"")""", rf"\1{gap}")
        text = _with_bars(text)
    lists = pc.split_pattern(text, "|")
    cells = pc.list_parent_indices(lists).to_numpy()
    places = np.arange(len(cells)) - lists.offsets.to_numpy()[cells]
    return Lists(pc.utf8_trim(lists.values, " \t\"'"), cells, places)


def _with_bars(text: pa.Array) -> pa.Array:
    is_label, barred = matches(text, _WORD), text

    def split(cells: np.ndarray, separator: str) -> pa.Array:
        return pc.if_else(cells, pc.replace_substring_regex(text, separator, r"|\1"), barred)

    labels = text if matches(text, r"\|").any() else text.filter(is_label)
    if surest := next((each for each in _BETWEEN_LABELS if matches(labels, each).any()), None):
        barred = split(is_label, surest)
    waiting = ~is_label
    for separator in _BETWEEN_CODES:
        has = waiting & matches(text, separator)
        barred, waiting = split(has, separator), waiting & ~has
    return barred


class CodeList:
    """The codes that a source looks for, and what the records have had of them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._wanted = {given: re.sub(r"[.*]", "", given).strip() for given in source.match}
        self._seen: set[str] = set()
        self._label: str | None = None

    def find(self, column: Column, lists: Lists) -> Found:
        """The codes in a column that count."""
        items = pc.dictionary_encode(lists.items)
        item_of = items.indices.to_numpy()
        fits = self._fitting(column, items.dictionary, lists.cells, item_of)
        hits = np.flatnonzero(fits[item_of])
        per_cell = np.bincount(lists.cells[hits], minlength=len(column.distinct))
        rows = np.flatnonzero(column.spread(per_cell > 0, False))
        # A row is repeated for each of its cell's hits, which stand side by side.
        counts, ends = per_cell[column.codes[rows]], per_cell.cumsum()[column.codes[rows]]
        hits = hits[np.arange(counts.sum()) + np.repeat(ends - counts.cumsum(), counts)]
        return Found(np.repeat(rows, counts), lists.places[hits], items.take(hits))

    def exact_in(self, column: str) -> bool | None:
        """Whether only whole codes match, or None if neither the user nor the format says."""
        given = self._source.exact
        return True if given is None and re.fullmatch(_WHOLE_NAMES, column) else given

    def unseen(self, source: str) -> list[str]:
        """The codes that no record had. If that cannot have been meant, it is an error."""
        unseen = [
            given
            for given, code in self._wanted.items()
            if not any(each.startswith(code.upper()) for each in self._seen)
        ]
        for given in unseen:
            if re.match(r"[A-Za-z]?\d[\d.]*[-–,; ]+[A-Za-z]?\d", given):
                raise PolyGeniusError(
                    f"No record has the code {given!r}. List each code of a range or a series on "
                    "its own, as in `match: [I21, I22]`.",
                    "bad settings",
                )
        if unseen and not self._seen and self._label:
            raise PolyGeniusError(
                f"No record of the source {source} has any of its codes, and {self._label} Export "
                "the raw codes (with UK Biobank's table exporter, the coding option RAW), or "
                "write `match` as the file does.",
                "no record matches",
            )
        return unseen

    def _fitting(
        self, column: Column, items: pa.Array, cells: np.ndarray, item_of: np.ndarray
    ) -> np.ndarray:
        def refuse(wrong: np.ndarray, problem: str) -> None:
            in_cell = np.bincount(cells[wrong[item_of]], minlength=len(column.distinct)) > 0
            column.refuse(in_cell, problem, "unclear labels")

        exact, match_case = self.exact_in(column.name), self._source.match_case
        if exact and matches(items, r"^\d+\.0$").all():  # whole numbers that were once floats
            items = pc.utf8_slice_codeunits(items, 0, -2)
        text = pc.replace_substring(items, ".", "")
        pattern = "|".join(
            _literal(code) + (_end_of(code) if exact and "*" not in given else "")
            for given, code in self._wanted.items()
        )
        same_case = matches(text, f"^({pattern})")
        fits = same_case if match_case else matches(text, f"(?i)^({pattern})")
        if match_case is None and same_case.any():
            problem = "matches only if case is ignored. Add `match_case: true` or `false`."
            refuse(fits & ~same_case, problem)
        has_digits = all(re.search(r"\d", code) for code in self._wanted.values())
        if has_digits:
            unsplit = matches(text, rf"^(\S*\d\d\S*\s+)+({pattern})") & ~fits
            refuse(unsplit, "has a wanted code in a list that is unclear. Put | between codes.")
        found = set(pc.utf8_upper(text.filter(fits)).to_pylist())
        listed = matches(text, f"(?i)^({'|'.join(map(_literal, self._wanted.values()))})$")
        for given, code in self._wanted.items():
            is_name = "*" not in given and re.search("_|[A-Za-z]{4}", code)
            if exact is None and is_name and code.upper() in found:
                refuse(
                    matches(text, rf"(?i)^{_literal(code)}") & ~listed,
                    f"only starts with {given!r}, which is a name of its own. Add `exact: true` "
                    f"or, to count both, match '{given}*'.",
                )
        self._seen |= found
        is_label = matches(items, _WORD) & ~matches(items, r"^\S*\d\d")
        if has_digits and 2 * is_label[item_of].sum() > len(item_of):
            label = items.filter(is_label)[0].as_py()[:80]
            self._label = f"the column {column.name!r} holds labels, such as {label!r}."
        return fits


def coding_systems(codes: pa.DictionaryArray) -> list[str]:
    """An example of each shape of code: ICD-9's E850.4 and the drug M05BA04 are no ICD-10 codes."""
    examples = {}
    for code in codes.dictionary.take(pc.unique(codes.indices)).to_pylist():
        if re.fullmatch(r"[A-Z]\d\d[A-Z]{2}\d\d", code):
            examples["drug"] = code
        else:
            examples["ICD-9" if re.match(r"E\d{3}\.\d", code) else "other"] = code
    return sorted(examples.values())


def _end_of(code: str) -> str:
    """A whole code may still be followed by its label."""
    return "($| )" if code[-1].isdigit() else "$"


def _literal(text: str) -> str:
    return "".join(sign if sign.isalnum() else f"\\x{{{ord(sign):x}}}" for sign in text)
