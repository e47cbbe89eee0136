"""What runs inside a kernel to show figures and links, and to be ready for the next notebook."""

import gc
import io
import json
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from html import escape
from typing import Any
from urllib.parse import quote

import matplotlib.pyplot as plt
from IPython import get_ipython
from IPython.display import HTML, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from polygenius_lib import memo
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.pipeline.notebook.formatters import close_page
from polygenius_lib.visualize import style

DOTS_PER_INCH = 160
CSS_PIXELS_PER_INCH = 100


def show_figure(ax: Axes) -> dict[str, bytes]:
    """Show the figure of ``ax`` and close it. Gives its files, by format."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    _fix_layout(figure)
    png, details = _as_png(figure)
    # Without a date, the same results give the same bytes.
    pdf = _saved(figure, format="pdf", metadata={"CreationDate": None})
    plt.close(figure)
    display({"image/png": png}, metadata={"image/png": details}, raw=True)
    return {"png": png, "pdf": pdf}


def show_downloads(prefix: str, names: Iterable[str]) -> None:
    links = " · ".join(
        f'<a download href="{quote(prefix + name)}">{escape(name.rpartition("/")[2])}</a>'
        for name in names
    )
    display(HTML(f'<p class="pg-downloads">Download {links}</p>'))


def start_afresh() -> None:
    """Forget the last notebook, and give every figure its description as alt text."""
    shell: Any = get_ipython()
    plt.close(plt.figure())  # the first figure sets up the inline backend and its formatter
    plt.close("all")
    plt.rcParams.update(_first_style())
    shell.display_formatter.formatters["image/png"].for_type(Figure, _as_png)
    close_page()
    memo.keep_with(None)  # or the last page, with its cohort, would be frozen below
    shell.reset(new_session=True)
    gc.collect()
    gc.freeze()  # what is left is modules, which each later collection would search again


def print_last_error() -> None:
    error = sys.last_value
    facts = {
        "kind": error.kind if isinstance(error, PolyGeniusError) else None,
        "errno": getattr(error, "errno", None),
        "filename": getattr(error, "filename", None),
        "traceback": "\n\n" + "".join(traceback.format_exception(error)),
    }
    print(json.dumps(facts, default=str))


def _fix_layout(figure: Figure) -> None:
    """Lay the figure out now. While it has a layout engine, each file takes a drawing more."""
    figure.set_dpi(DOTS_PER_INCH)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with plt.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        figure.set_layout_engine(None)


@cache
def _first_style() -> Any:
    return plt.rcParams.copy()


def _as_png(figure: Figure) -> tuple[bytes, dict[str, object]]:
    png = _saved(figure, format="png", dpi=DOTS_PER_INCH)
    pixels = int.from_bytes(png[16:20])  # the width, in a PNG's header
    width = pixels * CSS_PIXELS_PER_INCH // DOTS_PER_INCH
    return png, {"width": width, "alt": style.description(figure)}


def _saved(figure: Figure, **options: Any) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, **options)
    return stream.getvalue()
