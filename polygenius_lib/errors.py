"""The one error type, for every fault that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class PolyGeniusError(ValueError):
    """Bad input. The message names the file, the cause and the cure.

    A message may quote ids, values and paths, so it stays on the user's terminal. ``kind`` is a
    fixed phrase with none of those, and is all that a shared page may show.
    """

    def __init__(self, message: str, kind: str = "bad input") -> None:
        super().__init__(message, kind)
        self.message = message
        self.kind = kind

    def __str__(self) -> str:
        return self.message


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else lists some.

    >>> suggest("agee", ["age", "sex"])
    "Did you mean 'age'?"
    """
    names = {str(each).casefold(): str(each) for each in known}
    nearest = get_close_matches(str(name).casefold(), names, n=1)
    if nearest:
        return f"Did you mean {names[nearest[0]]!r}?"
    if not names:
        return "There are none to choose from."
    shown = ", ".join(map(repr, list(names.values())[:8]))
    return f"Choose from {shown}{', …' if len(names) > 8 else '.'}"


def require_known(names: Iterable[object], known: Iterable[object], what: str) -> None:
    """Raise for the first of ``names`` that is not a known ``what``, such as a column."""
    choices = list(known)
    for name in names:
        if name not in choices:
            raise PolyGeniusError(
                f"There is no {what} {name!r}. {suggest(name, choices)}", f"unknown {what}"
            )
