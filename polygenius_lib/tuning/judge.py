"""Every metric of a model's risks, on people who did not train it."""

from typing import NamedTuple

import numpy as np

from polygenius_lib.errors import require_known
from polygenius_lib.stats import metrics, survival
from polygenius_lib.stats.design import Term
from polygenius_lib.stats.metrics import HIGH, LOW, Estimate
from polygenius_lib.stats.names import INCIDENCE, OBSERVED
from polygenius_lib.stats.response import Response

PROFILE_QUANTILES = np.array([0.1, 0.5, 0.9])
REMARKS = {
    "empty_group": "Tied risks leave a risk group empty, so its metrics are missing",
    "zero_cell": "A risk group lacks cases or controls, so the odds ratio adds 0.5 to each cell",
    "no_observed_ratio": "An outer risk group has no diagnosis by the horizon, so the ratio of "
    "observed incidence is missing",
    "one_class": "There are no cases or no controls to compare, so metrics are missing",
}


class Verdict(NamedTuple):
    """Metrics by name; keys of ``REMARKS``; and for Fine-Gray, groups and their curves.

    ``curves[what, group, time]`` holds predicted incidence, its SD, and observed incidence.
    """

    metrics: dict[str, Estimate]
    remarks: list[str]
    groups: np.ndarray
    curves: np.ndarray | None = None


class Judge:
    """Test people, prepared once for many models. A dated response must be in time order."""

    def __init__(
        self, ordered: Response, times: np.ndarray | None, odds_ratio_influence: bool = False
    ) -> None:
        self._response, self._odds_ratio_influence = ordered, odds_ratio_influence
        self._cases = metrics.Cases(ordered.case)
        if times is not None:
            self._survival = metrics.Survival(ordered)
            self._observer = survival.Observer(ordered, times)

    def measure(
        self,
        model: str,
        risk: np.ndarray,
        hazards: np.ndarray | None = None,
        profiles: np.ndarray | None = None,
    ) -> Verdict:
        """Judge a ``"logistic"``, ``"fine_gray"`` or ``"linear"`` model's risks.

        Fine-Gray needs its training baseline ``hazards``. Given the risks of three ``profiles``,
        incidence is predicted for them and not for the groups.
        """
        groups = metrics.risk_groups(risk)
        sizes = metrics.group_sizes(groups)
        if model == "linear":
            values = self._response.values
            found = {
                "r_squared": metrics.r_squared(risk, values),
                "mean_difference": metrics.mean_difference(groups, values),
            }
            verdict = Verdict(found, [], groups)
        elif hazards is None:
            verdict = self._logistic(risk, groups)
        else:
            verdict = self._fine_gray(risk, groups, sizes, hazards, profiles)
        if not sizes.all():
            verdict.remarks.append("empty_group")
        return verdict

    def _logistic(self, risk: np.ndarray, groups: np.ndarray) -> Verdict:
        cells, auc = self._cases.cells(groups), self._cases.auc(risk)
        if np.isnan(auc.estimate):
            return Verdict({"auc": auc, "odds_ratio": auc}, ["one_class"], groups)
        ratio = metrics.odds_ratio(*cells)
        if self._odds_ratio_influence:
            ratio = ratio._replace(influence=self._cases.odds_ratio_influence(groups))
        corrected = not all(cells) and not np.isnan(ratio.estimate)
        return Verdict({"auc": auc, "odds_ratio": ratio}, ["zero_cell"] * corrected, groups)

    def _fine_gray(
        self,
        risk: np.ndarray,
        groups: np.ndarray,
        sizes: np.ndarray,
        hazards: np.ndarray,
        profiles: np.ndarray | None,
    ) -> Verdict:
        if profiles is None:
            predicted = survival.predicted_incidence(risk, groups, hazards, sizes)
        else:
            predicted = survival.predicted_incidence(profiles, np.arange(3), hazards)
        observed = self._observer.incidence(groups, sizes)
        found = {"concordance": self._survival.concordance(risk)}
        for names, at_horizon in ((INCIDENCE, predicted.mean[:, -1]), (OBSERVED, observed[:, -1])):
            low, high = at_horizon[LOW], at_horizon[HIGH]
            values = [*at_horizon, high / low if low > 0 and high > 0 else np.nan]
            for name, value in zip(names, values, strict=True):
                found[name] = Estimate(value, np.nan, _NO_INFLUENCE)
        undiagnosed = bool(observed[LOW, -1] == 0 or observed[HIGH, -1] == 0)
        curves = np.array([*predicted, observed])
        return Verdict(found, ["no_observed_ratio"] * undiagnosed, groups, curves)


_NO_INFLUENCE = np.empty(0)


def uses_profiles(incidence: str) -> bool:
    require_known([incidence], ["individual", "profile"], "incidence style")
    return incidence == "profile"


def profile_points(rows: np.ndarray, terms: list[Term] | None = None) -> np.ndarray:
    """Each standardised row's 10th, 50th and 90th percentile; 0.1, 0.5 and 0.9 for an indicator."""
    points = np.quantile(rows, PROFILE_QUANTILES, axis=1).T
    for row, point, term in zip(rows, points, terms or [], strict=False):
        raw = row * term.sd + term.mean
        if np.all(np.minimum(np.abs(raw), np.abs(raw - 1)) < 1e-9):
            point[:] = (PROFILE_QUANTILES - term.mean) / term.sd
    return points


def profile_risks(points: np.ndarray, score: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The risks of three made-up people: low, middling and high on every term.

    Where a coefficient is negative, a high value is a low risk, so the points are reversed.
    """
    parts = coefficients[1:, None] * np.vstack([points, profile_points(score[None])])
    return coefficients[0] + np.sort(parts, axis=1).sum(axis=0)
