"""Cox's partial likelihood with delayed entry, and the test of proportional hazards."""

from dataclasses import replace

import numpy as np

from polygenius_lib.stats.estimates import Estimate
from polygenius_lib.stats.incidence import incidence_curves
from polygenius_lib.stats.influence import HazardSums
from polygenius_lib.stats.likelihoods import Likelihood
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.risk_sums import RiskSums


class DelayedEntryCox(Likelihood):
    """Efron's partial likelihood, for people in time order. Any event but a diagnosis censors."""

    intercept = None

    def __init__(self, ordered: Response) -> None:
        self._case, self._sums = ordered.case, RiskSums(_cause_specific(ordered))

    def value(self, risk: np.ndarray) -> float:
        return float(risk[self._case].sum() - np.log(self._sums.of(np.exp(risk))).sum())

    def residuals(self, risk: np.ndarray) -> np.ndarray:
        if risk.ndim > 1:
            return np.array([self.residuals(each) for each in risk])
        return self._case - self.weights(risk)

    def weights(self, risk: np.ndarray) -> np.ndarray:
        ratio = np.exp(risk)
        return self._sums.exposure(1 / self._sums.of(ratio), ratio)

    def information(self, design: np.ndarray, score: np.ndarray, risk: np.ndarray) -> np.ndarray:
        ratio, sums = np.exp(risk), self._sums.of
        means = np.array([sums(ratio), *(sums(ratio * x) for x in (*design, score))]) / sums(ratio)
        return super().information(design, score, risk) - means @ means.T


def hazard_trend(ordered: Response, design: np.ndarray, coefficients: np.ndarray) -> Estimate:
    """How the last term's log hazard ratio changes with time, in a Cox model that has been fitted.

    It is one Newton step for the further term x·g(t), so that its square over its variance is the
    score test of proportional hazards (Grambsch and Therneau 1994). As in R's ``cox.zph``, g is
    1 − Kaplan-Meier just before t. Here it is scaled to run from 0 at the first diagnosis to 1 at
    the last. ``se`` is the model's, and ``influence`` gives a robust one.
    """
    ordered, term = _cause_specific(ordered), design[-1]
    sums = HazardSums(ordered, coefficients @ design)
    distinct, which = np.unique(sums.times, return_inverse=True)
    if len(distinct) < 2:
        return Estimate(np.nan)
    clock = np.append(0, incidence_curves(ordered, distinct)[0])[which]
    clock = (clock - clock.mean()) / clock[-1]
    information, with_trend, of_trend = sums.covariances(design, [clock**k for k in range(3)])
    slopes = np.linalg.lstsq(information, with_trend[-1])[0]
    left = of_trend[-1, -1] - slopes @ with_trend[-1]
    if not left > 0:
        return Estimate(np.nan)
    parts = sums.score_residuals(term, clock) - sums.score_residuals(slopes @ design)
    gradient = clock @ (term[ordered.case] - sums.means(term))
    return Estimate(gradient / left, left**-0.5, parts / left)


def _cause_specific(response: Response) -> Response:
    return replace(response, values=response.case.astype(float))
