"""Whether a column of a participant file holds numbers, truth values or labels."""

import numpy as np
import pandas as pd

from polygenius_lib.inputs.column import Column, matches
from polygenius_lib.inputs.names import plain
from polygenius_lib.study.outcomes import PLINK_MISSING

_NO_ANSWER = r"(?i)^(prefer\w* not to|do(n.?t| not) know|unknown$|missing$|refused$|PMI: )"


def as_variable(
    column: Column, is_label: bool = False
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """A column that is mostly numbers must be all numbers, unless the user says it holds labels."""
    if is_label and not np.isnan(column.distinct_numbers).any():
        return column.numbers()
    if not is_label:
        if column.lead_of_numbers >= 0:
            values = column.numbers(
                "Correct it, list it under `missing:`, or list the column under `categorical:`."
            )
            return np.where(np.isfinite(values), values, np.nan)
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


def refuse_codes(column: Column, is_declared: bool) -> None:
    """Ask what a column's codes mean. Once some are declared, a 9 or a 99 passes as a value."""
    codes = [code for code in column.missing_codes if not (is_declared and 0 < code < 900)]
    if codes:
        listed = f"[{', '.join(f'{code:.10g}' for code in codes)}]"
        is_code = np.isin(column.distinct_numbers, codes)
        _ask(column, is_code, "stands apart from the other values", listed)


def refuse_non_answers(column: Column) -> None:
    """Whoever gave no answer about the outcome is no control."""
    is_none = matches(column.distinct, _NO_ANSWER)
    if is_none.any():
        _ask(column, is_none, "is no answer", str(column.words[is_none].tolist()))


def refuse_plinks_zero(column: Column) -> None:
    """Among 0, 1 and 2, a 0 may be a missing phenotype, or a count."""
    if "0" in plink_missing(column, is_outcome=True):
        _ask(column, column.distinct_numbers == 0, "is PLINK's code for no phenotype", "[0]")


def _ask(column: Column, doubtful: np.ndarray, why: str, listed: str) -> None:
    column.refuse(
        doubtful,
        f"{why}. Does it mean missing? If so, add `missing: {{{column.name}: {listed}}}` to the "
        "study file; if not, the same with [].",
        "unclear missing values",
    )


def is_plink_coded(column: Column) -> bool:
    """Whether it holds only what PLINK writes for controls, cases and missing."""
    return bool(np.isin(column.distinct_numbers, [0, 1, 2, PLINK_MISSING]).all())


def plink_missing(column: Column, is_outcome: bool) -> list[str]:
    """The codes for missing that the formats .fam, .psam and .sample define."""
    name = plain(column.name)
    if name == "sex":
        return ["0", "-9"]
    if not (is_outcome or name.startswith("pheno")):
        return []
    return ["0", "-9"] if is_plink_coded(column) and 2 in column.distinct_numbers else ["-9"]
