"""Logistic regression's residuals and gradient."""

import numpy as np

from polygenius_lib.kernels.exponential import exp
from polygenius_lib.kernels.options import ordered_kernel
from polygenius_lib.kernels.products import BLOCK, combine_block, project_block


@ordered_kernel
def to_residuals(risk: np.ndarray, case: np.ndarray) -> None:
    """Turn log odds into outcome minus probability, in place."""
    for i in range(len(risk)):
        risk[i] = case[i] - 1.0 / (1.0 + exp(-risk[i]))


@ordered_kernel
def gradients(
    design: np.ndarray,
    scores: np.ndarray,
    coefficients: np.ndarray,
    case: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add to ``totals`` the gradient of each score's model, reading the design once."""
    scratch = np.empty(BLOCK)
    for start in range(0, len(case), BLOCK):
        outcome = case[start : start + BLOCK]
        work = scratch[: len(outcome)]
        for m in range(len(scores)):
            score = scores[m, start : start + BLOCK]
            combine_block(design, start, score, coefficients[m], work)
            to_residuals(work, outcome)
            project_block(design, start, score, work, totals[m])
