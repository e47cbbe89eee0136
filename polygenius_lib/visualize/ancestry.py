"""A score's performance in each ancestry group."""

import pandas as pd
from matplotlib.axes import Axes

from polygenius_lib.errors import require_known
from polygenius_lib.stats.names import is_ratio
from polygenius_lib.study.strata import EVERYONE
from polygenius_lib.visualize.look import (
    INK,
    describe,
    forest,
    legend_below,
    literal,
    new_axes,
    nothing_to_show,
    plain_log_ticks,
    reference_line,
    styled,
)
from polygenius_lib.visualize.words import metric_name, number


@styled
def by_ancestry(table: pd.DataFrame, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """One metric of the last model in ``ByAncestry.results``, by group, beside the largest.

    The default ``metric`` is the effect per SD, or else the gain over base. A group with no
    estimate is not drawn.
    """
    table = table[table["model"] == table["model"].iloc[-1]]
    known = list(table["metric"].unique())
    metric = metric or max(known, key=lambda name: ("per_sd" in name, "gain" in name))
    require_known([metric], known, "metric")
    groups = table[(table["metric"] == metric) & (table["stratum"] != EVERYONE)]
    rows = groups.dropna(subset="estimate")
    if rows.empty:
        return nothing_to_show(new_axes(ax, 2))
    ax = forest(
        ax,
        list(rows["stratum"]),
        rows["estimate"],
        rows["lower"],
        rows["upper"],
        log=is_ratio(metric),
    )
    largest = groups.iloc[0]
    reference_line(ax, largest["estimate"], f"largest group ({literal(largest['stratum'])})")
    if "per_sd" in metric or "gain" in metric:
        ax.axvline(
            float(is_ratio(metric)), color=INK, linewidth=0.8, label="the score adds nothing"
        )
        ax.autoscale(axis="x")
    if is_ratio(metric):
        plain_log_ticks(ax.xaxis)
    ax.set_title(f"{literal(largest['model'])} in each group")
    ax.set_xlabel(f"{metric_name(metric, capital=True)} (95% interval)")
    legend_below(ax)
    values = (f"{row.stratum} {number(row.estimate, metric)}" for row in rows.itertuples())
    return describe(ax, f"The {metric_name(metric)} in each group: {'; '.join(values)}.")
