"""All traits at a glance."""

import textwrap
from collections.abc import Mapping

import pandas as pd

from polygenius_lib.evaluate.verdict import Verdict
from polygenius_lib.formatting.numbers import interval, metric_name, number
from polygenius_lib.formatting.text import counted, text
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.report.findings.reading import row
from polygenius_lib.stats.names import BASE, ENSEMBLE
from polygenius_lib.tuning import Choice, Tuned

_LONGEST_WORD = 22
_OF_PREDICTOR = {"gain": "estimate", "gain_lower": "lower", "gain_upper": "upper"}
_VERDICTS = {
    "confirmed": "Use **{}**",
    "unconfirmed": "Not confirmed: {}",
    "contradicted": "Do not use {}",
    "none": "None is shown to help (highest: {})",
}
_MODES = {"external": " (a model from another cohort)", "cross_fitted": " (the only score)"}


def headline(
    results: pd.DataFrame,
    tuned: Tuned | None,
    choice: Choice | None,
    verdict: Verdict,
    model: RiskModel | None = None,
) -> pd.DataFrame:
    """A trait's one row in the overview.

    The first columns are of the best single score. The verdict, and the columns from ``predictor``
    on, are of the ``model`` that is recommended: that score's, or the ensemble.
    """
    metric, best = verdict.family.accuracy.name, tuned.recommended if tuned else verdict.model
    gain, its_gain = (
        row(results, model=name, metric=f"{metric}_gain") for name in (best, verdict.model)
    )
    facts = {
        "model": best,
        "helps": verdict.helps,
        "scores": tuned.tried if tuned else 1,
        "ties": len(set(choice.tied) - {best}) if choice else 0,
        "metric": f"{metric}_gain",
        "base": row(results, model=BASE, metric=metric)["estimate"],
        "with_score": row(results, model=best, metric=metric)["estimate"],
    }
    more = {
        "verdict": verdict.word,
        "reversed": choice.is_reversed if choice else verdict.is_reversed,
        "mode": verdict.mode,
        "predictor": verdict.model,
        "carriers": len(model.carriers) if model and model.carriers else 1,
        "with_predictor": row(results, model=verdict.model, metric=metric)["estimate"],
        **dict(zip(_OF_PREDICTOR, its_gain[["estimate", "lower", "upper"]], strict=True)),
    }
    return pd.DataFrame([facts | gain[["estimate", "lower", "upper"]].to_dict() | more])


def of_predictors(headlines: pd.DataFrame) -> pd.DataFrame:
    """The headlines, with each predictor's figures in the place of the single score's."""
    if "predictor" not in headlines:  # from a study's own first page
        return headlines
    swaps = {"predictor": "model", "with_predictor": "with_score", **_OF_PREDICTOR}
    return headlines.assign(
        **{new: headlines[old].fillna(headlines[new]) for old, new in swaps.items()}
    )


def overview(headlines: pd.DataFrame, links: Mapping[str, str]) -> str:
    """The traits' headlines as a Markdown table, each linked to its chapter.

    It has two columns, whose words may break, so that the gain is in view on a phone.
    """
    lines = ["| Trait and verdict | Held-out gain (95% interval) |", "|:--|:--|"]
    for (_, single), (_, each) in zip(
        headlines.iterrows(), of_predictors(headlines).iterrows(), strict=True
    ):
        metric = each["metric"].removesuffix("_gain")
        form = _VERDICTS[each["verdict"]]
        if each["verdict"] == "none" and each.get("mode") in _MODES:
            form = "{} is not shown to help"
        verdict, beside = form.format(_breakable(each["model"])), ""
        if each["model"] == ENSEMBLE != single["model"]:
            verdict = form.format("the ensemble")
            verdict += f", mostly {int(each['carriers']):,} of {int(each['scores']):,} scores"
            verdict += f"<br>Best single score: {_breakable(single['model'])}"
            verdict += " (it runs the wrong way)" * bool(single["reversed"] and single["helps"])
            beside = f"<br>That score: {interval(single)}"
        elif each["helps"]:
            verdict += " (it runs the wrong way)" * bool(each["reversed"])
            verdict += f"; {each['ties']} tied with it" * bool(each["ties"])
        verdict += _MODES.get(each.get("mode", "tuned"), "")
        before, after = (number(each[name], metric) for name in ("base", "with_score"))
        cells = (
            f"[{_breakable(each['trait'])}]({links[each['trait']]})<br>{verdict}",
            f"{interval(each)}<br>{metric_name(metric)} {before}\xa0→\xa0{after}{beside}",
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def design(headlines: pd.DataFrame) -> str:
    """How the traits of the overview were tested."""
    modes = set(headlines.get("mode", ["tuned"]))
    told = {
        "tuned": "The scores for a trait competed in one set of people, and the winner was then "
        "tested once in another.",
        "external": "A model from another cohort was tested on everyone.",
        "cross_fitted": "A trait's only score was tested on everyone, by cross-fitting.",
    }
    gain = "The gain is what a score adds to a base model of covariates alone."
    return " ".join([*(sentence for mode, sentence in told.items() if mode in modes), gain])


def tally(headlines: pd.DataFrame) -> str:
    """How many traits have each verdict, and what the verdicts mean."""
    meanings = {
        "confirmed": "the held-out people confirm the gain",
        "unconfirmed": "tuning shows a gain, but the held-out interval holds zero",
        "contradicted": "tuning shows a gain, but the held-out people show a loss",
        "none": "tuning shows no gain",
    }
    if set(headlines.get("mode", [])) & set(_MODES):
        meanings |= {
            "unconfirmed": "the interval holds zero",
            "contradicted": "the held-out people show a loss",
            "none": "no help is shown",
        }
    counts = headlines["verdict"].value_counts()
    return " ".join(
        f"For {counted(counts[word], 'trait')}, {meaning}."
        for word, meaning in meanings.items()
        if word in counts
    )


def _breakable(name: object) -> str:
    """A name whose long words may break across lines."""
    words = (textwrap.wrap(word, _LONGEST_WORD) for word in str(name).split())
    return " ".join("<wbr>".join(map(text, parts)) for parts in words)
