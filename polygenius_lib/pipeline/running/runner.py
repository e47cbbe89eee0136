"""A whole run: find what is out of date, have it executed, then build the book."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.pipeline.book.build import build_book, mark_outdated
from polygenius_lib.pipeline.running.progress import Progress
from polygenius_lib.pipeline.storage.sources import EDITED
from polygenius_lib.pipeline.storage.workspace import Workspace


class RunSummary(NamedTuple):
    """What a run came to. It has no book if none was asked for, or no trait has results."""

    finished: list[str]
    failures: dict[str, PolyGeniusError]
    book: Path | None


def run(
    workspace: Workspace,
    traits: Sequence[str] = (),
    *,
    jobs: int | None = None,
    book: bool = True,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> RunSummary:
    """Bring ``traits`` (all, if none is named) up to date, and the book with them.

    ``jobs`` is the number of CPUs to use: in all, or for each trait on the Dask cluster at
    ``scheduler``.
    """
    progress = progress or Progress()
    require_known(traits, workspace.settings.traits, "trait")
    everyone = [workspace.trait(name) for name in workspace.settings.traits]
    if book:
        workspace.book.require_room(["index.html"])
    with workspace.lock():
        for trait in everyone:
            trait.results.recover()
            for folder in (trait.notebooks, trait.exact, trait.pages):
                folder.recover()
        workspace.book.recover()
    workspace.forget_outdated_people()

    outdated = []
    chosen = [trait for trait in everyone if not traits or trait.name in traits]
    for trait in chosen:
        for name, source in trait.sources().items():
            if source.origin == EDITED:
                copy = trait.notebooks.path / name
                progress.say(f"{trait.name}: using your edits to {copy}. Delete it to undo them.")
        if trait.is_done():
            progress.say(f"{trait.name}: up to date")
        else:
            outdated.append(trait.name)

    failures = _execute(workspace, outdated, jobs, book, scheduler, progress) if outdated else {}
    finished = [trait.name for trait in chosen if trait.name not in failures]
    book = book and not all(trait.problem() for trait in everyone)
    if book:
        build_book(workspace, progress)
    if mark_outdated(workspace) and not book:
        progress.say("The book was not rebuilt, and is marked as out of date.")
    return RunSummary(finished, failures, workspace.out / "book" / "index.html" if book else None)


def _execute(
    workspace: Workspace,
    names: list[str],
    jobs: int | None,
    with_lessons: bool,
    scheduler: str | None,
    progress: Progress,
) -> dict[str, PolyGeniusError]:
    """Run these traits, and tell why any failed. A run with none to do never imports all this."""
    from polygenius_lib.pipeline.running.kernel import Kernel

    mark_outdated(workspace)  # now, since this run may never end
    with Kernel() as first:
        if not scheduler:
            first.preload()
        from polygenius_lib.pipeline.book.export_pages import LESSONS, provide_lessons
        from polygenius_lib.pipeline.running.scheduling import Schedule

        schedule = Schedule(workspace, jobs, progress, first)
        schedule.execute(names, with_lessons, scheduler)
    if len(schedule.failures) < len(names):
        provide_lessons(workspace.out / "notebooks" / LESSONS)
    workspace.forget_outdated_people()
    return schedule.failures
