"""What the rules must know of a cohort, since no table of results says it."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from polygenius_lib.disclosure import columns
from polygenius_lib.disclosure.rounding import is_small
from polygenius_lib.stats.incidence import counts_by
from polygenius_lib.stats.names import GROUPS
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import HORIZON_QUANTILE
from polygenius_lib.study.cohort import Cohort
from polygenius_lib.study.strata import EVERYONE

_NOBODY = Response("continuous", np.empty(0))
_OURS = {EVERYONE, *GROUPS, *columns.COUNTS, *columns.NAMES, *columns.KEYS, *columns.ESTIMATES}
_QUOTED = re.compile(r"""(?<!\w)(['"])(.+?)\1(?!\w)""")


class People:
    """The rare labels and the counts of a cohort. With no cohort, nothing is known."""

    def __init__(
        self, cohort: Cohort | None, min_cell: int, horizon: Callable[[], float | None]
    ) -> None:
        self._cohort, self._min_cell, self._horizon = cohort, min_cell, horizon
        self._sets = [cohort.tuning.samples, cohort.held_out.samples] if cohort else []

    def is_rare(self, label: object) -> bool:
        """Whether this is an id, or a level or a model's term that only a few people have."""
        if not isinstance(label, str):
            return False
        parts = {label, *label.split(":"), label.split("[T.")[-1].removesuffix("]")}
        return not parts.isdisjoint(self._rare_numbers) or any(map(self._is_named, parts))

    def is_rare_when_held_out(self, stratum: object) -> bool:
        return stratum in self._rare_when_held_out

    def without_rare(self, message: str, instead: str, is_of_a_few: bool = False) -> str:
        """The message with none of those labels between quotes, nor the first if it is of a few."""
        message = _QUOTED.sub(instead, message, count=1) if is_of_a_few else message
        return _QUOTED.sub(lambda found: instead if self._is_named(found[2]) else found[0], message)

    @cached_property
    def fitted(self) -> Response:
        """The outcomes of those to whom the models are fitted."""
        return next(filter(len, self._responses), _NOBODY)

    @cached_property
    def tested(self) -> Response:
        """The outcomes of those on whom the models are measured."""
        return self._responses[-1] if self._responses else _NOBODY

    @property
    def models_are_external(self) -> bool:
        return self._cohort is not None and self._cohort.mode == "external"

    def values_of(self, term: str) -> np.ndarray | None:
        """A number, or a level's indicator, among those tested; None for any other term."""
        for name, values in self._sets[-1].items() if self._sets else ():
            if term.startswith(f"{name}="):
                return (values.astype(str) == term.removeprefix(f"{name}=")).to_numpy(float)
            if term == name:
                return (
                    pd.to_numeric(values.astype(object), errors="coerce").dropna().to_numpy(float)
                )
        return None

    def cases_fitted(self, times: np.ndarray) -> np.ndarray:
        """The cases behind a risk that is predicted for each time; a missing one is the horizon."""
        response = self.fitted
        if response.time is None:
            return np.full(len(times), response.case.sum() if response.has_cases else 0)
        horizon = self._horizon() or np.quantile(response.time, HORIZON_QUANTILE)
        return counts_by(response[response.case], np.where(np.isnan(times), horizon, times))[0]

    @cached_property
    def _responses(self) -> list[Response]:
        return [self._cohort.outcome.resolve(s) for s in self._sets if len(s) and self._cohort]

    def _is_named(self, label: str) -> bool:
        rare, common = self._levels
        if label in rare or label in common or self._min_cell <= 1:
            return label in rare
        # Ids are looked up, since a set of a biobank's would take each page a second to build.
        indexes = [each.index for each in self._sets if each.index.dtype.kind == "O"]
        return any(
            label in ids or label.removeprefix(f"{ids.name or 'index'}=") in ids for ids in indexes
        )

    @cached_property
    def _levels(self) -> tuple[set[str], set[str]]:
        labels = [each.select_dtypes(exclude="number") for each in self._sets if len(each)]
        everyone = pd.concat(labels, ignore_index=True) if labels else pd.DataFrame()
        return _levels(everyone, self._min_cell)

    @cached_property
    def _rare_numbers(self) -> set[str]:
        fitted = next(filter(len, self._sets), pd.DataFrame()).select_dtypes("number")
        return {
            str(name)
            for name, values in fitted.items()
            if name not in _OURS and picks_out_a_few(values, self._min_cell)
        }

    @cached_property
    def _rare_when_held_out(self) -> set[str]:
        """A stratum does not say of which column it is, so a label counts if any has few of it."""
        return _by_size(self._sets[-1], self._min_cell)[0] - _OURS if self._sets else set()


def picks_out_a_few(numbers: pd.Series, min_cell: int) -> bool:
    """Whether a number is the same for all but a few, and so marks them as a rare level would."""
    known = numbers.to_numpy(float, na_value=np.nan)
    known = known[~np.isnan(known)]
    # If all but a few are alike, so are most of any twice as many.
    commonest = np.median(known[: 2 * min_cell + 1]) if len(known) else 0
    return bool(is_small(np.count_nonzero(known != commonest), min_cell))


def _levels(people: pd.DataFrame, min_cell: int) -> tuple[set[str], set[str]]:
    """The rare labels, and those that can never be.

    A rare one is there as ``column=level``, and as ``level`` unless another column has many of it.
    """
    rare, common = _by_size(people, min_cell)
    return rare - common - _OURS, common | _OURS


def _by_size(people: pd.DataFrame, min_cell: int) -> tuple[set[str], set[str]]:
    rare, common = set[str](), set[str]()
    for name, values in people.select_dtypes(["object", "string", "category", "bool"]).items():
        sizes = values.value_counts()
        levels, few = sizes.index.astype(str), sizes.to_numpy() < min_cell
        rare.update(levels[few], f"{name}=" + levels[few])
        common.update(levels[~few])
    return rare, common
