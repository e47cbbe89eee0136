"""Bootstrap draws as counts."""

import numpy as np

from polygenius_lib.kernels.options import kernel


@kernel
def tally(draws: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> None:
    """Add to ``counts[person, replicate]``. Each replicate takes the next of ``totals`` draws."""
    start = 0
    for replicate in range(len(totals)):
        for person in draws[start : start + totals[replicate]]:
            counts[person, replicate] += 1
        start += totals[replicate]
