"""Age as the time scale: people come under observation at their age at entry."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.stats.response import CENSORED, Response
from polygenius_lib.stats.survival import times_of
from polygenius_lib.stats.units import converted

OLDEST = 125
UKB_PREFIX = r"(p|f\.|n_|x(?=\d+[._]\d+[._]))?"  # before a field's number, in each export
# Names that can only mean the age at entry, and UK Biobank's two fields.
_START = r"entry|recruit(ment|ed)?|baseline|enrol+(ment|ed)?|assessment|start|index|inclusion|0"
_AGE_AT_ENTRY = re.compile(
    rf"age([\W_]?(at[\W_]?)?({_START}))?([\W_]?(years|yrs))?|({_START})[\W_]?age"
    rf"|{UKB_PREFIX}(21003|21022)([\W_]i?0.*)?",
    re.IGNORECASE,
)


def named_age_at_entry(columns: Iterable[str]) -> str | None:
    """The first column whose name says that it is the age at entry.

    >>> named_age_at_entry(["age_squared", "age_at_diagnosis", "Age at recruitment"])
    'Age at recruitment'
    """
    return next((name for name in columns if _AGE_AT_ENTRY.fullmatch(name)), None)


def on_age_scale(response: Response, unit: str, samples: pd.DataFrame, age: str) -> Response:
    """The response with ages for times. Whoever lacks an age, or any follow-up, is missing."""
    require_known([age], samples.columns, "column")
    if not pd.api.types.is_numeric_dtype(samples[age]):
        raise PolyGeniusError(f"The age at entry {age!r} must hold numbers.", "unusable ages")
    entry = samples[age].to_numpy(float, na_value=np.nan)
    # Rounded, so that 50 + 7/12 and 49 + 19/12 are tied.
    entry, exits = entry.round(8), (entry + converted(times_of(response), unit, "years")).round(8)
    known = response.known & (entry < exits)
    if np.any(entry[known] < 0) or np.any(exits[known] > OLDEST):
        raise PolyGeniusError(
            f"With {age!r} as the age at entry and times in {unit}, some people would be under 0 "
            f"or over {OLDEST}. Give ages in years, and times that are counted from entry.",
            "unusable ages",
        )
    return replace(
        response, values=np.where(known, response.values, np.nan), time=exits, entry=entry
    )


def between_ages(aged: Response, youngest: float, oldest: float = np.inf) -> Response:
    """The part of each person's follow-up that lies in (youngest, oldest]; missing if none does."""
    assert aged.entry is not None
    entry, exits = np.maximum(aged.entry, youngest), np.minimum(times_of(aged), oldest)
    values = np.where(times_of(aged) > oldest, CENSORED, aged.values)
    values = np.where(aged.known & (entry < exits), values, np.nan)
    return replace(aged, values=values, time=exits, entry=entry)


def followed_past(aged: Response, ages: np.ndarray) -> np.ndarray:
    """How many people are at risk just after each age."""
    assert aged.entry is not None
    entries, exits = np.sort(aged.entry), np.sort(times_of(aged))
    return entries.searchsorted(ages, "right") - exits.searchsorted(ages, "right")
