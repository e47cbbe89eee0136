"""Hands a chapter's pages to one kernel or several, each as soon as it has what it needs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Condition

from polygenius_lib.pipeline.storage.sources import Source

_POLL_SECONDS = 0.05


class PageQueue:
    """The ``pages`` in order, but for those that still lack a step in the folder ``steps``.

    Only a built-in page is known to touch nothing but the steps that it names. Any other runs
    alone: after all the earlier pages, and before all the later.
    """

    def __init__(self, pages: Mapping[str, Source], steps: Path) -> None:
        self._steps, self._changed = steps, Condition()
        self._waiting, self._unfinished = list(pages), list(pages)
        self._loads = {name: {*page.loads} for name, page in pages.items()}
        self._hands_on = {name: {*page.hands_on} for name, page in pages.items()}
        self._unknown = {name for name, page in pages.items() if page.origin != "built in"}

    def take(self) -> str | None:
        """The next page that can start, once there is one. None if no page is left."""
        with self._changed:
            while self._waiting:
                if (name := next(filter(self._can_start, self._waiting), None)) is not None:
                    self._waiting.remove(name)
                    return name
                self._changed.wait(_POLL_SECONDS)
            return None

    def finish(self, name: str) -> None:
        with self._changed:
            self._unfinished.remove(name)
            self._changed.notify_all()

    @contextmanager
    def emptied_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with self._changed:
                self._waiting.clear()
            raise

    def _can_start(self, name: str) -> bool:
        earlier = self._unfinished[: self._unfinished.index(name)]
        if earlier and self._unknown & {name, *earlier}:
            return False
        awaited = self._loads[name] & {step for each in earlier for step in self._hands_on[each]}
        return all((self._steps / f"{step}.json").exists() for step in awaited)
