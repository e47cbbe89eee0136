"""Which score is first, and so which one the others are set against."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from polygenius_lib.diagnostics import Diagnostic
from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.evaluate.arguments import Reference
from polygenius_lib.evaluate.cell import Cell, Findings, Row
from polygenius_lib.evaluate.frame import Frame
from polygenius_lib.stats.explained import correlation
from polygenius_lib.stats.liability import liability_r_squared
from polygenius_lib.study.strata import EVERYONE

_DIGITS = 12  # a score and its multiple tie, though their R² may differ in the last bits


class References(NamedTuple):
    """By outcome label: the metric, the reference (None if none), and whether the data chose it."""

    metric: dict[str, str]
    reference_model: dict[str, Any]
    reference_selected: dict[str, bool]


def metric_of(people: Cell, score: np.ndarray, metric: str) -> float:
    """The value of a metric for a score that all of these people have."""
    if people.obstacle:
        return np.nan
    if metric in ("auc", "concordance"):
        return people.measure(score).estimate
    values, prevalence = people.response.values, people.response.prevalence
    r_squared = correlation(score, values) ** 2
    if metric == "r2_liability" and prevalence:
        return float(liability_r_squared(r_squared, prevalence, values.mean()))
    return r_squared


def best_first(estimates: np.ndarray) -> np.ndarray:
    """The positions of the finite estimates, from the highest down. Ties keep their order."""
    finite = np.flatnonzero(np.isfinite(estimates))
    return finite[np.argsort(-np.round(estimates[finite], _DIGITS), kind="stable")]


def named_references(frame: Frame, given: Reference) -> dict[str, Any]:
    """The reference that was named for each outcome, or None."""
    if len(frame.models) < 2:
        raise PolyGeniusError(
            f"A comparison needs at least two scores, and this layer has {len(frame.models)}. "
            "For one score, use evaluate.performance."
        )
    named = dict(given) if isinstance(given, Mapping) else dict.fromkeys(frame.outcomes, given)
    require_known(named, frame.outcomes, "outcome")
    require_known([name for name in named.values() if name is not None], frame.models, "score")
    return {label: named.get(label) for label in frame.outcomes}


def choose_references(frame: Frame, metrics: dict[str, str], given: Reference) -> References:
    """Each outcome's named reference, or else its best score among everyone."""
    named = named_references(frame, given)
    selected = {label: name is None for label, name in named.items()}
    models = {
        label: _best(frame.cell(label), metric) if selected[label] else named[label]
        for label, metric in metrics.items()
    }
    return References(metrics, models, selected)


def no_reference(cell: Cell) -> Findings:
    """What is found, once per outcome, when there was no score to choose."""
    message = "No score has a metric for this outcome, so there is no reference and no contrast."
    return [Diagnostic("no_reference", message)] if cell.stratum == EVERYONE else []


def _best(cell: Cell, metric: str) -> str | None:
    rows = cell.each_score(
        lambda name: [cell.row(name, metric, metric_of(*cell.having(name), metric))]
    )
    order = best_first(np.array([row.estimate for row in rows if isinstance(row, Row)]))
    return cell.models[order[0]] if len(order) else None
