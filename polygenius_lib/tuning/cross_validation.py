"""Fit and measure every model on every split.

Each model is first fitted to everyone. That gives each score's Wald statistic, and lets a split
start next to its answer.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from polygenius_lib.metrics import Prediction, Scorer
from polygenius_lib.models.families import Family, TraitKind, problems_of
from polygenius_lib.models.model_data import ModelData
from polygenius_lib.models.profiles import profile_points, profile_risks
from polygenius_lib.models.survey import Ensembles
from polygenius_lib.stats import matrices
from polygenius_lib.stats.ensemble import fit_sum
from polygenius_lib.stats.estimates import clustered, design_effect
from polygenius_lib.stats.incidence import FEWEST_AT_RISK
from polygenius_lib.stats.matrices import Batch
from polygenius_lib.stats.names import GROUPS
from polygenius_lib.stats.regression import named_fit
from polygenius_lib.stats.solver import Fits, Problem, Solution, solve_each
from polygenius_lib.stats.threads import map_in_threads

# People × scores in a batch. Threads share out the batches of the fits to everyone, so those are
# small. A split has its thread to itself, and is limited by memory: about 11 bytes a cell.
_START_CELLS, _SPLIT_CELLS = 200_000, 16_000_000


class Plan(NamedTuple):
    """What to compute. ``times`` is the grid of a time to event, ending at the horizon."""

    kind: TraitKind
    folds: int
    criterion: str
    times: np.ndarray | None
    profiles: bool
    ensembles: Ensembles | None  # numbered as the splits are, from 1


class CrossValidated(NamedTuple):
    """Results with models in order: base, each score, and the ensemble if there is one."""

    metrics: list[str]
    values: np.ndarray  # [split, model, metric, estimate or se]
    curves: np.ndarray  # [model, what, group, time], averaged over splits
    covariance: np.ndarray  # of the models' mean criterion
    evidence: list[float]  # each score's Wald statistic in everyone
    remarks: Counter[tuple[int, str, str]]  # splits in which (model, family) had a code


def splits_of(data: ModelData, folds: int) -> list[tuple[np.ndarray, int]]:
    """For each split, everyone's fold and the fold that is left out."""
    return list(product(data.folds, range(1, folds + 1)))


def cross_validate(data: ModelData, plan: Plan, jobs: int | None) -> CrossValidated:
    starts = _Starts(data, plan, jobs)
    splits = splits_of(data, plan.folds)
    # Single precision is ample for a covariance, and halves the second largest array.
    influence = np.zeros((starts.models, len(data.response)), np.float32)
    values, curves, remarks = [], [], Counter[tuple[int, str, str]]()

    def run(number: int) -> _Measured:
        return _Split(data, plan, starts, np.equal(*splits[number]), number + 1).run()

    for done in map_in_threads(run, range(len(splits)), jobs):
        for model, own in done.influence.items():
            matrices.add(influence[model : model + 1], done.rows, own[None])
        values.append(done.values)
        curves.append(done.curves)
        remarks.update(done.remarks)

    if data.clusters is not None:
        influence = np.array([np.bincount(data.clusters, row) for row in influence], np.float32)
    covariance = matrices.products_of_rows(influence, jobs) / len(splits) ** 2
    mean, at_risk = np.split(np.mean(curves, 0), [3], axis=1)
    mean[:, 2][at_risk[:, 0] * plan.folds < FEWEST_AT_RISK] = np.nan  # in the folds together
    return CrossValidated(
        starts.metrics, np.array(values), mean, covariance, starts.evidence, remarks
    )


class _Starts:
    """Each model's fit to everyone, by family."""

    def __init__(self, data: ModelData, plan: Plan, jobs: int | None) -> None:
        problems = problems_of(plan.kind.families, data.response, data.design)
        self.metrics = [metric.name for metric in plan.kind.metrics]
        self.models = 1 + len(data.scores) + (plan.ensembles is not None)
        self.bases = list(map_in_threads(Problem.fit_base, problems, jobs))

        deciding = plan.kind.families.index(plan.kind.family_of(plan.criterion))

        related = _Relatives(problems[deciding], self.bases[deciding], data.clusters)

        def solve(batch: slice) -> tuple[list[list[Solution]], list[float]]:
            scores, pairs = data.scores[batch], zip(problems, self.bases, strict=True)
            solved = [solve_each(*pair, scores, rough=True) for pair in pairs]
            fits = map(partial(named_fit, problems[deciding]), solved[deciding], scores)
            wald = np.array([fit.coefficients[-1] / fit.se[-1] for fit in fits])
            return solved, list(wald / related.inflation(scores))

        found = list(map_in_threads(solve, matrices.batches(data.scores, _START_CELLS), jobs))
        self.solutions = [
            [each for solved, _ in found for each in solved[k]] for k in range(len(problems))
        ]
        self.evidence = [z for _, statistics in found for z in statistics]


class _Relatives:
    """How much relatives widen the error of each score's coefficient, were that truly 0."""

    def __init__(self, problem: Problem, base: Solution, clusters: np.ndarray | None) -> None:
        self.clusters = None if base.failure else clusters
        if self.clusters is not None:
            risk = problem.risk(np.zeros(len(self.clusters)), base.coefficients)
            self.residuals = problem.likelihood.residuals(risk)

    def inflation(self, scores: np.ndarray) -> np.ndarray:
        if self.clusters is None:
            return np.ones(len(scores))
        return np.sqrt([design_effect(each * self.residuals, self.clusters) for each in scores])


class _Measured(NamedTuple):
    rows: np.ndarray
    values: np.ndarray
    curves: np.ndarray
    influence: dict[int, np.ndarray]  # by model
    remarks: list[tuple[int, str, str]]


class _Fitted(NamedTuple):
    """Consecutive models of one family, with their scores in the training and test folds."""

    first_model: int
    family: Family
    problem: Problem
    fits: Fits
    train_scores: Batch
    test_scores: np.ndarray


class _Split:
    def __init__(
        self, data: ModelData, plan: Plan, starts: _Starts, tested: np.ndarray, number: int
    ) -> None:
        self.data, self.plan, self.starts, self.number = data, plan, starts, number
        self.train, self.test = np.flatnonzero(~tested), np.flatnonzero(tested)
        train_design = matrices.take(data.design, self.train, "training design")
        self.test_design = matrices.take(data.design, self.test, "test design")
        self.problems = problems_of(plan.kind.families, data.response[self.train], train_design)
        tested_on = data.response[self.test]
        self.clusters = None if data.clusters is None else pd.factorize(data.clusters[tested])[0]
        wanted = [plan.criterion] if self.clusters is None else [plan.criterion, "odds_ratio"]
        self.scorer = Scorer(tested_on, times=plan.times, influence_of=wanted, fewest=0)
        self.points = profile_points(train_design, data.encoding.terms) if plan.profiles else None

    def run(self) -> _Measured:
        models, times = self.starts.models, 0 if self.plan.times is None else len(self.plan.times)
        measured = _Measured(
            self.test,
            np.full((models, len(self.starts.metrics), 2), np.nan),
            np.full((models, 4, len(GROUPS), times), np.nan),
            {},
            [],
        )
        for fitted in self._fit_all():
            self._measure(fitted, measured)
        return measured

    def _fit_all(self) -> Iterator[_Fitted]:
        share = len(self.train) / len(self.data.response)
        zeros = Batch(matrices.no_score(len(self.train))), matrices.no_score(len(self.test))
        pairs = zip(self.problems, self.starts.bases, strict=True)
        bases = [problem.fit_base(whole, share, rough=True) for problem, whole in pairs]
        models = list(zip(self.plan.kind.families, self.problems, bases, strict=True))
        for family, problem, base in models:
            fits = problem.as_fits(zeros[0].double, base.coefficients, base.failure)
            yield _Fitted(0, family, problem, fits, *zeros)

        for batch in matrices.batches(self.data.scores, _SPLIT_CELLS):
            train, test = self._divide(self.data.scores[batch])
            usable = self.problems[0].adds_something(train)
            for k, (family, problem, base) in enumerate(models):
                near = _carried_over(
                    self.starts.solutions[k][batch], self.starts.bases[k], base, share
                )
                fits = problem.fit_scores(train, *near, usable, base, rough=True)
                yield _Fitted(1 + batch.start, family, problem, fits, train, test)

        if self.plan.ensembles:
            ensemble = self.plan.ensembles.of(self.number)
            train, test = self._divide(ensemble.values[None])
            for family, problem, base in models:
                fits = fit_sum(
                    problem, base, train.double[0], ensemble.shrinkage, ensemble.failure, rough=True
                )
                yield _Fitted(self.starts.models - 1, family, problem, fits, train, test)

    def _divide(self, scores: np.ndarray) -> tuple[Batch, np.ndarray]:
        return Batch(scores, self.train), matrices.take(scores, self.test, "test scores")

    def _measure(self, fitted: _Fitted, into: _Measured) -> None:
        family, (coefficients, steps, failures) = fitted.family, fitted.fits
        risks = matrices.predict(self.test_design, fitted.test_scores, coefficients, "test risks")
        hazards: list[None] | np.ndarray = [None] * len(risks)
        if family.has_baseline_hazard:
            hazards = fitted.problem.likelihood.hazards(steps, self.scorer.times)
        metrics = {self.starts.metrics.index(metric.name): metric for metric in family.metrics}
        for m, failure in enumerate(failures):
            model, profiles = fitted.first_model + m, None
            if failure:
                into.remarks.append((model, family.name, failure))
                continue
            if self.points is not None and family.has_baseline_hazard:
                score = fitted.train_scores.double[m]
                profiles = profile_risks(self.points, score, coefficients[m])
            prediction = Prediction(self.scorer, risks[m], hazards[m], profiles)
            for column, metric in metrics.items():
                found = clustered(prediction.measure(metric), self.clusters)
                into.values[model, column] = found.estimate, found.se
                if metric.name == self.plan.criterion and not np.isnan(found.se):
                    into.influence[model] = found.influence.astype(np.float32)
            if family.has_baseline_hazard:
                into.curves[model] = [*prediction.curves, self.scorer.at_risk(prediction.groups)]
            into.remarks.extend((model, family.name, code) for code in prediction.remarks)


def _carried_over(
    whole: list[Solution], whole_base: Solution, base: Solution, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Starts and informations for a split: everyone's, moved as the base model's moved."""
    starts = np.array([each.coefficients for each in whole])
    informations = share * np.array([each.information for each in whole])
    return (
        starts + (base.coefficients - whole_base.coefficients),
        informations + (base.information - share * whole_base.information),
    )
