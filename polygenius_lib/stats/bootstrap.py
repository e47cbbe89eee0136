"""The paired bootstrap of R², for many scores at once.

A correlation needs only a few sums, and the sums of a resample are each person's terms times how
often they were drawn. So every replicate of every score comes from one matrix product.
"""

from typing import NamedTuple

import numpy as np

from polygenius_lib.kernels.resampling import tally
from polygenius_lib.stats.threads import map_in_threads

# Each block of people and batch of replicates has its own random stream, whichever thread runs it.
_BLOCK = 2048
_BATCH = 1000
_ROUNDING = 1e-12  # a spread under this share of the sum of squares is that of a constant


class Replicates(NamedTuple):
    """A row per score and a column per replicate; NaN where a resample has no spread.

    Each is among the people drawn who have that score.
    """

    score: np.ndarray
    reference: np.ndarray
    outcome_mean: np.ndarray


def resample_r_squared(
    scores: np.ndarray, rows: np.ndarray, reference: int, values: np.ndarray, count: int, seed: int
) -> Replicates:
    """The R² of ``values`` on each score and on the reference, in ``count`` resamples.

    Parameters
    ----------
    scores
        A row per score. What is not finite is missing.
    rows
        The columns of ``scores`` to resample: people who have the outcome and the reference.
    reference
        The row of ``scores`` that is the reference.
    values
        The outcome of each of ``rows``.
    """
    centres = np.array([_centre(score, rows) for score in scores])[:, None]
    middle = float(np.median(values))
    starts = np.arange(0, len(rows), _BLOCK)
    shares = np.diff(starts, append=len(rows)) / len(rows)

    def batch(first: int) -> Replicates:
        size = min(_BATCH, count - first)
        totals = np.random.default_rng([seed, first]).multinomial(len(rows), shares, size).T

        def block_sums(block: int) -> _Sums:
            people = slice(starts[block], starts[block] + _BLOCK)
            rng = np.random.default_rng([seed, first, block + 1])
            counts = _counts(rng, len(rows[people]), totals[block])
            return _sums(
                scores[:, rows[people]] - centres, reference, values[people] - middle, counts
            )

        blocks = map_in_threads(block_sums, range(len(starts)), None if len(starts) > 1 else 1)
        sums = next(blocks)
        for more in blocks:
            for total, part in zip(sums, more, strict=True):
                total += part
        return _replicates(sums, middle)

    return Replicates(*np.concatenate([batch(first) for first in range(0, count, _BATCH)], axis=2))


class _Sums(NamedTuple):
    """Per replicate, with x for a score, r for the reference and y for the outcome."""

    own: np.ndarray  # x, x² and xy, for each score
    shared: np.ndarray  # 1, y, y², r, r² and ry, over everyone
    lacking: np.ndarray  # the same six for each score, over the people who lack it


def _centre(score: np.ndarray, rows: np.ndarray) -> float:
    """A typical value. Sums of squares about it lose no digits to a shift or an outlier."""
    for some in (rows[:: len(rows) // 100 + 1], rows):
        known = score[some][np.isfinite(score[some])]
        if len(known):
            return float(np.median(known))
    return 0.0


def _counts(rng: np.random.Generator, people: int, totals: np.ndarray) -> np.ndarray:
    counts = np.zeros((people, len(totals)), np.uint8)  # a count is 1 on average
    tally(rng.integers(people, size=totals.sum(), dtype=np.uint16), totals.copy(), counts)
    return counts.astype(float)


def _sums(x: np.ndarray, reference: int, y: np.ndarray, counts: np.ndarray) -> _Sums:
    missing = ~np.isfinite(x)
    x[missing] = 0
    r = x[reference]
    shared = np.array([np.ones(len(y)), y, y * y, r, r * r, r * y])
    lacking = np.zeros((len(x), len(shared), counts.shape[1]))
    for score in np.flatnonzero(missing.any(axis=1)):
        people = np.flatnonzero(missing[score])
        np.matmul(shared[:, people], counts[people], out=lacking[score])
    products = np.concatenate([shared, x, x * x, x * y]) @ counts
    return _Sums(products[len(shared) :].reshape(3, len(x), -1), products[: len(shared)], lacking)


def _replicates(sums: _Sums, middle: float) -> Replicates:
    x, xx, xy = sums.own
    n, y, yy, r, rr, ry = (sums.shared - sums.lacking).transpose(1, 0, 2)

    def spread(total: np.ndarray, squares: np.ndarray, scale: np.ndarray) -> np.ndarray:
        about_mean = squares - total**2 / n
        return np.where(about_mean > _ROUNDING * scale, about_mean, np.nan)

    with np.errstate(divide="ignore", invalid="ignore"):
        outcome = spread(y, yy, sums.shared[2])
        return Replicates(
            (xy - x * y / n) ** 2 / (spread(x, xx, xx) * outcome),
            (ry - r * y / n) ** 2 / (spread(r, rr, sums.shared[4]) * outcome),
            y / n + middle,
        )
