"""Results that one page computes and hands on to later ones, such as ``analysis`` and ``tuned``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from polygenius_lib.errors import PolyGeniusError, suggest
from polygenius_lib.pipeline.storage import cache
from polygenius_lib.pipeline.storage.fingerprints import key_of
from polygenius_lib.pipeline.storage.folders import read_json, write_json
from polygenius_lib.pipeline.storage.sources import Source


class Step(NamedTuple):
    """What a result was made from. It is stale once any of that has changed."""

    content: str
    made_with: str  # a key for the cohort, the library and the code of its page
    parents: dict[str, str]  # the content of each result that its page had loaded
    by_hand: bool


class Steps:
    """One trait's steps, in ``folder``, as seen from one page.

    ``pages`` are the trait's pages in order, and ``basis`` is a key for all else that matters.
    """

    def __init__(
        self, folder: Path, pages: Mapping[str, Source], basis: str, by_hand: bool
    ) -> None:
        self._folder, self._pages, self._basis, self._by_hand = folder, pages, basis, by_hand
        self._handed_on = {page: source.hands_on for page, source in pages.items()}
        self._loaded: dict[str, str] = {}

    def producers(self, name: str) -> list[str]:
        """The pages whose code hands this on. The first that applies to the trait does."""
        return [page for page, names in self._handed_on.items() if name in names]

    def save(self, name: str, value: object) -> None:
        content = cache.content_key(value)
        parents = {other: key for other, key in self._loaded.items() if other != name}
        cache.store(value, self._folder / f"{name}-{content}.pickle")
        step = Step(content, self._made_with(name), parents, self._by_hand)
        write_json(self._folder / f"{name}.json", step._asdict())
        for path in self._folder.glob(f"{name}-*.pickle"):
            if content not in path.name:
                path.unlink(missing_ok=True)

    def fresh(self, name: str, later: tuple[str, ...] = ()) -> Step | None:
        """The step, unless it is missing or anything that it was made from has changed."""
        saved = read_json(self._folder / f"{name}.json")
        if saved.get("made_with") != self._made_with(name):
            return None
        step = Step(**saved)
        for parent in step.parents.keys() - {*later}:
            current = self.fresh(parent, (*later, name))
            if current is None or current.content != step.parents[parent]:
                return None
        return step

    def load(self, name: str) -> Any:
        step = self.fresh(name)
        if step is None:
            known = [each for names in self._handed_on.values() for each in names]
            hint = "Its page does not apply, or comes later." if name in known else ""
            raise PolyGeniusError(
                f"No earlier page of this trait hands on {name!r}. {hint or suggest(name, known)}",
                "a page lacks a step",
            )
        self._loaded[name] = step.content
        return cache.load(self._folder / f"{name}-{step.content}.pickle")

    def _made_with(self, name: str) -> str:
        return key_of(self._basis, [self._pages[page].code for page in self.producers(name)])
