"""Shared tables as text files in which a spreadsheet finds no formula, and back."""

import io
import re

import pandas as pd

from polygenius_lib.disclosure import HIDDEN, columns

_TEXT = (*columns.NAMES, "stratum", "sex", "term")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def encode(table: pd.DataFrame) -> bytes:
    """The table as TSV. Text that would start a formula gets an apostrophe in front.

    >>> encode(pd.DataFrame({"model": ["=1+1"], "estimate": [-0.5]}))
    b"model\\testimate\\n'=1+1\\t-0.5\\n"
    """
    defused = table.rename(columns=_defuse)
    for name in defused.select_dtypes(exclude=["number", "bool"]):
        defused[name] = defused[name].astype(object).map(_defuse)
    return defused.to_csv(sep="\t", index=False, lineterminator="\n").encode()


def decode(content: bytes) -> pd.DataFrame:
    """The table that :func:`encode` was given, with names such as ``NA`` and ``0.05`` as text."""
    table = pd.read_csv(
        io.BytesIO(content),
        sep="\t",
        dtype=dict.fromkeys(_TEXT, str),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    for name in table.select_dtypes(object):
        cells = table[name].dropna().astype(str)
        is_count = name not in _TEXT and cells.str.fullmatch(rf"{HIDDEN}|\d+(\.0)?").all()
        table[name] = table[name].map(_restore_count if is_count else _restore)
    return table.rename(columns=_restore)


def _defuse(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.]+", str(cell)) else cell


def _restore(cell: object) -> object:
    return re.sub(f"^'(?={_FORMULA.pattern})", "", cell) if isinstance(cell, str) else cell


def _restore_count(cell: object) -> object:
    return int(float(cell)) if isinstance(cell, str) and cell != HIDDEN else cell
