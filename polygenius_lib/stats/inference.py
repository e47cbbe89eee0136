"""P-values, and the intervals for which the estimate ± z·SE would not do."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from polygenius_lib.stats.estimates import Estimate
from polygenius_lib.stats.intervals import normal_interval

Interval = tuple[float, float]


def normal_p_value(estimate: float, se: float) -> float:
    """Two-sided, against a true value of 0."""
    return float(2 * special.ndtr(-abs(estimate / se))) if se > 0 else np.nan


def t_p_value(estimate: float, se: float, degrees: int) -> float:
    """Two-sided, against a true value of 0."""
    return float(2 * special.stdtr(degrees, -abs(np.divide(estimate, se))))


def likelihood_ratio_p_value(gain: float) -> float:
    """The test of one more term, which raised the log-likelihood by ``gain``."""
    return float(special.chdtrc(1, 2 * np.maximum(gain, 0)))


def t_interval(estimate: float, se: float, degrees: int, conf_level: float) -> Interval:
    margin = special.stdtrit(degrees, 0.5 + conf_level / 2) * se
    return estimate - margin, estimate + margin


def risk_interval(risk: Estimate, conf_level: float) -> Interval:
    """Wilson's interval, for as many uncensored people as would give the same variance."""
    [lower], [upper] = risk_intervals([risk], conf_level)
    return lower, upper


def risk_intervals(risks: Sequence[Estimate], conf_level: float) -> tuple[np.ndarray, np.ndarray]:
    """:func:`risk_interval` for many risks at once: their lower bounds, and their upper ones."""
    share, se, people = np.reshape([(r.estimate, r.se, r.people) for r in risks], (-1, 3)).T
    with np.errstate(all="ignore"):
        people = np.where((share > 0) & (share < 1) & (se > 0), share * (1 - share) / se**2, people)
        people = np.where(people > 0, people, np.nan)
        # In closed form, since importing statsmodels would add half a second to tuning.
        pull = special.ndtri(0.5 + conf_level / 2) ** 2 / people
        margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        lower, upper = (share + pull / 2 + np.array([-margin, margin])) / (1 + pull)
    return np.clip(lower, 0, share), np.clip(upper, share, 1)


def correlation_interval(
    pearson: np.ndarray, people: np.ndarray, design_effect: np.ndarray, conf_level: float
) -> np.ndarray:
    """Fisher's interval, with the lower bounds first."""
    se = np.sqrt(design_effect / np.where(people > 3, people - 3, np.nan))
    return np.tanh(normal_interval(np.arctanh(pearson), se, conf_level))


def r_squared_interval(fitted: Estimate, conf_level: float, terms: int = 1) -> Interval:
    """For the R² of a model with so many terms, measured on the people who fitted it.

    A small R² is skewed and its error shrinks with it. Its square root has neither fault.
    """
    root = np.sqrt(np.maximum(fitted.estimate, 0))
    lower, upper = _length_interval(root, fitted.se / (2 * root), terms, conf_level) ** 2
    return np.minimum(lower, fitted.estimate), np.maximum(np.minimum(upper, 1), fitted.estimate)


def fitted_auc_interval(fitted: Estimate, conf_level: float, terms: int) -> Interval:
    """Likewise for an AUC or a concordance, whose probit is a distance between the classes."""
    lower, upper = special.ndtr(_length_interval(*_probit(fitted), terms, conf_level))
    return np.minimum(lower, fitted.estimate), np.maximum(upper, fitted.estimate)


def auc_gain_bound(base: Estimate, gain: Estimate, z: float, terms: int) -> float:
    """The bound z errors above a gain (below, if z < 0) over a fitted base of so many terms.

    Fitting flatters a low AUC more than a high one, which hides a part of the gain. So go round
    the pairs of base and gain that lie z errors away, take the optimism out of both AUCs, and
    keep the furthest gain that is left.
    """
    angles = np.linspace(-np.pi / 2, np.pi / 2, 61)
    shared = base.influence @ gain.influence / gain.se if gain.se > 0 else 0.0
    apart = np.sqrt(np.maximum(base.se**2 - shared**2, 0))
    gains = gain.estimate + z * gain.se * np.cos(angles)
    bases = base.estimate + z * (shared * np.cos(angles) + apart * np.sin(angles))
    lengths = special.ndtri(np.clip([bases, bases + gains], 0, 1))
    before, after = special.ndtr(_without_optimism(lengths, _probit(base)[1], terms))
    corrected = np.where(gains > 0, after - before, gains)
    return corrected.max() if z > 0 else corrected.min()


def _probit(auc: Estimate) -> tuple[float, float]:
    probit = special.ndtri(auc.estimate)
    return probit, auc.se * np.sqrt(2 * np.pi) * np.exp(probit**2 / 2)


def _length_interval(length: float, se: float, terms: int, conf_level: float) -> np.ndarray:
    """Bounds for the true length of a vector of effects, each estimated with this error.

    The squared length over se² is a noncentral chi-square. So each term after the first adds
    about se² to the squared length by chance, and makes the length a little steadier.
    """
    rough = np.maximum(normal_interval(length, se, conf_level), 0)
    steadier = np.sqrt(1 - (terms - 1) / (2 * np.maximum((rough / se) ** 2, terms)))
    return _without_optimism(length + (rough - length) * steadier, se, terms)


def _without_optimism(lengths: np.ndarray, se: float, terms: int) -> np.ndarray:
    return np.sqrt(np.maximum(np.maximum(lengths, 0) ** 2 - (terms - 1) * se**2, 0))
