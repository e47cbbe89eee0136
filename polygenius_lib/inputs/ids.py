"""Ids, and the lining up of one file's rows with the study's people."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.column import Column, matches
from polygenius_lib.inputs.names import plain

_WITHDRAWN = "withdrawn row "


@dataclass(frozen=True, eq=False)
class Ids:
    """The id of each row of a file, as text, and PLINK's family id if the file has one."""

    path: Path
    person: Column
    family: Column | None = None

    @classmethod
    def tidied(cls, path: Path, person: Column, family: Column | None) -> "Ids":
        person = in_full_digits(person)
        return cls(path, _with_withdrawn_apart(person), family and in_full_digits(family))

    def __len__(self) -> int:
        return len(self.person.codes)

    def __bool__(self) -> bool:
        return True

    def take(self, rows: np.ndarray) -> "Ids":
        return Ids(self.path, self.person.take(rows), self.family and self.family.take(rows))

    def by_number(self) -> np.ndarray:
        """The rows in the order of their ids as numbers."""
        return np.argsort(
            self.person.numbers("Only numbers can be sorted by `ids_order`."), kind="stable"
        )

    @cached_property
    def repeats(self) -> bool:
        return first_repeat(self.person.codes) is not None

    @cached_property
    def pairs(self) -> Column:
        """FID and IID together."""
        assert self.family is not None
        joined = pc.binary_join_element_wise(self.family.text(), self.person.text(), " ")
        return Column.of("FID IID", joined, self.person.where)

    def require_unique(self) -> None:
        """Raise if two rows are one person. With different FIDs they are two."""
        if self.repeats:
            codes = (self.person if self.family is None else self.pairs).codes
            if (row := first_repeat(codes)) is not None:
                raise self.repeat_error(row, "Keep one row for each person.")

    def repeat_error(self, row: int, cure: str) -> PolyGeniusError:
        name = self.person.distinct[self.person.codes[row]].as_py()
        return PolyGeniusError(
            f"{self.person.where(row)}: the id {name!r} appears twice. {cure}", "duplicate ids"
        )


class Roster:
    """The study's people, sorted by id, so that the order of no file matters."""

    def __init__(self, ids: Ids) -> None:
        ids.require_unique()
        self.ids = ids.take(pc.sort_indices(_keys(ids, ids.repeats).text()).to_numpy())
        self._is_paired = ids.repeats
        self._labels = _keys(self.ids, self._is_paired).text()
        self.index = pd.Index(self._labels.to_numpy(zero_copy_only=False), name="id")
        self.marked_withdrawn = np.asarray(pc.starts_with(self.ids.person.text(), _WITHDRAWN))

    @classmethod
    def of_everyone(cls, files: list[Ids]) -> "Roster":
        """The people who are in any of the files."""
        if len(files) == 1:
            return cls(files[0])
        columns = {"person": [ids.person for ids in files]}
        if any(ids.repeats for ids in files) and all(ids.family for ids in files):
            columns["family"] = [ids.family for ids in files if ids.family]
        joined = {
            key: pa.chunked_array([each.text() for each in parts]) for key, parts in columns.items()
        }
        people, path = pa.table(joined).group_by(list(joined)).aggregate([]), files[0].path
        keys = (Column.of(key, people[key], lambda _: str(path), missing=()) for key in joined)
        return cls(Ids(path, *keys))

    def __len__(self) -> int:
        return len(self.index)

    def locate(self, ids: Ids, once: bool) -> "Located":
        """Find the person of each row. With ``once``, a person may have only one row."""
        if once:
            ids.require_unique()
        is_paired = self._is_paired or (once and ids.repeats)
        if is_paired and (ids.family is None or self.ids.family is None):
            repeating, other = (self.ids, ids) if self._is_paired else (ids, self.ids)
            raise repeating.repeat_error(
                first_repeat(repeating.person.codes) or 0,
                f"Its FIDs differ, but {other.path} has no FID. Add one, or make ids unique.",
            )
        keys = _keys(ids, is_paired)
        labels = self._labels if is_paired == self._is_paired else self.ids.pairs.text()
        found = pc.index_in(keys.distinct, labels).fill_null(-1).to_numpy()
        used = np.zeros(len(found), dtype=bool)
        used[keys.codes] = True
        strangers = keys.distinct.filter(used & (found < 0))
        common = int(used.sum()) - len(strangers)
        return Located(self, ids.path, keys.spread(found, -1), common, strangers)

    def resembles(self, ids: pa.Array) -> np.ndarray:
        """Whether each of these ids has the pattern of letters and digits of one of ours."""
        return pc.is_in(_shapes(ids), self._own_shapes).to_numpy(zero_copy_only=False)

    @cached_property
    def _own_shapes(self) -> pa.Array:
        return pc.unique(_shapes(self._labels))


@dataclass(frozen=True)
class Located:
    """For each row of a file, the place of its person in the roster, or -1 for a stranger."""

    roster: Roster
    path: Path
    places: np.ndarray
    common: int
    strangers: pa.Array

    @cached_property
    def rows(self) -> np.ndarray:
        """For each person, their (last) row in the file, or -1."""
        rows = np.full(len(self.roster) + 1, -1)
        rows[self.places] = np.arange(len(self.places))
        return rows[:-1]

    def aligned(
        self, values: np.ndarray, absent: object = np.nan, out: np.ndarray | None = None
    ) -> np.ndarray:
        """One value per row, as one per person."""
        padded = np.append(values, np.array(absent, dtype=values.dtype))
        return padded.take(self.rows, out=out, mode="wrap")

    def require_overlap(self, share: float) -> None:
        theirs = self.common + len(self.strangers)
        if theirs and self.common < max(1, share * min(len(self.roster), theirs)):
            raise self.mismatch("If the study is a part of a larger cohort, lower `min_overlap`.")

    def require_no_near_miss(self) -> None:
        """Where absence means no record, an id that a spreadsheet has altered must not pass."""
        if self._near_miss:
            theirs, ours = self._near_miss
            raise PolyGeniusError(
                f"{self.path} has the id {theirs!r}, and {self.roster.ids.path} has {ours!r}. If "
                "they are one person, write them alike. If not, remove that row.",
                "ids spelt in two ways",
            )

    @cached_property
    def has_odd_ids(self) -> bool:
        """Whether an id, such as NA or #REF!, may be a participant's that has been damaged."""
        others = self.strangers.filter(~matches(self.strangers, rf"^({_WITHDRAWN}|-?[0-9]+$)"))
        return len(others) > 0 and not self.roster.resembles(others).all()

    @cached_property
    def _near_miss(self) -> tuple[str, str] | None:
        if not len(self.strangers):
            return None
        unmatched = pa.array(self.roster.index[self.rows < 0], pa.string())
        theirs, ours = (
            pc.utf8_ltrim(pc.utf8_lower(each), "0") for each in (self.strangers, unmatched)
        )
        places = pc.index_in(theirs, ours)
        at = pc.index(places.is_valid(), True).as_py()
        return (
            None if at < 0 else (self.strangers[at].as_py(), unmatched[places[at].as_py()].as_py())
        )

    def mismatch(self, otherwise: str) -> PolyGeniusError:
        unmatched = self.roster.index[self.rows < 0]
        return PolyGeniusError(
            f"{self.path} has only {self.common:,} ids in common with {self.roster.ids.path}. The "
            f"first has {self.common + len(self.strangers):,} ids, such as "
            f"{self.strangers[:3].to_pylist()}, and the second {len(self.roster):,}, such as "
            f"{list(unmatched[:3])}. Ids are text, so 006 is not 6: write them alike. {otherwise}",
            "too few ids in common",
        )


def first_repeat(codes: np.ndarray) -> int | None:
    """The first row whose code has been seen before."""
    if not len(codes) or (codes.max() < 2 * len(codes) and np.bincount(codes).max() == 1):
        return None
    seen = pd.Series(codes).duplicated().to_numpy()
    return int(seen.argmax()) if seen.any() else None


def _shapes(ids: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.replace_substring_regex(ids, r"\d", "9"), r"\pL", "a")


def _keys(ids: Ids, is_paired: bool) -> Column:
    return ids.pairs if is_paired else ids.person


def in_full_digits(ids: Column) -> Column:
    """Ids that were once floats: pandas writes 6 as 6.0, R 100000 as 1e+05, Excel 1.001E+03."""
    if ids.all_match(r"^-?\d+\.0$"):
        return ids.respelt(pc.utf8_slice_codeunits(ids.distinct, 0, -2))
    shortened = matches(ids.distinct, r"^\d((\.\d+)?e|\.\d+E)\+[01]\d$")
    if not shortened.any():
        return ids
    words = ids.words.copy()
    is_cut = np.zeros(len(words), bool)
    is_cut[shortened] = [
        "E" in word and len(word) - 6 < int(word[-2:]) for word in words[shortened]
    ]
    problem = "has lost its last digits to a spreadsheet. Export the ids again, as text."
    ids.refuse(is_cut, problem, "ids spelt in two ways")
    words[shortened] = [f"{float(word):.0f}" for word in words[shortened]]
    return ids.respelt(pa.array(words, pa.string()))


def _with_withdrawn_apart(ids: Column) -> Column:
    """In genotype files the withdrawn keep their rows, with ids of 0 or less that may repeat."""
    if plain(ids.name) not in ("iid", "id_2", "id2"):
        return ids
    gone = ids.spread(matches(ids.distinct, r"^(0|-\d+)$"), False)
    if not gone.any() or ids.words[ids.codes[gone]].tolist() == ["0"]:  # ids that count from 0
        return ids
    codes = ids.codes.copy()
    codes[gone] = len(ids.distinct) + np.arange(gone.sum())
    marks = pa.array([f"{_WITHDRAWN}{at}" for at in range(gone.sum())])
    return replace(ids, codes=codes, distinct=pa.concat_arrays([ids.distinct, marks]))
