"""Figures, shown tables and sentences, in one look. Each plot takes ``ax=`` and returns it."""

from polygenius_lib.visualize.look import describe, new_axes, use_look
from polygenius_lib.visualize.tables import table
from polygenius_lib.visualize.words import (
    counted,
    duration,
    interval,
    listed,
    metric_name,
    number,
    say,
    text,
)

__all__ = [
    "counted",
    "describe",
    "duration",
    "interval",
    "listed",
    "metric_name",
    "new_axes",
    "number",
    "say",
    "table",
    "text",
    "use_look",
]
