"""P-values adjusted for many tests, under R's names for the methods."""

import numpy as np

_STATSMODELS_NAMES = {
    "holm": "holm",
    "hochberg": "simes-hochberg",
    "hommel": "hommel",
    "bonferroni": "bonferroni",
    "BH": "fdr_bh",
    "BY": "fdr_by",
    "fdr": "fdr_bh",
}
ADJUSTMENTS = (*_STATSMODELS_NAMES, "none")


def adjust_p_values(p_values: np.ndarray, method: str) -> np.ndarray:
    """As R's ``p.adjust``: a missing p-value stays missing, and does not count as a test.

    >>> adjust_p_values(np.array([0.01, np.nan, 0.04]), "bonferroni")
    array([0.02,  nan, 0.08])
    """
    adjusted = np.array(p_values, dtype=float)
    tested = ~np.isnan(adjusted)
    if method != "none" and tested.sum() > 1:
        from statsmodels.stats.multitest import multipletests

        adjusted[tested] = multipletests(adjusted[tested], method=_STATSMODELS_NAMES[method])[1]
    return adjusted
