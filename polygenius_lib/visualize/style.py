"""One style for every figure: colours that colour-blind readers can tell apart, and alt text."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from polygenius_lib.disclosure import shown

# Okabe and Ito's palette, less its yellow, which is faint on white.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, INK = "#CC79A7", "#56B4E9", "#7F7F7F", "#262626"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK)
MARKERS = "osD^vPX"
GROUP_COLOURS = {"low": BLUE, "mid": GREY, "high": RED}
WIDTH = 7.0  # inches: the book's column
ROW_HEIGHT = 0.27
LONGEST_LABEL = 36

STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # or each drawing measures every tick label, to keep the title clear
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "figure.figsize": (WIDTH, 3.6),
    "font.size": 10,
    "grid.color": "#E8E8E8",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def styled(plot: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Draw in this style, leaving the user's own settings; on a page, from shared values."""

    @wraps(plot)
    def in_style(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        # Not rc_context: it would also undo the interactive mode that a notebook's first figure
        # turns on, and no later figure would show.
        before = {name: plt.rcParams[name] for name in STYLE}
        use_style()
        try:
            return plot(*arguments, **options)
        finally:
            plt.rcParams.update(before)

    return shown(in_style)


def use_style() -> None:
    """Give this style to every later figure, your own included."""
    plt.rcParams.update(STYLE)


@styled
def new_axes(ax: Axes | None = None, height: float = 3.6, width: float = WIDTH) -> Axes:
    """``ax``, or the axes of a new figure of this size in inches."""
    return plt.subplots(figsize=(width, height))[1] if ax is None else ax


def rows_height(rows: int) -> float:
    """The height of a figure with a labelled row for each of so many things."""
    return 1.4 + ROW_HEIGHT * max(rows, 2)


def literal(text: object, longest: int = LONGEST_LABEL) -> str:
    """A user's text as a label: never read as mathematics, and cut in the middle if long."""
    label = " ".join(str(text).split())
    if len(label) > longest:
        label = f"{label[: longest // 2 - 1]}…{label[-longest // 2 :]}"
    # A legend skips a label that starts with an underscore.
    return (f" {label}" if label.startswith("_") else label).replace("$", r"\$")


def headed(ax: Axes, name: str) -> None:
    """Write a name, such as the trait's, above the whole figure."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    if any(each.get_title("left") == literal(name) for each in figure.axes):
        return
    heading = ": ".join(filter(None, [literal(name, 60), figure.get_suptitle()]))
    figure.suptitle(heading, x=0.01, ha="left", fontsize=10, color=INK)


def describe(ax: Axes, text: str) -> Axes:
    """Give the figure of ``ax`` its alt text, and return ``ax``."""
    ax.get_figure(root=True).__dict__["description"] = text
    return ax


def description(figure: Figure) -> str:
    """The figure's alt text; failing that, its titles and axis labels."""
    labels = [
        text
        for ax in figure.axes
        for text in (ax.get_title("left"), ax.get_title(), ax.get_ylabel(), ax.get_xlabel())
    ]
    return getattr(figure, "description", "; ".join(filter(None, labels)) or "A figure")


def nothing_to_show(ax: Axes) -> Axes:
    """Say, in place of a figure, that all of it would rest on too few people."""
    ax.text(0.5, 0.5, "Too few people or cases to show.", ha="center", transform=ax.transAxes)
    ax.set_axis_off()
    return describe(ax, "An empty figure: there are too few people or cases to show.")


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """A colour for each distinct name, by sorted order, so that figures agree."""
    return {name: PALETTE[k % len(PALETTE)] for k, name in enumerate(sorted(set(names)))}


def legend_below(ax: Axes, columns: int = 4) -> None:
    """A legend under the figure, where it covers nothing; inside, if the figure is not ours."""
    handles, labels = ax.get_legend_handles_labels()
    figure = ax.get_figure(root=True)
    if handles and figure and len(figure.axes) == 1 and figure.get_constrained_layout():
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    elif handles:
        ax.legend()


def plain_log_ticks(axis: Axis) -> None:
    """Label a log axis with ordinary numbers, however narrow or wide its range."""
    low, high = sorted(axis.get_view_interval())
    subs = (1, 1.5, 2, 3, 5, 7) if high < 30 * low else (1, 3) if high < 3000 * low else (1,)
    axis.set_major_locator(MaxNLocator(6) if high < 4 * low else LogLocator(subs=subs))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def points(
    ax: Axes, rows: Any, estimate: Any, lower: Any, upper: Any, colour: Any = BLUE, **style: Any
) -> None:
    """Estimates as dots on these rows, with their intervals as lines. ``style`` is the dots'."""
    estimate, lower, upper = (np.asarray(each, dtype=float) for each in (estimate, lower, upper))
    ax.hlines(rows, lower, upper, colors=colour, linewidth=1.5)
    ax.scatter(estimate, rows, **{"color": colour, "s": 30, "zorder": 3, **style})


def bounds(table: Any, estimate: str = "estimate") -> tuple[Any, Any, Any]:
    """A table's estimates, lower bounds and upper bounds."""
    return table[estimate], table["lower"], table["upper"]


def label_rows(ax: Axes, labels: Sequence[object]) -> None:
    """Name the rows 0, 1, …, from the top down."""
    ax.set_yticks(range(len(labels)), [literal(label) for label in labels])
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", visible=False)


def reference_line(ax: Axes, at: float, label: str | None = None, colour: str = GREY) -> None:
    if np.isfinite(at):
        ax.axvline(at, color=colour, linestyle="--", linewidth=1.1, label=label)


@styled
def forest(
    ax: Axes | None,
    labels: Sequence[object],
    estimate: Any,
    lower: Any,
    upper: Any,
    colour: Any = BLUE,
    log: bool = False,
) -> Axes:
    """A labelled row for each estimate and its interval, the first on top."""
    ax = new_axes(ax, rows_height(len(labels)))
    points(ax, np.arange(len(labels)), estimate, lower, upper, colour)
    label_rows(ax, labels)
    if log and np.isfinite(np.asarray(estimate, dtype=float)).any():
        ax.set_xscale("log")
        plain_log_ticks(ax.xaxis)
    return ax
