"""What a trait predicts, for everyone in the participant files."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.diagnoses import read_diagnoses
from polygenius_lib.inputs.follow_up import read_follow_up
from polygenius_lib.inputs.names import Names
from polygenius_lib.inputs.participants import Participants
from polygenius_lib.stats.response import Response
from polygenius_lib.study.cohort_cases import CaseRule, case_rule, follow
from polygenius_lib.study.outcomes import outcome, surv


def _sources_table(rows: Any = ()) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["source", "counted", "people"])
    return table.astype({"counted": bool, "people": int})


@dataclass
class Observed:
    """The response, the reasons for which people lack one, and the sources behind it."""

    response: Response
    left_out: dict[str, np.ndarray]
    unit: str = "days"
    sources: pd.DataFrame = field(default_factory=_sources_table)


def from_outcome(people: Participants, tunes: np.ndarray, included: np.ndarray) -> Observed:
    """A response that the participant files already hold. Only the ``included`` are looked at."""
    given = people.trait.outcome
    assert given is not None
    texts = [text for text in (given.column, given.time, given.status) if text]
    people.require_answers(texts[-1])
    frame = pd.DataFrame(
        {text: people.evaluate(text, is_outcome=text == given.column) for text in texts}
    )[included].reindex(people.roster.index)
    try:
        if given.column:
            reading = outcome(
                given.column, type=given.type, event=given.event, prevalence=given.prevalence
            )
            response = reading.resolve(frame)
            _require_same_coding(given.column, response[tunes], reading.resolve(frame[tunes]))
        else:
            response = surv(*texts).resolve(frame)
            _require_censoring_code(people, frame[texts[-1]])
    except PolyGeniusError as error:
        raise PolyGeniusError(f"{people.home(texts[0])}: {error}", error.kind) from error
    left_out = {"lacking the outcome": ~response.known}
    if response.time is not None and people.trait.cases == "ever":
        response = replace(response.as_binary(), prevalence=people.trait.prevalence)
    if response.time is not None:
        left_out["no follow-up time"] = response.time <= 0
    return Observed(response, left_out, given.unit)


def from_diagnoses(people: Participants, withdrawn: np.ndarray) -> Observed | None:
    """A response from follow-up and diagnoses, or None if reading them met a problem."""
    trait, before = people.trait, len(people.files.problems)
    follow_up = read_follow_up(people)
    first, undated = read_diagnoses(people, follow_up["start"].to_numpy())
    if len(people.files.problems) > before or first.columns.empty:
        return None
    sources = Names(first.columns, f"The diagnoses of {trait.name!r}", "source")
    named = sources.matching(trait.definition.sources)
    rule = case_rule(trait.definition.name, sources.names)
    rule = CaseRule(named or rule.sources, max(rule.at_least, trait.definition.at_least))
    barring = None if trait.prevalent_sources is None else sources.matching(trait.prevalent_sources)
    followed = follow(first, follow_up, rule, prevalent_sources=barring, undated=undated)
    time, status, ever, prevalent, dateless, unfollowed = (
        followed[name].to_numpy()
        for name in ("time", "status", "ever", "prevalent", "undated", "no_follow_up")
    )
    recorded = (first.notna() | undated)[~withdrawn].sum()
    table = _sources_table([(name, name in rule.sources, recorded[name]) for name in sources.names])
    if trait.cases == "ever":
        response = Response("binary", ever.astype(float), prevalence=trait.prevalence)
        return Observed(response, {"no follow-up time": unfollowed & ~ever}, sources=table)
    left_out = {
        "prevalent case": prevalent,
        "case with no usable date": dateless,
        "no follow-up time": unfollowed,
    }
    unit = trait.follow_up.unit if trait.follow_up else "days"
    return Observed(Response("time_to_event", status.astype(float), time), left_out, unit, table)


def _require_censoring_code(people: Participants, status: pd.Series) -> None:
    """R's ``Surv`` also takes 1 for censored and 2 for the event, which here would compete."""
    if people.names.find(str(status.name)) and set(status.dropna().unique()) == {1, 2}:
        raise PolyGeniusError(
            f"{status.name!r} holds only 1 and 2, but here 0 is censored. If 2 is the event, write "
            f'`status: "{status.name} == 2"`. If 1 is, and nobody is censored, write '
            f'`status: "{status.name} * 1"`.',
            "unclear outcome coding",
        )


def _require_same_coding(column: str, with_all: Response, alone: Response) -> None:
    """What the held-out people hold must not change how the tuning set's values are read."""
    if alone.kind != "binary" or len(np.unique(alone.values[alone.known])) < 2:
        return
    if with_all.kind != alone.kind or not np.array_equal(with_all.values, alone.values, True):
        raise PolyGeniusError(
            f"The outcome {column!r} has two values in the tuning set, but others among the "
            "held-out people. Correct those, or give its `event:` or `type:`.",
            "unclear outcome coding",
        )
