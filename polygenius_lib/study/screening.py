"""Which scores can be judged. Decided on the tuning set alone."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.errors import PolyGeniusError

FEWEST_DISTINCT_VALUES = 4


class Screened(NamedTuple):
    """The scores that stay, who has all of them, and why the others went."""

    kept: list[str]
    complete: np.ndarray
    diagnostics: list[Diagnostic]


def screen_scores(scores: pd.DataFrame, judged: np.ndarray, max_missing: float = 0.05) -> Screened:
    """Drop scores that are too often missing, or nearly constant, among the ``judged`` people.

    ``complete`` covers everyone, judged or not: every score is compared on the same people.
    """
    kept, dropped = [], []
    complete = np.ones(len(scores), dtype=bool)
    for name in scores.columns:
        values = scores[name].to_numpy()
        finite = np.isfinite(values)
        if np.count_nonzero(judged & ~finite) > max_missing * np.count_nonzero(judged):
            reason = f"Dropped: missing or infinite for over {max_missing * 100:g}% of people."
            dropped.append(Diagnostic("score_missing", reason, name, "scores"))
        elif _nearly_constant(values[judged & finite]):
            reason = "Dropped: it has three or fewer distinct values."
            dropped.append(Diagnostic("score_constant", reason, name, "scores"))
        else:
            kept.append(name)
            complete &= finite
    if not kept:
        reasons = "".join(f" {each.model}: {each.message}" for each in dropped[:3])
        raise PolyGeniusError(
            f"No score can be used.{reasons} Check the scores, or raise `max_missing`.",
            "no usable score",
        )
    return Screened(kept, complete, dropped)


def _nearly_constant(values: np.ndarray) -> bool:
    # The first few values settle it for nearly every score.
    return all(len(pd.unique(part)) < FEWEST_DISTINCT_VALUES for part in (values[:64], values))
