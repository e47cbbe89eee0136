"""What absolute risks say."""

from html import unescape
from statistics import NormalDist

import numpy as np
import pandas as pd

from polygenius_lib.formatting.numbers import interval, ordinal
from polygenius_lib.formatting.text import listed, text
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.report.findings.reading import UNMEASURED, row, side
from polygenius_lib.settings.schema import Mode
from polygenius_lib.study.sampling import Sampling
from polygenius_lib.study.strata import EVERYONE

Z_95 = NormalDist().inv_cdf(0.975)


def calibration_of(metrics: pd.DataFrame, model: RiskModel, mode: Mode) -> str:
    """Of the recommended model, whose level these people may be unable to test."""
    why = ""
    if mode != "external" and model.sampling == "case_control":
        why = "the model and these people are both moved to the prevalence that was given"
    elif mode == "cross_fitted":
        why = "the model was fitted in this same cohort"
    return calibration(metrics, model.name, model.horizon, untested_because=why)


def calibration(
    metrics: pd.DataFrame, model: str, horizon: float | None, untested_because: str = ""
) -> str:
    at = metrics if horizon is None else metrics[metrics["time"] == horizon]
    ratio, slope = (
        row(at, model=model, metric=name)
        for name in ("observed_over_expected", "calibration_slope")
    )
    if pd.isna(ratio["lower"]) or pd.isna(slope["lower"]):
        unfollowed = " Or many of its people had no chance of being followed to the horizon."
        return UNMEASURED + unfollowed * (horizon is not None)
    level = side(
        ratio, "too low on average", "not shown to be too high or too low", "too high on average", 1
    )
    spread = side(
        slope, "underfitted", "not shown to be overfitted or underfitted", "overfitted", 1
    )
    if slope["upper"] < 0:
        spread = "in the wrong order"
    shown = f"observed over expected is {interval(ratio, 'observed_over_expected')}"
    told = f"The predicted risks are {level}: {shown}."
    if untested_because:
        told = f"The risks' average level is not tested, since {untested_because}: {shown}."
    return (
        f"{told} They are {spread}: the calibration slope is "
        f"{interval(slope, 'calibration_slope')}."
    )


def decisions(table: pd.DataFrame, model: str) -> str:
    benefit = table.pivot_table("net_benefit", "threshold", "model")
    if model not in benefit or benefit.empty:
        return UNMEASURED
    leads = benefit.index[benefit[model] > benefit.drop(columns=model).max(axis=1).clip(lower=0)]
    if leads.empty:
        return "At no threshold shown does the model with the score have the highest net benefit."
    where = f"between {leads.min():.1%} and " * (len(leads) > 1) + f"{leads.max():.1%}"
    return (
        f"The model with the score has the highest net benefit at {len(leads)} of the "
        f"{len(benefit)} thresholds shown ({where}). That is a description and not a test."
    )


def risk_range(table: pd.DataFrame, horizon: float | None) -> str:
    """What the score changes for the age and sex at highest risk."""
    at = (table if horizon is None else table[table["time"] == horizon]).dropna(subset="risk")
    if at.empty:
        return UNMEASURED
    sex, age = at.groupby(["sex", "age"])["risk"].mean().idxmax()
    rows = at[(at["sex"] == sex) & (at["age"] == age)].sort_values("percentile")
    low, high = rows.iloc[0], rows.iloc[-1]
    who = _who(sex, age)
    return (
        f"{f'In the group at highest risk ({who}), the' if who else 'The'} predicted risk is "
        f"{interval(low, 'risk', 'risk')} at the score's {ordinal(low['percentile'])} percentile "
        f"and {interval(high, 'risk', 'risk')} at its {ordinal(high['percentile'])}."
    )


def risks_by_group(table: pd.DataFrame, horizon: float | None) -> pd.DataFrame:
    """Each group's risk at three percentiles, for the age and sex that the most groups have."""
    at = (table if horizon is None else table[table["time"] == horizon]).dropna(subset="risk")
    at = at[at["percentile"].isin([5, 50, 95])]
    if at.empty:
        return pd.DataFrame(columns=["Group"])
    cells = at.groupby(["sex", "age"])["risk"].agg(["size", "mean"]).sort_values(["size", "mean"])
    sex, age = cells.index[-1]
    rows = at[(at["sex"] == sex) & (at["age"] == age)]
    shown = rows.assign(cell=[interval(each, "risk", "risk") for each in rows.to_dict("records")])
    wide = shown.pivot(index="stratum", columns="percentile", values="cell")
    wide.columns = [f"{ordinal(each)} percentile" for each in wide.columns]
    who = unescape(_who(sex, age))
    return wide.rename_axis(f"Group ({who})" if who else "Group").reset_index()


def _who(sex: str, age: str) -> str:
    names = {sex: text(sex) if " = " in sex else f"sex {text(sex)}", age: f"aged {text(age)}"}
    return ", ".join(name for level, name in names.items() if level != EVERYONE)


def odds_range(table: pd.DataFrame) -> str:
    low, high = table.iloc[0], table.iloc[-1]
    return (
        f"Beside someone with the median score, the odds of being a case are "
        f"{interval(low, 'odds_ratio')} times as high at the {ordinal(low['percentile'])} "
        f"percentile, and {interval(high, 'odds_ratio')} times at the "
        f"{ordinal(high['percentile'])}."
    )


def sampling(model: RiskModel, is_external: bool = False) -> str:
    """Whose risks these are."""
    if model.sampling == "cohort":
        cure = " If cases were recruited on purpose, set `sampling: case_control`."
        whose = "the cohort that fitted the model" if is_external else "this cohort"
        told = f"The study is taken as a **cohort**, and risks are those of {whose}."
        return told + cure * (model.kind == "binary")
    told = "The study is taken as **case-control**"
    cure = "If cases are as common in the population as in this study, set `sampling: cohort`."
    if model.prevalence is None:
        return f"{told}, so it gives no absolute risk without the population's `prevalence`. {cure}"
    return (
        f"{told}, so its risks are moved to the prevalence of {100 * model.prevalence:.3g}%. {cure}"
    )


def risk_basis(model: RiskModel) -> str:
    """What a percentile is of, and what else the table of risks rests on."""
    told = []
    if model.ancestry_terms:
        told.append(f"Percentiles are of the score adjusted for {listed(model.ancestry_terms, 3)}.")
    if model.sampling == "case_control":
        told.append("Controls may have been matched on age and sex, so neither is shown.")
    if model.modifiers and model.modifiers.terms:
        columns = listed(dict.fromkeys(term.column for term in model.modifiers.terms))
        told.append(f"These figures let the score's effect change with {columns}.")
    return " ".join(told)


def subgroup_calibration(subgroups: pd.DataFrame, sampling: Sampling = "cohort") -> str:
    """Where observed over expected is not 1, allowing for how many groups were checked."""
    if sampling == "case_control" and len(subgroups):
        return "No group's level is tested, since its share of cases shows how it was recruited."
    rows = subgroups[subgroups["metric"] == "observed_over_expected"].dropna(subset="lower")
    if rows.empty:
        return ""
    estimate, lower, upper = np.log(rows[["estimate", "lower", "upper"]].astype(float)).T.to_numpy()
    z, enough = 2 * Z_95 * estimate / (upper - lower), NormalDist().inv_cdf(1 - 0.025 / len(rows))
    names = rows["by"] + " " + rows["stratum"]
    parts = (("too low", z > enough), ("too high", z < -enough))
    told = [f"{what} for {listed(names[who])}" for what, who in parts if who.any()]
    if not told:
        by = " or ".join(map(text, rows["by"].unique()))
        return f"Allowing for their number, no {by} group's risks are shown to be too high or low."
    return f"Group by group, the risks are {', and '.join(told)}."
