"""The model of the covariates in one cell, and the effects that are estimated on top of it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.evaluate.cell import Cell, Row
from polygenius_lib.stats import matrices
from polygenius_lib.stats.design import learn_encoding
from polygenius_lib.stats.explained import standardised
from polygenius_lib.stats.inference import normal_p_value, t_interval, t_p_value
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.models import Fit
from polygenius_lib.stats.nested import Nested, free_terms

EFFECTS = {"binary": "odds_ratio", "dated": "hazard_ratio", "continuous": "beta"}


class Scored(NamedTuple):
    """The people who have one score, and their base model; None if none can be fitted."""

    people: Cell
    score: np.ndarray
    nested: Nested | None
    remarks: list[Diagnostic]


class Adjusted:
    """The base model of a cell: the covariates, and the score ``held`` if one is named.

    ``remarks`` names the covariates that were dropped and the levels that were merged.
    """

    def __init__(self, cell: Cell, covariates: pd.DataFrame, held: str | None = None) -> None:
        self.cell, self._covariates, self._held = cell, covariates, held
        self.nested, self.remarks = self._learn(cell)

    def having(self, model: str) -> Scored:
        """A score is judged on the people who have it, so the base is refitted if some do not."""
        score = self.cell.score(model)
        known = np.isfinite(score)
        people = self.cell.subset(known)
        if people is self.cell:
            return Scored(people, score, self.nested, [])
        if self.nested and not people.obstacle:
            design = matrices.take(self.nested.design, np.flatnonzero(known))
            nested = Nested(people.response, design, self.nested)
            if not nested.base.failure and np.isfinite(nested.base.se).all():
                return Scored(people, score[known], nested, [])
        # Those who lack the score took a whole level, or its cases, with them.
        relearnt, remarks = self._learn(people)
        own = [each._replace(model=model) for each in remarks if each not in self.remarks]
        return Scored(people, score[known], relearnt, own)

    def _learn(self, people: Cell) -> tuple[Nested | None, list[Diagnostic]]:
        if people.obstacle:
            return None, []
        design, remarks = np.empty((0, len(people))), []
        if len(self._covariates.columns):
            table = self._covariates.iloc[people.rows]
            encoding = learn_encoding(table, list(table.columns), people.response)
            design, remarks = encoding.apply(table), encoding.diagnostics
        if self._held is not None:
            design = np.vstack([design, standardised(people.score(self._held))])
        return Nested(people.response, design), remarks


def failure_of(fit: Fit) -> Diagnostic | None:
    return (
        Diagnostic("fit_failed", f"There is no estimate: {fit.failure}.") if fit.failure else None
    )


def effect_row(people: Cell, model: str, metric: str, fit: Fit, fitted: int, term: int = -1) -> Row:
    """The effect of one term of a fit to so many people, with Wald's test."""
    effect, se = fit.coefficients[term], fit.se[term]
    if people.response.kind == "continuous":
        degrees = fitted - 1 - free_terms(fit)
        interval = t_interval(effect, se, degrees, people.conf_level)
        p_value = t_p_value(effect, se, degrees)
    else:
        p_value, effect = normal_p_value(effect, se), np.exp(effect)
        interval = normal_interval(effect, se, people.conf_level, log=True)
    return people.row(model, metric, effect, interval, p_value, remark=failure_of(fit))
