"""Scores from any mix of files, lined up with the study's people."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.ids import Roster
from polygenius_lib.inputs.methods import assign_methods
from polygenius_lib.inputs.names import some
from polygenius_lib.inputs.reader import Files
from polygenius_lib.inputs.score_files import Part, Values, read_values, require_within
from polygenius_lib.inputs.score_formats import recognise
from polygenius_lib.inputs.score_names import labels_of, without_chromosome
from polygenius_lib.inputs.score_totals import Key, Total, named
from polygenius_lib.settings.base import as_list, expand
from polygenius_lib.settings.files import ScoreFile
from polygenius_lib.settings.loading import checked
from polygenius_lib.settings.schema import Shared

ROLE = "scores"
_SLAB_VALUES = 2**23
_VALUES_PER_READING = 5e8  # 4 GB
_STUDY_KEYS = ("methods", "min_overlap", "max_scores_cells")


class Scores(NamedTuple):
    """Each score's values and first file, and who is in any of the files."""

    values: Mapping[str, np.ndarray]
    origins: dict[str, Part]
    present: np.ndarray
    has_batches: bool

    def methods(self, files: Files) -> dict[str, str]:
        origins = {name: (part.how, part.label) for name, part in self.origins.items()}
        return assign_methods(files, origins)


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
    read = {part.table: read_values(part, found.settings.max_scores_cells) for part in parts}
    first, *others = everyone = [values.ids for values in read.values()]
    roster = Roster.of_everyone(everyone)
    scores = line_up(
        found, parts, roster, roster.marked_withdrawn, lambda part: read.pop(part.table)
    )
    methods = scores.methods(found)
    found.stop_on_problems()
    if others and not scores.has_batches:
        people = Roster(first)
        for ids in others:
            people.locate(ids, once=True).require_overlap(found.settings.min_overlap)
    values, stays = dict(scores.values), ~roster.marked_withdrawn
    names = list(values)
    del scores  # so that each score is let go of as it is copied
    matrix = np.empty((len(names), stays.sum()))
    for at, name in enumerate(names):
        matrix[at] = values.pop(name)[slice(None) if stays.all() else stays]
    frame = pd.DataFrame(matrix.T, index=roster.index[stays], columns=names, copy=False)
    frame.attrs = {"methods": methods, "notes": found.notes}
    return frame


def open_scores(files: Files, taken: Collection[str] = ()) -> list[Part]:
    """Read the header of every score file. ``taken`` has plain names with other uses."""
    parts, labelled = [], []
    with files.carrying_on():
        labelled = _labelled(files)
    for how, path, label in labelled:
        with files.carrying_on():
            table = files.table(path, how, ROLE)
            format = recognise(table, how, label, taken)
            files.uses[path, ROLE].format = f"{format.name} ({table.description})"
            if format.note:
                files.note(format.note)
            parts.append(Part(table, format, how, label))
    return parts


def line_up(
    files: Files,
    parts: list[Part],
    roster: Roster,
    withdrawn: np.ndarray,
    read: Callable[[Part], Values] | None = None,
    room: Iterator[np.ndarray] | None = None,
) -> Scores:
    """Read the files one by one, and give each score one value per person of the roster.

    The values are put in columns from ``room``, or else in memory. None of the ``withdrawn``
    is kept.
    """
    limit = files.settings.max_scores_cells
    wide = [part for part in parts if not part.format.long]
    declared = {Key.of(part, name) for part in wide for name in part.format.scores}
    require_within(len(roster), len(declared), limit)
    totals: dict[Key, Total] = {}
    present = np.zeros(len(roster), dtype=bool)
    gone = np.flatnonzero(withdrawn)
    room = room or (column for shape in slabs_of(len(roster)) for column in np.empty(shape))
    for part, piece in (
        (p, each) for p in parts for each in ([p] if read else _pieces(p, len(roster)))
    ):
        with files.carrying_on():
            values = read(part) if read else read_values(piece, limit)
            declared.update(Key.of(part, name) for name in values.scores)
            require_within(len(roster), len(declared), limit)
            _record(files, part, values)
            part.table.require_one_id(roster)
            located = roster.locate(values.ids, once=True)
            files.matched(part.table, ROLE, located)
            located.require_overlap(files.settings.min_overlap)
            found = (located.rows >= 0).astype(np.int32)
            genotyped = located.aligned(values.genotyped, False)
            present |= found > 0
            for name, column in values.handed_over():
                key = Key.of(part, name)
                column = located.aligned(column, out=None if key in totals else next(room))
                column[gone] = np.nan
                total = Total([part], values.value, column, found, genotyped)
                if totals.setdefault(key, total) is not total:
                    totals[key].add(total, key.prefix + (key.name or key.label))
            for note in values.notes:
                files.note(note)
    scores = named(totals)
    _note_joined_files(files, scores)
    return Scores(
        {name: total.finished() for name, total in scores.items()},
        {name: total.parts[0] for name, total in scores.items()},
        present,
        any(total.is_stacked for total in scores.values()),
    )


def _labelled(files: Files) -> list[tuple[ScoreFile, Path, str]]:
    """Each file with its label. Files that are listed one by one are seen together, as a glob's."""
    entries = [(how, expand(how.file)) for how in files.settings.scores]
    groups = [
        (how.prefix, how.name, how.sum, at if how.sum and paths[1:] else None)
        for at, (how, paths) in enumerate(entries)
    ]
    members: dict[tuple, list[Path]] = {}
    for group, (_, paths) in zip(groups, entries, strict=True):
        members.setdefault(group, []).extend(paths)
    labels = {group: labels_of(paths) for group, paths in members.items()}
    for group in labels:
        _, name, is_sum, _ = group
        if is_sum:
            _require_each_once(members[group], labels[group])
            labels[group] = without_chromosome(labels[group], bool(name))
            _require_one_if_named(members[group][0], name, len(set(labels[group].values())))
    return [
        (how, path, labels[group][path])
        for group, (how, paths) in zip(groups, entries, strict=True)
        for path in paths
    ]


def _require_each_once(paths: list[Path], labels: dict[Path, str]) -> None:
    seen: dict[str, int] = {}
    for at, path in enumerate(paths):
        if (first := seen.setdefault(labels[path], at)) != at:
            raise PolyGeniusError(
                f"{paths[first]} and {path} are one part, which would be added twice. Name one.",
                "duplicate scores",
            )


def _record(files: Files, part: Part, values: Values) -> None:
    table, format, how, _ = part
    _require_one_if_named(table.path, how.name, len(values.scores))
    columns = [format.long, values.value] if format.long else map(format.scores.get, values.scores)
    files.used(table, ROLE, map(str, columns))


def _note_joined_files(files: Files, scores: dict[str, Total]) -> None:
    sums: dict[int, list[str]] = {}
    for name, total in scores.items():
        if len(total.parts) > 1 and (count := int(total.found.max())) > 1:
            sums.setdefault(count, []).append(name)
        elif total.is_stacked:
            files.note("Files with the same scores for different people were stacked.")
    for count, names in sums.items():
        files.note(f"Added up from {count} files each: {some(names)}.")


def slabs_of(people: int) -> Iterator[tuple[int, int]]:
    """Shapes to cut columns from. Unlike small arrays, slabs go back to the system when freed."""
    return repeat((_SLAB_VALUES // max(people, 1) + 1, people))


def _pieces(part: Part, people: int) -> Iterator[Part]:
    """A file that is too wide to hold in memory is read several times, for some columns each."""
    scores = list(part.format.scores.items())
    size = len(scores) if part.format.long else int(_VALUES_PER_READING // max(people, 1)) or 1
    for at in range(0, len(scores), size):
        yield part._replace(format=part.format._replace(scores=dict(scores[at : at + size])))


def _require_one_if_named(path: Path, name: str | None, count: int) -> None:
    if name and count > 1:
        raise PolyGeniusError(
            f"{path} holds {count} scores, alone or with the files beside it, so one `name` cannot "
            "serve. Use `prefix`.",
            "bad settings",
        )
