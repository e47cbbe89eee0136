"""By what age do people with a high score fall ill, and does the score matter less in old age?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from polygenius_lib.diagnostics import Diagnostic, diagnostics_table
from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.evaluate.held_out import complete_people, response_for
from polygenius_lib.evaluate.lifetime import Benchmark, Point, curve_of, starting_age
from polygenius_lib.evaluate.score_effects import NUMBERS, own_score
from polygenius_lib.metrics import effects
from polygenius_lib.models.families import COX
from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.results import Result
from polygenius_lib.scoring.adjusted import Adjusted
from polygenius_lib.scoring.grid import Grid
from polygenius_lib.scoring.hazards import cox_rows
from polygenius_lib.scoring.percentiles import MIDDLE, QUINTILES, group_names, percentile_groups
from polygenius_lib.scoring.subgroup import Findings, Subgroup
from polygenius_lib.stats.formulas import Variable
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import times_of
from polygenius_lib.stats.threads import jobs_for, map_in_threads, single_threaded_blas
from polygenius_lib.study.ages import OLDEST, between_ages, on_age_scale
from polygenius_lib.study.outcomes import Surv
from polygenius_lib.study.strata import EVERYONE
from polygenius_lib.study.study import Study

REFERENCE_AGE = 60
_MOST_BANDS, _CASES_PER_BAND, _BAND_STEP = 4, 40, 5
_BOUNDED = ["estimate", "lower", "upper", "n", "n_events"]
_CURVES = ["sex", "group", "age", *_BOUNDED, "at_risk"]


@dataclass(frozen=True, repr=False, eq=False)
class ByAge(Result):
    """The result of :func:`by_age`. ``of(group, age, sex)`` is one point of a curve.

    Attributes
    ----------
    curves
        ``sex, group, age, estimate, lower, upper, n, n_events, at_risk, metric``: the chance of a
        diagnosis by each whole age, for someone alive and free of the disease at ``start``.
        ``group`` is ``all``, ``q1`` to ``q5``, ``top_10``, ``top_5`` or ``top_1``.
    equivalent_ages
        ``sex, group, estimate, lower, upper, n, n_events``: the age at which each group has the
        risk that ``q3`` of that sex has at ``reference_age``. Missing if its curve ends first.
    hazard_ratios
        ``band, metric, estimate, lower, upper, p_value, n, n_events``: Cox's hazard ratio per SD at
        ``all`` ages, with its ``hazard_ratio_trend`` over age, and then in each band of age.
    """

    main, keys = "curves", ("group", "age", "sex")

    curves: pd.DataFrame
    equivalent_ages: pd.DataFrame
    hazard_ratios: pd.DataFrame
    diagnostics: pd.DataFrame
    model: str
    start: int
    reference_age: int

    def _defaults(self) -> dict[str, object]:
        return {"sex": EVERYONE}

    def _heading(self) -> str:
        return f"Risk by age and {self.model}, for people free of the disease at {self.start}"

    def _shown(self) -> pd.DataFrame:
        return self.curves.query("sex == @EVERYONE and age == @self.reference_age")


def by_age(
    study: Study,
    outcome: Surv,
    model: RiskModel,
    *,
    age: str = "age",
    sex: str | None = None,
    start: int | None = None,
    reference_age: int | None = None,
    family: str | None = None,
) -> ByAge:
    """Follow the percentile groups of a model's score with age as the time scale.

    Each person is at risk only from their age at entry (delayed entry, or left truncation), and
    death competes. The curves are Aalen-Johansen's, and use no covariate. They join people born
    decades apart, so they assume that risk at a given age has not changed with the calendar. A
    curve ends when fewer than ten of its people are at risk.

    Parameters
    ----------
    model
        From :func:`fit_model` on other people. Its score makes the groups, as in
        :func:`score_effects`, and the hazard ratios are adjusted for its covariates.
    age
        The column of ages at entry, in years.
    sex
        A column whose levels get curves of their own.
    start
        The age at which curves start. By default, the youngest with enough people at risk.
    reference_age
        By default 60 or, if the curves do not pass through it, their middle.
    family
        A column that marks relatives, as in :func:`confirm`.
    """
    if not isinstance(outcome, Surv):
        raise PolyGeniusError("Risk by age needs a time to event. Give `surv(time, status)`.")
    aged = on_age_scale(response_for(study, outcome, [model]), outcome.unit, study.samples, age)
    score, predictor = own_score(study, model), model.predict(study).to_numpy()
    complete, left_out = complete_people(aged, [predictor, score], "by_age")
    if not complete.any():
        raise PolyGeniusError("Nobody has an age and every term of the model.", "too few people")
    for given in (start, reference_age):
        if given is not None and given not in range(OLDEST):
            raise PolyGeniusError(f"An age must be a whole number of years, unlike {given!r}.")

    members = np.zeros((len(group_names()), len(study)), dtype=bool)
    members[:, complete] = percentile_groups(score[complete])
    groups = {EVERYONE: complete, **dict(zip(group_names(), members, strict=True))}
    labelled = _with_sexes(study.samples, sex, family)
    if start is None:
        sexes = [labelled["sex"].to_numpy() == level for level in labelled["sex"].cat.categories]
        cells = [quintile & who for quintile in members[:QUINTILES] for who in sexes or [complete]]
        start = starting_age(aged[complete], [aged[cell] for cell in cells])
    start = int(start)
    grid = Grid(
        labelled, {"": between_ages(aged, start)}, complete, strata=["sex"], family=family and "kin"
    )
    curves, equivalents = list[tuple[object, ...]](), list[tuple[object, ...]]()
    for stratum in grid.strata:  # everyone first
        everyone = grid.subgroup("", stratum)
        people = {name: everyone.subset(mask[everyone.rows]) for name, mask in groups.items()}
        drawn = map_in_threads(
            partial(curve_of, start=start), people.values(), jobs_for(len(everyone))
        )
        found = dict(zip(people, drawn, strict=True))
        if reference_age is None:
            reference_age = _reference_age(start, start + len(found[MIDDLE]) - 1)
        curves += [
            (stratum, name, age, risk.estimate, lower, upper, len(people[name]), *counts)
            for name, curve in found.items()
            for age, risk, lower, upper, *counts in curve
        ]
        equivalents += [(stratum, *row) for row in _equivalents(people, found, reference_age)]

    assert reference_age is not None
    ratios, remarks = _hazard_ratios(study, model, age, aged, score, complete, family)
    return ByAge(
        pd.DataFrame(curves, columns=_CURVES).assign(metric=effects.risk.name),
        pd.DataFrame(equivalents, columns=["sex", "group", *_BOUNDED]),
        ratios,
        diagnostics_table([*left_out, *remarks]),
        model.name,
        start,
        reference_age,
    )


def _with_sexes(samples: pd.DataFrame, sex: str | None, family: str | None) -> pd.DataFrame:
    """The columns that the grid reads, with sexes as labels even if they were numbers."""
    require_known(filter(None, [sex, family]), samples.columns, "column")
    labels = pd.Categorical(samples[sex] if sex else np.full(len(samples), np.nan))
    labels = labels.rename_categories(lambda x: f"{x:g}" if isinstance(x, float) else str(x))
    return pd.DataFrame({"sex": labels, "kin": samples[family] if family else None}, samples.index)


def _reference_age(start: int, end: int) -> int:
    return REFERENCE_AGE if start < REFERENCE_AGE <= end else (start + end + 1) // 2


def _equivalents(
    people: dict[str, Subgroup], curves: dict[str, list[Point]], age: int
) -> Iterator[tuple[object, ...]]:
    at = next((point for point in curves[MIDDLE] if point.age == age), None)
    if at is None or not at.risk.estimate > 0:
        return
    benchmark = Benchmark(people[MIDDLE], at)
    for name in group_names():
        group, curve = people[name], curves[name]
        if name == MIDDLE:
            yield name, float(age), np.nan, np.nan, len(group), at.diagnosed
        elif curve:
            reached = benchmark.reached(group, curve)
            by_then = next((point for point in curve if point.age >= reached[0]), curve[-1])
            yield name, *reached, len(group), by_then.diagnosed


def _hazard_ratios(
    study: Study,
    model: RiskModel,
    age: str,
    aged: Response,
    score: np.ndarray,
    complete: np.ndarray,
    family: str | None,
) -> tuple[pd.DataFrame, list[Diagnostic]]:
    """Each band is an outcome of its own, in which a person counts for the years spent in it."""
    bands = _bands(times_of(aged)[aged.case & complete])
    responses = {EVERYONE: aged} | {name: between_ages(aged, *ends) for name, ends in bands.items()}

    grid = Grid(study.samples, responses, complete, family=family)
    # The baseline hazard follows any curve in age, and within a band a spline has nobody near most
    # of its knots. So the age at entry is a straight line, which stands for the year of birth.
    formula = [
        tuple(Variable(age) if each.column == age else each for each in product)
        for product in model.encoding.formula
    ]
    with single_threaded_blas():
        overall = Adjusted(grid.subgroup(EVERYONE), study.samples, formula, family=COX)

    def analyse(people: Subgroup) -> Findings:
        adjusted = overall if people.outcome == EVERYONE else overall.refitted(people)
        rows = cox_rows(adjusted, model.name, score[people.rows])
        return [*adjusted.remarks, *(rows if people.outcome == EVERYONE else [next(rows)])]

    rows, remarks = grid.collect("by_age", analyse)
    return rows.rename(columns={"outcome": "band"})[["band", "metric", *NUMBERS]], remarks


def _bands(diagnosed_at: np.ndarray) -> dict[str, tuple[float, float]]:
    """Bands with similar numbers of diagnoses, cut at multiples of five years."""
    count = min(_MOST_BANDS, len(diagnosed_at) // _CASES_PER_BAND)
    if count < 2:
        return {}
    quantiles = np.quantile(diagnosed_at, np.arange(1, count) / count)
    cuts = np.unique(np.round(quantiles / _BAND_STEP) * _BAND_STEP)
    between = [f"{low:g} to {high:g}" for low, high in pairwise(cuts)]
    names = [f"up to {cuts[0]:g}", *between, f"over {cuts[-1]:g}"]
    return dict(zip(names, pairwise([-np.inf, *cuts, np.inf]), strict=True))
