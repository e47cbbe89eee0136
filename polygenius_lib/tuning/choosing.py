"""How sure is the choice, and what will the winner really achieve?"""

from dataclasses import dataclass, field
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import diagnostics_table
from polygenius_lib.metrics import Scale, metric_named
from polygenius_lib.results import Result
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.names import BASE, ENSEMBLE
from polygenius_lib.stats.threads import single_threaded_blas
from polygenius_lib.tuning.shortlist import best_of_the_rest

if TYPE_CHECKING:
    from polygenius_lib.tuning.tuned import Tuned

ALPHA = 0.05
DRAWS = 10_000
_EXPECTED = ["metric", "naive", "corrected", "lower", "upper"]


@dataclass(frozen=True, repr=False, eq=False)
class Choice(Result):
    """The result of :func:`choice`. For a ratio, gaps and gains are differences of logs.

    Attributes
    ----------
    selection
        ``model, gap, lower, upper, chance_best, tied``, with ``base`` as a row. ``gap`` is the
        recommended score's criterion less the model's.
    gains
        ``model, gain, lower, upper``: each model's criterion less that of ``base``.
    expected
        ``metric, naive, corrected, lower, upper``, for the winner's criterion and for its gain.
    ensemble_gain
        ``estimate, lower, upper`` of the ensemble's criterion less the recommended score's, if any.
    ensemble_helps
        Whether the ensemble is shown to beat the covariates alone.
    predictor
        ``"ensemble"`` if that helps, beats the recommended score's corrected estimate and weighs
        more than one score. Otherwise the recommended score.
    forecast
        ``expected``, for the predictor. The ensemble won no contest, so it needs no correction.
    is_reversed
        Whether higher values of the recommended score go with a lower outcome.
    is_shortlisted
        Whether some scores were not cross-validated, and so are in none of these tables.
    """

    main, keys = "selection", ("model",)

    recommended: str
    selection: pd.DataFrame
    gains: pd.DataFrame
    expected: pd.DataFrame
    ensemble_gain: pd.Series | None
    ensemble_helps: bool
    predictor: str
    forecast: pd.DataFrame
    is_reversed: bool = False
    is_shortlisted: bool = False
    diagnostics: pd.DataFrame = field(default_factory=lambda: diagnostics_table([]))

    @property
    def tied(self) -> list[str]:
        """The scores that cannot be told from the best, the highest first."""
        names = self.selection.loc[self.selection["tied"], "model"]
        return [name for name in names if name != BASE]

    @property
    def helps(self) -> bool:
        """Whether any score is shown to beat the covariates alone."""
        return self.compared_with_base and not self.selection.set_index("model").loc[BASE, "tied"]

    @property
    def predictor_helps(self) -> bool:
        """Whether the ``predictor`` is shown to beat the covariates alone."""
        return self.predictor == ENSEMBLE or self.helps

    @property
    def compared_with_base(self) -> bool:
        """False if ``base`` has no criterion, as when ties leave its risk groups empty."""
        return bool(self.selection.set_index("model")["gap"].notna()[BASE])

    def _heading(self) -> str:
        return self.summary

    @property
    def summary(self) -> str:
        """The choice in one sentence."""
        verdict = "" if self.helps else " No score is shown to help."
        if self.predictor == ENSEMBLE:
            verdict = " The ensemble is expected to do better, and is the predictor to use."
        return (
            f"{self.recommended} is the highest; scores tied for best: {len(self.tied)}.{verdict}"
        )


def choice(tuned: "Tuned") -> Choice:
    """Compare every model with the best, paired on the same people.

    The models' cross-validated criteria are redrawn from a normal distribution with the
    covariance of their out-of-fold influence values, which stands in for resampling people.

    A model is *tied* unless Hsu's comparisons with the best rule it out at 5%, allowing for how
    many were tried; ``base`` also stays tied unless some score's coefficient is significant after
    Bonferroni's correction. ``chance_best`` is how often it comes first; some score must, so
    that is no evidence of signal. The *corrected* value takes from each draw's winner the luck that
    it had in that draw. It removes most of the winner's curse, but not all.

    After a shortlist, all three allow for every score that was tried.
    """
    best, metric = tuned.recommended, tuned.criterion
    scale = metric_named(metric).scale
    theta = scale.linearise(tuned.of()["estimate"])
    variance = _variance_of_differences(tuned.covariance)

    def contrast(name: str, difference: pd.Series, other: str) -> pd.DataFrame:
        lower, upper = normal_interval(difference, np.sqrt(variance[other]))
        return pd.DataFrame({name: difference, "lower": lower, "upper": upper}).rename_axis("model")

    rivals = theta.drop(ENSEMBLE, errors="ignore").dropna()
    names = list(rivals.index)
    errors = np.sqrt(variance.loc[names, names].to_numpy())
    luck = _draws(tuned.covariance.loc[names, names].to_numpy(), errors, tuned.seed)
    redrawn = rivals.to_numpy()[:, None] + luck

    gaps = contrast("gap", theta[best] - theta, best)
    selection = gaps.drop(ENSEMBLE, errors="ignore")
    wins = np.bincount(redrawn.argmax(axis=0), minlength=len(names))
    selection["chance_best"] = pd.Series(wins / DRAWS, names)
    tied = _tied_with_best(rivals.to_numpy(), errors, luck, ALPHA * len(tuned.scores) / tuned.tried)
    tied |= (rivals.index == BASE) & _may_all_be_noise(tuned.evidence, tuned.tried)
    selection["tied"] = selection.index.isin(np.array(names)[tied])

    is_score = rivals.index != BASE
    winners = redrawn[is_score].argmax(axis=0)
    deserved = rivals.to_numpy()[is_score][winners] - luck[is_score][winners, np.arange(DRAWS)]
    if tuned.tried > len(tuned.scores):
        deserved = _with_the_rest(tuned, rivals, luck, deserved)
    rows = [_expected(metric, theta[best], deserved, scale)]
    if BASE in rivals:
        base = theta[BASE] - luck[names.index(BASE)]
        gain = theta[best] - theta[BASE]
        rows.append(_expected(f"{metric}_gain", gain, deserved - base, Scale.LINEAR))

    ensemble_gain, ensemble_helps, predictor = None, False, best
    if ENSEMBLE in theta:
        ensemble_gain = contrast("estimate", theta - theta[best], best).loc[ENSEMBLE]
        score_helps = BASE in rivals and not tied[names.index(BASE)]
        error = np.sqrt(variance.loc[ENSEMBLE, BASE])
        ensemble_helps = _is_clear(theta[ENSEMBLE] - theta[BASE], error, score_helps)
        if ensemble_helps and theta[ENSEMBLE] > deserved.mean() and tuned.is_sum:
            predictor = ENSEMBLE
    gains = contrast("gain", theta - theta[BASE], BASE).drop(BASE)
    expected = forecast = pd.DataFrame(rows, columns=_EXPECTED)
    if predictor == ENSEMBLE:
        own = [tuned.of().loc[ENSEMBLE, ["estimate", "lower", "upper"]], gains.loc[ENSEMBLE]]
        rows = [
            [name, each.iloc[0], *each] for name, each in zip(expected["metric"], own, strict=True)
        ]
        forecast = pd.DataFrame(rows, columns=_EXPECTED)
    return Choice(
        best,
        selection.sort_values("gap", kind="stable").reset_index(),
        gains.reset_index(),
        expected,
        ensemble_gain,
        ensemble_helps,
        predictor,
        forecast,
        is_reversed=bool(tuned.evidence.get(best, 0) < 0),
        is_shortlisted=tuned.tried > len(tuned.scores),
    )


def _is_clear(gain: float, error: float, score_helps: bool) -> bool:
    """Whether the ensemble's gain is beyond chance.

    Influence values hold each fit fixed. Where all is noise, each person also moves the weights
    that the others are tested with, which doubles the gain's variance.
    """
    return bool(normal_interval(gain, error * (1 if score_helps else np.sqrt(2)))[0] > 0)


def _with_the_rest(
    tuned: "Tuned", rivals: pd.Series, luck: np.ndarray, deserved: np.ndarray
) -> np.ndarray:
    """What each draw's winner deserved, when a score that was not shortlisted may win it."""
    is_score = rivals.index != BASE
    origin = np.argmin(rivals.to_numpy()) if is_score.all() else np.argmin(is_score)
    gains, own = rivals[is_score] - rivals.iloc[origin], luck[is_score] - luck[origin]
    redrawn, its_luck = best_of_the_rest(tuned.score_tests, gains, own, tuned.seed)
    wins = redrawn > (gains.to_numpy()[:, None] + own).max(axis=0)
    return np.where(wins, rivals.iloc[origin] - luck[origin] + redrawn - 2 * its_luck, deserved)


def _variance_of_differences(covariance: pd.DataFrame) -> pd.DataFrame:
    own = np.diag(covariance)
    total = own[:, None] + own
    variance = total - 2 * covariance
    return variance.where(variance > 1e-12 * total, 0.0)  # less is rounding between equal models


def _draws(covariance: np.ndarray, errors: np.ndarray, seed: int) -> np.ndarray:
    """Normal draws with a row per model. Equal models get equal rows, so ties go to the first."""
    with single_threaded_blas():
        variances, directions = np.linalg.eigh(covariance)
        root = (directions * np.sqrt(variances.clip(0))) @ directions.T
        half = root @ np.random.default_rng(abs(seed)).standard_normal((len(root), DRAWS // 2))
    return np.hstack([half, -half])[(errors == 0).argmax(axis=1)]


def _tied_with_best(
    theta: np.ndarray, errors: np.ndarray, luck: np.ndarray, alpha: float
) -> np.ndarray:
    """Hsu's comparisons with the best."""
    gaps = theta - theta[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        behind = np.where((gaps == 0) & (errors == 0), -np.inf, gaps / errors).max(axis=1)
    # The critical value lies between one test's and Bonferroni's, which settles most models.
    least, most = (NormalDist().inv_cdf(1 - alpha / tests) for tests in (1, len(theta)))
    tied, single = behind <= least, luck.astype(np.float32)
    for i in np.flatnonzero(~tied & (behind <= most)):
        furthest = np.full(DRAWS, -np.inf, np.float32)
        for j in np.flatnonzero(errors[i]):
            np.maximum(furthest, (single[j] - single[i]) * float(1 / errors[i, j]), out=furthest)
        tied[i] = behind[i] <= np.quantile(furthest, 1 - alpha)
    return tied


def _may_all_be_noise(evidence: pd.Series, tried: int) -> bool:
    """Whether no score's coefficient passes Bonferroni's test.

    Hsu's comparisons hold each fit fixed. Over a weak base model, where a fit is free to point a
    score whichever way flatters it, they alone let noise through two or three times too often.
    """
    return bool(evidence.abs().max() < NormalDist().inv_cdf(1 - ALPHA / 2 / tried))


def _expected(metric: str, naive: float, deserved: np.ndarray, scale: Scale) -> list[object]:
    values = np.array([naive, deserved.mean(), *np.quantile(deserved, [ALPHA / 2, 1 - ALPHA / 2])])
    return [metric, *scale.restore(values)]
