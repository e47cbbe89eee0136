"""Do two scores say the same?"""

from collections.abc import Iterator

import numpy as np

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.evaluate.arguments import Names, Outcomes, Reference, choose_metrics
from polygenius_lib.evaluate.incremental import gains
from polygenius_lib.evaluate.ranking import choose_references, no_reference
from polygenius_lib.evaluate.result import Evaluation
from polygenius_lib.evaluate.score_grid import ScoreGrid
from polygenius_lib.scoring.subgroup import Findings, Row, Subgroup
from polygenius_lib.stats.explained import correlations
from polygenius_lib.stats.inference import correlation_interval
from polygenius_lib.study.study import Study

_UNDEFINED = Diagnostic(
    "correlation_missing",
    "A correlation or its interval is missing: a score is constant, or too few people have both.",
)


def redundancy(
    study: Study,
    outcomes: Outcomes,
    *,
    covariates: Names = (),
    scores_layer: str = "X",
    split_by: Names = None,
    family: str | None = None,
    metric: Names = None,
    reference_model: Reference = None,
    conf_level: float = 0.95,
    p_adjust_method: str = "BH",
) -> Evaluation:
    """Correlate the scores with each other, and measure what each adds to the best.

    ``reference_model`` names the best score, or ``metric`` chooses it, as in :func:`compare`. The
    other arguments are those of :func:`association`.

    Returns
    -------
    Evaluation
        ``correlation`` for each pair once, among the people who have both: Pearson's, unadjusted,
        with Fisher's interval. Then ``delta_auc``, ``delta_r_squared`` or ``delta_concordance``
        for each other score: its gain as in :func:`incremental`, over a base that holds the
        covariates and the reference.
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
    references = choose_references(grid, choose_metrics(metric, grid.responses), reference_model)

    def overlap(subgroup: Subgroup) -> Findings:
        yield from _pairs(subgroup)
        reference = references.reference_model[subgroup.outcome]
        if reference is None:
            yield from no_reference(subgroup)
        else:
            people, _ = subgroup.having(reference)
            yield from gains(grid.adjusted(people, reference), reference)

    return grid.evaluate("redundancy", overlap, **references._asdict())


def _pairs(subgroup: Subgroup) -> Iterator[Row]:
    pearson, people, effects = correlations(subgroup.layer, subgroup.rows, subgroup.clusters)
    lower, upper = correlation_interval(pearson, people, effects, subgroup.conf_level)
    for first, model_ref in enumerate(subgroup.models):
        for second in range(first + 1, len(subgroup.models)):
            at = first, second
            remark = _UNDEFINED if np.isnan(lower[at]) else None
            numbers = pearson[at], lower[at], upper[at], np.nan
            yield Row(
                subgroup.models[second],
                model_ref,
                "correlation",
                *numbers,
                people[at],
                None,
                remark,
            )
