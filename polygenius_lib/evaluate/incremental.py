"""What does each score add to the covariates?"""

from collections.abc import Iterator

import numpy as np

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.evaluate.adjusted import Adjusted, failure_of
from polygenius_lib.evaluate.arguments import METRICS, Names, Outcomes
from polygenius_lib.evaluate.cell import Cell, Findings, Row
from polygenius_lib.evaluate.frame import Frame
from polygenius_lib.evaluate.result import Evaluation
from polygenius_lib.stats import inference
from polygenius_lib.stats.explained import standardised
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.metrics import Estimate, from_influence
from polygenius_lib.stats.models import Fit
from polygenius_lib.stats.names import BASE
from polygenius_lib.stats.nested import Added, Nested, free_terms
from polygenius_lib.stats.solver import COLLINEAR, FAILURES
from polygenius_lib.study.study import Study


def incremental(
    study: Study,
    outcomes: Outcomes,
    *,
    covariates: Names = (),
    scores_layer: str = "X",
    split_by: Names = None,
    conf_level: float = 0.95,
    p_adjust_method: str = "BH",
) -> Evaluation:
    """Fit the covariates without and with each score, and measure both on the same people.

    The arguments are those of :func:`association`.

    Returns
    -------
    Evaluation
        Three rows per score: ``base_auc``, ``full_auc`` and their difference ``delta_auc``, or the
        same of ``r_squared`` for a continuous outcome and ``concordance`` for a :func:`surv`. The
        p-value of the difference is the likelihood-ratio test's.

    Notes
    -----
    The models are measured on the people who fitted them, which flatters both. The estimates are
    left as they are, and the intervals of ``base`` and ``full`` allow for it.

    The gain's interval is not DeLong's. A gain grows as the square of the score's coefficient, and
    its paired standard error as the coefficient itself, so a gain that is small by chance looks
    precise too. Here each bound uses the paired error that holds halfway to that bound. The
    interval excludes 0 only if the likelihood-ratio test does.
    """
    frame = Frame(study, outcomes, scores_layer, split_by, conf_level, p_adjust_method, covariates)
    return frame.evaluate("incremental", lambda cell: gains(Adjusted(cell, frame.covariates)))


def gains(adjusted: Adjusted, reference: str | None = None) -> Findings:
    """Each score's three rows; or its gain alone, over a base that holds the ``reference``."""
    cell, metric = adjusted.cell, METRICS[adjusted.cell.response.kind][0]

    def measure_base(people: Cell, nested: Nested) -> Estimate | None:
        return None if nested.base.failure else people.measure(nested.base.predict(nested.design))

    shared_base = measure_base(cell, adjusted.nested) if adjusted.nested else None

    def gain(model: str) -> Findings:
        people, score, nested, remarks = adjusted.having(model)
        base = shared_base if people is cell else nested and measure_base(people, nested)
        if nested and base:
            rows = list(
                _rows(people, model, metric, nested, base, nested.adding(standardised(score)))
            )
        else:
            remark = failure_of(nested.base) if nested else None
            rows = [
                people.row(model, f"{part}_{metric}", remark=remark)
                for part in ("base", "full", "delta")
            ]
        *parts, difference = rows
        return [
            *remarks,
            *(parts if reference is None else []),
            difference._replace(model_ref=reference or BASE),
        ]

    return [*adjusted.remarks, *cell.each_score(gain, but=reference)]


def _rows(
    people: Cell, model: str, metric: str, nested: Nested, base: Estimate, added: Added
) -> Iterator[Row]:
    yield _fitted_row(people, model, f"base_{metric}", base, nested.base)
    if added.fit.failure == FAILURES[COLLINEAR]:
        remark = Diagnostic("adds_nothing", "It is constant here, or repeats what the base holds.")
        yield _fitted_row(people, model, f"full_{metric}", base, nested.base)
        yield people.row(model, f"delta_{metric}", 0.0, (0.0, 0.0), remark=remark)
    elif added.fit.failure:
        for part in ("full", "delta"):
            yield people.row(model, f"{part}_{metric}", remark=failure_of(added.fit))
    else:
        full = people.measure(added.risk())
        yield _fitted_row(people, model, f"full_{metric}", full, added.fit)
        gain = full.estimate - base.estimate
        p_value = inference.likelihood_ratio_p_value(
            added.fit.log_likelihood - nested.base.log_likelihood
        )
        interval = _gain_interval(people, base, added, gain, p_value)
        yield people.row(model, f"delta_{metric}", gain, interval, p_value)


def _fitted_row(people: Cell, model: str, metric: str, measured: Estimate, fit: Fit) -> Row:
    terms, is_linear = free_terms(fit), people.response.kind == "continuous"
    if not terms:  # no covariates: the base is chance, exactly
        chance = 0.0 if is_linear else 0.5
        return people.row(model, metric, chance, (chance, chance))
    interval_of = inference.r_squared_interval if is_linear else inference.fitted_auc_interval
    return people.row(
        model, metric, measured.estimate, interval_of(measured, people.conf_level, terms)
    )


def _gain_interval(
    people: Cell, base: Estimate, added: Added, gain: float, p_value: float
) -> inference.Interval:
    """Each bound is z paired standard errors away, as they are halfway to that bound.

    If the gain is k·t² for a coefficient of t standard errors, its error is 2k·t, and these bounds
    are exactly k·(t ± z)². If its error is constant, they are the usual ones.
    """
    is_linear, terms = people.response.kind == "continuous", free_terms(added.fit) - 1
    bounds = []
    for z in normal_interval(0.0, 1.0, people.conf_level):
        paired = people.measure(added.risk(z / 2)).influence - base.influence
        if is_linear or terms < 2:
            bounds.append(gain + z * np.linalg.norm(paired))
        else:
            bounds.append(inference.auc_gain_bound(base, from_influence(gain, paired), z, terms))
    lower, upper = np.minimum(bounds[0], gain), np.maximum(bounds[1], gain)
    if p_value > 1 - people.conf_level:
        lower = np.minimum(lower, 0.0)
    return np.maximum(lower, 0.0) if is_linear else lower, upper  # no term can lower R²
