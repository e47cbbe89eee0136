"""Counts in disguise: estimates from which a count of people could be read back.

Each is moved to where it would be if its count were the middle of the range that is shared.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from polygenius_lib.disclosure import columns, rounding
from polygenius_lib.disclosure.numbers import Estimates, Measure, Numbers
from polygenius_lib.disclosure.rounding import is_small, midpoint, to_midpoint
from polygenius_lib.disclosure.rules import Rules
from polygenius_lib.disclosure.tallies import tally_of
from polygenius_lib.metrics import Metric, Scale
from polygenius_lib.stats.explained import varies
from polygenius_lib.stats.names import GROUPS, RECALIBRATED

Z = 1.959964  # for a 95% interval
_OF_A_GROUP = r".+_(q\d+|top_[\d.]+)"
BETWEEN_GROUPS = re.compile(f"odds_ratio|observed_ratio|{_OF_A_GROUP}")
_GROUP_SHARES = dict(zip(GROUPS, (0.2, 0.6, 0.2), strict=True))
_PEOPLE_IF_UNKNOWN = 100


def is_share(metric: Metric) -> bool:
    return metric.scale is Scale.RISK and metric.uses_outcomes


def undisguised(exact: Estimates, numbers: Numbers, measure: Measure, rules: Rules) -> Estimates:
    """The estimates, none of which tells a count more finely than the count itself is shared."""
    name, table = measure.value, numbers.table
    if name in columns.RATES:
        rates, step = exact, _step(columns.RATES[name], numbers, rules)
        if name == "net_benefit" and (prevalence := _weighted_to(rules)):
            step = prevalence * _step("cases", numbers, rules)  # what min_cell cases then weigh
        elif name == "net_benefit":
            rates = _net_benefit(exact, numbers)
        rates = _in_steps(rates, step)
        return replace(rates, value=np.where(exact.value == 1, 1, np.minimum(rates.value, 1)))
    if name in columns.PREDICTIONS or (name == "sd" and "predicted" in table):
        return exact.times(_of_predictions(numbers, rules))
    if name in ("shift", "scale") and "term" in table:
        return replace(exact, value=_beside_another_cohort(name, numbers, rules))
    if name not in (*columns.SHARES, "estimate"):
        return exact
    shares, factors = _shares(exact, numbers, measure, rules)
    if name in columns.SHARES or ("at_risk" in table and "metric" not in table):
        return shares
    return shares.where(numbers.of_metric(is_share), _metrics(exact, numbers, rules, factors))


def _shares(
    exact: Estimates, numbers: Numbers, measure: Measure, rules: Rules
) -> tuple[Estimates, np.ndarray]:
    """The estimates as shares of people, and the factor by which each has moved."""
    share, limit = exact.value, rules.min_cell
    # Wilson's lower bound solves (share − lower)² = z² lower (1 − lower) / people.
    wilson = (share - exact.lower) ** 2 * share * (1 - share) / (exact.lower * (1 - exact.lower))
    variance = np.where(np.isnan(exact.se), wilson / Z**2, exact.se**2)
    implied = np.round(share**2 * (1 - share) / variance)

    people = numbers.total if numbers.counts else _sizes_in_tuning(numbers.table, rules)
    cases = numbers.first(columns.SHARES.get(measure.value), *columns.CASES)
    # The row of a percentile group may count its cases beyond the time of its estimate.
    may_be_fewer = numbers.of_metric(lambda metric: re.fullmatch(_OF_A_GROUP, metric.name))
    cases = np.where(
        np.isnan(cases) | may_be_fewer, np.fmin(cases, np.round(share * people)), cases
    )
    cases = np.where(np.isnan(cases), implied, cases)
    people = np.where(np.isnan(people), np.round(cases / share), people)
    factor = to_midpoint(cases, limit) / to_midpoint(people, limit)
    too_few = ~(cases >= limit) | is_small(people - cases, limit)
    factor = np.where(too_few & (share != 0), np.nan, factor)
    if numbers.are_means_of_splits:  # whose interval comes from their spread
        return exact.times(factor), factor

    # The width of an interval would give the count back, so Wilson's is made afresh.
    value = _along_curves(np.minimum(share * factor, 1), numbers, midpoint(cases, limit))
    inflation = np.nan_to_num(cases / implied, nan=1, posinf=1).clip(0.5)
    inflation = _along_curves(inflation, numbers, midpoint(cases, limit), rises=False).round(1)
    size = np.where(share > 0, midpoint(cases, limit) / value, midpoint(people, limit)) / inflation
    se = np.sqrt(value * (1 - value) / size)
    centre, margin = value + Z**2 / (2 * size), Z * np.sqrt(se**2 + (Z / (2 * size)) ** 2)
    lower, upper = (np.clip((centre + by) / (1 + Z**2 / size), 0, 1) for by in (-margin, margin))
    fresh = Estimates(np.where(share == 0, 0, value), np.where(share == 0, 0, lower), upper, se)
    pairs = zip(vars(exact).values(), vars(fresh).values(), strict=True)
    return Estimates(*(np.where(np.isnan(old), np.nan, new) for old, new in pairs)), factor


def _along_curves(
    values: np.ndarray, numbers: Numbers, cases: np.ndarray, rises: bool = True
) -> np.ndarray:
    """A curve stays level for as long as its shared count does, or each step would be a case."""
    table, along = numbers.table, numbers.along
    if along is None:
        return values
    labels = [name for name in table if name not in numbers.values and not name.startswith("#")]
    curves = [table[name].astype(str) for name in {*labels, *numbers.keys} - {along}]
    curves.append(pd.Series(0, table.index))
    level = pd.Series(values, table.index).groupby([*curves, cases]).transform("mean")
    level = level.where(~np.isnan(values))
    if rises:
        level = level[table[along].sort_values().index].groupby(curves).cummax().sort_index()
    return level.to_numpy()


def _sizes_in_tuning(table: pd.DataFrame, rules: Rules) -> np.ndarray:
    """The people of each row's risk group, in the tables of cross-validation, which count none."""
    names = table.get("metric", table.get("group", pd.Series("", table.index))).astype(str)
    shares = _GROUP_SHARES | {f"observed_{name}": each for name, each in _GROUP_SHARES.items()}
    parts = names.map(shares).to_numpy(float)
    folds = max(table["fold"].max(), 2) if "fold" in table else 1
    return np.round(parts * (len(rules.people.fitted) or np.nan) / folds)


def _of_predictions(numbers: Numbers, rules: Rules) -> np.ndarray:
    """The factors of predicted risks, which are those of the shared model's hazards."""
    factors = to_midpoint(rules.people.cases_fitted(numbers.first("time")), rules.min_cell)
    if rules.people.models_are_external:  # their hazards are known, so a factor could be read off
        return np.where(numbers.table.get("model") == RECALIBRATED, factors, 1)
    return factors


def _beside_another_cohort(name: str, numbers: Numbers, rules: Rules) -> np.ndarray:
    """A term's mean and SD here, in SDs of another cohort. With few values they tell its counts."""
    shift, scale = numbers.first("shift").copy(), numbers.first("scale").copy()
    for row, term in enumerate(numbers.table["term"]):
        values = rules.people.values_of(str(term))
        if values is not None and varies(values) and (tally := tally_of(values)):
            (mean, sd), their_sd = tally.moments(rules.min_cell), values.std() / scale[row]
            shift[row], scale[row] = shift[row] + (mean - values.mean()) / their_sd, sd / their_sd
    return shift if name == "shift" else scale


def _metrics(exact: Estimates, numbers: Numbers, rules: Rules, shares: np.ndarray) -> Estimates:
    """The metrics that are in proportion to a count, without being a share of people."""
    if "metric" not in numbers.table:
        return exact
    metric, limit = numbers.table["metric"].to_numpy(), rules.min_cell
    predicted, everyone = _of_predictions(numbers, rules), to_midpoint(numbers.total, limit)
    observed = to_midpoint(numbers.cases, limit) / everyone
    others = to_midpoint(numbers.total - numbers.cases, limit) / everyone
    is_prediction = numbers.of_metric(lambda each: each.scale is Scale.RISK and not is_share(each))
    factors = np.select(
        [is_prediction, metric == "observed_over_expected", metric == "brier"],
        [predicted, observed / predicted, observed * others],
        1,
    )
    if (metric == "observed_ratio").any() and not numbers.are_means_of_splits:
        factors = np.where(
            metric == "observed_ratio", _high_over_low(numbers.table, shares), factors
        )
    found = exact.times(factors)
    for name, (of, per) in columns.NET_COUNTS.items():
        if (metric == name).any():
            found = _in_steps(exact, per * _step(of, None, rules)).where(metric == name, found)
    if (rows := metric == "number_to_score").any():
        gains = _in_steps(exact.inverted(), _step("n", None, rules))
        found = gains.inverted().where(rows, found)
    return found


def _high_over_low(table: pd.DataFrame, factors: np.ndarray) -> np.ndarray:
    """The factor of the high group's incidence over the low group's, in each row's own set."""
    keys = [
        table[name] for name in ("trait", "model", "stratum", "repeat", "fold") if name in table
    ]
    high, low = (
        pd.Series(factors, table.index)
        .where(table["metric"] == name)
        .groupby(keys or np.zeros(len(table)), dropna=False, observed=True)
        .transform("first")
        for name in ("observed_high", "observed_low")
    )
    return (high / low).to_numpy()


def _step(of: str, numbers: Numbers | None, rules: Rules) -> float:
    """``min_cell`` as a share of some people: as a table counts them, or else those held out."""
    tested, limit = rules.people.tested, rules.min_cell
    cases = int(tested.case.sum()) if tested.has_cases else 0
    people = {"cases": cases, "controls": len(tested) - cases}.get(of, len(tested))
    if numbers and of in numbers.values:
        people = np.nanmax(numbers.values[of], initial=0)
    return limit / max(rounding.round_down(people or _PEOPLE_IF_UNKNOWN, limit), limit)


def _weighted_to(rules: Rules) -> float | None:
    """The prevalence to which a case-control study's people are weighted, if they are."""
    outcome = getattr(rules.cohort(), "outcome", None)
    is_weighted = getattr(outcome, "sampling", None) == "case_control"
    return getattr(outcome, "prevalence", None) if is_weighted else None


def _net_benefit(exact: Estimates, numbers: Numbers) -> Estimates:
    """Treating all would give the share of cases at every threshold, each time on another grid."""
    share = midpoint(numbers.cases, numbers.min_cell) / midpoint(numbers.total, numbers.min_cell)
    shift = (share - numbers.cases / numbers.total) / (1 - numbers.first("threshold"))
    shift = np.nan_to_num(shift) * (exact.value != 0)
    return Estimates(exact.value + shift, exact.lower + shift, exact.upper + shift, exact.se)


def _in_steps(exact: Estimates, step: float) -> Estimates:
    """In multiples of ``step``. So is each margin, which would otherwise tell the count."""
    steps = np.round(exact.value / step)
    margins = np.abs([exact.lower - exact.value, exact.upper - exact.value]) / step
    below, above = np.maximum(np.round(margins), margins > 0)
    ends = np.array([steps, steps - below, steps + above]) * step
    value, lower, upper = rounding.rounded(ends, rounding.decimals_of(step, 2))
    return Estimates(value, lower, upper, exact.se)
