"""Files that several traits share are read once; what each trait finds in them is kept."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.ids import Located, Roster
from polygenius_lib.inputs.table import Table
from polygenius_lib.settings.base import expand
from polygenius_lib.settings.files import Reading
from polygenius_lib.settings.schema import Shared

Result = TypeVar("Result")


class Reader:
    """Remembers the tables that it has read. Give the same one to ``load_cohort`` for each trait.

    Scores are too large to remember: a ``ScoreStore`` shares those.
    """

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """The result of ``compute``, or its error: a large bad file is read only once too."""
        if key not in self._results:
            try:
                self._results[key] = compute()
            except PolyGeniusError as error:
                self._results[key] = error
        if isinstance(result := self._results[key], PolyGeniusError):
            raise result
        return result


@dataclass
class FileUse:
    """What a file was taken to be, and what came of it."""

    role: str
    format: str
    columns: list[str] = field(default_factory=list)
    people: int | None = None
    matched: int | None = None
    ends_abruptly: bool = False


class Files:
    """One trait's way to its files, with a record of all that it found, problems included."""

    def __init__(self, settings: Shared, reader: Reader | None = None) -> None:
        self.settings, self.reader = settings, reader or Reader()
        self.uses: dict[tuple[Path, str], FileUse] = {}
        self.problems: list[PolyGeniusError] = []
        self.diagnostics: list[Diagnostic] = []
        self.notes: list[str] = []
        self.lacking: dict[str, int] = {}  # how many people lack each covariate
        self.codes: dict[str, dict[str, int]] = {}  # by source, how many people have each code

    @contextmanager
    def carrying_on(self) -> Iterator[None]:
        """Record a problem and go on after the block, so that all are reported at once."""
        try:
            yield
        except PolyGeniusError as problem:
            if all(problem.message != known.message for known in self.problems):
                self.problems.append(problem.with_traceback(None))

    def stop_on_problems(self) -> None:
        if self.problems:
            raise PolyGeniusError("\n".join(map(str, self.problems)), self.problems[0].kind)

    def tables(self, how: Reading, role: str) -> list[Table]:
        """The tables that an entry of the study file stands for."""
        assert how.file is not None
        return [self.table(path, how, role) for path in expand(how.file)]

    def table(self, path: Path, how: Reading, role: str, id_list: bool = False) -> Table:
        row_ids = self.id_list(how.ids, f"ids of {path.name}").ids if how.ids else None
        if (listed := row_ids) and how.ids_order not in (None, "listed"):
            end = -1 if how.ids_order == "sorted_without_last" else None
            row_ids = self.reader.once((listed, end), lambda: listed.take(listed.by_number()[:end]))
        given = {key: getattr(how, key) for key in ("id", "names", "sheet", "decimal")}
        how = Reading(**given, date_order=how.date_order or self.settings.date_order)

        def opened() -> Table:
            return Table(path, how, self.settings.id, row_ids, id_list)

        if role == "scores":
            table = opened()
        else:
            key = (path, _version(path), how.model_dump_json(), self.settings.id, row_ids, id_list)
            table = self.reader.once(key, opened)
        self.uses.setdefault((path, role), FileUse(role, table.description))
        return table

    def id_list(self, path: Path, role: str) -> Table:
        return self.table(path, Reading(), role, id_list=True)

    def locate(self, table: Table, roster: Roster, role: str, once: bool) -> Located:
        table.require_one_id(roster)
        located = self.reader.once((table, roster, once), lambda: roster.locate(table.ids, once))
        self.matched(table, role, located)
        return located

    def matched(self, table: Table, role: str, located: Located) -> None:
        use = self.uses[table.path, role]
        use.matched, use.people = located.common, located.common + len(located.strangers)
        use.ends_abruptly = table.ends_abruptly
        if not use.people:
            self.note(f"The file {table.path.name} lists nobody.")

    def used(self, table: Table, role: str, columns: Iterable[str]) -> None:
        use = self.uses[table.path, role]
        use.columns = list(dict.fromkeys([*use.columns, *columns]))

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)


def _version(path: Path) -> tuple[int, int] | None:
    try:
        return path.stat().st_mtime_ns, path.stat().st_size
    except (OSError, ValueError):  # opening the table will say why
        return None
