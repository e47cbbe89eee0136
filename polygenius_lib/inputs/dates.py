"""Dates as people write them, as days since 1970. No order of day and month is ever guessed."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.column import Column, matches

UNDATED = np.inf  # a record exists, but its date is unknown

_TIME_OF_DAY = r"(?i)(t|,? +)\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|[-+]\d\d:?\d*)?$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
# Each way of writing a date, with the format of its three parts.
_FORMS = {
    r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$": "%Y %m %d",
    r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$": "%Y %m %d",
    rf"^(\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}$": "%Y %b %d",
    rf"^{_DAY}[-/. ]*{_MONTH}[-/., ]*(\d{{4}})$": "%d %b %Y",
    rf"^{_MONTH}[-. ]+{_DAY}[-, ]+(\d{{4}})$": "%b %d %Y",
}
_EITHER_ORDER = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})$"
_DECIMAL_YEAR = r"^(19|20)\d\d[.,]\d+$"
_ANY_KIND_OF_DATE = r"^\W*(\d{4}|\d+\W*\w+\W+\d+|\d+[a-z]{3}\d+|[a-z]{3,9}\W+\d+\W+\d+)"

# UK Biobank's stand-ins for a date that is unknown, as dates, as codes and as their labels.
_UNKNOWN = np.array(["1900-01-01", "1901-01-01", "1909-09-09", "2037-07-07"], "M8[D]").astype(float)
_UNKNOWN_LABELS = r"^(-[13]([.,]0+)?$|code has |date uncertain|prefer\w* not to|.*(unk|not k)now)"
# And those for the day and the year of birth, which come before any entry.
_AT_BIRTH = np.array(["1902-02-02", "1903-03-03"], "M8[D]").astype(float)
_AT_BIRTH_LABELS = r"^code has event date (matching|after) participant"


def read_dates(column: Column, whole_years: bool = False, are_onsets: bool = False) -> np.ndarray:
    """Each row's date: NaN if there is none, and ``UNDATED`` for a placeholder.

    A bare year is read only beside decimal years, or if ``whole_years`` says that it is one. Among
    dates that ``are_onsets``, a placeholder for birth stays the early date that it is.
    """
    column = column.respelt(pc.replace_substring_regex(column.distinct, _TIME_OF_DAY, ""))
    text = pc.utf8_lower(column.distinct)
    days = np.fmin(_decimal_years(column, whole_years), _in_settled_order(column, text))
    for form, format in _FORMS.items():
        days = np.fmin(days, _days(text, form, format))
    days[matches(text, _UNKNOWN_LABELS)] = UNDATED
    days[matches(text, _AT_BIRTH_LABELS)] = _AT_BIRTH[0]
    column.refuse(
        np.isnan(days),
        "is not a date. Write it as 2018-11-22, with all four digits of the year, or leave the "
        "cell empty. A column that holds no dates can be left out with `columns:`.",
        "unreadable date",
    )
    days[np.isin(days, _UNKNOWN) | (np.isin(days, _AT_BIRTH) & (not are_onsets))] = UNDATED
    return column.spread(days, np.nan)


def holds_text(column: Column) -> bool:
    """Whether a column is words that could be neither dates, however written, nor numbers."""
    dated = matches(pc.utf8_lower(column.distinct), f"{_ANY_KIND_OF_DATE}|{_UNKNOWN_LABELS}")
    return column.count(dated) < column.count(~dated) and column.lead_of_numbers < 0


def looks_like_a_date(text: str) -> bool:
    day = re.sub(_TIME_OF_DAY, "", text.lower())
    return any(re.search(form, day) for form in (*_FORMS, _EITHER_ORDER))


def are_dates(labels: pd.Series) -> bool:
    """Whether labels are dates. Eight digits alone may as well be a number, and count as one."""
    return _any_is_a_date(labels.cat.categories[:10])


def holds_dates(column: Column) -> bool:
    return _any_is_a_date(column.words[:10])


def _any_is_a_date(values: Iterable[object]) -> bool:
    texts = map(str, values)
    return any(looks_like_a_date(text) and not text.removesuffix(".0").isdigit() for text in texts)


def as_dates(days: np.ndarray) -> np.ndarray:
    """Days since 1970 as dates that an expression can compare."""
    known = np.isfinite(days)
    dates = np.where(known, days, 0).astype("M8[D]").astype("M8[s]")
    return np.where(known, dates, np.datetime64("NaT"))


def read_date(text: str, key: str, date_order: str | None) -> float | None:
    """The date typed under ``key`` in the study file, or None if the text is nothing like one."""
    if not looks_like_a_date(text):
        return None
    column = Column.of(key, pa.array([text]), lambda _: "The study file")
    return float(read_dates(replace(column, date_order=date_order))[0])


def middle_of(years: pd.Series, months: pd.Series | None, columns: str) -> np.ndarray:
    """The 15th of each month, given as a number or an English name; with no months, 1 July."""
    rest = "-7-1" if months is None else "-" + months.astype("string").str.lower() + "-15"
    dates = pd.Categorical(years.astype("string").str.removesuffix(".0") + rest)
    text = pa.array(dates.categories, pa.string())
    known = np.fmin.reduce([_days(text, form, format) for form, format in _FORMS.items()])
    days = np.append(known, np.nan)[dates.codes]
    if (wrong := dates.notna() & np.isnan(days)).any():
        raise PolyGeniusError(
            f"`years_from` needs a year and then a month, but {columns} hold something else for "
            f"the id {years.index[wrong.argmax()]!r}. Correct it, or leave it empty.",
            "unreadable date",
        )
    return days


def _days(text: pa.Array, form: str, format: str) -> np.ndarray:
    """Days since 1970, or NaN where the text has another form or there is no such date."""
    fits, days = matches(text, form), np.full(len(text), np.nan)
    if fits.any():
        parts = pc.replace_substring_regex(text.filter(fits), form, r"\1 \2 \3").to_pandas()
        dates = pd.to_datetime(parts, format=format, errors="coerce")
        days[fits] = (dates.where(dates.dt.year.between(1800, 2200)) - pd.Timestamp(0)).dt.days
    return days


def _in_settled_order(column: Column, text: pa.Array) -> np.ndarray:
    """Dates like 01/02/2020, in the one order that fits the whole column."""
    day_first, month_first = (_days(text, _EITHER_ORDER, each) for each in ("%d %m %Y", "%m %d %Y"))
    only_day_first = np.isnan(month_first) & ~np.isnan(day_first)
    only_month_first = np.isnan(day_first) & ~np.isnan(month_first)
    if only_day_first.any():
        example = column.words[only_day_first][0]
        problem = f"has the month first, but {example!r} has the day first. Use one order."
        column.refuse(only_month_first, problem, "unreadable date")
        return day_first
    if only_month_first.any() or column.date_order == "mdy":
        return month_first
    if column.date_order is None:
        column.refuse(
            np.abs(day_first - month_first) > 0,
            "may have the day or the month first, and no other date there settles it. Add "
            "`date_order: dmy` or `date_order: mdy` to the study file.",
            "ambiguous date",
        )
    return day_first


def _decimal_years(column: Column, whole_years: bool) -> np.ndarray:
    is_year, days = matches(column.distinct, _DECIMAL_YEAR), np.full(len(column.distinct), np.nan)
    if whole_years or is_year.any():
        is_year |= matches(column.distinct, r"^(19|20)\d\d$")
        is_year &= ~np.isnan(column.distinct_numbers)
        years, shares = np.divmod(column.distinct_numbers[is_year], 1)
        first, last = (
            (years.astype(int) - k).astype("M8[Y]").astype("M8[D]") for k in (1970, 1969)
        )
        days[is_year] = first.astype(float) + np.floor(shares * (last - first).astype(float))
    return days
