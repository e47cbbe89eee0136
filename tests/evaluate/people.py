"""Simulated people with ties and gaps, and what R finds in them; see reference/evaluate.R."""

from pathlib import Path

import pandas as pd

import polygenius_lib as pg

REFERENCE = Path(__file__).parents[1] / "reference"
SCORES = ["strong", "tied", "gappy", "reversed"]
COVARIATES = ["age", "sex", "centre"]
OUTCOMES = ["case", "height", pg.surv("time", "status")]
COLUMNS = [
    *("analysis", "outcome", "stratum", "model", "model_ref", "metric", "estimate", "lower"),
    *("upper", "p_value", "p_adjusted", "n", "n_events"),
]


def table():
    return pd.read_csv(REFERENCE / "evaluate_people.tsv", sep="\t")


def study(people=None, scores=SCORES):
    people = table() if people is None else people
    return pg.Study(people.drop(columns=scores), people[scores])


def small(outcome, **scores):
    """A study typed out in full, whose outcome is ``y``."""
    return pg.Study(pd.DataFrame({"y": outcome}), pd.DataFrame(scores))


def row(result, **values):
    """The one row of the results with these values."""
    rows = result.results
    for column, value in values.items():
        rows = rows[rows[column] == value]
    assert len(rows) == 1
    return rows.iloc[0]


def codes(result):
    return set(result.diagnostics["code"])
