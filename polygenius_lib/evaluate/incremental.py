"""What does each score add to the covariates?"""

from collections.abc import Iterator

import numpy as np

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.evaluate.arguments import Names, Outcomes
from polygenius_lib.evaluate.result import Evaluation
from polygenius_lib.evaluate.score_grid import ScoreGrid
from polygenius_lib.models.families import LINEAR
from polygenius_lib.scoring.adjusted import Adjusted, failure_of
from polygenius_lib.scoring.subgroup import Findings, Row, Subgroup
from polygenius_lib.stats import inference
from polygenius_lib.stats.estimates import Estimate, by_family, paired_difference
from polygenius_lib.stats.explained import standardised
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.names import BASE
from polygenius_lib.stats.regression import Added, Fit, Nested
from polygenius_lib.stats.solver import COLLINEAR, FAILURES
from polygenius_lib.study.study import Study


def incremental(
    study: Study,
    outcomes: Outcomes,
    *,
    covariates: Names = (),
    scores_layer: str = "X",
    split_by: Names = None,
    family: str | None = None,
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
        p-value of the difference is the likelihood-ratio test's or, among families, Wald's.

    Notes
    -----
    The models are measured on the people who fitted them, which flatters both. The estimates are
    left as they are, and the intervals of ``base`` and ``full`` allow for it.

    The gain's interval is not DeLong's. A gain grows as the square of the score's coefficient, and
    its paired standard error as the coefficient itself, so a gain that is small by chance looks
    precise too. Here each bound uses the paired error that holds halfway to that bound. The
    interval excludes 0 only if the likelihood-ratio test does.
    """
    grid = ScoreGrid(
        study,
        outcomes,
        scores_layer,
        split_by,
        conf_level,
        p_adjust_method,
        covariates,
        family=family,
    )
    return grid.evaluate("incremental", lambda subgroup: gains(grid.adjusted(subgroup)))


def gains(adjusted: Adjusted, reference: str | None = None) -> Findings:
    """Each score's three rows; or its gain alone, over a base that holds the ``reference``."""
    subgroup, metric = adjusted.subgroup, adjusted.family.accuracy.name

    def measure_base(people: Subgroup, nested: Nested) -> Estimate | None:
        return (
            None if nested.base.failure else _accuracy(people, nested.base.predict(nested.design))
        )

    shared_base = measure_base(subgroup, adjusted.nested) if adjusted.nested else None

    def gain(model: str) -> Findings:
        people, score, nested, remarks = adjusted.having(model)
        base = shared_base if people is subgroup else nested and measure_base(people, nested)
        if nested and base:
            rows = list(
                _rows(
                    adjusted,
                    people,
                    model,
                    metric,
                    nested,
                    base,
                    nested.adding(standardised(score)),
                )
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

    return [*adjusted.remarks, *subgroup.each_score(gain, but=reference)]


def _accuracy(people: Subgroup, risk: np.ndarray) -> Estimate:
    return by_family(people.accuracy(risk), people.clusters)


def _rows(
    adjusted: Adjusted,
    people: Subgroup,
    model: str,
    metric: str,
    nested: Nested,
    base: Estimate,
    added: Added,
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
        full = _accuracy(people, added.risk())
        yield _fitted_row(people, model, f"full_{metric}", full, added.fit)
        gain = full.estimate - base.estimate
        p_value = inference.likelihood_ratio_p_value(
            added.fit.log_likelihood - nested.base.log_likelihood
        )
        se = adjusted.error(people, added.fit)
        if people.clusters is not None:
            p_value = inference.normal_p_value(added.fit.coefficients[-1], se)
        interval = _gain_interval(people, base, added, se, gain, p_value)
        yield people.row(model, f"delta_{metric}", gain, interval, p_value)


def _fitted_row(people: Subgroup, model: str, metric: str, measured: Estimate, fit: Fit) -> Row:
    terms, is_linear = fit.terms, people.family is LINEAR
    if not terms:  # no covariates: the base is chance, exactly
        chance = float(people.family.accuracy.null or 0)
        return people.row(model, metric, chance, (chance, chance))
    interval_of = inference.r_squared_interval if is_linear else inference.fitted_auc_interval
    return people.row(
        model, metric, measured.estimate, interval_of(measured, people.conf_level, terms)
    )


def _gain_interval(
    people: Subgroup, base: Estimate, added: Added, se: float, gain: float, p_value: float
) -> inference.Interval:
    """Each bound is z paired standard errors away, as they are halfway to that bound.

    If the gain is k·t² for a coefficient of t standard errors, its error is 2k·t, and these bounds
    are exactly k·(t ± z)². If its error is constant, they are the usual ones.
    """
    is_linear, terms = people.family is LINEAR, added.fit.terms - 1
    bounds = []
    for z in normal_interval(0.0, 1.0, people.conf_level):
        paired = paired_difference(_accuracy(people, added.risk(z / 2 * se)), base)._replace(
            estimate=gain
        )
        if is_linear or terms < 2:
            bounds.append(gain + z * paired.se)
        else:
            bounds.append(inference.auc_gain_bound(base, paired, z, terms))
    lower, upper = np.minimum(bounds[0], gain), np.maximum(bounds[1], gain)
    if p_value > 1 - people.conf_level:
        lower = np.minimum(lower, 0.0)
    return np.maximum(lower, 0.0) if is_linear else lower, upper  # no term can lower R²
