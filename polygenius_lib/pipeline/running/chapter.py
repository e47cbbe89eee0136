"""Execute a chapter's pages, and keep of each a copy for the book and a copy for its user."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath

import nbformat
from nbformat import NotebookNode

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.pipeline.book import pages
from polygenius_lib.pipeline.book.export_pages import LESSONS
from polygenius_lib.pipeline.notebook.conditions import condition_of
from polygenius_lib.pipeline.notebook.context import RunContext
from polygenius_lib.pipeline.running.kernel import Kernel, NotebookFault
from polygenius_lib.pipeline.running.page_queue import PageQueue
from polygenius_lib.pipeline.storage.sources import Source

FOLDERS = ("results", "exact", "steps", "pages", "notebooks")


def execute(
    sources: Mapping[str, Source], context: RunContext, threads: int, kernels: Sequence[Kernel]
) -> None:
    """Fill each of ``FOLDERS`` in the context's scratch folder, and end the ``kernels``."""
    for name in FOLDERS:
        (context.scratch / name).mkdir()
    values, executed = context.workspace.parameters(context.trait), {}
    queue = PageQueue(sources, context.scratch / "steps")

    def work(kernel: Kernel) -> tuple[int, Exception] | None:
        """Any error, with the place of the page that raised it."""
        place = 0
        try:
            with kernel, queue.emptied_on_error():
                kernel.serve(context, threads)
                for name in iter(queue.take, None):
                    place = list(sources).index(name)
                    notebook = _executed(kernel, name, sources[name], values)
                    (context.scratch / f"{name}.done").touch()
                    queue.finish(name)
                    if notebook is not None:
                        executed[name] = notebook
                        nbformat.write(notebook, context.scratch / "pages" / name)
        except Exception as error:
            return place, error
        return None

    with ThreadPoolExecutor() as pool:
        others = pool.map(work, kernels[1:])
        errors = list(filter(None, [work(kernels[0]), *others]))
    if errors:
        raise min(errors, key=lambda failure: failure[0])[1]
    absent = {PurePosixPath(name).stem: "" for name in context.workspace.pages.keys() - {*executed}}
    links = pages.book_links(f"../{LESSONS}/") | absent
    for name, notebook in executed.items():
        copy = pages.for_user(notebook, sources[name], values, links)
        (context.scratch / "notebooks" / name).write_text(copy, "utf-8")


def _executed(
    kernel: Kernel, name: str, source: Source, values: Mapping[str, object]
) -> NotebookNode | None:
    """The page with its skipped cells marked; None if it ended itself as not for this trait."""
    try:
        notebook = kernel.run(pages.readied(source), **values)
    except NotebookFault as fault:
        if source.origin == "built in":
            raise
        summary, details = fault.args
        raise NotebookFault(f"{summary}, in {name}, which is {source.origin}", details) from None
    except PolyGeniusError as error:
        where = "" if source.origin == "built in" else f" (In {name}, which is {source.origin}.)"
        raise PolyGeniusError(f"{error}{where}", error.kind) from None
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    if any(output.get("ename") == "SystemExit" for output in outputs):
        return None
    conditional = [cell for cell in notebook.cells if condition_of(cell.source)]
    for cell, applies in zip(conditional, kernel.apply_to(conditional), strict=True):
        cell.metadata["skipped"] = not applies
    return notebook
