"""One file of scores, from its header to its values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.ids import Ids, first_repeat
from polygenius_lib.inputs.names import Names
from polygenius_lib.inputs.score_formats import Format
from polygenius_lib.inputs.table import Table
from polygenius_lib.settings.base import natural_order
from polygenius_lib.settings.files import ScoreFile

_COLUMNS_BETWEEN_RELEASES = 64


@dataclass
class Values:
    """A file's scores, each with one value per row of ``ids``, and who has no genotypes."""

    ids: Ids
    scores: dict[str, pa.ChunkedArray | np.ndarray]
    ungenotyped: np.ndarray | None = None

    def handed_over(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each score in turn. They are let go of, so that a large matrix is never held twice."""
        for at, name in enumerate(list(self.scores), 1):
            yield name, np.asarray(self.scores.pop(name), dtype=float)
            if at % _COLUMNS_BETWEEN_RELEASES == 0:
                pa.default_memory_pool().release_unused()


def read_values(table: Table, format: Format, how: ScoreFile, limit: float) -> Values:
    """The values in a score file, without pgsc_calc's reference panel."""
    sampleset = table.names.find("sampleset")
    columns = [format.long[1]] if format.long else list(format.scores.values())
    texts = [*sampleset, *(format.long or ())[:1]]
    try:
        numbers = table.load(
            texts, [*columns, *filter(None, [format.alleles])], limit / len(columns)
        )
    except OverflowError as error:
        raise too_large(
            error.args[0], len(columns), limit, f"{table.path} has at least "
        ) from error
    ungenotyped = np.asarray(numbers[format.alleles]) == 0 if format.alleles else None
    rows = np.arange(len(table.ids))
    if sampleset:
        sets = table.column(sampleset[0])
        rows = np.flatnonzero(sets.spread(sets.words != "reference", True))
    if not len(rows):
        raise PolyGeniusError(
            f"{table.path} has nobody's scores. Export it again.", "no usable score"
        )
    if format.long:
        values = np.asarray(numbers[columns[0]])
        if ungenotyped is not None and not how.sum:
            values = np.where(ungenotyped, np.nan, values)
        return _widened(table, format.long[0], rows, values[rows], how, limit)
    scores = {name: numbers[column] for name, column in format.scores.items()}
    if len(rows) == len(table.ids):
        return Values(table.ids, scores, ungenotyped)
    scores = {name: values.take(rows) for name, values in scores.items()}
    return Values(table.ids.take(rows), scores, None if ungenotyped is None else ungenotyped[rows])


def require_within(people: int, scores: int, limit: float) -> None:
    if people * scores > limit:
        raise too_large(people, scores, limit, "This trait has ")


def too_large(people: int, scores: int, limit: float, opening: str) -> PolyGeniusError:
    cells = people * scores
    return PolyGeniusError(
        f"{opening}{people:,} people × {scores:,} scores, or {cells:,} values ({cells * 8e-9:.3g} "
        f"GB). The limit is {limit:,.0f}. Pick fewer scores with `columns:` or, if the machine has "
        "twice that memory, raise `max_scores_cells`.",
        "too many scores",
    )


def _widened(
    table: Table,
    name_column: str,
    rows: np.ndarray,
    values: np.ndarray,
    how: ScoreFile,
    limit: float,
) -> Values:
    """From a row per person and score to a column per score."""
    ids, names = table.ids.take(rows), table.column(name_column).take(rows)
    if (names.codes < 0).any():
        where = names.where(int(names.codes.argmin()))
        raise PolyGeniusError(f"{where}: the score has no name. Add it.", "unreadable file")
    key = ids.person.codes.astype(np.int64)
    if ids.family is not None:
        key = key * len(ids.family.distinct) + ids.family.codes
    person, people = pd.factorize(key)
    if (row := first_repeat(person * len(names.distinct) + names.codes)) is not None:
        raise ids.repeat_error(row, "Keep one row for each person and score, from one sampleset.")
    present = sorted(
        names.words[np.bincount(names.codes, minlength=len(names.words)) > 0], key=natural_order
    )
    wanted = Names(present, str(table.path), "score").matching(how.columns) or present
    require_within(len(people), len(wanted), limit)
    place = names.spread(pd.Index(wanted).get_indexer(names.words), -1)
    matrix = np.full((len(wanted) + 1, len(people)), np.nan)  # unwanted scores go to the last row
    matrix[place, person] = values
    a_row = np.empty(len(people), dtype=int)
    a_row[person] = np.arange(len(person))
    return Values(ids.take(a_row), dict(zip(wanted, matrix, strict=False)))
