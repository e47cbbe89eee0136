"""How well does each score predict alone?"""

from collections.abc import Iterator

import numpy as np

from polygenius_lib.evaluate.adjusted import failure_of
from polygenius_lib.evaluate.arguments import Names, Outcomes
from polygenius_lib.evaluate.cell import Cell, Findings, Row
from polygenius_lib.evaluate.frame import Frame
from polygenius_lib.evaluate.result import Evaluation
from polygenius_lib.stats import explained, inference
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.nested import Nested
from polygenius_lib.study.study import Study

_MEASURED = {
    "binary": ("auc", "r_squared", "r2_liability", "r2_nagelkerke"),
    "continuous": ("r_squared",),
    "dated": ("concordance",),
}


def performance(
    study: Study,
    outcomes: Outcomes,
    *,
    scores_layer: str = "X",
    split_by: Names = None,
    conf_level: float = 0.95,
    p_adjust_method: str = "BH",
) -> Evaluation:
    """Measure each score alone, on the people who have it and the outcome.

    Higher scores mean case: an AUC under 0.5 is never flipped. R² has no direction. The arguments
    are those of :func:`compare`, and an outcome may also be a :func:`surv`.

    Returns
    -------
    Evaluation
        For a binary outcome: ``auc`` (DeLong's interval), ``r_squared``, ``r2_nagelkerke`` and,
        given a prevalence, ``r2_liability``. For a continuous one, ``r_squared``. For a ``surv``,
        ``concordance`` under competing risks. Each p-value tests against no association.
        Overlapping intervals do not show that two scores are alike: :func:`compare` pairs them.
    """
    frame = Frame(study, outcomes, scores_layer, split_by, conf_level, p_adjust_method)

    def measure_all(cell: Cell) -> Findings:
        has_prevalence = cell.response.prevalence is not None
        names = [
            name
            for name in _MEASURED[cell.response.kind]
            if has_prevalence or name != "r2_liability"
        ]
        return cell.each_score(lambda model: measure(cell, model, names))

    return frame.evaluate("performance", measure_all)


def measure(cell: Cell, model: str, metrics: list[str]) -> Iterator[Row]:
    """One score's row for each of the metrics."""
    people, score = cell.having(model)
    for metric in metrics:
        if people.obstacle:
            yield people.row(model, metric)
        elif metric in ("auc", "concordance"):
            estimate, se, _ = people.measure(score)
            lower, upper = np.clip(normal_interval(estimate, se, people.conf_level), 0, 1)
            p_value = inference.normal_p_value(estimate - 0.5, se)
            yield people.row(model, metric, estimate, (lower, upper), p_value)
        elif metric == "r2_nagelkerke":
            yield _nagelkerke(people, model, score)
        else:
            yield _r_squared(people, model, metric, score)


def _r_squared(people: Cell, model: str, metric: str, score: np.ndarray) -> Row:
    response, degrees = people.response, len(people) - 2
    fitted = explained.r_squared_on(score, response.values)
    se_of_root = np.sqrt(np.divide(1 - fitted.estimate, degrees))
    p_value = inference.t_p_value(np.sqrt(fitted.estimate), se_of_root, degrees)
    if metric == "r2_liability" and response.prevalence:
        fitted = explained.on_liability_scale(fitted, response.case, response.prevalence)
    interval = inference.r_squared_interval(fitted, people.conf_level)
    return people.row(model, metric, fitted.estimate, interval, p_value)


def _nagelkerke(people: Cell, model: str, score: np.ndarray) -> Row:
    null = Nested(people.response, np.empty((0, len(people))))
    added = null.adding(explained.standardised(score))
    fitted = explained.nagelkerke(added.risk(), people.response.case)
    interval = inference.r_squared_interval(fitted, people.conf_level)
    p_value = inference.likelihood_ratio_p_value(
        added.fit.log_likelihood - null.base.log_likelihood
    )
    return people.row(
        model, "r2_nagelkerke", fitted.estimate, interval, p_value, remark=failure_of(added.fit)
    )
