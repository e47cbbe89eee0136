"""A study and its output folder: where each trait's files go, and whether they are current."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.pipeline.storage import sources
from polygenius_lib.pipeline.storage.fingerprints import (
    computing_key,
    file_digest,
    key_of,
    library_key,
)
from polygenius_lib.pipeline.storage.folders import (
    Folder,
    read_json,
    require_no_file_at,
    write_json,
)
from polygenius_lib.pipeline.storage.sources import Source
from polygenius_lib.settings import load_settings
from polygenius_lib.stored import is_whole

Overrides = Iterable[str] | Mapping[str, Any]

WORKING = ".polygenius"  # all that is in a folder of this name is the product's
OVERVIEW = "_overview"  # no trait's folder starts with an underscore
EXACT = "exact"
STORES = Path(WORKING, "scores")
RECORD = "record.json"
COHORT_TABLE = "cohort.parquet"
PREDICTIONS = "predictions.parquet"
WHOLE = "a whole run"
NOT_RUN = "not run yet"
OUT_OF_DATE = "out of date"
SETTLED_SECONDS = 3  # longer than the coarsest tick of a file system's clock


class Workspace:
    """The study file ``study``, changed by ``overrides``, with its outputs under ``out``.

    It reads the settings and the pages once, so an edit during a run changes nothing in that run.
    """

    def __init__(self, study: Path | str, out: Path | str, overrides: Overrides = ()) -> None:
        self.study = Path(study).parent.resolve() / Path(study).name
        self.out = Path(out).resolve()
        self.overrides = dict(overrides) if isinstance(overrides, Mapping) else list(overrides)
        self.settings = load_settings(self.study, self.overrides)
        require_no_file_at(self.out / "private")
        self.private = self.out / "private"
        self.working = self.private / WORKING
        self.stores = self.private / STORES
        self.book = Folder(self.out / "book")
        self.overview = Folder(self.out / "results" / OVERVIEW)
        self.overview_notebook = Folder(self.out / "notebooks" / OVERVIEW, sources.key_of_file)
        self.pages = sources.study_pages(self.study.parent)
        self._sources: dict[str, dict[str, Source]] = {}

    @cached_property
    def folder_names(self) -> dict[str, str]:
        return folder_names(self.settings.traits)

    def trait(self, name: str) -> "TraitFolders":
        return TraitFolders(self, name)

    def parameters(self, trait: str | None) -> dict[str, object]:
        """What leads a notebook back to this trait, or to the overview."""
        named = {} if trait is None else {"trait": trait}
        changes = self.overrides or None
        return {"study": str(self.study), **named, "out": str(self.out), "overrides": changes}

    def sources(self, folder_name: str) -> dict[str, Source]:
        """The pages of one trait, or the overview, with any edits to their copies in ``out``."""
        if folder_name not in self._sources:
            overview, copies = sources.overview_path().name, self.out / "notebooks" / folder_name
            wanted = (n for n in self.pages if (n == overview) == (folder_name == OVERVIEW))
            own = {name: self.pages[name] for name in wanted}
            self._sources[folder_name] = sources.with_edits(own, copies)
        return dict(self._sources[folder_name])

    @cached_property
    def as_written(self) -> "Workspace | None":
        """The study without the overrides, if it stands without them."""
        with suppress(PolyGeniusError):
            return Workspace(self.study, self.out) if self.overrides else self
        return None

    def make_private(self) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        self.private.mkdir(mode=0o770, exist_ok=True)

    def lock(self, name: str = "_publishing") -> FileLock:
        """A lock that dies with its process. The default one guards all that a book shows."""
        self.make_private()
        return FileLock(self.working / "locks" / name)

    def checksum(self, path: Path) -> str:
        """A file's SHA-256, read again whenever anything has touched the file."""
        status = path.stat()
        # Unlike the modification time, no program can set the change time back.
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        memo = self.working / "checksums" / key_of(path)
        known = read_json(memo)
        if known.get("stamp") == stamp:
            return known["checksum"]
        ages = (abs(time.time() - moment) for moment in (status.st_ctime, status.st_mtime))
        settled = min(ages) > SETTLED_SECONDS
        checksum = file_digest(path)
        if settled and self.working.is_dir():
            write_json(memo, {"stamp": stamp, "checksum": checksum})
        return checksum

    def mark_outdated_results(self) -> None:
        """Mark the results that no book would show now, those of former traits among them."""
        traits = map(self.trait, self.settings.traits)
        current = {trait.folder_name for trait in traits if trait.problem() is None}
        for folder in (self.out / "results").glob("[!._]*/"):
            Folder(folder).mark(outdated=folder.name not in current)

    def forget_outdated_people(self) -> None:
        """Delete the rows kept for any trait whose inputs have changed, as after a withdrawal."""
        traits = {folder: name for name, folder in self.folder_names.items()}
        for state in self.private.glob(f"*/{WORKING}/state.json"):
            private = state.parents[1]
            # A run that holds the lock notices the change when it ends, and comes here itself.
            with suppress(Timeout), self.lock(private.name).acquire(timeout=0):
                name, read = traits.get(private.name), read_json(state).get("inputs", [])
                if name is None or not set(self.trait(name).inputs().values()) <= set(read):
                    forget_people(private)
                    # A new diagnosis is no reason to parse the scores again, but a withdrawal is.
                    known = read_json(state)
                    same = set(known.get("stores_from", []))
                    if name is None or not self.trait(name).store_inputs() <= same:
                        write_json(state, known | {"stores": []})
        self._delete_unused_stores()

    def store_lock(self, name: str) -> FileLock:
        return self.lock(f"_scores-{name}")

    def _delete_unused_stores(self) -> None:
        for store in self.stores.glob("*"):
            with suppress(Timeout), self.store_lock(store.name).acquire(timeout=0):
                states = map(read_json, self.private.glob(f"*/{WORKING}/state.json"))
                if not any(store.name in state.get("stores", []) for state in states):
                    shutil.rmtree(store, ignore_errors=True)


class TraitFolders:
    """One trait's folders, and the keys of what should be in them."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.name = name
        self.settings = workspace.settings.trait(name)
        self.folder_name = workspace.folder_names[name]
        self.results = Folder(workspace.out / "results" / self.folder_name)
        self.notebooks = Folder(workspace.out / "notebooks" / self.folder_name, sources.key_of_file)
        self.private = workspace.private / self.folder_name
        self.exact = Folder(self.private / EXACT)
        # The book is made from these, since the user may run and save those in notebooks/.
        self.pages = Folder(self.private / WORKING / "pages")
        self.cache = self.private / WORKING / "cache"
        self.steps = self.cache / "steps"
        self.scratch = self.private / WORKING / "scratch"
        self._state = self.private / WORKING / "state.json"

    def lock(self) -> FileLock:
        return self.workspace.lock(self.folder_name)

    def inputs(self, under: set[str] | None = None) -> dict[Path, str]:
        """The checksum of each input file. One that cannot be read is for the reader to report."""
        checksums = {}
        with suppress(PolyGeniusError):
            for path in self.settings.files(under):
                with suppress(FileNotFoundError, PermissionError, IsADirectoryError):
                    checksums[path] = self.workspace.checksum(path)
        return checksums

    def store_inputs(self) -> set[str]:
        """The checksums of the files that say what a store of scores holds, and of whom."""
        return set(self.inputs({"scores", "participants", "withdrawn"}).values())

    def cohort_key(self) -> str:
        inputs = [(path.name, checksum) for path, checksum in self.inputs().items()]
        return key_of(computing_key(), self.name, self._portable_settings(), inputs)

    def sources(self) -> dict[str, Source]:
        return self.workspace.sources(self.folder_name)

    def cohort_file(self) -> Path:
        return self.cache / f"cohort-{self.cohort_key()}.pickle"

    def key(self) -> str:
        """A key for all that the trait's results depend on."""
        pages = [(name, source.key) for name, source in self.sources().items()]
        return key_of(self.cohort_key(), library_key(), pages, self.workspace.settings.simulated)

    def recall(self) -> dict[str, Any]:
        return read_json(self._state)

    def remember(self, **facts: object) -> None:
        """Add to what :meth:`recall` gives, while holding the trait's lock."""
        write_json(self._state, self.recall() | facts)

    def has_cohort(self) -> bool:
        state, file = self.recall(), self.cohort_file()
        stores = [self.workspace.stores / name for name in state.get("stores", [])]
        is_kept = state.get("cohort") == file.name and file.exists() and bool(stores)
        return is_kept and (self.private / COHORT_TABLE).exists() and all(map(is_whole, stores))

    def is_done(self) -> bool:
        """Whether a run would add nothing, to what is shared or to what is private."""
        is_lost = self.recall().get("has_predictions") and not (self.private / PREDICTIONS).exists()
        return self.is_current() and self.has_cohort() and not is_lost

    def notebooks_executed(self) -> int:
        """How far a run of this trait has come, on whichever machine."""
        try:
            return len(list(self.scratch.glob("*/*.done")))
        except FileNotFoundError:  # it has just ended
            return 0

    def is_current(self) -> bool:
        return (
            self.results.holds(WHOLE)
            and self.pages.holds(key_of(self.key(), self.results.files))
            and self.exact.holds(WHOLE)
            and all((self.notebooks.path / name).is_file() for name in self.pages.files)
        )

    def publish(self, scratch: Path, key: str) -> list[Path]:
        """Publish a finished run. Gives the new names of any outputs that the user had edited.

        The key rests on the inputs, so it stays out of ``results/``.
        """
        edited = self.results.publish(scratch / "results", WHOLE)
        edited += self.exact.publish(scratch / EXACT, WHOLE)
        edited += self.notebooks.publish(scratch / "notebooks", WHOLE)
        self.pages.publish(scratch / "pages", key_of(key, self.results.files))
        self.results.mark(outdated=False)
        shutil.rmtree(self.steps, ignore_errors=True)
        shutil.move(scratch / "steps", self.steps)
        return edited

    def problem(self) -> str | None:
        """Why a book cannot show this trait, in words that are safe to share; None if it can."""
        state = self.recall()
        if state.get("failed_key") == self.key():
            return state["failure"]
        if self.is_current() or self._is_current_as_written():
            return None
        return OUT_OF_DATE if self.results.files else NOT_RUN

    def overridden(self) -> list[str]:
        """The settings in which this run of the trait differs from the study file."""
        plain = self._as_written()
        ours = _flat(self._portable_settings())
        theirs = _flat(plain._portable_settings()) if plain else {}
        return [key for key in ours | theirs if ours.get(key) != theirs.get(key)] if plain else []

    def _as_written(self) -> "TraitFolders | None":
        plain = self.workspace.as_written
        return plain.trait(self.name) if plain and self.name in plain.settings.traits else None

    def _is_current_as_written(self) -> bool:
        """``--trait a --set ...`` does not outdate the others, unless it changes who is shown."""
        plain = self._as_written()
        return bool(
            self.workspace.overrides
            and plain
            and plain.inputs() == self.inputs()
            and plain.settings.min_cell >= self.settings.min_cell
            and plain.is_current()
        )

    def _portable_settings(self) -> dict[str, Any]:
        """The settings with paths from the study's folder, however that folder was named."""
        relative = partial(os.path.relpath, start=self.workspace.study.parent)
        return json.loads(json.dumps(self.settings.model_dump(), default=relative))


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def forget_people(private: Path) -> None:
    """Delete all that has a row per person, or an exact count, from a trait's private folder."""
    for name in ("cache", "scratch"):
        shutil.rmtree(private / WORKING / name, ignore_errors=True)
    Folder(private).clear()
    Folder(private / EXACT).clear()


def folder_names(traits: Iterable[str]) -> dict[str, str]:
    """A harmless folder name for each trait, distinct even where the file system ignores case.

    >>> folder_names(["MI", "../x", "type 2 diabetes"])
    {'MI': 'MI', '../x': 'x', 'type 2 diabetes': 'type_2_diabetes'}
    """
    plain = {name: re.sub(r"[^\w-]+", "_", name)[:50].strip("_-") or "trait" for name in traits}
    folded = [folder.casefold() for folder in plain.values()]
    return {
        name: folder if folded.count(folder.casefold()) == 1 else f"{folder}-{key_of(name)[:6]}"
        for name, folder in plain.items()
    }
