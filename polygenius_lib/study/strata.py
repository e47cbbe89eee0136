"""Everyone, and then each level of some columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.stats.design import MAX_LEVELS

EVERYONE = "all"


def strata_of(samples: pd.DataFrame, columns: Sequence[str]) -> dict[str, np.ndarray]:
    """Who is in each stratum, as a mask by label. The first is ``"all"``.

    Columns are taken one at a time, not crossed. A label is the level itself, or ``column=level``
    when there are several columns. A person whose level is missing is in ``"all"`` alone.

    >>> list(strata_of(pd.DataFrame({"sex": ["M", "F", None]}), ["sex"]))
    ['all', 'F', 'M']
    """
    require_known(columns, samples.columns, "column")
    strata = {EVERYONE: np.ones(len(samples), dtype=bool)}
    for column in columns:
        values = samples[column]
        if pd.api.types.infer_dtype(values) not in ("string", "categorical", "boolean", "empty"):
            raise PolyGeniusError(
                f"The column {column!r} cannot define strata: it is not text, categorical or "
                "boolean. Group its values first, with `pd.cut` or `.astype('category')`.",
                "unusable strata",
            )
        codes, levels = pd.factorize(values, sort=True)
        if len(levels) > MAX_LEVELS:
            raise PolyGeniusError(
                f"The column {column!r} has {len(levels):,} levels, and at most {MAX_LEVELS} can "
                "be strata. Group its levels, or choose another column.",
                "unusable strata",
            )
        for code, level in enumerate(map(str, levels)):
            if level == EVERYONE:
                raise PolyGeniusError(
                    f"The column {column!r} has a level called 'all', which is the name of the "
                    "stratum that holds everyone. Rename that level.",
                    "unusable strata",
                )
            strata[level if len(columns) == 1 else f"{column}={level}"] = codes == code
    return strata
