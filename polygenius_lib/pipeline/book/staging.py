"""Lay out the sources of one run's book: the overview first, then a chapter for each trait."""

from pathlib import Path
from typing import Any

import nbformat
import yaml

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.locations import sources_folder
from polygenius_lib.pipeline.book import generated_pages, lessons, pages
from polygenius_lib.pipeline.book.sanitise import EXTRA, Places, relink, sanitise
from polygenius_lib.pipeline.notebook.context import RunContext
from polygenius_lib.pipeline.running import chapter
from polygenius_lib.pipeline.running.kernel import Kernel, NotebookFault
from polygenius_lib.pipeline.storage import sources
from polygenius_lib.pipeline.storage.fingerprints import visible_files
from polygenius_lib.pipeline.storage.folders import copy_file
from polygenius_lib.pipeline.storage.workspace import OVERVIEW, TraitFolders, Workspace

HOME = "index.ipynb"
RECORD_PAGE = "record.md"


def stage(workspace: Workspace, scratch: Path) -> None:
    """Fill ``scratch/source``. The overview's own outputs go to ``results`` and ``notebooks``."""
    source = scratch / "source"
    traits = [workspace.trait(name) for name in workspace.settings.traits]
    problems = {trait.name: trait.problem() for trait in traits}
    shown = [trait for trait in traits if problems[trait.name] is None]
    contents = sources.table_of_contents()

    overview = f"{contents['root']}.ipynb"
    places = _stage_pages(source, overview)
    with (source / RECORD_PAGE).open("a", encoding="utf-8") as page:
        page.write(generated_pages.record(shown))
    for trait in traits:  # where Overview.chapter points
        head = f"{trait.folder_name}/{sources.chapter_head()}"
        places[head] = f"traits/{head}"
    _stage_overview(workspace, scratch, places, overview)

    chapters = [_stage_trait(trait, problems[trait.name], source, places) for trait in traits]
    _write(source / "_toc.yml", yaml.safe_dump(_with_chapters(contents, chapters)))
    config = yaml.safe_load((sources_folder() / "_config.yml").read_text("utf-8"))
    config["title"] = workspace.settings.title
    _write(source / "_config.yml", yaml.safe_dump(config))


def _stage_pages(source: Path, overview: str) -> Places:
    """Put the contents of ``book/`` at the top of ``source``, with the lessons as executed."""
    book = sources_folder() / "book"
    lessons.execute_pages()
    with_code, places, origins = lessons.pages_with_code(), {overview: HOME}, {}
    for page in sources.listed("book"):
        name = page.relative_to(book)
        origins[page] = f"book/{name.as_posix()}"
        places[origins[page]] = name.with_suffix(
            ".ipynb" if page in with_code else ".md"
        ).as_posix()
    for page, origin in origins.items():
        if page in with_code:
            notebook = nbformat.read(lessons.executed_file(page), as_version=4)
            _write(source / places[origin], sanitise(notebook, origin, places, source))
        else:
            _write(source / places[origin], relink(page.read_text("utf-8"), origin, places))
    for name in visible_files(book):
        if name.suffix not in (".md", ".ipynb"):
            copy_file(book / name, source / name)
    return places


def _stage_overview(workspace: Workspace, scratch: Path, places: Places, origin: str) -> None:
    context, source = RunContext(workspace, None, scratch), scratch / "source"
    try:
        chapter.execute(workspace.sources(OVERVIEW), context, 1, [Kernel()])
    except NotebookFault as fault:
        raise PolyGeniusError(
            f"The results are complete, but the book's overview failed: {fault.args[0]}"
        ) from None
    overview = nbformat.read(scratch / "pages" / Path(origin).name, as_version=4)
    overview = pages.with_parameters(overview, _shown_parameters(workspace, None))
    _write(source / HOME, sanitise(overview, origin, places, source))
    for name in visible_files(scratch / "results"):
        copy_file(scratch / "results" / name, source / EXTRA / "results" / OVERVIEW / name)


def _stage_trait(
    trait: TraitFolders, problem: str | None, source: Path, places: Places
) -> dict[str, Any]:
    """Stage a trait's chapter, and give its entry in the table of contents."""
    folder = f"traits/{trait.folder_name}"
    head = f"{folder}/{sources.chapter_head()}"
    if problem:
        _write(source / head, nbformat.writes(generated_pages.absence(trait.name, problem)))
        return {"file": head}
    present = sorted(trait.pages.files, key=lambda name: (name != sources.chapter_head(), name))
    places = places | {
        f"notebooks/{name}": f"{folder}/{name}" if name in present else head
        for name in trait.sources()
    }
    for name in present:
        notebook = nbformat.read(trait.pages.path / name, as_version=4)
        notebook = pages.with_parameters(notebook, _shown_parameters(trait.workspace, trait.name))
        notebook = pages.titled(notebook, name, trait.name)
        if name == present[0]:
            generated_pages.note_departures(notebook, trait)
        generated_pages.note_rounding(notebook, trait)
        _write(source / folder / name, sanitise(notebook, f"notebooks/{name}", places, source))
    for name in trait.results.files:
        copy_file(trait.results.path / name, source / EXTRA / "results" / trait.folder_name / name)
    sections = [{"file": f"{folder}/{name}"} for name in present[1:]]
    return {"file": f"{folder}/{present[0]}"} | ({"sections": sections} if sections else {})


def _shown_parameters(workspace: Workspace, trait: str | None) -> dict[str, object]:
    """What a reader would type in the study's folder. The real values name the user's folders."""
    names = {"study": workspace.study.name, "out": "out", "overrides": None}
    return workspace.parameters(trait) | names


def _with_chapters(contents: dict[str, Any], chapters: list[dict[str, Any]]) -> dict[str, Any]:
    """The table of contents, in which the part that lists notebooks becomes ``chapters``."""
    for part in contents["parts"]:
        if part["chapters"][0]["file"].startswith("notebooks/"):
            part["chapters"] = chapters
    for entry in sources.entries(contents):
        entry["file"] = entry["file"].removeprefix("book/")
    return contents | {"root": HOME}


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
