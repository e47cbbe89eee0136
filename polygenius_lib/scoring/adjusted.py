"""The model of the covariates in one subgroup, and the effects that are estimated on top of it."""

from copy import copy
from typing import NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.metrics import Metric
from polygenius_lib.models.families import Family
from polygenius_lib.scoring.subgroup import Row, Subgroup
from polygenius_lib.stats import matrices
from polygenius_lib.stats.design import learn_design
from polygenius_lib.stats.estimates import Estimate
from polygenius_lib.stats.explained import standardised
from polygenius_lib.stats.formulas import Covariates, columns_of
from polygenius_lib.stats.inference import t_interval, t_p_value
from polygenius_lib.stats.influence import clustered_errors
from polygenius_lib.stats.regression import Fit, Nested


class Scored(NamedTuple):
    """The people who have one score, and their base model; None if none can be fitted."""

    people: Subgroup
    score: np.ndarray
    nested: Nested | None
    remarks: list[Diagnostic]


class Adjusted:
    """The base model of a subgroup: the covariates, and the score ``held`` if one is named.

    ``remarks`` names the covariates that were dropped and the levels that were merged.
    """

    def __init__(
        self,
        subgroup: Subgroup,
        samples: pd.DataFrame,
        covariates: Covariates,
        held: str | None = None,
        family: Family | None = None,
    ) -> None:
        self.subgroup, self.family = subgroup, family or subgroup.family
        self._covariates, self._held = covariates, held
        self._samples = samples[columns_of(covariates, samples.columns)]
        self.nested, self.remarks = self._learn(subgroup)

    def having(self, model: str) -> Scored:
        """A score is measured in the people who have it, so the base is refitted if some do not."""
        score = self.subgroup.score(model)
        known = np.isfinite(score)
        people = self.subgroup.subset(known)
        if people is self.subgroup:
            return Scored(people, score, self.nested, [])
        fewer = self.refitted(people)
        own = [each._replace(model=model) for each in fewer.remarks if each not in self.remarks]
        return Scored(people, score[known], fewer.nested, own)

    def refitted(self, people: Subgroup, family: Family | None = None) -> "Adjusted":
        """The base model of some of these people, or of another family, starting from this one."""
        other = copy(self)
        other.subgroup, other.family = people, family or self.family
        if self.nested and not people.obstacle:
            design = self.nested.design
            if people is not self.subgroup:
                places = np.empty(len(self._samples), np.intp)
                places[self.subgroup.rows] = np.arange(len(self.subgroup))
                design = matrices.take(design, places[people.rows])
            other.nested = Nested(other.family.likelihood(people.response), design, self.nested)
            if not other.nested.base.failure and np.isfinite(other.nested.base.se).all():
                return other
        # Those who are left out took a whole level, or its cases, with them.
        other.nested, other.remarks = other._learn(people)
        return other

    def effect(
        self,
        people: Subgroup,
        model: str,
        metric: Metric,
        fit: Fit,
        term: int = -1,
        fitted_to: Subgroup | None = None,
    ) -> Row:
        """The row of one term of a fit, with the counts of ``people`` and Wald's test.

        ``fitted_to`` is everyone in the fit, if ``people`` are only some of them.
        """
        coefficient = fit.coefficients[term]
        se = self.error(people if fitted_to is None else fitted_to, fit, term)
        row = people.report(model, metric, Estimate(metric.scale.restore(coefficient), se))
        if self.family.estimates_variance:
            lower, upper = t_interval(coefficient, se, fit.degrees, people.conf_level)
            p_value = t_p_value(coefficient, se, fit.degrees)
            row = row._replace(lower=lower, upper=upper, p_value=p_value)
        return people.explained(row._replace(remark=failure_of(fit)))

    def error(self, people: Subgroup, fit: Fit, term: int = -1) -> float:
        """A coefficient's standard error. Among families it is the sandwich, as R's ``cluster``."""
        return clustered_errors(fit, self.family.outcome(people.response), people.clusters, [term])[
            0
        ]

    def _learn(self, people: Subgroup) -> tuple[Nested | None, list[Diagnostic]]:
        if people.obstacle:
            return None, []
        table, response = self._samples.iloc[people.rows], self.family.outcome(people.response)
        encoding, design = learn_design(table, self._covariates, response)
        if self._held is not None:
            design = np.vstack([design, standardised(people.score(self._held))])
        return Nested(self.family.likelihood(people.response), design), encoding.diagnostics


def failure_of(fit: Fit) -> Diagnostic | None:
    return (
        Diagnostic("fit_failed", f"There is no estimate: {fit.failure}.") if fit.failure else None
    )
