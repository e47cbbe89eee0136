"""Correlations, and the share of an outcome that one score explains."""

from typing import NamedTuple

import numpy as np

from polygenius_lib.kernels.correlations import design_effects
from polygenius_lib.stats.estimates import Estimate, from_influence, missing
from polygenius_lib.stats.liability import liability_r_squared

_BLOCK = 8192


def varies(values: np.ndarray) -> bool:
    return len(values) > 1 and bool(values.min() < values.max())


def standardised(values: np.ndarray) -> np.ndarray:
    """With mean 0 and SD 1; all 0 if the values are constant."""
    if not varies(values):
        return np.zeros(len(values))
    centred = values - values.mean()
    centred /= np.sqrt(centred @ centred / (len(values) - 1))
    return centred


class Correlations(NamedTuple):
    pearson: np.ndarray
    people: np.ndarray
    design_effect: np.ndarray


def correlations(
    scores: np.ndarray, rows: np.ndarray, clusters: np.ndarray | None = None
) -> Correlations:
    """The correlation of each two scores among the ``rows`` that have both."""
    known = (score[rows][np.isfinite(score[rows])] for score in scores)
    centres = np.array([[each.mean() if len(each) else 0.0] for each in known])
    products, totals, squares, people = np.zeros((4, len(scores), len(scores)))
    for start in range(0, len(rows), _BLOCK):
        block = scores[:, rows[start : start + _BLOCK]] - centres
        missing = ~np.isfinite(block)
        block[missing] = 0
        products += block @ block.T
        # With nothing missing, one column stands for every partner.
        present = 1.0 - (missing if missing.any() else missing[:1]).T
        totals += block @ present
        squares += block**2 @ present
        people += present.T @ present
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = squares - totals**2 / people
        spread[~(spread > 1e-12 * squares)] = np.nan
        pearson = (products - totals * totals.T / people) / np.sqrt(spread * spread.T)
        means, sds = centres + totals / people, np.sqrt(spread / people)
    effects = np.ones_like(pearson)
    if clusters is not None:
        order = np.argsort(clusters, kind="stable")
        by_family = np.take(scores, rows[order], axis=1)
        effects = design_effects(by_family, clusters[order], means, sds, pearson)
    return Correlations(np.clip(pearson, -1, 1), people.astype(int), effects)


def r_squared(prediction: np.ndarray, values: np.ndarray) -> Estimate:
    """1 − SSE/SST, with its standard error by the delta method. It can be negative."""
    if len(values) < 2 or values.min() == values.max():
        return missing(len(values))
    errors, spread = (values - prediction) ** 2, (values - values.mean()) ** 2
    unexplained = errors.sum() / spread.sum()
    return from_influence(1 - unexplained, (unexplained * spread - errors) / spread.sum())


def r_squared_on(score: np.ndarray, values: np.ndarray) -> Estimate:
    """The unadjusted R² of the least-squares line of ``values`` on the score."""
    if not varies(score):
        return missing(len(values))
    score, centred = standardised(score), values - values.mean()
    fitted = r_squared(score * (score @ centred / (len(score) - 1)), centred)
    return fitted._replace(estimate=max(fitted.estimate, 0.0))


def on_liability_scale(observed: Estimate, case: np.ndarray, prevalence: float) -> Estimate:
    """The R² of a 0/1 outcome on the liability scale. Its error counts the case fraction's too."""
    r_squared, fraction = observed.estimate, case.sum() / np.float64(len(case))
    nudges = 1 + 1e-6 * np.array([[0, 1, 0], [0, 0, 1]])
    here, *nudged = liability_r_squared(r_squared * nudges[0], prevalence, fraction * nudges[1])
    by_r_squared, by_fraction = (np.array(nudged) - here) / (1e-6 * np.array([r_squared, fraction]))
    influence = by_r_squared * observed.influence + by_fraction * (case - fraction) / len(case)
    return from_influence(here, influence)


def nagelkerke(log_odds: np.ndarray, case: np.ndarray) -> Estimate:
    """Nagelkerke's R² of a logistic model, from its fitted log odds."""
    fraction = case.mean()
    null = np.where(case, np.log(fraction), np.log1p(-fraction))
    gain = case * log_odds - np.maximum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds))) - null
    mean_null, mean_gain = null.mean(), max(gain.mean(), 0.0)
    ceiling = -np.expm1(2 * mean_null)
    estimate = -np.expm1(-2 * mean_gain) / ceiling
    influence = np.exp(-2 * mean_gain) * (gain - mean_gain)
    influence += estimate * (1 - ceiling) * (null - mean_null)
    influence *= 2 / (ceiling * len(case))
    return from_influence(estimate, influence)
