"""Metrics' labels, and numbers rounded for a reader."""

from collections.abc import Mapping
from math import floor, isfinite, log10
from typing import Any

import pandas as pd

from polygenius_lib.metrics import Metric, Scale, metric_named
from polygenius_lib.stats.response import DAYS_PER_YEAR

MISSING = "–"
_MOST_DIGITS = 8


def metric_name(metric: str | Metric, capital: bool = False) -> str:
    label = metric_named(metric).label
    return label[:1].upper() + label[1:] if capital else label


def number(value: float, metric: str | Metric = "", digits: int | None = None) -> str:
    """A number rounded as its metric's scale usually is.

    >>> number(0.66349, "auc"), number(0.0812, "risk"), number(-0.0211, "auc_gain")
    ('0.663', '8.1%', '−0.021')
    >>> number(1.295) == number(1.295 + 1e-12)
    True
    """
    if pd.isna(value):
        return MISSING
    # A shared value often lies just halfway, where its last bits must not decide how it prints.
    scale, value = metric_named(metric).scale, float(f"{value:.10g}")
    if scale is Scale.RISK:
        return f"{value:.{2 if 0 < value < 0.005 else 1}%}"
    if digits is None:
        digits = _usual_digits(value, scale)
        if scale is Scale.LINEAR and 10**-_MOST_DIGITS < abs(value) < 0.01:  # keep two digits
            digits = 1 - floor(log10(abs(value)))
    return f"{value:z,.{digits}f}".replace("-", "−")


def interval(
    row: Mapping[str, Any] | pd.Series, metric: str | Metric = "", of: str = "estimate"
) -> str:
    """The value ``of`` a row with its ``lower`` and ``upper``, to as many digits as they earn.

    >>> interval({"estimate": 0.00042, "lower": 0.00011, "upper": 0.00073}, "auc_gain")
    '0.0004 (0.0001 to 0.0007)'
    >>> interval({"estimate": 0.96, "lower": 0.74, "upper": 1.19}, "calibration_slope")
    '0.96 (0.74 to 1.19)'
    >>> interval({"estimate": 75.9, "lower": 68.0, "upper": None})
    '75.9 (68.0 or more)'
    """
    value, lower, upper = row[of], row["lower"], row["upper"]
    if pd.notna(value) and pd.notna(lower) and pd.isna(upper):
        return f"{number(value, metric)} ({number(lower, metric)} or more)"
    if pd.isna(value) or pd.isna(lower):
        return number(value, metric)
    digits, width = _usual_digits(value, metric_named(metric).scale), upper - lower
    if 0 < width < 1:
        digits = min(max(digits, -floor(log10(width / 2))), _MOST_DIGITS)
    if (
        digits == 3
        and width > 0.1
        and all(round(x, 2) == round(x, 9) for x in (value, lower, upper))
    ):
        digits = 2  # sharing kept no third
    return "{} ({} to {})".format(*(number(each, metric, digits) for each in (value, lower, upper)))


def _usual_digits(value: float, scale: Scale) -> int:
    if not isfinite(value) or abs(value) >= 1000:
        return 0
    if abs(value) >= 10:
        return 1
    return 2 if abs(value) >= 1 or scale is Scale.RATIO else 3


def ordinal(rank: float) -> str:
    """A rank as it is spoken.

    >>> [ordinal(each) for each in (1, 11, 22, 99.5)]
    ['1st', '11th', '22nd', '99.5th']
    """
    endings = {} if 10 < rank % 100 < 14 else {1.0: "st", 2.0: "nd", 3.0: "rd"}
    return f"{rank:g}{endings.get(rank % 10, 'th')}"


def duration(time: float | None, unit: str | None) -> str:
    """A time with its unit; in years too, where days or months are hard to picture.

    >>> duration(3652.5, "days"), duration(18, "months")
    ('10 years (3,652 days)', '18 months')
    """
    if time is None:
        return MISSING
    own = f"{time:,.0f} {unit}" if time >= 100 else f"{time:.3g} {unit}"
    per_year, shown = time_axis(time, unit)
    return own if shown == unit else f"{round(time / per_year, 1):g} years ({own})"


def time_axis(longest: float, unit: str | None) -> tuple[float, str]:
    """What to divide times by for display, and the unit that results."""
    per_year = {"days": DAYS_PER_YEAR, "months": 12.0}.get(unit or "")
    return (per_year, "years") if per_year and longest >= 2 * per_year else (1.0, unit or "time")
