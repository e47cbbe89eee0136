"""Held-out results in the columns of the PGS Catalog's curation template, version 7.1."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from polygenius_lib.disclosure import declare, rests_on_too_few
from polygenius_lib.errors import require_known
from polygenius_lib.formatting.numbers import interval
from polygenius_lib.stats.names import BASE
from polygenius_lib.stats.units import converted
from polygenius_lib.study.cohort import Cohort
from polygenius_lib.study.outcomes import Outcome, Surv, as_outcome
from polygenius_lib.study.strata import EVERYONE, strata_of
from polygenius_lib.study.study import Study

SAMPLE_SET, HELD_OUT = "PGS Sample Set (PSS)", "Held-out set"
_COX = "cause_specific_hazard_ratio_per_sd"
_METRIC_COLUMNS = {
    _COX: "Hazard Ratio (HR)",
    "odds_ratio_per_sd": "Odds Ratio (OR)",
    "beta_per_sd": "Beta",
    "auc": "Area Under the Receiver-Operating Characteristic Curve (AUROC)",
    "concordance": "Concordance Statistic (C-index)",
    "r_squared": "R2",
}
_OTHER_METRICS = {
    "hazard_ratio_per_sd": "Subdistribution HR",
    "auc_gain": "Incremental AUROC",
    "concordance_gain": "Incremental C-index",
    "r_squared_gain": "Incremental R2",
}
COLUMNS = [
    "Evaluated Score",
    SAMPLE_SET,
    "Reported Trait",
    *_METRIC_COLUMNS.values(),
    "Other Metric(s)",
    "Covariates Included in the Model",
    "PGS Performance: Other Relevant Information",
]
_MEN, _WOMEN = ("m", "male", "man", "men"), ("f", "female", "woman", "women")


def catalog_table(
    results: pd.DataFrame,
    trait: str,
    covariates: Sequence[str],
    *,
    sample_set: str = HELD_OUT,
    ancestry: Sequence[str] = (),
    min_cell: int = 5,
) -> pd.DataFrame:
    """The sheet "Performance Metrics": a row for each score and stratum of ``Confirmed.results``.

    The hazard ratio is Cox's, and Fine-Gray's is among the other metrics. Intervals are 95%,
    written ``1.53 [1.50 - 1.56]``. A stratum with under ``min_cell`` people, cases or controls has
    no row. ``ancestry`` has the columns for which the score was adjusted.
    """
    require_known(["model", "stratum", "metric", "n", "n_events"], results.columns, "column")
    people, cases = (_numbers(results[name]) for name in ("n", "n_events"))
    is_small = rests_on_too_few(people, cases, min_cell)
    wanted = results["metric"].isin([*_METRIC_COLUMNS, *_OTHER_METRICS]) & (
        results["model"] != BASE
    )
    kept = results[wanted & ~is_small & results["estimate"].notna()]

    rows = []
    for (model, stratum), found in kept.groupby(["model", "stratum"], sort=False):
        texts = {row["metric"]: _bracketed(row) for _, row in found.iterrows()}
        whose = "the tuning set" if sample_set == HELD_OUT else "this cohort"
        adjusted = f"'s residual on {', '.join(ancestry)}" * bool(ancestry)
        note = f"Effects are per SD of the score{adjusted} in {whose}."
        if _COX in texts:
            note += " HR is from a cause-specific Cox model."
        if covariates:
            note += " Measures of accuracy are of the score with the covariates."
        others = [f"{name} = {texts[key]}" for key, name in _OTHER_METRICS.items() if key in texts]
        metrics = [texts.get(key, "") for key in _METRIC_COLUMNS]
        names = model, _set_name(sample_set, stratum), trait
        rows.append([*names, *metrics, "; ".join(others), ", ".join(covariates), note])
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object)


def sample_set(cohort: Cohort) -> str:
    """A name for the people on whom a score was tested."""
    return HELD_OUT if cohort.mode == "tuned" else "Whole cohort"


def catalog_columns(table: pd.DataFrame) -> list[str]:
    """The few columns of :func:`catalog_table` that are worth showing on a page."""
    filled = [name for name in _METRIC_COLUMNS.values() if table[name].astype(bool).any()]
    return [*COLUMNS[:1] * (table[COLUMNS[0]].nunique() > 1), SAMPLE_SET, *filled]


def sample_counts(
    study: Study,
    outcome: str | Outcome | Surv,
    *,
    strata: Sequence[str] = (),
    age: str | None = None,
    sex: str | None = None,
) -> pd.DataFrame:
    """``stratum, n, n_events, controls, men, women, mean_age, years_followed``.

    Men and women are counted only if ``sex`` holds words such as ``M`` or ``female``: a 0 or a 1
    could be either.
    """
    outcome, samples = as_outcome(outcome), study.samples
    require_known(filter(None, [age, sex]), samples.columns, "column")
    response, unknown = outcome.resolve(samples), np.full(len(samples), np.nan)
    sexes = (samples[sex] if sex else pd.Series(unknown)).astype("category").map(str).str.lower()
    has_sexes = sexes.isin([*_MEN, *_WOMEN]).any()
    years = unknown
    if isinstance(outcome, Surv) and age:  # then its unit is a known one
        years = converted(response.time, outcome.unit, "years")
    people = pd.DataFrame(
        {
            "n": 1,
            "n_events": response.case if response.has_cases else unknown,
            "controls": ~response.case if response.has_cases else unknown,
            "men": sexes.isin(_MEN).to_numpy() if has_sexes else unknown,
            "women": sexes.isin(_WOMEN).to_numpy() if has_sexes else unknown,
            "mean_age": samples[age].to_numpy(float) if age else unknown,
            "years_followed": years,
        }
    ).astype(float)
    means = ["mean_age", "years_followed"]
    rows = {
        name: {**group.drop(columns=means).sum(min_count=1), **group[means].mean()}
        for name, inside in strata_of(samples, list(strata)).items()
        for group in [people[inside & response.known]]
    }
    table = pd.DataFrame(rows).T.rename_axis("stratum").reset_index()
    counts = dict.fromkeys(people.columns.difference(means), "Int64")
    return declare(table.astype(counts), estimates=means)


def catalog_samples(counts: pd.DataFrame, *, sample_set: str = HELD_OUT) -> pd.DataFrame:
    """What the sheet "Sample Descriptions" asks of each sample set, from :func:`sample_counts`."""
    counts = counts[_numbers(counts["n"]).notna()]
    men, women = _numbers(counts["men"]), _numbers(counts["women"])

    def written(values: pd.Series, form: str) -> list[str]:
        return ["" if np.isnan(value) else form.format(value) for value in _numbers(values)]

    return pd.DataFrame(
        {
            SAMPLE_SET: [_set_name(sample_set, stratum) for stratum in counts["stratum"]],
            "Number of Individuals": written(counts["n"], "{:.0f}"),
            "Number of Cases": written(counts["n_events"], "{:.0f}"),
            "Number of Controls": written(counts["controls"], "{:.0f}"),
            "Percent of Participants Who are Male": written(100 * men / (men + women), "{:.1f}"),
            "Sample Age": written(counts["mean_age"], "mean={:.1f} years"),
            "Followup Time": written(counts["years_followed"], "mean={:.1f} years"),
        }
    )


def _set_name(sample_set: str, stratum: object) -> str:
    return sample_set if stratum == EVERYONE else f"{sample_set}: {stratum}"


def _numbers(column: pd.Series) -> pd.Series:
    """A shared column, with what is hidden as missing."""
    return pd.to_numeric(column, errors="coerce").astype(float)


def _bracketed(row: pd.Series) -> str:
    """The book's rounding, in the Catalog's punctuation."""
    punctuation = str.maketrans({"(": "[", ")": "]", "−": "-", ",": None})
    return interval(row, row["metric"]).replace(" to ", " - ").translate(punctuation)
