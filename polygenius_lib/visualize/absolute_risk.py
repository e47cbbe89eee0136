"""Figures of absolute risk: calibration, decision curves, and risk by age and score."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from polygenius_lib.evaluate.absolute_risk_checks import TREAT_ALL
from polygenius_lib.formatting.numbers import duration
from polygenius_lib.stats.names import BASE
from polygenius_lib.study.strata import EVERYONE
from polygenius_lib.visualize.style import (
    GREY,
    INK,
    MARKERS,
    PALETTE,
    describe,
    label_rows,
    legend_below,
    literal,
    new_axes,
    nothing_to_show,
    rows_height,
    styled,
)

_PERCENT = FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%")


@styled
def calibration(
    table: pd.DataFrame,
    *,
    horizon: float | None = None,
    unit: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Observed against predicted risk in each group, from ``AbsoluteRisk.calibration``."""
    ax, table = new_axes(ax, 4.4), table.dropna(subset="observed")
    ax.set_title(f"Do the predicted risks come true{_within(horizon, unit)}?")
    if table.empty:
        return nothing_to_show(ax)
    top = 1.05 * table[["predicted", "upper"]].max(axis=None)
    for (model, rows), colour, marker in _by_model(table):
        margins = rows["observed"] - rows["lower"], rows["upper"] - rows["observed"]
        ax.errorbar(
            rows["predicted"],
            rows["observed"],
            [margin.to_numpy() for margin in margins],
            color=colour,
            marker=marker,
            markersize=5,
            linewidth=1,
            linestyle="",
            label=literal(model),
        )
    ax.axline(
        (0, 0), slope=1, color=INK, linewidth=0.8, linestyle="--", label="perfect calibration"
    )
    ax.set(xlim=(0, top), ylim=(0, top), xlabel="Mean predicted risk of the group")
    ax.set_ylabel("Observed risk (95% interval)")
    ax.xaxis.set_major_formatter(_PERCENT)
    ax.yaxis.set_major_formatter(_PERCENT)
    legend_below(ax)
    return describe(
        ax,
        "Observed against predicted risk in groups of people, beside the diagonal of perfect "
        f"calibration. Predictions run from {table['predicted'].min():.1%} to "
        f"{table['predicted'].max():.1%}, and what was observed from "
        f"{table['observed'].min():.1%} to {table['observed'].max():.1%}.",
    )


@styled
def decision_curve(
    table: pd.DataFrame,
    *,
    horizon: float | None = None,
    unit: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Net benefit at each threshold of risk, from ``AbsoluteRisk.decisions``."""
    ax, table = new_axes(ax, 4.0), table.dropna(subset="net_benefit")
    ax.set_title(f"Would acting on the risk{_within(horizon, unit)} help?")
    if table.empty:
        return nothing_to_show(ax)
    table = table.assign(benefit=1_000 * table["net_benefit"])
    everyone = table[table["model"] == TREAT_ALL]
    for (model, rows), colour, marker in _by_model(table[table["model"] != TREAT_ALL]):
        ax.plot(
            rows["threshold"],
            rows["benefit"],
            color=colour,
            marker=marker,
            markersize=3,
            label=literal(model),
        )
    ax.plot(everyone["threshold"], everyone["benefit"], ":", color=INK, label=TREAT_ALL)
    ax.axhline(0, color=INK, linewidth=0.8, linestyle="--", label="treat nobody")
    top = table["benefit"].max() if table["benefit"].max() > 0 else 1.0
    ax.set(
        xlim=(0, None), ylim=(-0.15 * top, 1.1 * top), ylabel="Net benefit: cases per 1,000 people"
    )
    ax.set_xlabel("Threshold: treat those whose risk is at least this")
    ax.xaxis.set_major_formatter(_PERCENT)
    legend_below(ax)
    best = table.loc[table.groupby("threshold")["benefit"].idxmax(), "model"].value_counts()
    return describe(
        ax,
        "Net benefit against the threshold of risk, beside treating all and treating nobody. The "
        f"curve of {best.index[0]} is the highest at {best.iloc[0]} of {best.sum()} thresholds.",
    )


@styled
def risk_table(
    table: pd.DataFrame,
    *,
    time: float | None = None,
    unit: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A shaded grid of ``evaluate.risk_table`` at one ``time``; by default its last."""
    if table["time"].notna().any():
        time = table["time"].max() if time is None else time
        table = table[table["time"] == time]
    grid = table.pivot_table("risk", ["sex", "age"], "percentile", sort=False)
    ax = new_axes(ax, rows_height(len(grid)) + 0.08 * len(grid))
    ax.set_title(f"Predicted risk{_within(time, unit)}")
    if grid.empty:
        return nothing_to_show(ax)
    highest = grid.max(axis=None)
    ax.imshow(grid, cmap="Blues", vmin=0, vmax=highest, aspect="auto")
    for (row, column), risk in np.ndenumerate(grid.to_numpy()):
        ink = "white" if risk > 0.65 * highest else INK
        label = f"{risk:.{1 if highest > 0.02 else 2}%}" if risk >= 0 else ""
        ax.text(column, row, label, ha="center", va="center", color=ink, fontsize="small")
    label_rows(ax, [_who(sex, age) for sex, age in grid.index])
    ax.set_xticks(range(grid.shape[1]), [f"{percentile:g}" for percentile in grid.columns])
    ax.set_xlabel("Percentile of the score")
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)
    rows = "group and " * (len(grid) > 1)
    return describe(
        ax,
        f"A grid of predicted risks by {rows}percentile of the score. They run from "
        f"{grid.min(axis=None):.1%} to {highest:.1%}.",
    )


def _who(sex: str, age: str) -> str:
    parts = [sex * (sex != EVERYONE), f"aged {age}" * (age != EVERYONE)]
    return ", ".join(filter(None, parts)) or "everyone"


def _within(time: float | None, unit: str | None) -> str:
    return "" if time is None or unit is None else f" within {literal(duration(time, unit))}"


def _by_model(table: pd.DataFrame) -> Iterator[tuple[tuple[str, pd.DataFrame], str, str]]:
    """Each model's rows, colour and marker. The base model is always grey."""
    styles = zip(cycle(PALETTE), cycle(MARKERS))
    for model, rows in table.groupby("model", sort=False):
        yield (model, rows), *((GREY, "x") if model == BASE else next(styles))
