"""Fixed grids, coarsened until no step rests on a handful of people."""

import numpy as np


def round_step(span: float, most_steps: int) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that covers ``span`` in so many steps.

    >>> round_step(30, 4), round_step(0.3, 20)
    (10.0, 0.02)
    """
    unit = 10.0 ** np.floor(np.log10(span / most_steps))
    return float(next(unit * size for size in (1, 2, 5, 10) if unit * size * most_steps >= span))


def counts_between(values: np.ndarray, cuts: np.ndarray, kinds: list[np.ndarray]) -> np.ndarray:
    """For each kind of person (a mask), how many lie below, between and from the ``cuts`` up."""
    bins = np.searchsorted(cuts, values, side="right")
    return np.array([np.bincount(bins[kind], minlength=len(cuts) + 1) for kind in kinds])


def safe_cuts(counts: np.ndarray, min_cell: int, allow_none: bool = False) -> list[int]:
    """Which cuts between the columns of ``counts`` leave ``min_cell`` of each row in every part.

    With ``allow_none`` a part may also have nobody of a kind.

    >>> safe_cuts(np.array([[2, 3, 9, 5, 1]]), 5)
    [1, 2]
    """
    below = counts.cumsum(axis=1)
    kept, start = [], np.zeros(len(counts))
    for cut in range(counts.shape[1] - 1):
        parts = np.concatenate([below[:, cut] - start, below[:, -1] - below[:, cut]])
        if np.all((parts >= max(min_cell, 1)) | (allow_none & (parts == 0))):
            kept.append(cut)
            start = below[:, cut]
    return kept
