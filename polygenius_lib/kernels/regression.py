"""The gradients of logistic and linear regression."""

import numpy as np

from polygenius_lib.kernels.options import ordered_kernel
from polygenius_lib.kernels.products import (
    BLOCK,
    TILE,
    Models,
    Window,
    combine_block,
    project_block,
    tile,
)


@ordered_kernel
def to_residuals(values: np.ndarray, outcomes: np.ndarray, are_odds: bool) -> None:
    """Turn odds, or else predictions, into residuals: as many as there are outcomes, in place."""
    one = values.dtype.type(1)
    for i in range(len(outcomes)):
        values[i] = outcomes[i] - (values[i] / (one + values[i]) if are_odds else values[i])


@ordered_kernel
def gradients(models: Models, outcomes: np.ndarray, is_logistic: bool, totals: np.ndarray) -> None:
    """Add to ``totals`` the gradient of each score's model, reading the design once."""
    work = Window(np.zeros((TILE, BLOCK), outcomes.dtype), tile(0, TILE), 0)
    for start in range(0, len(outcomes), BLOCK):
        outcome = outcomes[start : start + BLOCK]
        for m in range(0, len(totals), TILE):
            rows = tile(m, len(totals))
            combine_block(models, rows, start, len(outcome), is_logistic, work)
            for k in range(min(TILE, len(totals) - m)):
                to_residuals(work.table[k], outcome, is_logistic)
            scores = Window(models.scores, rows, start)
            project_block(models.design, scores, work, len(outcome), rows, totals)
