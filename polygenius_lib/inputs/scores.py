"""Scores from any mix of files, lined up with the study's people."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.ids import Roster
from polygenius_lib.inputs.methods import assign_methods
from polygenius_lib.inputs.reader import Files
from polygenius_lib.inputs.score_files import Values, read_values, require_within
from polygenius_lib.inputs.score_formats import Format, recognise, stem_of
from polygenius_lib.inputs.table import Table
from polygenius_lib.settings.base import as_list, expand
from polygenius_lib.settings.files import ScoreFile
from polygenius_lib.settings.loading import checked
from polygenius_lib.settings.schema import Shared
from polygenius_lib.stats.names import BASE, ENSEMBLE

ROLE = "scores"
_SLAB_VALUES = 2**23
_STUDY_KEYS = ("methods", "min_overlap", "max_scores_cells")


class Part(NamedTuple):
    """A score file whose header has been understood."""

    table: Table
    format: Format
    how: ScoreFile
    stem: str


class Scores(NamedTuple):
    """Each score's values and method, and who is in any of the files."""

    values: dict[str, np.ndarray]
    methods: dict[str, str]
    present: np.ndarray


def read_scores(
    files: str | Path | Mapping[str, Any] | Sequence[Any], **options: Any
) -> pd.DataFrame:
    """Read polygenic scores as PLINK, PRSice, pgsc_calc, GenoPred or R wrote them.

    Parameters
    ----------
    files
        A path, a glob or a list, as under ``scores:`` in a study file. Formats may be mixed, and
        each is recognised from its header.
    **options
        Any key of a score file, which then applies to all: ``id``, ``ids``, ``columns``,
        ``value``, ``sum`` and so on. Also ``methods``, ``min_overlap`` and
        ``max_scores_cells``.

    Returns
    -------
    DataFrame
        One column per score, for everyone in any of the files, indexed and sorted by id as text.
        ``attrs["methods"]`` can be passed to ``Study``; ``attrs["notes"]`` says what to beware of.
    """
    shared = {key: options.pop(key) for key in _STUDY_KEYS if key in options}
    entries = [each if isinstance(each, Mapping) else {"file": each} for each in as_list(files)]
    given = {**shared, "scores": [{**options, **each} for each in entries]}
    found = Files(checked(Shared, given, "read_scores"))
    parts = open_scores(found)
    found.stop_on_problems()
    if not parts:
        raise PolyGeniusError("read_scores was given no files. Name some.", "missing file")
    read = {part.table: _read(found, part) for part in parts}
    roster = Roster.of_everyone([values.ids for values in read.values()])
    if others := [read[part.table].ids for part in parts[1:]]:
        first = Roster(read[parts[0].table].ids)
        for ids in others:
            first.locate(ids, once=True).require_overlap(found.settings.min_overlap)
    scores = line_up(found, parts, roster, lambda part: read.pop(part.table))
    found.stop_on_problems()
    names, stays = list(scores.values), ~roster.marked_withdrawn
    matrix = np.empty((len(names), stays.sum()))
    for at, name in enumerate(names):
        matrix[at] = scores.values.pop(name)[slice(None) if stays.all() else stays]
    frame = pd.DataFrame(matrix.T, index=roster.index[stays], columns=names, copy=False)
    frame.attrs = {"methods": scores.methods, "notes": found.notes}
    return frame


def open_scores(files: Files, taken: Collection[str] = ()) -> list[Part]:
    """Read the header of every score file. ``taken`` has plain names with other uses."""
    parts = []
    for how in files.settings.scores:
        paths = expand(how.file)
        for path in paths:
            with files.carrying_on():
                table = files.table(path, how, ROLE)
                stem = _shared_stem(paths) if how.sum else stem_of(path)
                format = recognise(table, how, stem, taken)
                if not (format.scores or format.long):
                    raise PolyGeniusError(
                        f"{path} has no column of scores. Check the file, or list them under "
                        "`columns:`.",
                        "no usable score",
                    )
                files.uses[path, ROLE].format = f"{format.name} ({table.description})"
                files.used(table, ROLE, format.long or format.scores.values())
                if format.note:
                    files.note(format.note)
                parts.append(Part(table, format, how, stem))
    return parts


def line_up(
    files: Files, parts: list[Part], roster: Roster, read: Callable[[Part], Values] | None = None
) -> Scores:
    """Read the files one by one, and give each score one value per person of the roster."""
    limit = files.settings.max_scores_cells
    declared = {part.how.prefix + name for part in parts for name in part.format.scores}
    require_within(len(roster), len(declared), limit)
    scores: dict[str, np.ndarray] = {}
    origin: dict[str, Part] = {}
    genotyped: dict[str, np.ndarray] = {}
    present = np.zeros(len(roster), dtype=bool)
    room = _empty_columns(len(roster))
    for part in parts:
        with files.carrying_on():
            values = read(part) if read else _read(files, part)
            require_within(len(roster), len(scores.keys() | values.scores.keys()), limit)
            located = roster.locate(values.ids, once=True)
            files.matched(part.table, ROLE, located)
            located.require_overlap(files.settings.min_overlap)
            present |= located.rows >= 0
            _require_one_if_named(part, len(values.scores))
            has_alleles = None
            if values.ungenotyped is not None:
                has_alleles = ~located.aligned(values.ungenotyped, False)
            for own_name, column in values.handed_over():
                name = part.how.prefix + (part.how.name or own_name)
                _require_new(name, part, origin)
                if name in scores:
                    scores[name] += located.aligned(column)
                else:
                    scores[name] = located.aligned(column, out=next(room))
                if has_alleles is not None:  # in a sum, one part with genotypes is enough
                    genotyped[name] = (
                        genotyped[name] | has_alleles if name in genotyped else has_alleles
                    )
    for name, has_alleles in genotyped.items():
        scores[name][~has_alleles] = np.nan
    methods = assign_methods(files, {name: (part.how, part.stem) for name, part in origin.items()})
    return Scores(scores, methods, present)


def _empty_columns(people: int) -> Iterator[np.ndarray]:
    """Columns cut from large slabs, which unlike small arrays go back to the system when freed."""
    while True:
        yield from np.empty((_SLAB_VALUES // max(people, 1) + 1, people))


def _read(files: Files, part: Part) -> Values:
    return read_values(part.table, part.format, part.how, files.settings.max_scores_cells)


def _shared_stem(paths: Iterable[Path]) -> str:
    """``gout_chr1`` to ``gout_chr22`` add up to ``gout``."""
    stems = [stem_of(path) for path in paths]
    for numbering in (r"(?i)[._-]?chr(om)?[._-]?(\d+|xy?|y|mt)", r"[._-]?\d+"):
        if len(without := {re.sub(numbering, "", stem) for stem in stems}) == 1:
            return without.pop() or "score"
    return stems[0]


def _require_one_if_named(part: Part, count: int) -> None:
    if part.how.name and count > 1:
        raise PolyGeniusError(
            f"{part.table.path} holds {count} scores, so one `name` cannot serve. Use `prefix`.",
            "bad settings",
        )


def _require_new(name: str, part: Part, origin: dict[str, Part]) -> None:
    if name in (BASE, ENSEMBLE):
        raise PolyGeniusError(
            f"{part.table.path}: a score cannot be called {name!r}, which names a model of its "
            "own. Rename it, or give the file a `prefix`.",
            "duplicate scores",
        )
    first = origin.setdefault(name, part)
    if first is not part and not (
        part.how.sum and first.how.sum and first.table.path != part.table.path
    ):
        raise PolyGeniusError(
            f"The score {name!r} is in both {first.table.path} and {part.table.path}. If they are "
            "parts of one score, such as chromosomes, write {file: GLOB, sum: true}. If they "
            "differ, give each file a `prefix`.",
            "duplicate scores",
        )
