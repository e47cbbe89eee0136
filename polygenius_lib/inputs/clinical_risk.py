"""The column of a clinical risk, as shares, whether it was written as shares or as percentages."""

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.participants import Participants
from polygenius_lib.stats.links import link_of
from polygenius_lib.stats.response import Response

# Shares whose mean is this many times the share of cases may be small percentages, and the reverse.
_IMPLAUSIBLE = 20


def with_clinical_risk(
    people: Participants,
    samples: pd.DataFrame,
    covariates: list[str],
    response: Response,
    judged: np.ndarray,
) -> tuple[pd.DataFrame, list[str]]:
    """The samples with the trait's clinical risk, and the covariates once it has joined them."""
    trait, name = people.trait, str(people.trait.clinical_risk)
    link_of(response.kind)  # which refuses a continuous trait
    if response.time is not None and not (trait.horizon or trait.model):
        raise no_horizon(name)
    samples = samples.assign(**{name: _as_shares(people, name, response, judged)})
    others = [each for each in covariates if not people.is_listed(each, [name])]
    return samples, [name, *others]


def no_horizon(name: str) -> PolyGeniusError:
    return PolyGeniusError(
        f"The clinical risk {name!r} is a risk by some time. Set `horizon` to that time, such as "
        "3653 for ten years in days.",
        "bad settings",
    )


def _as_shares(
    people: Participants, name: str, response: Response, judged: np.ndarray
) -> pd.Series:
    """It holds percentages if they are marked so, or if any of the ``judged`` people's is over 1.

    Those are the tuning set, so that no held-out value changes how theirs are read.
    """
    values, is_marked = _numbers(people, name)
    judged = judged & response.known & values.notna().to_numpy()
    known = values[judged]
    is_percent = is_marked or bool((known > 1).any())
    risks, problem = values / 100 if is_percent else values, None
    ratio = risks[judged].mean() / max(response.case[judged].mean(), 1e-12) if len(known) else 1
    if not values.dropna().between(0, 100 if is_percent else 1).all():
        problem = (
            "has values that are no risks. Give shares from 0 to 1 or percentages from 0 to 100, "
            "and list any code for missing under `missing`"
        )
    elif is_percent and not is_marked and (known > 1).mean() < 0.01 and ratio < 1 / _IMPLAUSIBLE:
        problem = "seems to hold shares, but a few values are over 1. Correct those"
    elif not is_percent and ratio > _IMPLAUSIBLE:
        problem = (
            "is all under 1, but far too high for shares. If it holds percentages, name a column "
            f'such as `derive: {{share: "{name} / 100"}}`'
        )
    if problem:
        raise PolyGeniusError(
            f"{people.home(name)}: the clinical risk {name!r} {problem}.", "a risk is out of range"
        )
    return risks


def _numbers(people: Participants, name: str) -> tuple[pd.Series, bool]:
    """The values, and whether they were written with a percent sign."""
    if people.names.one(name) not in people.trait.derive:
        labels = people.labels(name)
        words = labels.cat.categories.astype(str)
        if len(words) and words.str.endswith("%").all():
            numbers = pd.to_numeric(words.str.rstrip("% "), errors="coerce")
            if numbers.notna().all():
                return pd.Series(np.append(numbers, np.nan)[labels.cat.codes], labels.index), True
    values = people.variable(name)
    if values.dtype != float:
        raise PolyGeniusError(
            f"{people.home(name)}: the clinical risk {name!r} must hold numbers. List a column of "
            "risk categories under `covariates` instead.",
            "a covariate is not numeric",
        )
    return values, False
