"""Tell the user how far a run is: a bar on a terminal, a line now and then in a log."""

from time import monotonic
from typing import NamedTuple, Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

SECONDS_BETWEEN_LINES = 15


class Work(NamedTuple):
    """So many pages, and their effort in any one unit."""

    pages: int
    effort: float


class Progress:
    """Prints to ``console`` and failures to ``errors``. Without them it is silent."""

    def __init__(self, console: Console | None = None, errors: Console | None = None) -> None:
        self._console = console or Console(quiet=True, force_jupyter=False)
        self._errors = errors or self._console
        self._live = Live(console=self._console, transient=True, redirect_stdout=False)
        self._started = self._last_line = self._last_step = monotonic()
        self._done = 0.0

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def say(self, line: str) -> None:
        self._console.print(Text(line), soft_wrap=True)

    def fail(self, line: str) -> None:
        console = self._console if self._live.is_started else self._errors
        console.print(Text(line, "red"), soft_wrap=True)

    def begin(self, what: str) -> None:
        """Start a stage."""
        self.say(what)
        self._live.update("")
        self._started = self._last_line = monotonic()
        self._done = 0.0

    def update(self, left: Work, total: Work) -> None:
        """Show how much of the stage is ``left``, timed by the pace of what is done."""
        now, done = monotonic(), total.effort - left.effort
        if done > self._done:
            self._done, self._last_step = done, now
        line = f"{total.pages - left.pages} of {total.pages} pages"
        if self._done and left.pages:
            pace = (self._last_step - self._started) / self._done
            seconds = pace * left.effort - (now - self._last_step)
            line += f", about {duration(seconds)} left" if seconds > 1 else ", still at work"
        if self._live.is_started:
            self._live.update(Group(ProgressBar(total.effort, done, width=40), Text(f" {line}")))
        elif now - self._last_line > max(SECONDS_BETWEEN_LINES, (now - self._started) / 10):
            self._last_line = now
            self.say(f"  {line}")


def duration(seconds: float) -> str:
    """
    >>> duration(42.4), duration(200), duration(9000)
    ('42 s', '3 min', '2.5 h')
    """
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
