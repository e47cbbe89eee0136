"""Which scores of a catalogue are cross-validated, and stand-ins for those that are not."""

import numpy as np
import pandas as pd

_WEAKEST = 20  # shortlisted scores, which the others are taken to resemble
_STAND_INS_AT_ONCE = 256
_MOST_METHODS = 100  # that lead: with a method for each score, all would be shortlisted


def shortlisted(z: np.ndarray, methods: pd.Series, size: int) -> np.ndarray:
    """The places of the strongest score tests, and of each method's strongest."""
    order = np.argsort(-np.nan_to_num(np.abs(z)), kind="stable")
    leads_its_method = ~methods.iloc[order].duplicated().to_numpy()
    leads_its_method &= leads_its_method.cumsum() <= _MOST_METHODS
    return np.sort(order[(np.arange(len(order)) < size) | leads_its_method])


def best_of_the_rest(
    z: pd.Series, gains: pd.Series, luck: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """In each draw, the gain of the best score that was not shortlisted, and its luck.

    ``z`` has every score's test, and ``luck`` a row of draws for each of the shortlist's ``gains``.
    A gain grows as z² and its error as z, so each of the rest is a scaled copy of the weakest on
    the shortlist. It shares the winner's luck as they do, and the remainder is its own.
    """
    rest = z.drop(gains.index).dropna().abs().to_numpy()
    listed = z[gains.index].abs().to_numpy()
    above = np.flatnonzero(listed >= rest.max(initial=0))  # leaves out weak methods' best
    weakest = above[np.argsort(listed[above], kind="stable")[:_WEAKEST]]
    best, its_luck = np.full((2, luck.shape[1]), [[-np.inf], [0.0]])
    if not len(weakest) or not listed[weakest].all():
        return best, its_luck
    winners = luck[gains.argmax()]
    slope = np.mean(luck[weakest] @ winners) / (winners @ winners or 1.0)
    own = np.sqrt(np.mean((luck[weakest] - slope * winners) ** 2))
    scales = rest / np.sqrt(np.mean(listed[weakest] ** 2))
    gain, draws = max(gains.iloc[weakest].mean(), 0), np.arange(luck.shape[1])
    rng = np.random.default_rng([abs(seed), 1])
    for at in range(0, len(scales), _STAND_INS_AT_ONCE):
        scale = scales[at : at + _STAND_INS_AT_ONCE, None]
        lucks = scale * (slope * winners + own * rng.standard_normal((len(scale), len(draws))))
        redrawn = scale**2 * gain + lucks
        top = redrawn.argmax(axis=0)
        leads = redrawn[top, draws] > best
        best[leads], its_luck[leads] = redrawn[top, draws][leads], lucks[top, draws][leads]
    return best, its_luck
