"""Scores parsed once into files that every trait, and every process, maps into memory.

A store's name is a digest of all that went into it, so a stale one is never opened. It has a value
for each participant, in the roster's order, and none for anyone who has withdrawn.
"""

import hashlib
import json
import os
import shutil
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.ids import Roster
from polygenius_lib.inputs.reader import Files
from polygenius_lib.inputs.score_files import Part, require_within
from polygenius_lib.inputs.scores import Scores, line_up, slabs_of
from polygenius_lib.stored import CONTENTS, PRESENT, VALUES, is_whole


class StoredScores(Mapping[str, np.ndarray]):
    """The scores in one store's ``folder``, which is all that a pickle of them holds."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredScores, (self.folder,)

    def __deepcopy__(self, memo: object) -> "StoredScores":
        return self  # nothing can change them, and a copy would map the file again

    @cached_property
    def contents(self) -> dict[str, Any]:
        return json.loads((self.folder / CONTENTS).read_bytes())

    @cached_property
    def _matrix(self) -> np.ndarray:
        mapped = np.memmap(self.folder / VALUES, float, "r")
        return np.asarray(mapped).reshape(-1, self.contents["people"])

    def __getitem__(self, name: str) -> np.ndarray:
        row = self.contents["rows"][name]
        return self._matrix[row]

    def __iter__(self) -> Iterator[str]:
        return iter(self.contents["rows"])

    def __len__(self) -> int:
        return len(self.contents["rows"])


@dataclass(frozen=True)
class ScoreStore:
    """Where stores are kept.

    ``checksum`` digests a file, and ``version`` stands for the code that parses it. ``using(name)``
    excludes other processes from that store, and records that it is needed.
    """

    folder: Path
    checksum: Callable[[Path], str]
    version: str
    using: Callable[[str], AbstractContextManager[object]]

    def line_up(
        self, files: Files, parts: list[Part], roster: Roster, withdrawn: np.ndarray
    ) -> Scores:
        """As :func:`line_up`, reading only the files that no store holds."""
        groups = _independent(parts)
        stores = [self._store(files, group, roster, withdrawn) for group in groups]
        if len(set().union(*stores)) < sum(map(len, stores)):  # batches of people, or a mistake
            groups, stores = [parts], [self._store(files, parts, roster, withdrawn)]
        require_within(len(roster), sum(map(len, stores)), files.settings.max_scores_cells)
        origins, present = dict[str, Part](), np.zeros(len(roster), dtype=bool)
        for group, store in zip(groups, stores, strict=True):
            origins |= {name: group[at] for name, at in store.contents["parts"].items()}
            present |= np.load(store.folder / PRESENT)
            for note in store.contents["notes"]:
                files.note(note)
        has_batches = any(store.contents["has_batches"] for store in stores)
        values = ChainMap[str, np.ndarray](*reversed(stores))  # type: ignore[arg-type]
        return Scores(values, origins, present, has_batches)

    def _store(
        self, files: Files, parts: list[Part], roster: Roster, withdrawn: np.ndarray
    ) -> StoredScores:
        name = self._name(files, parts, roster, withdrawn)
        with self.using(name):
            if not is_whole(self.folder / name):
                shutil.rmtree(self.folder / name, ignore_errors=True)
                (self.folder / name).mkdir(parents=True)
                try:
                    contents = _write(self.folder / name, files, parts, roster, withdrawn)
                    if name != self._name(files, parts, roster, withdrawn):
                        raise changed_in_use()
                    (self.folder / name / "partial").write_text(json.dumps(contents))
                    (self.folder / name / "partial").replace(self.folder / name / CONTENTS)
                except BaseException:
                    shutil.rmtree(self.folder / name, ignore_errors=True)
                    raise
        return StoredScores(self.folder / name)

    def _name(self, files: Files, parts: list[Part], roster: Roster, withdrawn: np.ndarray) -> str:
        read = [
            (
                table.path.name,
                self.checksum(table.path),
                format,
                label,
                how.model_dump(exclude={"file", "method"}),
            )
            for table, format, how, label in parts
        ]
        ids = files.reader.once((roster, "digest"), lambda: _digest_of(roster))
        facts = [self.version, read, files.settings.id, files.settings.min_overlap, ids]
        text = json.dumps(facts, default=self.checksum)  # of the file that lists a matrix's ids
        return hashlib.sha256(text.encode() + withdrawn.tobytes()).hexdigest()[:32]


def changed_in_use() -> PolyGeniusError:
    return PolyGeniusError(
        "An input file changed while it was in use. Run again once it is complete.",
        "an input changed during the run",
    )


def _independent(parts: list[Part]) -> list[list[Part]]:
    """The parts in groups that can be read apart, so that traits share what they have in common."""
    uses = Counter(part.how.prefix + name for part in parts for name in part.format.scores)
    groups: dict[int | None, list[Part]] = {}
    for part in parts:
        how, format = part.how, part.format
        is_repeated = not format.long and any(uses[how.prefix + name] > 1 for name in format.scores)
        may_join = how.sum or how.name or format.numbered or is_repeated
        groups.setdefault(None if may_join else id(how), []).append(part)
    return list(groups.values())


def _digest_of(roster: Roster) -> str:
    columns = filter(None, [roster.ids.person, roster.ids.family])
    return hashlib.sha256(repr([each.text().to_pylist() for each in columns]).encode()).hexdigest()


def _write(
    folder: Path, files: Files, parts: list[Part], roster: Roster, withdrawn: np.ndarray
) -> dict[str, Any]:
    """Fill a store's files, and tell what they hold."""
    own = Files(files.settings, files.reader)  # so that the notes are this store's alone
    own.uses = files.uses
    columns: list[np.ndarray] = []
    with (folder / VALUES).open("w+b") as stream:
        scores = line_up(
            own, parts, roster, withdrawn, room=_mapped_columns(stream, len(roster), columns)
        )
        own.stop_on_problems()
        size = stream.truncate(8 * len(roster) * len(columns))
        os.fsync(stream.fileno())  # other machines will map it
    np.save(folder / PRESENT, scores.present & ~withdrawn)
    rows = {id(column): row for row, column in enumerate(columns)}
    places = {id(part): at for at, part in enumerate(parts)}
    return {
        "people": len(roster),
        "bytes": size,
        "rows": {name: rows[id(values)] for name, values in scores.values.items()},
        "parts": {name: places[id(part)] for name, part in scores.origins.items()},
        "has_batches": scores.has_batches,
        "notes": own.notes,
    }


def _mapped_columns(
    stream: IO[bytes], people: int, given: list[np.ndarray]
) -> Iterator[np.ndarray]:
    """Columns that lie one after another in a growing file. Each is also added to ``given``."""
    for shape in slabs_of(people):
        start, size = 8 * people * len(given), 8 * shape[0] * shape[1]
        # A full disk must be an error here, since a write to mapped memory would be a crash.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(stream.fileno(), start, size)
        for column in np.asarray(np.memmap(stream, float, "r+", start, shape)):
            given.append(column)
            yield column
