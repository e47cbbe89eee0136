"""A ROC curve that is safe to publish."""

import numpy as np

from polygenius_lib.stats.pooling import safe_cuts

_SEGMENTS = 40


def coarse_roc(risk: np.ndarray, case: np.ndarray, min_cell: int) -> list[tuple[float, float]]:
    """False and true positive rates, from (0, 0) to (1, 1).

    A full curve has a step for each case. These points lie on it, but between any two of them
    there are at least ``min_cell`` cases and as many controls.
    """
    cases, controls = np.sort(risk[case]), np.sort(risk[~case])
    if min(len(cases), len(controls)) < max(min_cell, 1):
        return []
    totals = np.array([len(controls), len(cases)])
    cuts = np.quantile(cases, np.linspace(1, 0, _SEGMENTS + 1)[1:-1], method="lower")
    above = totals - np.column_stack([np.searchsorted(each, cuts) for each in (controls, cases)])
    kept = above[safe_cuts(np.diff([[0, 0], *above, totals], axis=0).T, min_cell)]
    return [(float(x), float(y)) for x, y in np.array([[0, 0], *kept, totals]) / totals]
