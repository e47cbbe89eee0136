"""Which score is best?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from polygenius_lib.evaluate.arguments import Names, Outcomes, choose_metrics
from polygenius_lib.evaluate.cell import Cell, Findings
from polygenius_lib.evaluate.frame import Frame
from polygenius_lib.evaluate.performance import measure
from polygenius_lib.evaluate.ranking import best_first
from polygenius_lib.evaluate.result import Evaluation
from polygenius_lib.study.strata import EVERYONE
from polygenius_lib.study.study import Study


def select(
    study: Study,
    outcomes: Outcomes,
    *,
    scores_layer: str = "X",
    split_by: Names = None,
    metric: Names = None,
    conf_level: float = 0.95,
    p_adjust_method: str = "BH",
) -> Evaluation:
    """Rank the scores by one metric of :func:`performance`, within each outcome and stratum.

    The arguments are those of :func:`compare`; a :func:`surv` is ranked by ``concordance``. The
    winner's estimate is too high by its luck, so measure it again on other people.

    Returns
    -------
    Evaluation
        A row per score, best first, with its ``rank``. Ties go to the first in the layer, and a
        score with no estimate has no rank. ``metadata["best"]`` names each outcome's first score
        among everyone.
    """
    frame = Frame(study, outcomes, scores_layer, split_by, conf_level, p_adjust_method)
    metrics = choose_metrics(metric, frame.responses)

    def measure_one(cell: Cell) -> Findings:
        return cell.each_score(lambda model: measure(cell, model, [metrics[cell.outcome]]))

    measured = frame.evaluate("select", measure_one, metric=metrics)
    results = _ranked(measured.results)
    first = results[(results["stratum"] == EVERYONE) & (results["rank"] == 1)]
    best = dict.fromkeys(metrics) | dict(zip(first["outcome"], first["model"], strict=True))
    return replace(measured, results=results, metadata={**measured.metadata, "best": best})


def _ranked(results: pd.DataFrame) -> pd.DataFrame:
    cells = results.groupby(["outcome", "stratum"], sort=False)
    rank = np.full(len(results), np.nan)
    for rows in cells.indices.values():
        order = best_first(results["estimate"].to_numpy()[rows])
        rank[rows[order]] = np.arange(1, len(order) + 1)
    ranked = results.assign(rank=pd.array(rank, dtype="Int64"))
    return ranked.iloc[np.lexsort((rank, cells.ngroup()))].reset_index(drop=True)
