"""An outcome as arrays."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

Kind = Literal["dated", "binary", "continuous"]
CENSORED, DIAGNOSED, COMPETING = 0, 1, 2
DAYS_PER_YEAR = 365.25


@dataclass(frozen=True)
class Response:
    """One float per person, NaN where missing.

    ``values`` is the status (0, 1 or 2) of a dated trait, 1 or 0 for a binary one, or the
    measurement. Only a dated trait has ``time``.
    """

    kind: Kind
    values: np.ndarray
    time: np.ndarray | None = None
    prevalence: float | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> "Response":
        time = None if self.time is None else self.time[rows]
        return replace(self, values=self.values[rows], time=time)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def case(self) -> np.ndarray:
        return self.values == DIAGNOSED

    def as_binary(self) -> "Response":
        """Diagnosed or not, whenever that was."""
        return Response("binary", np.where(self.known, self.case, np.nan), None, self.prevalence)
