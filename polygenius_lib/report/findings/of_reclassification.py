"""Whom the score moves across a threshold."""

import pandas as pd

from polygenius_lib.evaluate.reclassification import Reclassification
from polygenius_lib.metrics import effects
from polygenius_lib.report.findings.reading import UNMEASURED, row


def reclassified(found: Reclassification) -> str:
    """A line for each threshold."""
    return "\n".join(
        f"- **At {100 * threshold:g}%.** {_at_threshold(rows)}"
        for threshold, rows in found.metrics.groupby("threshold")
    )


def cases_found(found: Reclassification) -> str:
    """How many must be scored for one more case, at each threshold."""
    return " ".join(
        f"At a threshold of {100 * threshold:g}%, {_number_to_score(rows)}"
        for threshold, rows in found.metrics.groupby("threshold")
    )


def _percentages(found: pd.Series) -> str:
    digits = 1 if found["upper"] - found["lower"] > 0.005 else 2
    shown = (f"{found[name]:z.{digits}%}" for name in ("estimate", "lower", "upper"))
    return "{} ({} to {})".format(*shown).replace("-", "−")


def _number_to_score(rows: pd.DataFrame) -> str:
    number, events, others = (
        row(rows, metric=each.name)
        for each in (effects.number_to_score, effects.nri_events, effects.nri_non_events)
    )
    if events["upper"] < 0:
        return (
            f"fewer cases are found{', and fewer non-cases flagged' * bool(others['lower'] > 0)}."
        )
    if pd.isna(number["upper"]):
        return "no gain in cases found is shown."
    return (
        f"{number['estimate']:,.0f} people ({number['lower']:,.0f} to {number['upper']:,.0f}) must "
        "be scored to find one more case."
    )


def _at_threshold(rows: pd.DataFrame) -> str:
    events, others = (
        row(rows, metric=each.name) for each in (effects.nri_events, effects.nri_non_events)
    )
    if pd.isna(events["lower"]) or pd.isna(others["lower"]):
        return UNMEASURED
    if not any(each[bound] for each in (events, others) for bound in ("lower", "upper")):
        return "Nobody whose outcome is known crosses this threshold."
    up, down = map(_percentages, (events, others))
    net = f"The net share of cases who move up is {up}, and of non-cases who move down {down}."
    return f"{net} So {_number_to_score(rows)}"
