"""What happens to a cohort over time, and how alike its scores are."""

import numpy as np
import pandas as pd

from polygenius_lib.stats.response import COMPETING, Response
from polygenius_lib.stats.survival import (
    censoring_before,
    choose_horizon,
    observed_incidence,
    time_grid,
    times_of,
)
from polygenius_lib.study.outcomes import Surv
from polygenius_lib.study.study import Study

_ENOUGH_FOR_A_CORRELATION = 20_000


def course(study: Study, outcome: Surv, horizon: float | None = None) -> pd.DataFrame:
    """Incidence at each tenth of the horizon, with the counts behind it.

    ``diagnosed`` and ``died`` (first) are Aalen-Johansen estimates. ``ignoring_death`` is
    1 − Kaplan-Meier, which treats the dead as if they could still be diagnosed. ``uncensored`` is
    the chance of still being followed, from which Fine-Gray's weights come.
    """
    from lifelines import KaplanMeierFitter  # slow to import

    response = outcome.resolve(study.samples)
    response = response[response.known]
    time, everyone = times_of(response), np.zeros(len(response), dtype=int)
    times, died = time_grid(choose_horizon(response, horizon)), response.values == COMPETING
    swapped = Response("dated", died + COMPETING * response.case.astype(float), time)
    return pd.DataFrame(
        {
            "time": times,
            "diagnosed": observed_incidence(response, everyone, times)[0],
            "died": observed_incidence(swapped, everyone, times)[0],
            "ignoring_death": 1
            - KaplanMeierFitter().fit(time, response.case).predict(times).values,
            "uncensored": censoring_before(response, times),
            "n_events": [np.count_nonzero(response.case & (time <= t)) for t in times],
            "deaths": [np.count_nonzero(died & (time <= t)) for t in times],
            "at_risk": [np.count_nonzero(time >= t) for t in times],
        }
    )


def score_correlations(study: Study) -> pd.DataFrame:
    """Pearson's correlation of each pair of scores, grouped by method, in a sample of people."""
    names = study.catalogue().sort_values("method", kind="stable")["model"]
    sample = study.scores.iloc[:: len(study) // _ENOUGH_FOR_A_CORRELATION + 1][names].dropna()
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(np.atleast_2d(np.corrcoef(sample, rowvar=False)), names, names)
