"""The scores that passed screening, standardised for a model's people a few at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from polygenius_lib.stats import matrices
from polygenius_lib.stats.design import Term
from polygenius_lib.stats.threads import map_in_threads
from polygenius_lib.study.layers import Bulk, Layer, values_of


@dataclass(frozen=True, eq=False)
class Candidates:
    """The scores of a ``layer`` that have these ``names``, for the people at ``rows``."""

    layer: Layer
    names: list[str]
    fills: Mapping[str, Bulk]
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.names)

    def read(
        self, places: Sequence[int] | np.ndarray, into: np.ndarray, jobs: int | None = 1
    ) -> list[Term]:
        """Fill a row of ``into`` with each of these scores, and tell their means and SDs."""
        each_score = zip(places, into, strict=True)
        return list(map_in_threads(lambda each: self._standardise(*each), each_score, jobs))

    def _standardise(self, place: int, into: np.ndarray) -> Term:
        name = self.names[place]
        given = np.ascontiguousarray(values_of(self.layer, name))
        [values] = matrices.take(matrices.as_rows(given[None]), self.rows, "one score")
        if name in self.fills:
            self.fills[name].fill(values)
        mean = values.mean()
        values -= mean
        sd = np.sqrt(values @ values / (len(values) - 1)) or 1.0
        np.multiply(values, 1 / sd, out=into, casting="same_kind")
        return Term(name, None, mean, sd)
