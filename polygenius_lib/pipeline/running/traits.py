"""One trait from its files to its published results: the same steps here and on a cluster.

Each step takes the trait's lock and first looks at what is on disk, so it may be repeated, killed
or run twice at once.
"""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from traceback import format_exception
from typing import NamedTuple

import joblib
import pyarrow

from polygenius_lib import inputs
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.models.analysis import Analysis
from polygenius_lib.pipeline.book import pages
from polygenius_lib.pipeline.notebook.context import RunContext
from polygenius_lib.pipeline.running import chapter
from polygenius_lib.pipeline.running.kernel import Kernel, NotebookFault
from polygenius_lib.pipeline.storage import cache, cohorts, sources
from polygenius_lib.pipeline.storage.fingerprints import versions
from polygenius_lib.pipeline.storage.folders import scratch_folder, write_json
from polygenius_lib.pipeline.storage.sources import Source
from polygenius_lib.pipeline.storage.workspace import RECORD, TraitFolders, Workspace
from polygenius_lib.study.cohort import Cohort

OF_THE_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOLCK)
PEOPLE_FOR_TWO_KERNELS = 50_000  # with fewer, the second takes longer to start than it saves
GUESSABLE_BYTES = 1000  # the checksum of a short list of ids gives them away to trial and error


class Workload(NamedTuple):
    """What running a trait will take."""

    notebooks: int
    people: int
    scores: int


def given_cpus() -> int:
    """The CPUs that this job was given, by its affinity, its control group or SLURM."""
    allowed = joblib.cpu_count()
    return min(allowed, int(os.environ.get("SLURM_CPUS_PER_TASK") or allowed))


def prepare_traits(
    workspace: Workspace, names: Sequence[str], threads: int | None
) -> Iterator[tuple[str, Workload | PolyGeniusError]]:
    """Read and check the inputs of these traits, each shared file once, and fit nothing."""
    pyarrow.set_cpu_count(threads or given_cpus())
    reader = inputs.Reader()
    for trait in map(workspace.trait, names):
        try:
            with trait.lock(), _recording_failure(trait):
                cohort = cache.load(cohorts.prepare(trait, reader))
                notebooks = _pages_for(trait, cohort)
                trait.notebooks.require_room(notebooks)
                trait.results.require_room([RECORD])
            people = len(cohort.tuning) + len(cohort.held_out)
            yield trait.name, Workload(len(notebooks), people, len(cohort.tuning.score_names()))
        except PolyGeniusError as error:
            yield trait.name, PolyGeniusError(*error.args)  # without the frames and their data
    del reader
    pyarrow.default_memory_pool().release_unused()


def run_trait(
    workspace: Workspace, name: str, threads: int | None, kernel: Kernel | None = None
) -> list[Path]:
    """Execute the trait's notebooks, and publish them and their results if all succeed.

    Gives the new names of any outputs that the user had edited.
    """
    trait = workspace.trait(name)
    with trait.lock(), _recording_failure(trait):
        if trait.is_done():
            return []
        key, read = trait.key(), trait.inputs()
        cohort = cache.load(cohorts.prepare(trait))
        threads, people = threads or given_cpus(), len(cohort.tuning) + len(cohort.held_out)
        has_second = threads > 1 and people >= PEOPLE_FOR_TWO_KERNELS
        kernels = [kernel or Kernel(), *[Kernel()] * has_second]
        with scratch_folder(trait.scratch) as scratch:
            context = RunContext(workspace, name, scratch)
            chapter.execute(_pages_for(trait, cohort), context, threads, kernels)
            cohorts.require_unchanged(trait.inputs() == read)
            analysis = next(map(cache.load, scratch.glob("steps/analysis-*.pickle")), None)
            write_json(scratch / "results" / RECORD, _record(trait, analysis, scratch / "pages"))
            if isinstance(analysis, Analysis):
                cohorts.record_folds(trait, cohort, analysis)
            model = next(map(cache.load, scratch.glob("steps/model-*.pickle")), None)
            cohorts.record_predictions(trait, cohort, model)
            with workspace.lock():
                return trait.publish(scratch, key)


def _pages_for(trait: TraitFolders, cohort: Cohort) -> dict[str, Source]:
    every = trait.sources().items()
    return {name: each for name, each in every if pages.is_for(each, cohort.kind, trait.settings)}


@contextmanager
def _recording_failure(trait: TraitFolders) -> Iterator[None]:
    """Turn whatever stops this trait alone into one message, and keep its kind for the book."""
    key = trait.key()
    trait.remember(failed_key=None)
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in OF_THE_MACHINE:
            raise
        failure = error if isinstance(error, PolyGeniusError) else _unexpected(trait, error)
        trait.remember(failed_key=key, failure=failure.kind)
        raise failure from None


def _unexpected(trait: TraitFolders, error: Exception) -> PolyGeniusError:
    """The traceback may quote a person's values, so it goes where their rows are, and with them."""
    summary, details = (
        error.args
        if isinstance(error, NotebookFault)
        else (f"{type(error).__name__}: {error}", "".join(format_exception(error)))
    )
    log = trait.cache / "error.txt"
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text(details, "utf-8")
    return PolyGeniusError(
        f"It stopped on an unexpected error ({summary}). The details are in {log}.",
        "an unexpected error",
    )


def _record(trait: TraitFolders, analysis: object, executed: Path) -> dict[str, object]:
    """What someone needs to repeat the analysis, with no directory in it."""
    files = [
        {"file": path.name, "sha256": checksum if path.stat().st_size > GUESSABLE_BYTES else None}
        for path, checksum in trait.inputs().items()
    ]
    settings = trait.settings.public()
    built_in = {
        path.name: sources.read(path, "built in").code for path in sources.listed("notebooks")
    }
    return {
        "trait": trait.name,
        "versions": versions(),
        "settings": settings,
        "inputs": files,
        "overridden": trait.overridden(),
        "analysis": asdict(analysis) if isinstance(analysis, Analysis) else None,
        "changed_pages": {
            name: source.origin
            for name, source in trait.sources().items()
            if source.code != built_in.get(name) and (executed / name).exists()
        },
    }
