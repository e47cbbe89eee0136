"""A table's numbers, sorted by what they are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from polygenius_lib.disclosure import columns
from polygenius_lib.disclosure.rounding import are_rounded
from polygenius_lib.metrics import Metric, metric_named


@dataclass(frozen=True)
class Measure:
    """A column of estimates, and those that give their errors."""

    value: str
    lower: str | None = None
    upper: str | None = None
    se: str | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.value, self.lower, self.upper, self.se) if name]


@dataclass(frozen=True)
class Estimates:
    """A column of estimates with their errors. A ratio's ``se`` is that of its log."""

    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    se: np.ndarray

    def times(self, factor: np.ndarray) -> "Estimates":
        return Estimates(self.value * factor, self.lower * factor, self.upper * factor, self.se)

    def inverted(self) -> "Estimates":
        """The reciprocals of those that are above 0."""
        ends = np.array([self.value, self.upper, self.lower])
        value, lower, upper = np.where(ends > 0, 1 / ends, np.nan)
        return Estimates(value, lower, upper, self.se)

    def where(self, rows: np.ndarray, other: "Estimates") -> "Estimates":
        """These estimates in ``rows``, and the ``other`` ones elsewhere."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Estimates(*(np.where(rows, *pair) for pair in pairs))


class Numbers:
    """The exact numbers of ``table``, but for the columns that are ``labels``."""

    def __init__(self, table: pd.DataFrame, labels: list[str], min_cell: int) -> None:
        self.table, self.min_cell = table, min_cell
        found = {name: _numbers_in(table[name]) for name in table if name not in labels}
        self.values = {name: each for name, each in found.items() if each is not None}
        self.counts = [name for name in columns.COUNTS if name in self.values]
        self.measures = self._measures()
        self.p_values = [name for name in columns.P_VALUES if name in self.values]
        # Any table of people may have an "age" or a "time", and `groupby().count()` keeps its name.
        usual = columns.KEYS if self.measures or self.counts else ()
        self.keys = [name for name in (*usual, *columns.declared(table, "keys")) if name in table]
        known = {*self.counts, *self.p_values, *self.keys}
        known.update(name for measure in self.measures for name in measure.names)
        self.undeclared = [name for name in self.values if name not in known]

    def first(self, *names: str | None) -> np.ndarray:
        """The first of these columns that the table has; all missing if it has none."""
        present = (self.values[name] for name in names if name in self.values)
        return next(present, np.full(len(self.table), np.nan))

    @cached_property
    def total(self) -> np.ndarray:
        return self.first(*columns.TOTALS)

    @cached_property
    def cases(self) -> np.ndarray:
        return self.first(*columns.CASES)

    @cached_property
    def along(self) -> str | None:
        """The column of times or ages, if the rows are points of curves."""
        names = (name for name in ("time", "age") if name in self.keys and "at_risk" in self.table)
        return next(names, None)

    def of_metric(self, is_so: Callable[[Metric], object]) -> np.ndarray:
        """For each row, the answer to a question about its metric."""
        codes, metrics = self._metrics
        return np.array([bool(is_so(each)) for each in metrics], dtype=bool)[codes]

    @cached_property
    def are_means_of_splits(self) -> bool:
        return "method" in self.table and not self.counts and "fold" not in self.table

    @cached_property
    def are_shared(self) -> bool:
        """Whether the table has been shared before, and so has nothing left to disguise."""
        multiples = (np.nansum(self.values[name] % self.min_cell) == 0 for name in self.counts)
        estimates = (self.values[name] for each in self.measures for name in each.names)
        return all(multiples) and all(map(are_rounded, estimates))

    @cached_property
    def _metrics(self) -> tuple[np.ndarray, list[Metric]]:
        names = self.table.get("metric", pd.Series("", self.table.index))
        codes, distinct = pd.factorize(names, use_na_sentinel=False)
        return codes, [metric_named(str(name)) for name in distinct]

    def _measures(self) -> list[Measure]:
        kinds = {name: pd.api.types.infer_dtype(self.table[name]) for name in self.values}
        inexact = [name for name, kind in kinds.items() if kind != "integer"]
        names = [name for name in columns.ESTIMATES if name in inexact]
        names += [name for name in columns.declared(self.table, "estimates") if name in self.values]
        names += [name for name in inexact if f"{name}_lower" in inexact]
        errors = [name if name in inexact else None for name in ("lower", "upper", "se")]
        if any(errors) and not names:
            names = inexact[: min(inexact.index(name) for name in errors if name)][-1:]
        measures = []
        for name in dict.fromkeys(names):
            own = [f"{name}_{end}" for end in ("lower", "upper")]
            if set(own) <= set(inexact):
                measures.append(Measure(name, *own))
            else:
                measures.append(Measure(name, *errors))
                errors = []
        return measures


def _numbers_in(column: pd.Series) -> np.ndarray | None:
    """A column's numbers, missing where a cell is anything else; None if it can have none."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind != "O" or pd.api.types.infer_dtype(column) in ("string", "boolean"):
        return None
    is_number = [isinstance(cell, Real) and not isinstance(cell, bool) for cell in column]
    values = column.astype(object).where(is_number, np.nan).to_numpy(float)
    return values if any(is_number) or column.name in columns.COUNTS else None
