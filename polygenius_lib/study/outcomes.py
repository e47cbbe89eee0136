"""What is predicted: a binary or continuous outcome, or a time to diagnosis."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError, require_known, suggest
from polygenius_lib.stats.response import CENSORED, COMPETING, DIAGNOSED, Response
from polygenius_lib.study.expressions import evaluate_expression
from polygenius_lib.study.sampling import Sampling

_CONTROL_OF: dict[object, object] = {
    1: 0,
    2: 1,
    "true": "false",
    "t": "f",
    "case": "control",
    "yes": "no",
    "y": "n",
}
PLINK_MISSING = -9


@dataclass(frozen=True)
class Outcome:
    """A binary or continuous outcome; see :func:`outcome`."""

    column: str
    type: Literal["binary", "continuous"] | None = None
    event: object = None
    prevalence: float | None = None
    sampling: Sampling | None = None

    @property
    def label(self) -> str:
        return self.column

    def resolve(self, samples: pd.DataFrame) -> Response:
        """Each person's value: 1 for a case, 0 for a control, or the measurement; else NaN."""
        values = _comparable(evaluate_expression(self.column, samples))
        seen = set(values.dropna().unique())
        if self.type != "continuous":
            is_plink = seen <= {0, 1, 2, PLINK_MISSING}
            coded = values.mask(values == PLINK_MISSING) if is_plink else values
            case = self._case_value(seen - {PLINK_MISSING} if is_plink else seen)
            if case is not None:
                cases = np.where(coded.isna(), np.nan, coded == case)
                return Response("binary", cases, prevalence=self.prevalence)
        return Response("continuous", self._measurement(values))

    def _case_value(self, seen: set[object]) -> object:
        """The value that marks a case, or None for a measurement."""
        if self.event is not None:
            event = _comparable(pd.Series([self.event])).iloc[0]
            if event not in seen and len(seen) > 1:
                raise PolyGeniusError(
                    f"Nobody has the event {self.event!r} in {self.column!r}. "
                    + suggest(self.event, sorted(map(str, seen))),
                    "unclear outcome coding",
                )
            return event
        for case, control in _CONTROL_OF.items():
            if seen <= {case, control}:
                return case
        is_text = any(isinstance(value, str) for value in seen)
        if is_text or len(seen) == 2 or seen == {0, 1, 2} or self.type or self.prevalence:
            shown = ", ".join(sorted(map(str, seen))[:6])
            raise PolyGeniusError(
                f"The outcome {self.column!r} holds {shown}, so it is unclear who is a case. Name "
                "the value of a case with `event:`, or give `type: continuous` for a measurement.",
                "unclear outcome coding",
            )
        return None

    def _measurement(self, values: pd.Series) -> np.ndarray:
        numbers = _numbers(values, self.column)
        others = numbers[~np.isnan(numbers) & (numbers != PLINK_MISSING)]
        if (numbers == PLINK_MISSING).any() and (others > 0).all():
            raise PolyGeniusError(
                f"The outcome {self.column!r} holds -9 among positive values. Does it mean "
                "missing? If so, mark it as missing.",
                "unclear outcome coding",
            )
        return numbers


@dataclass(frozen=True)
class Surv:
    """A time to diagnosis with competing events; see :func:`surv`."""

    time: str
    status: str
    unit: str = "days"

    @property
    def label(self) -> str:
        return self.status

    def resolve(self, samples: pd.DataFrame) -> Response:
        """Each person's time and status (0, 1 or 2); NaN for both where either is missing."""
        time = _numbers(evaluate_expression(self.time, samples), self.time)
        code = _numbers(evaluate_expression(self.status, samples), self.status)
        for name, is_wrong, cure in (
            (self.time, time < 0, "Count time from entry, and leave out prevalent cases."),
            (
                self.status,
                (code < 0) | (code > np.floor(code)),
                "Use 0 for censored and 1 for the event.",
            ),
        ):
            if is_wrong.any():
                raise PolyGeniusError(
                    f"{name!r} holds an impossible value in {is_wrong.sum():,} rows. {cure}",
                    "unclear outcome coding",
                )
        missing = np.isnan(time) | np.isnan(code)
        status = np.select(
            [missing, code == 0, code == 1], [np.nan, CENSORED, DIAGNOSED], COMPETING
        )
        return Response("time_to_event", status, time=np.where(missing, np.nan, time))


def outcome(
    column: str,
    *,
    type: Literal["binary", "continuous"] | None = None,
    event: object = None,
    prevalence: float | None = None,
    sampling: Sampling | None = None,
) -> Outcome:
    """Describe a binary or continuous outcome.

    Parameters
    ----------
    column
        A column of the study's samples, or an expression such as ``"status == 'case'"``.
    type
        Inferred unless given. 0/1, true/false, case/control, yes/no and PLINK's 1/2 (with -9 for
        missing) are binary; other numbers are continuous.
    event
        The value that marks a case. Every other value that is not missing marks a control.
    prevalence
        The share of the population that is ever a case, for the liability scale, and for the
        absolute risks of a case-control study.
    sampling
        ``"cohort"`` or ``"case_control"``. Unless given, it is the latter where cases are over
        twice as common as the prevalence.
    """
    require_known([type or "binary"], ["binary", "continuous"], "outcome type")
    require_known([sampling or "cohort"], ["cohort", "case_control"], "sampling")
    if prevalence is not None and not 0 < prevalence < 1:
        raise PolyGeniusError(f"A prevalence lies between 0 and 1, unlike {prevalence}.")
    if type == "continuous" and (event is not None or prevalence is not None):
        raise PolyGeniusError("A continuous outcome has no `event` or `prevalence`. Remove them.")
    return Outcome(column, type, event, prevalence, sampling)


def surv(time: str, status: str, *, unit: str = "days") -> Surv:
    """Describe a time to diagnosis.

    ``status`` is 0 for censored and 1 for the event; any other code competes, as death does.
    ``unit`` names the unit of ``time`` in text and figures.
    """
    return Surv(time, status, unit)


def as_outcome(given: str | Outcome | Surv) -> Outcome | Surv:
    """A column name or expression as an outcome; an outcome as it is."""
    return outcome(given) if isinstance(given, str) else given


def _comparable(values: pd.Series) -> pd.Series:
    """Floats if every value is a number, else trimmed lower-case text."""
    if pd.api.types.is_numeric_dtype(values):
        return pd.Series(values.to_numpy(dtype=float, na_value=np.nan))
    codes, distinct = pd.factorize(values)
    words = pd.Series(distinct.astype(str)).str.strip().str.lower()
    numbers = pd.to_numeric(words.replace({"true": "1", "false": "0"}), errors="coerce")
    return (numbers.astype(float) if numbers.notna().all() else words).reindex(codes)


def _numbers(values: pd.Series, name: str) -> np.ndarray:
    comparable = _comparable(values)
    if comparable.dtype != float:
        word = comparable[pd.to_numeric(comparable, errors="coerce").isna()].dropna().iloc[0]
        raise PolyGeniusError(
            f"{name!r} must hold numbers, but holds {word!r}. Recode it or mark it as missing.",
            "unclear outcome coding",
        )
    return comparable.where(np.isfinite(comparable)).to_numpy()
