"""Who is studied, what is fitted to them, and what the first fits say."""

from collections.abc import Callable, Sequence

import pandas as pd

from polygenius_lib.formatting.numbers import duration, interval, metric_name, number
from polygenius_lib.formatting.text import counted, listed, text
from polygenius_lib.models.analysis import Analysis
from polygenius_lib.models.design_matrix import covariates_of
from polygenius_lib.models.families import KINDS
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.settings import TraitSettings
from polygenius_lib.settings.schema import Mode
from polygenius_lib.stats.response import Kind
from polygenius_lib.study.cohort import Cohort
from polygenius_lib.study.study import Study

DROPPED = ["score_missing", "score_constant", "score_leaks"]
_KINDS = {
    "time_to_event": "follow-up ends in diagnosis, death or censoring",
    "binary": "each person is a case or a control",
    "continuous": "each person has a measurement",
}


def sets(cohort: Cohort, settings: TraitSettings, count: Callable[[int], str]) -> str:
    if cohort.mode != "tuned":
        told = (
            f"Nobody tunes, since there is no score to choose. All {count(len(cohort.held_out))} "
            "who remain are **held out** for [the test](07_without_tuning.ipynb)."
        )
        return " ".join([told, *map(text, cohort.notes)])
    unit = "family" if settings.family else "id"
    how = f"A person's side comes from their {unit} and the seed, so it is the same in every trait."
    return " ".join(
        [
            f"Of those who remain, {count(len(cohort.tuning))} form the **tuning set**, in which",
            f"the scores compete. The other {count(len(cohort.held_out))} are **held out**: they",
            "play no part until [the winner is tested](07_held_out.ipynb).",
            "A list decides who tunes." if settings.tuning.ids else how,
            *["Relatives stay together."] * bool(settings.family),
            *map(text, cohort.notes),
        ]
    )


def sources(cohort: Cohort, settings: TraitSettings) -> str:
    """Which sources make a case, and which leave someone out as ill already."""
    counting = cohort.sources.loc[cohort.sources["counted"].astype(bool), "source"]
    rule = settings.definition
    needed = max(2 if rule.name == "double" else 1, rule.at_least)
    where = f"at least {needed} of " if needed > 1 else "any of " * (len(counting) > 1)
    told = f"A case has a record in {where}{listed(counting)}."
    if needed > 1 and cohort.kind == "time_to_event":
        told += " They are dated by the record that completes that."
    if cohort.kind != "time_to_event" or settings.prevalent_sources == []:
        return told
    barring = "any source, even one that makes no case,"
    barring = listed(settings.prevalent_sources) if settings.prevalent_sources else barring
    return f"{told} One record on or before entry in {barring} leaves a person out as prevalent."


def stated(analysis: Analysis, trait: str, kind: Kind, mode: Mode = "tuned") -> str:
    covariates = listed(analysis.covariates, 12) if analysis.covariates else "no covariates"
    repeats = f", repeated {analysis.repeats} times" * (analysis.repeats > 1)
    told = f"So {text(trait)} is analysed as a **{KINDS[kind].label}** trait: {_KINDS[kind]}."
    if mode != "external":
        told += f" The base model is given {covariates}."
    if mode != "tuned":
        return told
    return (
        f"{told} The scores compete by their "
        f"{metric_name(analysis.criterion_for(kind))} in {analysis.folds}-fold "
        f"cross-validation{repeats}."
    )


def competitors(cohort: Cohort) -> str:
    methods = cohort.tuning.catalogue()["method"]
    several = f"from {methods.nunique()} methods: {listed(methods.unique())}"
    dropped = cohort.diagnostics["code"].isin(DROPPED).any()
    return (
        f"The field has {counted(len(methods), 'score')} "
        f"{several if methods.nunique() > 1 else 'of one method'}. "
        + ("Those that were dropped are named below." if dropped else "None had to be dropped.")
    )


def incidence(course: pd.DataFrame, analysis: Analysis) -> str:
    end, unit = course.iloc[-1], getattr(analysis.outcome, "unit", None)
    why = "as set for this study" if analysis.horizon else "chosen from the lengths of follow-up"
    told = f"Incidence is reported at a **horizon** of {text(duration(end['time'], unit))}, {why}."
    if pd.isna(end["diagnosed"]):
        return f"{told} The counts there are too small to show."
    diagnosed, died, naive = (
        number(end[k], "risk") for k in ("diagnosed", "died", "ignoring_death")
    )
    deaths = f" and {died} have died first" * bool(pd.notna(end["died"]))
    return (
        f"{told} By then {diagnosed} of the tuning set are diagnosed{deaths}. Treating the dead as "
        f"merely censored would give {naive}."
    )


def proportionality(trends: pd.DataFrame) -> str:
    """What the tests of proportional hazards say, allowing for how many there are."""
    drifting = trends.loc[trends["p_value"] < 0.05 / len(trends), "term"]
    allowing = f"Allowing for {counted(len(trends), 'test')}, " * (len(trends) > 1)
    if drifting.empty:
        told = f"{allowing}no hazard ratio is shown to change over time in these people."
    else:
        told = (
            f"{allowing}the hazard ratio of {listed(drifting)} changes over time, so read it as an "
            "average over follow-up."
        )
    return told[0].upper() + told[1:]


def two_hazard_ratios(ratios: pd.DataFrame) -> str:
    ratios = ratios.set_index("term")[["cause_specific", "fine_gray"]].dropna()
    if ratios.empty:
        return "One of the two models could not be fitted."
    term = (ratios.max(axis=1) / ratios.min(axis=1)).idxmax()
    cox, fine_gray = (number(each, "hazard_ratio") for each in ratios.loc[term])
    if cox == fine_gray:
        return "In the whole tuning set the two models agree: competing events change little here."
    return f"In the whole tuning set they differ most for {text(term)}: {cox} against {fine_gray}."


def with_intervals(ratios: pd.DataFrame) -> pd.DataFrame:
    """The table of :func:`hazard_ratios` as text, each ratio beside its interval."""
    shown = ratios[["term"]].copy()
    for name, title in (("cause_specific", "Cause-specific"), ("fine_gray", "Fine-Gray")):
        rows = ratios[[name, f"{name}_lower", f"{name}_upper"]].set_axis(
            ["estimate", "lower", "upper"], axis=1
        )
        shown[title] = [interval(each, "hazard_ratio") for each in rows.to_dict("records")]
    return shown


def left_out_of(model: RiskModel, covariates: Sequence[str]) -> str:
    """The columns of covariates that a fitted model does not have."""
    dropped = [name for name in covariates if name not in model.encoding.columns]
    return (
        f"The models leave out {listed(dropped, 12)}. A covariate is dropped if it is constant, "
        "repeats others, or rests on too few people, cases or controls."
    ) * bool(dropped)


def one_split(
    train: Study, test: Study, tuning: Study, base: RiskModel, count: Callable[[int], str]
) -> str:
    sample = ", both sampled from the tuning set" * (len(train) + len(test) < len(tuning))
    terms = (
        f"Its covariates are {listed(covariates_of(base), 12)}. `design_matrix` turns them into "
        "terms: numbers in standard deviations, and a 0/1 indicator for each level."
        if base.covariates
        else "It has no covariates, so it gives everyone the same prediction."
    )
    return (
        f"The model is fitted to {count(len(train))} people and measured on {count(len(test))} "
        f"others{sample}. {terms}"
    )
