"""The ensemble, always beside the best single score."""

import pandas as pd

from polygenius_lib.evaluate.verdict import Verdict
from polygenius_lib.formatting.numbers import interval
from polygenius_lib.formatting.text import counted, listed, text
from polygenius_lib.metrics import metric_named
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.report.findings.reading import row, side
from polygenius_lib.stats.names import ENSEMBLE
from polygenius_lib.tuning import Choice, Tuned


def ensemble(tuned: Tuned, choice: Choice) -> str:
    """How it fared in tuning, and whether it goes forward."""
    if choice.ensemble_gain is None:
        return "No ensemble was tried."
    if choice.ensemble_gain.isna().any():
        return "The ensemble of all scores could not be measured."
    fares = side(choice.ensemble_gain, "does better than", "cannot be told from", "does worse than")
    if choice.predictor == ENSEMBLE:
        so = "It is shown to help, and beats that score's corrected estimate, so it goes forward."
    elif not tuned.is_sum:
        so = "It gives weight to only one score, so there is nothing to combine."
    elif choice.ensemble_helps:
        so = "It does not beat that score's corrected estimate, so the score goes forward."
    else:
        so = "It is not shown to improve on the base model."
    return (
        f"In cross-validation, an ensemble of the scores {fares} the highest single score: the "
        f"difference in {metric_named(tuned.criterion).linear_label} is "
        f"{interval(choice.ensemble_gain)}. {so}"
    )


def carriers(model: RiskModel, tuned: Tuned) -> str:
    """How few scores carry an ensemble; nothing, of any other model."""
    if not model.carriers:
        return ""
    verb = "carries" if len(model.carriers) == 1 else "carry"
    return (
        f"Of the {counted(tuned.tried, 'score')}, {len(model.scores):,} "
        f"{'has' if len(model.scores) == 1 else 'have'} a weight in the ensemble, and "
        f"{len(model.carriers):,} {verb} 95% of it: {listed(model.carriers, 4)}."
    )


def best_single(results: pd.DataFrame, choice: Choice, verdict: Verdict) -> str:
    """The best single score's own held-out gain, where the verdict is on the ensemble."""
    if verdict.model != ENSEMBLE:
        return ""
    gain = row(results, model=choice.recommended, metric=verdict.family.accuracy.gain)
    alone = "" if choice.helps else " Tuning did not show that it helps by itself."
    if choice.is_reversed and choice.helps:
        alone = " **It runs the wrong way:** its effect alleles may be swapped."
    return (
        f"The best single score is **{text(choice.recommended)}**, whose own held-out gain is "
        f"{interval(gain)}.{alone}"
    )
