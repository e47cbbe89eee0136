"""The record of everything that an analysis dropped, failed to compute or corrected."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd


class Diagnostic(NamedTuple):
    """One remark. A count of people goes in ``people``, never in ``message``.

    That lets a shared table hide a small count without parsing any text.
    """

    code: str
    message: str
    model: str = ""
    analysis: str = ""
    outcome: str = ""
    stratum: str = ""
    people: int | None = None


def diagnostics_table(remarks: Iterable[Diagnostic]) -> pd.DataFrame:
    """The remarks as a table, which has the same columns when it is empty."""
    table = pd.DataFrame(list(remarks), columns=Diagnostic._fields)
    order = ["analysis", "outcome", "stratum", "model", "code", "message", "people"]
    return table[order].astype({"people": "Int64"})
