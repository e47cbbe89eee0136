"""The share of an outcome's variation that a model, or a bare score, explains."""

import numpy as np

from polygenius_lib.metrics.registry import Scale, metric
from polygenius_lib.metrics.scorer import Prediction
from polygenius_lib.stats import explained, inference
from polygenius_lib.stats.estimates import Estimate, design_effect
from polygenius_lib.stats.likelihoods import Logistic
from polygenius_lib.stats.regression import Added, Nested


@metric(
    "r_squared",
    "R²",
    Scale.LINEAR,
    null=0,
    families=("linear",),
    ranks=True,
    gain="r_squared_gain",
)
def r_squared(prediction: Prediction) -> Estimate:
    """1 − SSE/SST of predictions as they stand, which can be negative."""
    return explained.r_squared(prediction.values, prediction.response.values)


def _inflation(score: Prediction, clusters: np.ndarray | None) -> float:
    """How much relatives inflate the chi-square of no association (Rao and Scott 1981)."""
    if clusters is None:
        return 1.0
    products = explained.standardised(score.values) * explained.standardised(score.response.values)
    return design_effect(products - products.mean(), clusters)


def _correlation_test(score: Prediction, clusters: np.ndarray | None) -> float:
    share, degrees = score.measure(score_r_squared).estimate, len(score.values) - 2
    variance = np.divide(1 - share, degrees) * _inflation(score, clusters)
    return inference.t_p_value(np.sqrt(share), np.sqrt(variance), degrees)


@metric(
    "r_squared",
    "R²",
    Scale.EXPLAINED,
    null=0,
    alone=("binary", "continuous"),
    selects="continuous",
    p_value=_correlation_test,
)
def score_r_squared(score: Prediction) -> Estimate:
    """A bare score is in no unit, so this is the R² of the outcome's line on it."""
    return explained.r_squared_on(score.values, score.response.values)


@metric(
    "r2_liability",
    "liability R²",
    Scale.EXPLAINED,
    null=0,
    alone=("binary",),
    selects="binary",
    needs_prevalence=True,
    p_value=_correlation_test,
)
def r2_liability(score: Prediction) -> Estimate:
    """R² on the liability scale (Lee et al. 2012)."""
    response = score.response
    assert response.prevalence is not None
    observed = score.measure(score_r_squared)
    return explained.on_liability_scale(observed, response.case, response.prevalence)


def _logistic_fits(score: Prediction) -> tuple[Nested, Added]:
    null = Nested(Logistic(score.response), np.empty((0, len(score.values))))
    return null, null.adding(explained.standardised(score.values))


def _likelihood_ratio_test(score: Prediction, clusters: np.ndarray | None) -> float:
    null, added = score.once(_logistic_fits)
    gain = added.fit.log_likelihood - null.base.log_likelihood
    return inference.likelihood_ratio_p_value(gain / _inflation(score, clusters))


@metric(
    "r2_nagelkerke",
    "Nagelkerke R²",
    Scale.EXPLAINED,
    null=0,
    alone=("binary",),
    p_value=_likelihood_ratio_test,
)
def r2_nagelkerke(score: Prediction) -> Estimate:
    """Nagelkerke's R² of a logistic regression on the score."""
    _, added = score.once(_logistic_fits)
    score.remark("fit_failed", added.fit.failure)
    return explained.nagelkerke(added.risk(), score.response.case)
