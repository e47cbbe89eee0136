"""Does the score work as well in every ancestry group?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.disclosure import rests_on_too_few
from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.evaluate.held_out import confirm
from polygenius_lib.metrics import metric_named
from polygenius_lib.models.families import FAMILIES
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.results import Result
from polygenius_lib.study.outcomes import Outcome, Surv
from polygenius_lib.study.strata import EVERYONE, strata_of
from polygenius_lib.study.study import Study

_METRICS = [
    name
    for family in FAMILIES.values()
    for name in (family.accuracy.name, family.accuracy.gain, family.effect_per_sd.name)
]
_NUMBERS = ["estimate", "lower", "upper"]
_VERSUS = ["versus", "versus_lower", "versus_upper"]


@dataclass(frozen=True, repr=False, eq=False)
class ByAncestry(Result):
    """The result of :func:`by_ancestry`.

    Attributes
    ----------
    results
        ``model, stratum, metric, estimate, lower, upper, versus, versus_lower, versus_upper, n,
        n_events``: everyone (``"all"``), then the groups from the largest down. ``versus`` is the
        estimate less the largest group's, or over it for a ratio.
    largest
        The group with the most people.
    """

    results: pd.DataFrame
    largest: str
    diagnostics: pd.DataFrame

    def worse(self, metric: str) -> list[str]:
        """The groups in which ``metric`` is lower than in the largest, by its whole interval."""
        rows = self.results[self.results["metric"] == metric]
        alike = metric_named(metric).scale.restore(0.0)
        return list(rows.loc[rows["versus_upper"] < alike, "stratum"].unique())


def by_ancestry(
    study: Study,
    outcome: str | Outcome | Surv,
    models: Sequence[RiskModel],
    *,
    groups: str = "ancestry",
    family: str | None = None,
    min_cell: int = 5,
) -> ByAncestry:
    """Measure fitted models in each group of held-out people, beside the largest group.

    Read the gain over ``base`` and the effect per SD first: a whole model's AUC also changes with
    a group's spread of ages. A wide interval means that too few people were studied, and is no
    evidence that the score works equally well. A group's effect is per SD of its own scores.

    Parameters
    ----------
    models
        From :func:`fit_model`, on other people: the base model and the score's.
    groups
        The column that holds each person's group. People without one count in ``"all"`` alone.
    family
        A column that marks relatives, as in :func:`confirm`.
    min_cell
        A group with fewer people, cases or controls gets no estimate.
    """
    require_known([groups], study.samples.columns, "column")
    samples = study.samples.astype({groups: "category"})
    confirmed = confirm(
        Study(samples, study.layers),
        outcome,
        models,
        strata=[groups],
        family=family,
        min_cell=min_cell,
    )
    table = confirmed.results[confirmed.results["metric"].isin(_METRICS)]
    table = table.sort_values("n", ascending=False, kind="stable", ignore_index=True)
    is_group = table["stratum"] != EVERYONE
    if not is_group.any():
        raise PolyGeniusError(f"Nobody has a group in {groups!r}.", "unusable strata")
    largest = table.loc[is_group, "stratum"].iloc[0]

    table = _per_own_sd(table, study, models, strata_of(samples, [groups]))
    is_small = rests_on_too_few(table["n"], table["n_events"].astype(float), min_cell)
    table.loc[is_small, _NUMBERS] = np.nan
    reference = table[["model", "metric"]].merge(table[table["stratum"] == largest], how="left")
    versus = _versus(table, reference)
    versus[~is_group | (table["stratum"] == largest)] = np.nan
    table[_VERSUS] = versus

    message = "Not measured: too few people, cases or controls."
    remarks = [
        Diagnostic("group_small", message, analysis="ancestry", stratum=group)
        for group in table.loc[is_small, "stratum"].unique()
    ]
    columns = ["model", "stratum", "metric", *_NUMBERS, *_VERSUS, "n", "n_events"]
    return ByAncestry(table[columns], largest, diagnostics_table(remarks))


def _per_own_sd(
    table: pd.DataFrame, study: Study, models: Sequence[RiskModel], levels: dict[str, np.ndarray]
) -> pd.DataFrame:
    """Per SD of everyone, a score would look stronger wherever it merely varies less."""
    table = table.copy()
    for model in (each for each in models if each.scores):
        score = pd.Series(model.adjusted_score(study))
        sds = table["stratum"].map({name: score[rows].std() for name, rows in levels.items()})
        for effect in (family.effect_per_sd for family in model.families):
            rows = (table["model"] == model.name) & (table["metric"] == effect.name)
            rows &= table["stratum"] != EVERYONE
            linear = effect.scale.linearise(table.loc[rows, _NUMBERS])
            table.loc[rows, _NUMBERS] = effect.scale.restore(linear.mul(sds[rows], axis=0))
    return table


def _versus(table: pd.DataFrame, reference: pd.DataFrame) -> np.ndarray:
    """Groups share no people, so the margins of their estimates add in squares."""
    ratio = np.array([metric_named(name).is_ratio for name in table["metric"]])
    mine, theirs = (each[_NUMBERS].to_numpy(float, copy=True) for each in (table, reference))
    mine[ratio], theirs[ratio] = np.log(mine[ratio]), np.log(theirs[ratio])
    gap = mine[:, 0] - theirs[:, 0]
    margin = np.hypot(mine[:, 2] - mine[:, 1], theirs[:, 2] - theirs[:, 1]) / 2
    versus = np.column_stack([gap, gap - margin, gap + margin])
    versus[ratio] = np.exp(versus[ratio])
    return versus
