"""The one table reader: any file, as named columns with an id for each row."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polygenius_lib.errors import PolyGeniusError, suggest
from polygenius_lib.inputs.blocks import checked_blocks
from polygenius_lib.inputs.column import Column
from polygenius_lib.inputs.doubtful_ids import (
    likely_ids,
    refuse_row_numbers,
    refuse_second_id,
    starts_low,
)
from polygenius_lib.inputs.ids import Ids, Roster
from polygenius_lib.inputs.layout import MOST_COLUMNS, ROW_NAMES
from polygenius_lib.inputs.names import (
    FAMILY_IDS,
    USUAL_IDS,
    Names,
    numbered_names,
    plain,
    some,
    uncompressed,
)
from polygenius_lib.inputs.text_file import TextFile
from polygenius_lib.inputs.typed_files import ParquetFile, RdsFile, TypedFile, sheet_as_text
from polygenius_lib.settings.files import Reading

MOST_ROWS_OF_ONE_ID = 100_000
_ROWS_BEFORE_COUNTING = 2**22
_ONE_TOO_MANY = " For the published tuning code's files, add `ids_order: sorted_without_last`."
_FAM = ["FID", "IID", "PAT", "MAT", "SEX", "PHENO"]


class Table:
    """A file whose header has been read. Columns are read when they are asked for.

    Parameters
    ----------
    how
        What the study file says about this file.
    study_id
        The study's name for the id, which is looked for before the usual ones.
    row_ids
        The ids of the rows, for a file that has none.
    id_list
        Whether this is a list of people, which needs no header.
    """

    def __init__(
        self,
        path: Path,
        how: Reading,
        study_id: str | None = None,
        row_ids: Ids | None = None,
        id_list: bool = False,
    ) -> None:
        self.path, self.suffix = path, uncompressed(path).suffix.lower()
        self._how, self._row_ids = how, row_ids
        id_names = [how.id] if how.id else [study_id or USUAL_IDS[0], *USUAL_IDS]
        with _reading(path):
            self._file = self._open(id_names, id_list)
        self._require_sound_header()
        self._file.decimal = how.decimal or self._file.decimal
        self.description = self._file.description
        self.has_header = bool(self._file.names) and not how.names
        self._header = self._file.names if self.has_header else self._given_names(id_list)
        self.names = Names(filter(None, self._header), str(path))
        self.id_name = None if row_ids else self._id_among(id_names)
        self._is_id_named = plain(how.id or study_id or "") == plain(self.id_name or "")
        self.family_name = next(
            (each for name in FAMILY_IDS for each in self.names.find(name) if each != self.id_name),
            None,
        )
        self.text_columns: dict[str, PolyGeniusError] = {}  # asked for as numbers, but mostly words
        self._columns: dict[str, Column] = {}
        self._ids: Ids | None = None
        self._kept: np.ndarray | None = None  # the rows that are not blank, if some are

    def picked(self, patterns: Sequence[str]) -> list[str]:
        """The columns that these names or globs pick; without any, all that are not ids."""
        if patterns:
            return [name for name in self.names.matching(patterns) if name != self.id_name]
        ids = {self.id_name, ROW_NAMES}
        ids.update(
            name for usual in (*USUAL_IDS, *FAMILY_IDS, "SID") for name in self.names.find(usual)
        )
        return [name for name in self.names.names if name not in ids]

    def require_one_id(self, roster: Roster) -> None:
        """A bare ``id`` may be a database's own key, beside the column that names the person."""
        if plain(self.id_name or "") == "id" and not self._is_id_named:
            others = (name for each in USUAL_IDS if each != "id" for name in self.names.find(each))
            refuse_second_id(self.ids, map(self.column, others), roster)

    @property
    def may_count_rows(self) -> bool:
        """Whether the ids are row names that nobody has vouched for, and that start as R's do."""
        is_guessed = self.id_name == ROW_NAMES and not self._is_id_named
        return is_guessed and starts_low(self.ids.person)

    @property
    def ends_abruptly(self) -> bool:
        return self._file.ends_abruptly

    @property
    def ids(self) -> Ids:
        if self._ids is None:
            self.load([])
        assert self._ids is not None
        return self._ids

    def column(self, name: str) -> Column:
        self.load([name])
        return self._columns[name]

    def load(
        self, texts: Iterable[str], numbers: Sequence[str] = (), most_rows: float = np.inf
    ) -> dict[str, pa.ChunkedArray]:
        """In one pass, read ``texts`` for :meth:`column` to give, and return ``numbers``.

        Those that hold mostly words are left out, and put in ``text_columns``.
        Raises ``OverflowError`` as soon as there are more than ``most_rows``.
        """
        wanted = [name for name in dict.fromkeys(texts) if name not in self._columns]
        if not wanted and not numbers and self._ids is not None:
            return {}
        keys = [name for name in (self.id_name, self.family_name) if name and self._ids is None]
        text_names = list(dict.fromkeys([*keys, *wanted])) or ([] if numbers else self._header[:1])
        with _reading(self.path):
            read = self._read(text_names, numbers, most_rows)
            if self._ids is None and self.id_name:
                self._kept = self._rows_with_id(read)
            if self._kept is not None:
                read = {name: values.take(self._kept) for name, values in read.items()}
            self._ids = self._ids or self._ids_of(read)
            for name in wanted:
                column = Column.of(name, read.pop(name), self._where, self._file.decimal)
                self._columns[name] = replace(
                    column,
                    date_order=self._how.date_order,
                    points_may_group=bool(self._file.separator and not self._how.decimal),
                )
        return {name: read[name] for name in numbers if name in read}

    def _open(self, id_names: list[str], id_list: bool) -> TextFile | TypedFile:
        if self.suffix in (".parquet", ".pq"):
            return ParquetFile(self.path)
        if self.suffix == ".rds":
            return RdsFile(self.path)
        content = None
        if self.suffix in (".xlsx", ".xlsm"):
            content = sheet_as_text(self.path, self._how.sheet, id_names)
        headerless = bool(self._how.names) or id_list or self.suffix in (".fam", ".eigenvec")
        return TextFile(self.path, id_names, headerless, content)

    def _require_sound_header(self) -> None:
        names, width = len(self._file.names), self._file.width
        if max(names, width) > MOST_COLUMNS:
            raise PolyGeniusError(
                f"{self.path} has more than {MOST_COLUMNS:,} columns, which is the limit. Split "
                "it or, if people are its columns, turn it round.",
                "too large",
            )
        if names and names != width and not self._how.names:
            raise PolyGeniusError(
                f"{self.path}: the header names {names} columns, but the rows have {width}. Mend "
                "the header: no name can be trusted to stand above its values.",
                "a row of the wrong length",
            )

    def _given_names(self, id_list: bool) -> list[str]:
        """Names for the columns of a file with no header."""
        width = self._file.width
        names = self._how.names or (_FAM if self.suffix == ".fam" else numbered_names(width))
        if self.suffix == ".eigenvec" and not self._how.names:
            names = ["FID", "IID", *(f"PC{at + 1}" for at in range(width - 2))]
        elif id_list and self.suffix != ".fam":
            is_plink = width > 1 and self._file.separator in (" ", "\t")
            ids = _FAM[:2] if is_plink else ["id"]
            return [*ids, *names[len(ids) :]]
        if len(names) != width or not width:
            cause = f"has {width} columns, not {len(names)}. List them all under `names:`."
            raise PolyGeniusError(
                f"{self.path} {cause if width else 'is empty. Copy or export it again.'}",
                "unreadable file",
            )
        return names

    def _id_among(self, id_names: list[str]) -> str:
        for name in [*id_names, ROW_NAMES]:
            if found := self.names.find(name):
                return found[0]
        if not self.has_header:
            raise self.no_ids("It has no header.")
        raise self.no_ids(
            f"None is named {id_names[0]!r}. {suggest(id_names[0], self.names.names)}"
        )

    def no_ids(self, why: str) -> PolyGeniusError:
        return PolyGeniusError(
            f"{self.path} has no column of ids. {why} Give {{file: {self.path.name}, id: COLUMN}}; "
            "or `names:` for a file with no header; or `ids:` and a .fam or id list for a file "
            "with no ids.",
            "no column of ids",
        )

    def _read(
        self, texts: list[str], numbers: Sequence[str], most_rows: float
    ) -> dict[str, pa.ChunkedArray]:
        place, uses = {name: at for at, name in enumerate(self._header)}, Counter(self._header)
        names = list(dict.fromkeys([*texts, *numbers]))
        for name in names:
            if uses[name] > 1:
                raise PolyGeniusError(
                    f"{self.path} has two columns named {name!r}. Rename or remove one.",
                    "duplicate columns",
                )
        blocks, rows, next_count = [], 0, _ROWS_BEFORE_COUNTING
        places = {name: place[name] for name in names}
        for block in checked_blocks(self._file, places, numbers, self.text_columns):
            blocks.append(block)
            if (rows := rows + len(block)) > most_rows:
                raise OverflowError(rows)
            if rows > next_count:
                self._refuse_endless_rows(pa.concat_tables(blocks).column(0))
                next_count = 2 * rows
        if not blocks:
            return {name: pa.chunked_array([], pa.string()) for name in names}
        read = zip(names, pa.concat_tables(blocks).columns, strict=True)
        return {name: values for name, values in read if name not in self.text_columns}

    def _refuse_endless_rows(self, first_column: pa.ChunkedArray) -> None:
        """A small compressed file can repeat its rows until no memory is left."""
        if self._row_ids is not None:
            self._require_as_many(len(first_column), self._row_ids, so_far=True)
        elif self._ids is None:
            repeats = pc.sum(pc.equal(first_column, first_column[-1])).as_py() or 0
            if repeats > MOST_ROWS_OF_ONE_ID:
                raise PolyGeniusError(
                    f"{self.path} has more than {MOST_ROWS_OF_ONE_ID:,} rows for the id "
                    f"{str(first_column[-1])[:80]!r}, which is the limit. Remove repeated rows.",
                    "too large",
                )

    def _require_as_many(self, rows: int, ids: Ids, so_far: bool = False) -> None:
        if rows > len(ids) or (rows < len(ids) and not so_far):
            raise PolyGeniusError(
                f"{self.path} has {'at least ' * so_far}{rows:,} rows, but its `ids`, {ids.path}, "
                f"has {len(ids):,}. Name the id list that the file was made with."
                + (_ONE_TOO_MANY if len(ids) == rows + 1 else ""),
                "rows and ids differ in number",
            )

    def _rows_with_id(self, read: dict[str, pa.ChunkedArray]) -> np.ndarray | None:
        ids = read[str(self.id_name)]
        blank = pc.is_null(ids, nan_is_null=True)
        if ids.type in (pa.string(), pa.large_string()):
            blank = pc.or_kleene(blank, pc.or_(pc.equal(ids, ""), pc.utf8_is_space(ids)))
        if not pc.any(blank).as_py():
            return None
        rows = np.flatnonzero(blank.to_numpy())
        for name, values in read.items():
            column = Column.of(name, values.take(rows), lambda row: self._file.where(rows[row]))
            filled = np.ones(len(column.distinct), bool)
            column.refuse(filled, "is in a row with no id. Add the id, or remove the row.", "no id")
        return np.flatnonzero(~blank.to_numpy())

    def _ids_of(self, read: dict[str, pa.ChunkedArray]) -> Ids:
        if self._row_ids is None:
            person, family = (
                Column.of(name, read[name], self._where, missing=()) if name else None
                for name in (self.id_name, self.family_name)
            )
            assert person is not None
            if self.id_name == ROW_NAMES and not self._is_id_named:
                self._require_true_row_names(person)
            return Ids.tidied(self.path, person, family)
        for values in islice(read.values(), 1):
            self._require_as_many(len(values), self._row_ids)
        return replace(self._row_ids, path=self.path)

    def _require_true_row_names(self, names: Column) -> None:
        if np.array_equal(np.sort(names.distinct_numbers), np.arange(len(names.codes))):  # pandas'
            raise self.no_ids("Its first column only counts the rows.")
        if starts_low(names) and (likely := likely_ids(self.names.names)):
            read, file = self._read(likely, [], np.inf), self._file
            rivals = (Column.of(name, read[name], file.where, file.decimal) for name in read)
            refuse_row_numbers(self.path, names, rivals)

    def _where(self, row: int) -> str:
        return self._file.where(row if self._kept is None else self._kept[row])


def passed_over(table: Table, names: list[str]) -> str:
    return f"In {table.path.name}, columns of text are passed over: {some(names)}."


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn a library's complaint about a file into a message for its user."""
    try:
        if not path.is_file():
            raise _no_file(path)
        yield
    except (PolyGeniusError, OverflowError):
        raise
    except MemoryError as error:
        raise PolyGeniusError(
            f"{path} does not fit in memory. Give the run more, or split the file.", "too large"
        ) from error
    except Exception as error:  # each format's library has error types of its own
        cause = str(error).partition("\n")[0][:200] or "it is damaged"
        raise PolyGeniusError(
            f"{path} cannot be read ({cause}). If it was cut short, copy it again. It must be "
            "UTF-8 text, Parquet, RDS or .xlsx, with the ending that says so.",
            "unreadable file",
        ) from error


def _no_file(path: Path) -> PolyGeniusError:
    near = get_close_matches(path.name, [each.name for each in path.parent.glob("*")], n=1)
    hint = suggest(path.name, near) if near else "Check the path, from the study file's folder."
    if path.is_dir():
        hint = f"It is a folder; for the files in it, write {path.name}/*."
    return PolyGeniusError(f"There is no file {path}. {hint}", "missing file")
