"""How much better or worse does each score predict than one reference?"""

import numpy as np

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.evaluate.arguments import (
    MAX_REPLICATES,
    Names,
    Outcomes,
    Reference,
    Seed,
    as_generator,
    choose_metrics,
    require_count,
)
from polygenius_lib.evaluate.cell import Cell, Findings
from polygenius_lib.evaluate.frame import Frame
from polygenius_lib.evaluate.ranking import choose_references, metric_of, no_reference
from polygenius_lib.evaluate.result import Evaluation
from polygenius_lib.stats.bootstrap import resample_r_squared
from polygenius_lib.stats.inference import normal_p_value
from polygenius_lib.stats.intervals import normal_interval
from polygenius_lib.stats.liability import liability_r_squared
from polygenius_lib.stats.metrics import from_influence
from polygenius_lib.study.study import Study

_NO_ERROR = 1e-14  # one swapped pair among a million people gives more than this


def compare(
    study: Study,
    outcomes: Outcomes,
    *,
    scores_layer: str = "X",
    split_by: Names = None,
    metric: Names = None,
    reference_model: Reference = None,
    bootstrap: int = 1000,
    conf_level: float = 0.95,
    p_adjust_method: str = "BH",
    rng: Seed = None,
) -> Evaluation:
    """Contrast each score with one reference, paired on the people who have both.

    The score is the only predictor, used as supplied: higher means case. So a score that merely
    tracks ancestry can win. To allow for covariates, compare a layer of fitted risks.

    Parameters
    ----------
    study
        The people and their scores. It is not modified.
    outcomes
        A column, an expression such as ``"status == 1"``, an :func:`outcome`, a list of these, or
        a dict whose keys label them. Each is binary or continuous.
    scores_layer
        The layer that holds the scores, two or more. Infinite values count as missing.
    split_by
        Text, categorical or boolean columns. Each level adds rows beside the stratum ``"all"``.
    metric
        At most one per type of outcome. Binary: ``"auc"`` (the default) or ``"r2_liability"``,
        which needs a prevalence. Continuous: ``"r_squared"``.
    reference_model
        A score, or a dict of scores by outcome label. An outcome with none takes its best score
        among everyone. That score is best partly by luck, and the result says so.
    bootstrap
        Replicates for the percentile interval of a difference in R²; 0 for no interval.
    conf_level
        The coverage of every interval.
    p_adjust_method
        ``holm``, ``hochberg``, ``hommel``, ``bonferroni``, ``BH``, ``BY``, ``fdr`` or ``none``,
        applied within outcome, metric and stratum.
    rng
        A seed or a NumPy generator. It gives the same result on any number of threads.

    Returns
    -------
    Evaluation
        A row per outcome, stratum and other score. ``estimate`` is the score's metric minus the
        reference's. ``delta_auc`` has the interval and p-value of the paired DeLong test;
        ``delta_r_squared`` and ``delta_r2_liability`` have an interval and no p-value.
    """
    require_count(bootstrap, "bootstrap", 0, MAX_REPLICATES)
    frame = Frame(study, outcomes, scores_layer, split_by, conf_level, p_adjust_method)
    for label, response in frame.responses.items():
        if response.kind == "dated":
            raise PolyGeniusError(
                f"compare takes binary and continuous outcomes, but {label!r} is a surv(...). Use "
                "evaluate.performance, evaluate.association or evaluate.incremental for it, or "
                'compare on an expression such as "status == 1".'
            )
    metrics = choose_metrics(metric, frame.responses, ["binary", "continuous"])
    references = choose_references(frame, metrics, reference_model)
    seed = int(as_generator(rng).integers(2**63))  # one for every cell, so that none moves another

    def contrasts(cell: Cell) -> Findings:
        reference = references.reference_model[cell.outcome]
        if reference is None:
            return no_reference(cell)
        if metrics[cell.outcome] == "auc":
            return _auc_contrasts(cell, reference)
        return _r_squared_contrasts(cell, reference, metrics[cell.outcome], bootstrap, seed)

    return frame.evaluate("compare", contrasts, bootstrap=bootstrap, **references._asdict())


def _paired(cell: Cell, model: str, reference: np.ndarray) -> tuple[Cell, np.ndarray, np.ndarray]:
    """Of people who have the reference, those who have the score too, with both values."""
    score = cell.score(model)
    known = np.isfinite(score)
    people = cell.subset(known)
    return (cell, score, reference) if people is cell else (people, score[known], reference[known])


def _auc_contrasts(cell: Cell, reference: str) -> Findings:
    cell, reference_score = cell.having(reference)
    reference_auc = cell.measure(reference_score)

    def delong(model: str) -> Findings:
        people, score, against = _paired(cell, model, reference_score)
        own = people.measure(score)
        other = reference_auc if people is cell else people.measure(against)
        gap, se, _ = from_influence(own.estimate - other.estimate, own.influence - other.influence)
        interval, p_value, remark = None, np.nan, None
        if se > _NO_ERROR:
            interval, p_value = normal_interval(gap, se, cell.conf_level), normal_p_value(gap, se)
        elif gap == 0 and _same_ranks(score, against):
            interval = (0.0, 0.0)
            remark = Diagnostic("same_ranks", "It ranks people exactly as the reference does.")
        elif np.isfinite(gap + se):
            message = "The DeLong variance is zero, so there is no interval and no p-value."
            remark = Diagnostic("zero_variance", message)
        elif np.isfinite(gap):
            message = "The DeLong test failed: it needs two cases and two controls."
            remark = Diagnostic("test_failed", message)
        yield people.row(
            model, "delta_auc", gap, interval, p_value, model_ref=reference, remark=remark
        )

    return cell.each_score(delong, but=reference)


def _same_ranks(first: np.ndarray, second: np.ndarray) -> bool:
    order = np.argsort(first)
    return np.array_equal(np.sign(np.diff(first[order])), np.sign(np.diff(second[order])))


def _r_squared_contrasts(
    cell: Cell, reference: str, metric: str, count: int, seed: int
) -> Findings:
    cell, reference_score = cell.having(reference)
    reference_value = metric_of(cell, reference_score, metric)
    resampled = count > 0 and not cell.obstacle
    gaps = _resampled_gaps(cell, reference, metric, count, seed) if resampled else None

    def percentile(model: str) -> Findings:
        people, score, against = _paired(cell, model, reference_score)
        other = reference_value if people is cell else metric_of(people, against, metric)
        gap = metric_of(people, score, metric) - other
        interval, remark = None, None
        if gaps is not None and np.isfinite(gap):
            replicates = gaps[cell.models.index(model)]
            usable = replicates[np.isfinite(replicates)]
            if len(usable):
                tail = (1 - cell.conf_level) / 2
                interval = tuple(np.quantile(usable, [tail, 1 - tail]))
            if len(usable) < count:
                message = (
                    f"{count - len(usable)} of {count} bootstrap replicates failed, having a "
                    "constant outcome or score. Any interval comes from the rest."
                )
                remark = Diagnostic("replicates_failed", message)
        yield people.row(
            model, f"delta_{metric}", gap, interval, model_ref=reference, remark=remark
        )

    return cell.each_score(percentile, but=reference)


def _resampled_gaps(cell: Cell, reference: str, metric: str, count: int, seed: int) -> np.ndarray:
    """Each score's metric less the reference's, with a column per replicate."""
    position, prevalence = cell.models.index(reference), cell.response.prevalence
    drawn = resample_r_squared(cell.layer, cell.rows, position, cell.response.values, count, seed)
    both = np.array([drawn.score, drawn.reference])
    if metric == "r2_liability" and prevalence:
        both = liability_r_squared(both, prevalence, drawn.outcome_mean)
    return both[0] - both[1]
