"""Tables as a reader wants them: rounded, with each interval beside its estimate."""

from collections.abc import Mapping, Sequence
from html import escape
from numbers import Integral, Real

import numpy as np
import pandas as pd
from IPython.display import HTML

from polygenius_lib.visualize.words import MISSING, interval, metric_name, number

_HEADINGS = {
    "chance_best": "Comes first",
    "model_ref": "Against",
    "n": "People",
    "n_events": "Cases",
    "p_adjusted": "Adjusted p",
    "p_value": "p",
    "sd": "SD",
    "se": "SE",
    "tied": "Tied for best",
}
_ESTIMATES = ("estimate", "gap", "gain", "corrected", "observed", "net_benefit")


def table(
    frame: pd.DataFrame,
    *,
    columns: Sequence[str] | None = None,
    across: str | None = None,
    headings: Mapping[str, str] | None = None,
    percent: Sequence[str] = (),
    rows: int | None = 15,
    folded: str | None = None,
) -> HTML:
    """A rounded table, in which every cell is text.

    Parameters
    ----------
    columns
        Those to show. ``estimate`` includes ``lower`` and ``upper``.
    across
        A column whose values each get a column of estimates, side by side.
    headings
        Headings by column, where the usual ones will not do.
    percent
        Columns of shares, to show as percentages.
    rows
        The most to show, or None for all.
    folded
        A title under which the table is folded away.
    """
    cells = _as_text(
        frame if across or rows is None else frame.head(rows), [*percent, "chance_best"]
    )
    shown = cells[[name for name in columns or cells if name in cells]]
    titles = {name: _HEADINGS.get(name, metric_name(str(name), capital=True)) for name in shown}
    titles |= {
        name: f"{titles[name]} (95% interval)" for name in _with_interval(frame) if name in shown
    }
    if across:
        keys = [name for name in shown if name not in ("estimate", across)]
        wide = cells.pivot_table("estimate", keys, across, "first", fill_value=MISSING, sort=False)
        shown = wide.reset_index(allow_duplicates=True)
        titles = {name: titles[name] for name in keys}
    total, titles = len(shown if across else frame), titles | dict(headings or {})
    shown = shown.head(rows or total)

    head = "".join(f"<th>{escape(titles.get(name, str(name)))}</th>" for name in shown)
    body = "".join(
        "<tr>" + "".join(map(_cell, row)) + "</tr>" for row in shown.itertuples(index=False)
    )
    html = (
        '<div class="pg-table tex2jax_ignore mathjax_ignore" style="overflow-x: auto">'
        f'<table class="dataframe"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
        "</div>"
    )
    if len(shown) < total:
        html += f'<p class="pg-note">The first {len(shown)} of {total:,} rows.</p>'
    if folded:
        html = f"<details><summary>{escape(folded)}</summary>{html}</details>"
    return HTML(html)


def _cell(content: str) -> str:
    is_number = content == MISSING or (content.lstrip("−<")[:1].isdigit() and len(content) < 40)
    return f'<td class="{"pg-number" if is_number else "pg-text"}">{escape(content)}</td>'


def _with_interval(frame: pd.DataFrame) -> list[str]:
    has_bounds = "lower" in frame and "upper" in frame
    return [name for name in _ESTIMATES if name in frame and has_bounds][:1]


def _as_text(frame: pd.DataFrame, percent: Sequence[str]) -> pd.DataFrame:
    metrics = list(frame["metric"].astype(str)) if "metric" in frame else [""] * len(frame)
    cells = {
        name: [
            _format(value, "observed_low" if name in percent else metric, name)
            for value, metric in zip(frame[name], metrics, strict=True)
        ]
        for name in frame
    }
    for name in _with_interval(frame):
        records = frame[[name, "lower", "upper"]].to_dict("records")
        kinds = ["observed_low"] * len(frame) if name in percent else metrics
        cells[name] = [interval(*pair, name) for pair in zip(records, kinds, strict=True)]
        del cells["lower"], cells["upper"]
    return pd.DataFrame(cells, dtype=object)


def _format(value: object, metric: str, column: str) -> str:
    if value is None or pd.isna(value):
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if not isinstance(value, Real):
        return metric_name(str(value), capital=True) if column == "metric" else str(value)
    if str(column).startswith("p_"):
        return "<0.001" if float(value) < 0.001 else f"{value:.3f}"
    is_key = column in ("time", "horizon", "age", "percentile", "threshold")
    return f"{value:,.5g}" if is_key and metric != "observed_low" else number(float(value), metric)
