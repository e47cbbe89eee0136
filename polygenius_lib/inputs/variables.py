"""Whether a column of a participant file holds numbers, truth values or labels."""

import numpy as np
import pandas as pd

from polygenius_lib.inputs.column import Column, matches
from polygenius_lib.inputs.names import plain
from polygenius_lib.study.outcomes import PLINK_MISSING

_LIKE_A_NUMBER = r"^[-+<>(£$€]*\d[\d.,' \x{a0}\x{202f}]*[%)]?$"


def as_variable(
    column: Column, is_label: bool, trust_minus_nine: bool
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """A column that is mostly numbers must be all numbers, unless the user says it holds labels."""
    numbers = column.distinct_numbers
    is_number = ~np.isnan(numbers)
    if is_label and is_number.all():
        return column.numbers()
    if not is_label:
        rows = np.bincount(column.codes + 1, minlength=len(numbers) + 1)[1:]
        if (
            is_number.all()
            or 2 * rows[is_number | matches(column.distinct, _LIKE_A_NUMBER)].sum() >= rows.sum()
        ):
            return _measurements(column, trust_minus_nine)
        folded = pd.Series(column.words).str.lower()
        if folded.isin(["true", "false"]).all():
            return pd.arrays.BooleanArray(
                column.spread((folded == "true").to_numpy(), False), column.codes < 0
            )
    return pd.Categorical.from_codes(column.codes, column.words)


def as_labels(values: pd.Series) -> pd.Series:
    """Any variable as a category of texts, in an order that no file's row order can change."""
    codes, distinct = pd.factorize(
        values.astype(object) if values.dtype == "category" else values, sort=True
    )
    if distinct.dtype.kind == "f":
        distinct = [np.format_float_positional(number, trim="-") for number in distinct]
    labels = pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object).astype(str))
    return pd.Series(labels, index=values.index)


def is_plink_coded(column: Column) -> bool:
    """Whether it holds only what PLINK writes for controls, cases and missing."""
    return bool(np.isin(column.distinct_numbers, [0, 1, 2, PLINK_MISSING]).all())


def plink_missing(column: Column) -> list[str]:
    """The codes for missing that the formats .fam and .psam define."""
    name = plain(column.name)
    if name == "sex":
        return ["0", "-9"]
    if not name.startswith("pheno"):
        return []
    return ["0", "-9"] if is_plink_coded(column) and 2 in column.distinct_numbers else ["-9"]


def _measurements(column: Column, trust_minus_nine: bool) -> np.ndarray:
    values = column.numbers(
        "Correct it, list it under `missing:`, or list the column under `categorical:`."
    )
    is_code = column.distinct_numbers == PLINK_MISSING
    if not trust_minus_nine and (column.distinct_numbers[~is_code] > 0).all():
        column.refuse(
            is_code,
            "stands among values that are all positive. Does it mean missing? If so, add "
            f"`missing: {{{column.name}: [-9]}}` to the study file; if not, the same with [].",
            "unclear missing values",
        )
    return np.where(np.isfinite(values), values, np.nan)
