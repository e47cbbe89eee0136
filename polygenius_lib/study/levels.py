"""A level of a covariate in which nobody falls ill, or everybody does, is a fault of design."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.stats.response import Response

MOST_EXPECTED = 20  # where fewer were expected, the level is merged with another


def require_mixed_levels(samples: pd.DataFrame, columns: Sequence[str], response: Response) -> None:
    """Raise if a large level has no cases or, for a binary trait, no controls.

    No coefficient can be fitted to it, and merging it would give women a risk of prostate cancer,
    or credit a score with the batch in which the cases were genotyped.
    """
    if not response.has_cases or not len(response):
        return
    exposure = np.ones(len(response)) if response.time is None else response.time
    classes = {"cases": response.case}
    if response.time is None:
        classes["controls"] = ~response.case
    for name in columns:
        column = samples[name]
        if pd.api.types.is_numeric_dtype(column) and (
            column.iloc[:64].nunique() > 2 or column.nunique() > 2
        ):
            continue
        codes, levels = pd.factorize(column)
        share = np.bincount(codes, exposure) / exposure.sum()
        for who, members in classes.items():
            expected = np.where(np.bincount(codes, members) == 0, share * members.sum(), 0)
            if expected.max() >= MOST_EXPECTED:
                raise _one_class(name, levels[expected.argmax()], who, expected.max())


def _one_class(column: str, level: object, lacking: str, expected: float) -> PolyGeniusError:
    value = f"{level:g}" if isinstance(level, float) else f"'{level}'"
    name = column if column.isidentifier() else f"`{column}`"
    return PolyGeniusError(
        f"There are no {lacking} where {column} is {value}, though about {expected:,.0f} were "
        f"expected, so no score can be judged there. Leave those people out, with "
        f'`include: "{name} != {value}"` under the trait. Join any other `include`, the '
        "study's too, to that one with `and`.",
        f"a covariate's level has no {lacking}",
    )
