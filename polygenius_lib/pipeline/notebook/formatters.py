"""While a page is open, whatever table a cell displays goes through the rules of sharing."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, display

from polygenius_lib.disclosure import HIDDEN, Rules, columns
from polygenius_lib.disclosure.showing import shared_copy
from polygenius_lib.results import Result
from polygenius_lib.visualize.fits import of_lifelines

_ROWS_READ, _ROWS_SHOWN = 1000, 40
_TERM = ["estimate", "se", "statistic", "p_value", "lower", "upper"]


def open_page(rules: Rules) -> None:
    """Put the rules in force, if this is a notebook's kernel."""
    shell: Any = get_ipython()
    if shell is None:
        return
    Rules.in_force = rules
    formatter = shell.display_formatter.ipython_display_formatter
    for kind in (pd.DataFrame, pd.Series, Result):
        formatter.for_type(kind, _show)
    for name, as_table in _OTHERS.items():  # by name, so that none need be imported
        formatter.for_type_by_name(*name.rsplit(".", 1), partial(_show, as_table=as_table))
    # A list or a dict shows what it holds as plain text.
    for kind in (pd.DataFrame, pd.Series, Result):
        shell.display_formatter.formatters["text/plain"].for_type(kind, _write)


def close_page() -> None:
    """Let the kernel show exact values again, as a lesson does."""
    shell: Any = get_ipython()
    Rules.in_force = None
    for formatter in (
        shell.display_formatter.ipython_display_formatter,
        shell.display_formatter.formatters["text/plain"],
    ):
        for kind in (pd.DataFrame, pd.Series, Result, *_OTHERS):
            if kind in formatter:
                formatter.pop(kind)


def show_note(rules: Rules) -> None:
    if not rules.change_nothing:
        display(HTML(f'<p class="pg-note">{rules.note}</p>'))


def has_counts(shared: pd.DataFrame) -> bool:
    numbers = shared.drop(columns=[*columns.KEYS], errors="ignore").select_dtypes("integer")
    is_row = shared.index.isin(columns.COUNTS).any() if shared.index.nlevels == 1 else False
    return bool(numbers.size or is_row or shared.isin([HIDDEN]).any(axis=None))


def _show(value: Any, as_table: Callable[[Any], pd.DataFrame] | None = None) -> None:
    rules = Rules.in_force or Rules(1)
    value = as_table(value) if as_table else value
    shared = _shared_head(value, rules)
    table = shared.to_frame() if isinstance(shared, pd.Series) else shared
    html = f'<div class="tex2jax_ignore mathjax_ignore">{table._repr_html_()}</div>'
    display({"text/html": html, "text/plain": repr(shared)}, raw=True)
    if isinstance(shared, pd.DataFrame | pd.Series) and len(shared) == _ROWS_SHOWN < len(value):
        display(HTML(f'<p class="pg-note">The first {_ROWS_SHOWN} rows.</p>'))
    if isinstance(table, Result) or has_counts(table):
        show_note(rules)


def _shared_head(value: Any, rules: Rules) -> Any:
    """Of a longer table pandas would print the length, which may be a count of people."""
    if isinstance(value, Result) or rules.change_nothing:
        return shared_copy(value, rules)
    return shared_copy(value.head(_ROWS_READ), rules, keep_order=False).head(_ROWS_SHOWN)


def _write(value: Any, printer: Any, cycle: bool) -> None:
    printer.text(repr(_shared_head(value, Rules.in_force or Rules(1))))


def _of_statsmodels(summary: Any) -> pd.DataFrame:
    """The coefficients alone: the rest of a summary holds counts and log-likelihoods."""
    table = summary.tables[1]
    if not isinstance(table, pd.DataFrame):
        rows = pd.DataFrame(table.data[1:]).to_csv(header=False, index=False)
        table = pd.read_csv(io.StringIO(rows), header=None, index_col=0)
    if table.shape[1] != len(_TERM):
        return table
    terms = table.set_axis(_TERM, axis=1).astype(float).drop(columns="statistic")
    return terms.rename_axis("term")


_OTHERS: dict[str, Callable[[Any], pd.DataFrame]] = {
    "pandas.io.formats.style.Styler": lambda styler: styler.data,
    "statsmodels.iolib.summary.Summary": _of_statsmodels,
    "statsmodels.iolib.summary2.Summary": _of_statsmodels,
    "lifelines.utils.printer.Printer": lambda printer: of_lifelines(printer.model),
    "lifelines.fitters.BaseFitter": of_lifelines,
}
