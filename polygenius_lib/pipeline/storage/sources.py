"""Which notebook each page of a chapter is made from: the built-in one, the study's, or an edit.

Notebooks are read as plain JSON here, so that a run with nothing to do starts quickly.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.locations import sources_folder
from polygenius_lib.pipeline.storage.fingerprints import file_digest, key_of, visible_files

STUDY_FILE = "study.yml"
OWN_PAGES = "notebooks"  # the folder beside the study file
PARAMETER_TAGS = {"parameters", "injected-parameters"}
Origin = Literal["built in", "the study's own", "edited in the output folder"]
EDITED: Origin = "edited in the output folder"


class Source(NamedTuple):
    """A notebook as it was when a run began, without its outputs."""

    notebook: dict[str, Any]
    origin: Origin

    @property
    def key(self) -> str:
        """A key for what a person wrote in it. Running it, or its parameters, change nothing."""
        cells = _written(self.notebook)
        return key_of([(cell["cell_type"], _text(cell), sorted(_tags(cell))) for cell in cells])

    @property
    def code(self) -> list[str]:
        return [_text(cell) for cell in _written(self.notebook) if cell["cell_type"] == "code"]

    @property
    def hands_on(self) -> list[str]:
        """The steps that its code names in ``hand_on(...)``."""
        return self._in_calls("hand_on", r"(?:^|,)\s*(\w+)=")

    @property
    def loads(self) -> list[str]:
        """The steps that its code names in ``load(...)``."""
        return self._in_calls("load", r'"(\w+)"')

    def _in_calls(self, function: str, argument: str) -> list[str]:
        calls = re.findall(rf"\b{function}\(((?:[^()]|\([^()]*\))*)\)", "\n".join(self.code))
        return [name for call in calls for name in re.findall(argument, call)]

    @property
    def facts(self) -> dict[str, Any]:
        return self.notebook["metadata"].get("polygenius", {})


def table_of_contents() -> dict[str, Any]:
    return yaml.safe_load((sources_folder() / "_toc.yml").read_text("utf-8"))


def entries(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Every entry with a file, at or under this node of the table of contents."""
    if "file" in node:
        yield node
    for level in ("parts", "chapters", "sections"):
        for child in node.get(level, []):
            yield from entries(child)


@cache
def listed(folder: str) -> list[Path]:
    """The files under ``folder`` that the table of contents lists, in its order."""
    names = [entry["file"] for entry in entries(table_of_contents())]
    suffix = ".ipynb" if folder == "notebooks" else ".md"
    return [sources_folder() / (name + suffix) for name in names if name.startswith(folder + "/")]


def chapter_head() -> str:
    """The file name of the notebook that heads each trait's chapter."""
    return listed("notebooks")[0].name


@cache
def overview_path() -> Path:
    return sources_folder() / f"{table_of_contents()['root']}.ipynb"


def study_pages(study_folder: Path) -> dict[str, Source]:
    """The overview and every page of a chapter, in order of name, with the study's own in place."""
    pages = {path.name: read(path, "built in") for path in [overview_path(), *listed("notebooks")]}
    for name in visible_files(study_folder / OWN_PAGES, ["*.ipynb"]):
        pages[name.name] = read(study_folder / OWN_PAGES / name, "the study's own")
    return dict(sorted(pages.items()))


def with_edits(pages: dict[str, Source], copies: Path) -> dict[str, Source]:
    """The pages, each replaced by its copy in ``copies`` if someone has changed that."""
    found = {name: read(copies / name, EDITED) for name in pages if (copies / name).is_file()}
    return pages | {
        name: copy for name, copy in found.items() if copy.facts.get("key", copy.key) != copy.key
    }


def read(path: Path, origin: Origin) -> Source:
    try:
        notebook = json.loads(path.read_bytes())
        cells = [
            cell | {"source": _text(cell), "metadata": cell.get("metadata", {})}
            for cell in notebook["cells"]
        ]
        unrun: dict[str, Any] = {"outputs": [], "execution_count": None}
        cells = [cell | unrun if cell["cell_type"] == "code" else cell for cell in cells]
        return Source({"metadata": {}, **notebook, "cells": cells}, origin)
    except (ValueError, KeyError, TypeError) as error:
        raise PolyGeniusError(
            f"{path} is not a notebook that Jupyter can open. Save it again, or remove it.",
            "unreadable notebook",
        ) from error


def key_of_file(path: Path) -> str:
    """The :attr:`Source.key` of a notebook; of any other file, its checksum."""
    try:
        return read(path, EDITED).key
    except PolyGeniusError:
        return file_digest(path)


def _written(notebook: dict[str, Any]) -> list[dict[str, Any]]:
    """The cells but for the parameters, and the empty one that Jupyter adds after the last."""
    return [cell for cell in notebook["cells"] if _text(cell) and not PARAMETER_TAGS & _tags(cell)]


def _text(cell: dict[str, Any]) -> str:
    return "".join(cell["source"]).strip("\n")


def _tags(cell: dict[str, Any]) -> set[str]:
    return set(cell["metadata"].get("tags", []))
