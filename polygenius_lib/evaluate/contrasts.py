"""Do other fitted models predict better or worse than one of them?"""

from collections.abc import Sequence

import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.evaluate.arguments import Names, OneOutcome
from polygenius_lib.evaluate.result import Evaluation
from polygenius_lib.evaluate.score_grid import ScoreGrid
from polygenius_lib.metrics import Metric, Prediction, metric_named
from polygenius_lib.metrics.explained import score_r_squared
from polygenius_lib.models.families import FAMILIES, KINDS, LINEAR
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.scoring.subgroup import Findings, Subgroup
from polygenius_lib.stats.estimates import paired_difference
from polygenius_lib.study.study import Study


def contrasts(
    study: Study,
    outcome: OneOutcome,
    models: Sequence[RiskModel],
    *,
    equation: str | None = None,
    raw: bool = False,
    label: str | None = None,
    split_by: Names = None,
    family: str | None = None,
    conf_level: float = 0.95,
    p_adjust_method: str = "BH",
) -> Evaluation:
    """Contrast each fitted model with the first, paired on the same held-out people.

    This is :func:`compare` for models with their covariates, and it takes a time to event too. The
    other arguments are those of :func:`compare`.

    Parameters
    ----------
    equation
        The model family whose accuracy is compared. By default it is the one that uses all of the
        outcome: ``"fine_gray"`` for a time to event, whose concordance allows for censoring.
    raw
        Compare each model's score as it was supplied, with no covariates.
    label
        The outcome's name in the result.

    Returns
    -------
    Evaluation
        ``delta_concordance``, ``delta_auc`` or ``delta_r_squared``: each model's accuracy less the
        first's, with an interval and p-value from their paired influence values.
    """
    if len({model.name for model in models}) < 2:
        raise PolyGeniusError("Give two or more models to contrast, the reference first.")
    chosen = FAMILIES[equation] if equation in FAMILIES else KINDS[models[0].kind].own
    metric = score_r_squared if raw and chosen is LINEAR else chosen.accuracy
    values = pd.DataFrame(
        {
            model.name: (
                study.score(model.name, model.layer)
                if raw
                else model.predict(study, equation or chosen.name)
            )
            for model in models
        }
    ).dropna()
    grid = ScoreGrid(
        Study(study.samples, values),
        {label: outcome} if label else outcome,
        "X",
        split_by,
        conf_level,
        p_adjust_method,
        family=family,
    )
    reference = models[0].name
    return grid.evaluate(
        "compare",
        lambda people: _against(people, reference, metric),
        metric=dict.fromkeys(grid.outcomes, metric.name),
        reference_model=dict.fromkeys(grid.outcomes, reference),
        reference_selected=dict.fromkeys(grid.outcomes, False),
    )


def _against(people: Subgroup, reference: str, metric: Metric) -> Findings:
    delta = metric_named(f"delta_{metric.name}")
    rivals = [model for model in people.models if model != reference]
    if people.obstacle:
        return [people.row(model, delta.name, model_ref=reference) for model in rivals]
    first, *others = (
        Prediction(people.scorer, people.score(model)).measure(metric)
        for model in [reference, *rivals]
    )
    return [
        people.explained(people.report(model, delta, paired_difference(found, first)))._replace(
            model_ref=reference
        )
        for model, found in zip(rivals, others, strict=True)
    ]
