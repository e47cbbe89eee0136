"""What became of a group of people: its risk, or its mean."""

import numpy as np

from polygenius_lib.stats.inference import Interval, t_interval, wilson_interval
from polygenius_lib.stats.response import CENSORED, Response
from polygenius_lib.stats.survival import times_of


def group_mean(values: np.ndarray, conf_level: float) -> tuple[float, Interval]:
    """The mean, with Student's interval."""
    se = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return values.mean(), t_interval(values.mean(), se, len(values) - 1, conf_level)


def group_risk(case: np.ndarray, conf_level: float) -> tuple[float, Interval]:
    """The share who are cases, with Wilson's interval."""
    return case.mean(), wilson_interval(case.mean(), len(case), conf_level)


def group_incidence(
    response: Response, horizon: float, conf_level: float
) -> tuple[float, Interval]:
    """The Aalen-Johansen incidence by the horizon; NaN if follow-up stops short of it.

    The interval is Wilson's, for as many uncensored people as would give the same variance.
    """
    from statsmodels.duration.survfunc import CumIncidenceRight

    time = times_of(response)
    status = np.where(time <= horizon, response.values, CENSORED)
    censored = status == CENSORED
    if time.max() < horizon and censored[time == time.max()].any():
        return np.nan, (np.nan, np.nan)
    risk, people = 0.0, float(np.sum(~censored | (time >= horizon)))  # whose fate is known
    if (response.case & ~censored).any():
        with np.errstate(all="ignore"):
            curves = CumIncidenceRight(np.minimum(time, horizon), status)
        risk, se = min(curves.cinc[0][-1], 1.0), curves.cinc_se[0][-1]
        if se > 0 and risk < 1:
            people = risk * (1 - risk) / se**2
    return risk, wilson_interval(risk, people, conf_level)
