"""Names, rounded numbers and sentences for a reader."""

import re
from collections.abc import Iterable, Mapping
from math import floor, isfinite, log10
from typing import Any

import pandas as pd
from IPython.display import Markdown, display

from polygenius_lib.stats.response import DAYS_PER_YEAR

MISSING = "–"
METRIC_NAMES = {
    "auc": "AUC",
    "auc_gain": "gain in AUC",
    "beta_per_sd": "change per SD",
    "brier": "Brier score",
    "brier_change": "change in Brier score",
    "concordance_gain": "gain in concordance",
    "delta_auc": "difference in AUC",
    "delta_concordance": "difference in concordance",
    "delta_r2_liability": "difference in liability R²",
    "delta_r_squared": "difference in R²",
    "hazard_ratio_per_sd": "hazard ratio per SD",
    "incidence_high": "predicted incidence, high risk",
    "incidence_low": "predicted incidence, low risk",
    "incidence_mid": "predicted incidence, middle risk",
    "incidence_ratio": "predicted incidence, high over low",
    "mean_difference_gain": "gain in mean difference",
    "observed_high": "observed incidence, high risk",
    "observed_low": "observed incidence, low risk",
    "observed_mid": "observed incidence, middle risk",
    "observed_ratio": "observed incidence, high over low",
    "odds_ratio_gain": "gain in log odds ratio",
    "odds_ratio_per_sd": "odds ratio per SD",
    "r2_liability": "liability R²",
    "r2_nagelkerke": "Nagelkerke R²",
    "r_squared": "R²",
    "r_squared_gain": "gain in R²",
}
_PERCENT = re.compile(r"(incidence|observed)_(low|mid|high)")


def metric_name(metric: str, capital: bool = False) -> str:
    name = METRIC_NAMES.get(metric, metric.replace("_", " "))
    return name[:1].upper() + name[1:] if capital else name


def number(value: float, metric: str = "", digits: int | None = None) -> str:
    """A number rounded as its metric usually is.

    >>> number(0.66349, "auc"), number(0.0812, "observed_low"), number(-0.0211, "auc_gain")
    ('0.663', '8.1%', '−0.021')
    """
    if pd.isna(value):
        return MISSING
    if _PERCENT.fullmatch(metric):
        return f"{value:.1%}"
    digits = _usual_digits(value, metric) if digits is None else digits
    return f"{value:z,.{digits}f}".replace("-", "−")


def interval(row: Mapping[str, Any] | pd.Series, metric: str = "", of: str = "estimate") -> str:
    """The value ``of`` a row with its ``lower`` and ``upper``, to as many digits as they earn.

    >>> interval({"estimate": 0.00042, "lower": 0.00011, "upper": 0.00073}, "auc_gain")
    '0.0004 (0.0001 to 0.0007)'
    """
    value, lower, upper = row[of], row["lower"], row["upper"]
    if pd.isna(value) or pd.isna(lower) or pd.isna(upper):
        return number(value, metric)
    digits, width = _usual_digits(value, metric), upper - lower
    if 0 < width < 1:
        digits = min(max(digits, -floor(log10(width / 2))), 8)
    return "{} ({} to {})".format(*(number(each, metric, digits) for each in (value, lower, upper)))


def _usual_digits(value: float, metric: str) -> int:
    if not isfinite(value) or abs(value) >= 1000:
        return 0
    if abs(value) >= 10:
        return 1
    return 2 if abs(value) >= 1 or ("_ratio" in metric and "gain" not in metric) else 3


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


def text(value: object) -> str:
    """A user's text for Markdown, in which none of it is markup.

    >>> text("<b>$a$")
    '&#60;b&#62;&#36;a&#36;'
    """
    return re.sub(r"[^\w ,'-]|_", lambda match: f"&#{ord(match[0])};", " ".join(str(value).split()))


def listed(names: Iterable[object], most: int = 6) -> str:
    """Users' names in a sentence.

    >>> listed(["age", "sex", "PC1"]), listed("abcde", most=3)
    ('age, sex and PC1', 'a, b, c and 2 more')
    """
    words = [text(name) for name in names]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def say(*sentences: str) -> None:
    """Show a paragraph of Markdown. Pass users' text through :func:`text`."""
    display(Markdown(" ".join(filter(None, sentences))))
