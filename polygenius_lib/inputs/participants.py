"""The participant files as one table, whose columns are read as they are needed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError, suggest
from polygenius_lib.inputs.column import Column
from polygenius_lib.inputs.dates import (
    are_dates,
    as_dates,
    middle_of,
    read_date,
    read_dates,
)
from polygenius_lib.inputs.ids import Located, Roster
from polygenius_lib.inputs.names import USUAL_IDS, Names, plain
from polygenius_lib.inputs.reader import Files
from polygenius_lib.inputs.table import Table
from polygenius_lib.inputs.variables import (
    as_labels,
    as_variable,
    is_plink_coded,
    plink_missing,
    refuse_codes,
    refuse_non_answers,
    refuse_plinks_zero,
)
from polygenius_lib.settings.base import expand
from polygenius_lib.settings.schema import TraitSettings
from polygenius_lib.stats.response import DAYS_PER_YEAR
from polygenius_lib.stats.units import converted
from polygenius_lib.study.expressions import columns_in, evaluate_expression

ROLE = "participants"
DEEPEST_DERIVED = 50
_PLINK_FILES = (".fam", ".psam", ".sample")
_OPERATOR = re.compile(r"[=<>`*/+&|~(^!]| - |(^| )(and|or|not|in) ")


class Place(NamedTuple):
    table: Table
    column: str


class Participants:
    """Every column of the participant files, and every derived one, in the order of ``roster``."""

    def __init__(self, trait: TraitSettings, files: Files, tables: dict[Table, list[str]]) -> None:
        self.trait, self.files = trait, files
        self._tables = {table: set(names) for table, names in tables.items()}
        where = ", ".join(str(table.path) for table in tables)
        self.names = Names(
            [*(name for names in tables.values() for name in names), *trait.derive], where
        )
        self._deriving: list[str] = []
        self._results: dict[str, pd.Series] = {}
        self._wanted = {place for name in _named_in(trait) for place in self._places_read(name)}
        base = next((table for table in tables if not self._only_events(table)), next(iter(tables)))
        for table in tables:  # one pass over each file, however wide
            columns = [name for name in tables[table] if Place(table, name) in self._wanted]
            if columns or table is base:
                table.load(columns)
        self.roster = files.reader.once((base, Roster), lambda: Roster(base.ids))
        if not len(self.roster):
            raise PolyGeniusError(f"{base.path} lists nobody. Export it again.", "too few people")
        files.locate(base, self.roster, ROLE, once=True)

    @property
    def columns_used(self) -> set[str]:
        """The plain names of the columns that the trait reads, here or wherever a copy stands."""
        return {plain(column) for _, column in self._wanted}

    @property
    def follow_up_columns(self) -> set[str]:
        """Those of :attr:`columns_used` that say when people entered, left or died."""
        texts = _named_in_follow_up(self.trait)
        return {plain(place.column) for text in texts for place in self._places_read(text)}

    def read_by(self, expression: str) -> list[str]:
        return [expression] if self._is_name(expression) else columns_in(expression)

    def reads_ids(self, text: str) -> bool:
        return any(place.column == place.table.id_name for place in self._places_read(text))

    def home(self, text: str) -> str:
        """The file behind a name or an expression, for messages."""
        return ", ".join({str(place.table.path): 0 for place in self._places_read(text)})

    def locate(self, table: Table, role: str, once: bool) -> Located:
        """Whose each row of a file is. Enough of them must be participants."""
        located = self.files.locate(table, self.roster, role, once)
        located.require_overlap(self.trait.min_overlap)
        self.require_sound_ids(located)
        return located

    def require_sound_ids(self, located: Located) -> None:
        """Raise for an id that a spreadsheet has altered, and note any that it has destroyed."""
        located.require_no_near_miss()
        if located.has_odd_ids:
            name = located.path.name
            self.files.note(
                f"Some rows of {name} are ignored, whose ids look like no participant's."
            )

    def expand(self, patterns: Iterable[str]) -> list[str]:
        """Globs as the names that they match; other names as the user spelt them."""
        names: dict[str, str] = {}
        for pattern in patterns:
            for name in self.names.matching([pattern]):
                names.setdefault(name, name if self.names.is_glob(pattern) else pattern)
        return list(names.values())

    def is_listed(self, name: str, patterns: Iterable[str]) -> bool:
        column = self.names.one(name)
        return any(column in self.names.fitting(pattern) for pattern in patterns)

    def variable(self, name: str, is_outcome: bool = False) -> pd.Series:
        """A column as numbers, as true and false, or as a category."""
        name = self.names.one(name)
        if name in self.trait.derive and name not in self._deriving:
            return self._derived(name)
        readings = [
            self._aligned(self._typed(column, is_outcome), located)
            for column, located in self.columns(name, is_outcome=is_outcome)
        ]
        return self._agreed(name, readings)

    def times(self, column: Column) -> np.ndarray:
        """A column of times from entry. If they are durations, they are put in the trait's unit."""
        given = self.trait.outcome or self.trait.follow_up
        unit = given.unit if given and column.is_duration else "days"
        return converted(column.numbers(), "days", unit)

    def labels(self, name: str) -> pd.Series:
        """A column as a category, whatever it holds."""
        name = self.names.one(name)
        if name in self.trait.derive and name not in self._deriving:
            return as_labels(self._derived(name))
        return self._agreed(
            name,
            [
                self._aligned(pd.Categorical.from_codes(column.codes, column.words), located)
                for column, located in self.columns(name)
            ],
        )

    def evaluate(self, expression: str, is_outcome: bool = False) -> pd.Series:
        """A column, or an expression over columns."""
        if self._is_name(expression):
            return self.variable(expression, is_outcome)
        columns = {name: self._comparable(name) for name in columns_in(expression)}
        return evaluate_expression(expression, pd.DataFrame(columns, self.roster.index))

    def require_answers(self, expression: str) -> None:
        """Raise if a column that the expression reads has "Do not know" or the like."""
        for table, name in self._places_read(expression):
            if [] not in self._declared(name):
                for column, _ in self.columns(name):
                    refuse_non_answers(column)
                    if table.suffix in _PLINK_FILES and not self._is_name(expression):
                        refuse_plinks_zero(column)

    def days(self, given: str, key: str) -> np.ndarray:
        """Each person's date, from a column or from one date in the study file."""
        date = None if self.names.find(given) else read_date(given, key, self.trait.date_order)
        if date is not None:
            return np.full(len(self.roster), date)
        readings = [
            self._aligned(read_dates(column), located)
            for column, located in self.columns(self.names.one(given))
        ]
        return self._agreed(given, readings).to_numpy()

    def column(self, name: str) -> tuple[Column, Located]:
        """A column that only one file may have, and whose its rows are."""
        first, *others = self.columns(self.names.one(name))
        if others:
            raise self._clash(name, "and only one may have it")
        return first

    def columns(
        self, name: str, once: bool = True, is_outcome: bool = False
    ) -> Iterator[tuple[Column, Located]]:
        """The column in each file that has it, and whose its rows are."""
        places = self._places(name)
        if not places:
            raise PolyGeniusError(
                f"{name!r} is derived, but a column of a file is needed here.", "bad settings"
            )
        for table, column in places:
            values = table.column(column)
            located = self.locate(table, ROLE, once)
            self.files.used(table, ROLE, [column])
            is_plink = table.suffix in _PLINK_FILES
            missing = plink_missing(values, is_outcome) if is_plink else []
            yield values.without([*missing, *chain(*self._declared(name))]), located

    def _declared(self, name: str) -> list[list[str]]:
        """The lists under ``missing`` that apply to a column."""
        given = self.trait.missing
        return [given[glob] for glob in given if glob == "*" or name in self.names.fitting(glob)]

    def _typed(
        self, column: Column, is_outcome: bool
    ) -> np.ndarray | pd.api.extensions.ExtensionArray:
        trait, name = self.trait, column.name
        is_label, declared = self.is_listed(name, trait.categorical), self._declared(name)
        values = as_variable(column, is_label)
        is_settled = is_label or [] in declared or (is_outcome and is_plink_coded(column))
        if isinstance(values, np.ndarray) and not is_settled:
            refuse_codes(column, self.is_listed(name, trait.missing.keys() - {"*"}))
        timed = trait.outcome or trait.follow_up
        if column.is_duration and timed and timed.time and self.is_listed(name, [timed.time]):
            return self.times(column)
        return values

    def _comparable(self, name: str) -> pd.Series:
        """A column as dates if that is what it holds, and else as a :meth:`variable`."""
        if not are_dates(self.labels(name)):
            return self.variable(name)
        return pd.Series(as_dates(self.days(name, name)), self.roster.index)

    def _places(self, name: str) -> list[Place]:
        return [Place(table, name) for table, names in self._tables.items() if name in names]

    def _aligned(
        self, values: np.ndarray | pd.api.extensions.ExtensionArray, located: Located
    ) -> pd.Series:
        taken = pd.api.extensions.take(values, located.rows, allow_fill=True)
        return pd.Series(taken, index=self.roster.index)

    def _agreed(self, name: str, readings: list[pd.Series]) -> pd.Series:
        """One column from its copies in several files, which must not contradict each other."""
        if len(readings) == 1:
            return readings[0]
        merged = reduce(pd.Series.combine_first, (each.astype(object) for each in readings))
        for each in readings:
            differs = each.notna() & (each.astype(object).where(each.notna(), None) != merged)
            if differs.any():
                raise self._clash(name, f"which disagree about the id {differs.idxmax()!r}")
        kinds = {each.dtype.name for each in readings}
        return merged.astype(kinds.pop() if len(kinds) == 1 else "category")

    def _clash(self, name: str, problem: str) -> PolyGeniusError:
        paths = " and ".join(str(place.table.path) for place in self._places(self.names.one(name)))
        return PolyGeniusError(
            f"The column {name!r} is in {paths}, {problem}. Pick each file's columns with "
            "{file: FILE, columns: [...]}.",
            "files disagree",
        )

    def _derived(self, name: str) -> pd.Series:
        """While it is computed, its name means the file's column, so `age: age / 10` works."""
        if len(self._deriving) >= DEEPEST_DERIVED:
            raise PolyGeniusError(
                f"{self._deriving[0]!r} is derived through more than {DEEPEST_DERIVED} other "
                "columns, which is the limit. Write it in fewer steps.",
                "too large",
            )
        if name not in self._results:
            self._deriving.append(name)
            try:
                self._results[name] = self._compute(name)
            finally:
                self._deriving.pop()
        return self._results[name]

    def _compute(self, name: str) -> pd.Series:
        recipe = self.trait.derive[name]
        if recipe.expression:
            values = self.evaluate(recipe.expression)
            if values.dtype.kind == "f":  # a division by zero gives no value
                return values.where(np.isfinite(values))
            return values.astype("category") if values.dtype == object else values
        days = self.days(str(recipe.to), f"derive.{name}.to") - self._birth(recipe.years_from)
        years = np.where(np.isfinite(days), days / DAYS_PER_YEAR, np.nan)
        return pd.Series(years, index=self.roster.index)

    def _birth(self, names: list[str]) -> np.ndarray:
        years = self.labels(names[0])
        if len(names) == 1 and not years.cat.categories.str.fullmatch(r"\d{4}(\.0)?").all():
            return self.days(names[0], "years_from")
        months = as_labels(self.variable(names[1])) if names[1:] else None
        return middle_of(years, months, " and ".join(names))

    def _is_name(self, text: str) -> bool:
        """Whether a text is meant as one column's name, perhaps a misspelt one."""
        return bool(self.names.find(text)) or not _OPERATOR.search(text)

    def _places_read(self, text: str) -> Iterator[Place]:
        texts, seen = [text], set()
        for text in texts:
            names = self.names.fitting(text)
            if not names:
                with suppress(PolyGeniusError):  # reported when the column is asked for
                    names = [name for each in columns_in(text) for name in self.names.find(each)]
            for name in names:
                if (recipe := self.trait.derive.get(name)) and name not in seen:
                    seen.add(name)
                    texts += filter(None, [recipe.expression, *recipe.years_from, recipe.to])
                else:
                    yield from self._places(name)

    def _only_events(self, table: Table) -> bool:
        """A file of deaths lists only some people, so it never says who is in the study."""
        follow_up = self.trait.follow_up
        patterns = [*follow_up.death, *follow_up.lost] if follow_up else []
        events = {name for pattern in patterns for name in self.names.fitting(pattern)}
        wanted = {column for each, column in self._wanted if each is table}
        return wanted <= events and bool(events & self._tables[table])


def _named_in(trait: TraitSettings) -> list[str]:
    """Every name, glob or expression in the settings that reads a participant column."""
    named = [*trait.covariates, *trait.strata, *trait.adjust_for]
    named += filter(None, [trait.ancestry, trait.family, trait.include])
    named += filter(None, [trait.age_at_entry, trait.clinical_risk])
    if outcome := trait.outcome:
        named += filter(None, [outcome.column, outcome.time, outcome.status])
    else:
        named += _named_in_follow_up(trait)
    for source in trait.diagnoses:
        named += filter(None, [source.reported, "p53_i*" if source.codes else None])
        if not source.file:
            named += filter(None, [*source.columns, source.codes, source.date_columns])
    return named


def _named_in_follow_up(trait: TraitSettings) -> list[str]:
    if not (given := trait.follow_up):
        return []
    bounds = [str(each.value or each.by) for each in (given.start, given.end) if each]
    return [*given.death, *given.lost, *bounds, *filter(None, [given.time, given.died])]


def open_participants(trait: TraitSettings, files: Files) -> Participants | None:
    """The participants, or None if one of their files has a problem, which ``files`` then holds."""
    tables: dict[Table, list[str]] = {}
    before = len(files.problems)
    for how in trait.participants:
        for path in expand(how.file):
            with files.carrying_on():
                table = files.table(path, how, ROLE)
                known = {name for names in tables.values() for name in names}
                ids = [
                    name
                    for name in (table.id_name, table.family_name)
                    if name and name not in known
                ]
                tables[table] = [*table.picked(how.columns), *ids]
    if len(files.problems) == before:
        with files.carrying_on():
            _require_id_exists(trait.id, list(tables))
            return Participants(trait, files, tables)
    return None


def _require_id_exists(name: str | None, tables: list[Table]) -> None:
    """The usual names stand in for one another, but must not hide a misspelt one."""
    is_usual = plain(name or "id") in map(plain, USUAL_IDS)
    if name and not is_usual and not any(table.names.find(name) for table in tables):
        raise PolyGeniusError(
            f"{tables[0].path} has no column of ids named {name!r}. "
            + suggest(name, tables[0].names.names),
            "no column of ids",
        )
