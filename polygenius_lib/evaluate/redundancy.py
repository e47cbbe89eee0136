"""Do two scores say the same?"""

from collections.abc import Iterator

import numpy as np

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.evaluate.adjusted import Adjusted
from polygenius_lib.evaluate.arguments import Names, Outcomes, Reference, choose_metrics
from polygenius_lib.evaluate.cell import Cell, Findings, Row
from polygenius_lib.evaluate.frame import Frame
from polygenius_lib.evaluate.incremental import gains
from polygenius_lib.evaluate.ranking import choose_references, no_reference
from polygenius_lib.evaluate.result import Evaluation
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
    frame = Frame(study, outcomes, scores_layer, split_by, conf_level, p_adjust_method, covariates)
    references = choose_references(frame, choose_metrics(metric, frame.responses), reference_model)

    def overlap(cell: Cell) -> Findings:
        yield from _pairs(cell)
        reference = references.reference_model[cell.outcome]
        if reference is None:
            yield from no_reference(cell)
        else:
            people, _ = cell.having(reference)
            yield from gains(Adjusted(people, frame.covariates, reference), reference)

    return frame.evaluate("redundancy", overlap, **references._asdict())


def _pairs(cell: Cell) -> Iterator[Row]:
    pearson, people = correlations(cell.layer, cell.rows)
    lower, upper = correlation_interval(pearson, people, cell.conf_level)
    for first, model_ref in enumerate(cell.models):
        for second in range(first + 1, len(cell.models)):
            at = first, second
            remark = _UNDEFINED if np.isnan(lower[at]) else None
            numbers = pearson[at], lower[at], upper[at], np.nan
            yield Row(
                cell.models[second], model_ref, "correlation", *numbers, people[at], None, remark
            )
