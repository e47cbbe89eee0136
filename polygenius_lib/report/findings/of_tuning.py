"""What cross-validation says."""

import numpy as np
import pandas as pd

from polygenius_lib.formatting.numbers import interval, metric_name, number
from polygenius_lib.formatting.text import counted, listed, text
from polygenius_lib.report.findings.reading import row
from polygenius_lib.stats.names import BASE
from polygenius_lib.tuning import Choice, Tuned


def highest(tuned: Tuned) -> str:
    """What is said of the recommended score, after its name."""
    if tuned.tried == 1:
        return "is the only score that was tried"
    among = f"the {counted(tuned.tried, 'score')} tried"
    if tuned.tried > len(tuned.scores):
        among = f"a shortlist of {len(tuned.scores):,}, from {among}"
    return f"has the highest cross-validated {metric_name(tuned.criterion)} of {among}"


def recommendation(tuned: Tuned, choice: Choice) -> str:
    """What tuning alone says. The verdict waits for the held-out people."""
    best = text(choice.recommended)
    none = f"**No {'single ' * choice.ensemble_helps}score is shown to help.**"
    if choice.helps:
        return f"**{best}** {highest(tuned)}, and in tuning it clearly improves on the base model."
    if not choice.compared_with_base:
        base = f"The base model has no {metric_name(tuned.criterion)} to compare it with."
        return f"**No score is shown to help.** {best} {highest(tuned)}. {base}"
    return f"{none} {best} {highest(tuned)}, but it is not shown to be better than the base model."


def sureness(choice: Choice) -> str:
    if len(choice.selection) <= 2:
        return "There was no other score to choose."
    if not choice.helps:
        return "Its lead may be luck, since one score had to come first."
    others = [name for name in choice.tied if name != choice.recommended]
    chance = row(choice.selection, model=choice.recommended)["chance_best"]
    often = "over 99%" if chance > 0.99 else f"{chance:.0%}"
    first = f"In tuning it comes first in {often} of resamples of the people."
    where = " on the shortlist" * choice.is_shortlisted
    if others:
        rivals = counted(len(others), "other score") + where
        return f"{first} {rivals} cannot be told from it: {listed(others, 4)}."
    unranked = choice.selection.query("model != @BASE")["gap"].isna().any()
    where += " that could be ranked" * bool(unranked)
    return f"{first} Every other score{where} is shown to be worse."


def base_value(found: pd.Series, metric: str) -> str:
    """The end of a sentence about the base model."""
    if pd.isna(found["estimate"]):
        return f"has no {metric_name(metric)} to show: too few cases, or too many ties."
    return f"has {metric_name(metric)} **{interval(found, metric)}**."


def field(tuned: Tuned) -> str:
    ranking, metric = tuned.ranking()["estimate"], tuned.criterion
    where = " on the shortlist" * (tuned.tried > len(tuned.scores))
    lowest = f" The lowest{where} is {number(ranking.min(), metric)}." * (len(ranking) > 1)
    return f"{shortlist(tuned)} {leader(tuned, metric)}{lowest}".strip()


def consistency(tuned: Tuned) -> str:
    """On how many splits the recommended score is above the base model."""
    values = tuned.by_split()[[tuned.recommended, BASE]].dropna().to_numpy()
    if not len(values):
        return ""
    above = np.count_nonzero(values[:, 0] > values[:, 1])
    return (
        f"{text(tuned.recommended)} is above the base model on {above} of {len(values)} splits. "
        "Splits share people, so that count is not a test."
    )


def optimism(choice: Choice) -> str:
    own = choice.expected.iloc[0]
    metric, naive = own["metric"], number(own["naive"], own["metric"])
    same = naive == number(own["corrected"], metric)
    return (
        f"Allowing for its having been picked, expect {metric_name(metric)} "
        f"{interval(own, metric, 'corrected')} in new people"
        + (
            ": the correction is too small to show."
            if same
            else f", and not the {naive} of tuning."
        )
    )


def shortlist(tuned: Tuned) -> str:
    if tuned.tried == len(tuned.scores):
        return ""
    return (
        f"Of the {counted(tuned.tried, 'score')}, a **shortlist** of {len(tuned.scores):,} was "
        "cross-validated: those with the strongest score tests against the base model, and each "
        "method's strongest. The ties and the corrected estimate allow for all that were tried."
    )


def leader(tuned: Tuned, metric: str) -> str:
    ranking, base = tuned.ranking(metric), tuned.of(metric).loc[BASE, "estimate"]
    if ranking.empty:
        return "No score has this metric on every split."
    name = (
        "ratio of the high group's incidence to the low group's"
        if metric == "incidence_ratio"
        else metric_name(metric)
    )
    beside = "none" if pd.isna(base) else number(base, metric)
    if tuned.kind == "time_to_event" and metric in ("auc", "odds_ratio"):
        name += ", which ignores time,"
    if len(tuned.scores) == 1:
        own = f"The {name} of {text(ranking.index[0])} is {interval(ranking.iloc[0], metric)}."
        return f"{own} The base model has {beside}."
    return (
        f"The highest {name} is that of {text(ranking.index[0])}, at "
        f"{interval(ranking.iloc[0], metric)}. The base model has {beside}."
    )


def settings_matter(tuned: Tuned, metric: str) -> str:
    """How the spread within a method compares with the spread between methods."""
    by_method = tuned.ranking(metric).groupby("method")["estimate"]
    lacks_the_worst = tuned.tried > len(tuned.scores)
    if by_method.ngroups < 2 or by_method.size().max() < 2 or lacks_the_worst:
        return leader(tuned, metric)
    spreads = (by_method.max() - by_method.min())[by_method.size() > 1]
    within, between = spreads.median(), np.ptp(by_method.max())
    return (
        f"Within a method, the best and worst settings typically differ by {number(within)} in "
        f"{metric_name(metric)}. The methods' best scores differ by at most {number(between)}. So "
        f"here the choice of {'setting' if within > between else 'method'} matters more."
    )


def agreement(tuned: Tuned) -> str:
    """By how many of the metrics the recommended score is the highest."""
    agreeing = (tuned.best["model"] == tuned.recommended).sum()
    if len(tuned.scores) == 1:
        return f"**{text(tuned.recommended)}** is the only score, so it goes forward."
    return (
        f"The criterion is the {metric_name(tuned.criterion)}, so **{text(tuned.recommended)}** "
        f"is the best score. It is the highest by {agreeing} of these {len(tuned.best)} metrics."
    )
