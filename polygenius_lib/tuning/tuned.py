"""What tuning found: averages over splits, and the best scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.metrics import Scale, metric_named
from polygenius_lib.metrics.registry import LOWER
from polygenius_lib.models.families import KINDS, Family
from polygenius_lib.results import Result
from polygenius_lib.stats.estimates import Estimate
from polygenius_lib.stats.inference import risk_intervals
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.names import BASE, ENSEMBLE
from polygenius_lib.stats.response import Kind, Response
from polygenius_lib.stats.solver import FAILURES
from polygenius_lib.tuning.choosing import choice

_SMALLEST_GROUP = 0.2  # of the people: what an incidence of 0 rests on, at the least


@dataclass(frozen=True, repr=False, eq=False)
class Tuned(Result):
    """The result of :func:`tune`. ``of(metric)`` is one metric's summary, indexed by model.

    Attributes
    ----------
    split_metrics
        ``model, repeat, fold, metric, estimate, se``. A ratio's ``se`` is that of its log.
    summary
        ``model, method, metric, estimate, lower, upper``: means over splits, with 95% intervals.
        A model that lacks a metric on any split has no mean for it.
    curves
        ``model, group, time, predicted, sd, observed``: incidence averaged over splits.
    covariates
        Those that the base model kept, as a sentence would name them.
    catalogue
        ``model, method, label``.
    covariance
        Of the models' mean criterion (its log, for a ratio), from out-of-fold influence values.
    evidence
        Each score's coefficient over its standard error, in a fit to everyone.
    score_tests
        If there was a shortlist, the z by which it was drawn up, for every score that was tried.
    is_sum
        Whether the ensemble of everyone gives a weight to more than one score.
    diagnostics
        Everything dropped, failed or corrected.
    """

    main, keys = "summary", ("metric", "model")

    kind: Kind
    criterion: str
    horizon: float | None
    unit: str | None
    incidence: str
    folds: int
    repeats: int
    seed: int
    people: int
    covariates: list[str]
    catalogue: pd.DataFrame
    split_metrics: pd.DataFrame
    summary: pd.DataFrame
    curves: pd.DataFrame
    covariance: pd.DataFrame
    evidence: pd.Series
    score_tests: pd.Series
    is_sum: bool
    diagnostics: pd.DataFrame

    @property
    def scores(self) -> list[str]:
        """The scores that were cross-validated: all, or the shortlist."""
        return [name for name in self.catalogue["model"] if name not in (BASE, ENSEMBLE)]

    @property
    def tried(self) -> int:
        """How many scores were tried, on the shortlist or not."""
        return len(self.score_tests) or len(self.scores)

    @property
    def family(self) -> Family:
        """The model family that the criterion measures."""
        return KINDS[self.kind].family_of(self.criterion)

    def by_split(self) -> pd.DataFrame:
        """The criterion, with a row for each repeat and fold and a column for each model."""
        rows = self.split_metrics[self.split_metrics["metric"] == self.criterion]
        return rows.pivot(index=["repeat", "fold"], columns="model", values="estimate")

    def ranking(self, metric: str | None = None) -> pd.DataFrame:
        """The scores that have this metric, best first; ties keep their order."""
        rows = self.of(metric).loc[self.scores].dropna(subset="estimate")
        is_loss = metric_named(metric or self.criterion).direction == LOWER
        return rows.sort_values("estimate", ascending=is_loss, kind="stable")

    @property
    def best_per_method(self) -> pd.DataFrame:
        """``metric, method, model``: each method's highest score, the highest of all first."""
        ranked = pd.concat(self.ranking(metric).reset_index() for metric in KINDS[self.kind].ranked)
        best = ranked.drop_duplicates(["metric", "method"], ignore_index=True)
        return best[["metric", "method", "model"]]

    @property
    def best(self) -> pd.DataFrame:
        """``metric, model``: the highest score by each metric."""
        best = self.best_per_method.drop_duplicates("metric", ignore_index=True)
        return best[["metric", "model"]]

    @property
    def recommended(self) -> str:
        """The highest score by the criterion."""
        ranking = self.ranking()
        if ranking.empty:
            why = self.diagnostics[self.diagnostics["code"].isin([*FAILURES, "empty_group"])]
            raise PolyGeniusError(
                f"No score has a value of {self.criterion} on every split. "
                f"{' '.join(why['message'].head(1))} Drop a covariate that gives the outcome "
                "away, treat a rare 0/1 covariate as categorical, or use fewer folds.",
                "no score could be fitted",
            )
        return str(ranking.index[0])

    @property
    def predictor(self) -> str:
        """What to predict with: ``"ensemble"`` or the ``recommended`` score. See :func:`choice`."""
        return choice(self).predictor if self.has_ensemble else self.recommended

    @property
    def has_ensemble(self) -> bool:
        """Whether the ensemble was tried, and has a criterion."""
        return ENSEMBLE in self.of().dropna(subset="estimate").index

    @property
    def contenders(self) -> list[str]:
        """The recommended score, then each other method's best, or else the runner-up."""
        ranking = self.ranking()
        best = ranking.drop_duplicates("method")
        return list(best.index if len(best) > 1 else ranking.index[:2])

    def _rows(self) -> pd.DataFrame:
        return self.summary.merge(self.catalogue[["model", "label"]])

    def _defaults(self) -> dict[str, object]:
        return {"metric": self.criterion}

    def _heading(self) -> str:
        listed = f" ({len(self.scores)} shortlisted)" if len(self.score_tests) else ""
        return (
            f"{self.tried:,} scores{listed}, {self.people:,} people, {self.folds} folds × "
            f"{self.repeats} repeats. The highest by {self.criterion}:"
        )

    def _shown(self) -> pd.DataFrame:
        return self.of().loc[[*self.ranking().index[:5], BASE]].reset_index()

    def _in_heading(self) -> list[str]:
        return ["metric", "label"]


def summarise(
    values: np.ndarray, catalogue: pd.DataFrame, metrics: list[str], folds: int, response: Response
) -> pd.DataFrame:
    """Average ``values[split, model, metric, estimate or se]`` over the splits.

    Repeats reuse the same people, so only the folds narrow an interval. A predicted incidence has
    no error of its own, and gets the jackknife's over training sets. Stratified folds all have the
    same share of cases, so the error of that share is added.
    """
    numbers = np.empty((3, *values.shape[1:3]))
    for column, name in enumerate(metrics):
        scale, errors = metric_named(name).scale, values[:, :, column, 1]
        estimates = scale.linearise(values[:, :, column, 0])
        mean = estimates.mean(axis=0)
        if np.isnan(errors).all():
            se = estimates.std(axis=0, ddof=1) * np.sqrt(folds - 1)
            if scale is Scale.RISK:
                se = np.hypot(se, mean * np.sqrt(1 / response.case.sum() - 1 / len(response)))
        else:
            se = np.sqrt((errors**2).mean(axis=0) / folds)
        bounds = normal_interval(mean, se)
        if scale is Scale.RISK:
            people = len(response) * _SMALLEST_GROUP
            bounds = risk_intervals(
                [Estimate(*pair, people=people) for pair in zip(mean, se, strict=True)], 0.95
            )
        numbers[..., column] = scale.restore(np.array([mean, *bounds]))
    table = catalogue[["model", "method"]].merge(pd.Series(metrics, name="metric"), how="cross")
    table[["estimate", "lower", "upper"]] = numbers.reshape(3, -1).T
    return table
