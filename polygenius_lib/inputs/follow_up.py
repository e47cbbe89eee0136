"""When each person enters and leaves observation."""

from typing import Literal

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError, suggest
from polygenius_lib.inputs.dates import UNDATED, read_date, read_dates
from polygenius_lib.inputs.participants import Participants
from polygenius_lib.inputs.variables import as_labels
from polygenius_lib.settings.analysis import ByGroup
from polygenius_lib.study.outcomes import outcome


def read_follow_up(people: Participants) -> pd.DataFrame:
    """``start``, ``end``, ``death`` and ``lost``, in days since 1970 or else in time from entry."""
    given, files = people.trait.follow_up, people.files
    if given is None:  # only with `cases: ever`
        return pd.DataFrame({"start": -np.inf, "end": np.inf}, index=people.roster.index)
    times = {key: np.full(len(people.roster), np.nan) for key in ("start", "end", "death", "lost")}
    with files.carrying_on():
        times["start"][:] = _dates(people, given.start, "start") if given.start else 0
    with files.carrying_on():
        if given.end:
            times["end"][:] = _dates(people, given.end, "end")
        else:
            times["end"] = times["start"] + _values(people, str(given.time), "continuous")
    for key, patterns in (("death", given.death), ("lost", given.lost)):
        with files.carrying_on():
            times[key] = _earliest(people, patterns)
    with files.carrying_on():
        if given.died:
            died = _values(people, given.died, "binary")
            times["death"] = np.fmin(times["death"], np.where(died == 1, times["end"], np.nan))
            times["end"][np.isnan(died)] = np.nan
    # Whoever left on an unknown date has no known time of follow-up.
    times["end"][np.any([dates == UNDATED for dates in times.values()], axis=0)] = np.nan
    times["start"][times["start"] == UNDATED] = np.nan
    return pd.DataFrame(times, index=people.roster.index)


def _dates(people: Participants, given: ByGroup, key: str) -> np.ndarray:
    key = f"follow_up.{key}"
    if given.value:
        return people.days(given.value, key)
    groups = as_labels(people.labels(str(given.by))).cat
    by_level = {level.casefold(): date for level, date in given.dates.items()}
    days = []
    for level in groups.categories:
        if level.casefold() not in by_level:
            raise PolyGeniusError(
                f"`{key}` has no date for {level!r} in the column {given.by!r}. Add one. "
                + suggest(level, given.dates),
                "bad settings",
            )
        date = by_level[level.casefold()]
        if (day := read_date(date, key, people.trait.date_order)) is None:
            raise PolyGeniusError(
                f"{date!r} in `{key}` is not a date. Write it as 2018-11-22.", "unreadable date"
            )
        days.append(day)
    return np.array([*days, np.nan])[groups.codes]


def _values(people: Participants, text: str, kind: Literal["binary", "continuous"]) -> np.ndarray:
    frame = people.evaluate(text, is_outcome=kind == "binary").to_frame(text)
    return outcome(text, type=kind).resolve(frame).values


def _earliest(people: Participants, patterns: list[str]) -> np.ndarray:
    """The first date in any of these columns, in any of a person's rows."""
    earliest = np.full(len(people.roster) + 1, np.nan)  # strangers' rows go to the last place
    for name in people.names.matching(patterns):
        for column, located in people.columns(name, once=False):
            np.fmin.at(earliest, located.places, read_dates(column))
    return earliest[:-1]
