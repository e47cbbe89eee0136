"""Cox fits and curves by age, against R's survival (tests/reference/age_scale.R) and the truth."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate
from polygenius_lib.evaluate import age as age_module
from polygenius_lib.evaluate.lifetime import Benchmark, Point
from polygenius_lib.stats.cox import DelayedEntryCox, hazard_trend
from polygenius_lib.stats.estimates import Estimate
from polygenius_lib.stats.inference import risk_interval
from polygenius_lib.stats.regression import Nested
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import time_order

FROM_R = pd.read_csv(Path(__file__).parents[1] / "reference/age_scale.tsv", sep="\t", index_col=0)
PATIENTS = pg.datasets.mgus2().reset_index().dropna(subset="mspike").eval("family = (id - 1) // 3")
MGUS, MONTHS = pg.Study(PATIENTS, PATIENTS[["mspike"]]), pg.surv("etime", "event", unit="months")
YEARS, PER_SD = pg.surv("time", "status", unit="years"), "cause_specific_hazard_ratio_per_sd"
Z = 1.959963984540054


@pytest.fixture(scope="module")
def model():
    return pg.fit_model(MGUS, MONTHS, covariates=["age", "sex"], score="mspike")


def assert_as_in_r(row, name, family):
    found = np.log(row["estimate"]), np.log(row["upper"] / row["estimate"]) / Z
    expected = FROM_R.loc[name, ["estimate", "robust" if family else "se"]]
    np.testing.assert_allclose(found, expected, atol=1e-7, rtol=0)


@pytest.mark.parametrize("family", [None, "family"])
def test_effects_per_sd_and_of_groups_equal_coxph(model, family):
    found = evaluate.score_effects(MGUS, MONTHS, model, family=family)
    assert_as_in_r(found.per_sd.iloc[0], "follow_up", family)
    for group in ("q1", "q2", "q4", "q5", "top_10", "top_5"):
        assert_as_in_r(found.of(group), group, family)
    assert found.of("q3")["estimate"] == 1
    confirmed = pg.confirm(MGUS, MONTHS, [model], family=family)
    assert_as_in_r(confirmed.of("mspike", PER_SD), "follow_up", family)


@pytest.mark.parametrize("family", [None, "family"])
def test_with_delayed_entry_hazard_ratios_equal_coxph(model, family, monkeypatch):
    monkeypatch.setattr(age_module, "_bands", lambda _: {"young": (0, 80), "old": (80, 200)})
    ratios = evaluate.by_age(MGUS, MONTHS, model, family=family).hazard_ratios
    ratios = ratios[ratios["metric"] == PER_SD].set_index("band")
    for band, name in {"all": "age", "young": "band_1", "old": "band_2"}.items():
        assert_as_in_r(ratios.loc[band], name, family)


def test_the_test_of_proportional_hazards_equals_cox_zph(model):
    in_time = evaluate.score_effects(MGUS, MONTHS, model).per_sd
    in_age = evaluate.by_age(MGUS, MONTHS, model).hazard_ratios
    found = [t.set_index("metric").at["hazard_ratio_trend", "p_value"] for t in (in_time, in_age)]
    np.testing.assert_allclose(found, FROM_R["estimate"][["follow_up_zph", "age_zph"]], atol=1e-7)


@pytest.mark.parametrize("family", [None, "family"])
def test_curves_equal_survfit(model, family):
    found = evaluate.by_age(MGUS, MONTHS, model, sex="sex", start=65, family=family)
    for name, expected in FROM_R.filter(like="curve", axis=0).iterrows():
        _, sex, group, age = name.split()
        risk = Estimate(expected["estimate"], expected["robust" if family else "se"])
        row = found.of(group, int(age), sex)[["estimate", "lower", "upper"]]
        np.testing.assert_allclose(list(row), [risk[0], *risk_interval(risk, 0.95)], atol=1e-7)
    assert list(found.of("all", 65)[["estimate", "lower", "upper"]]) == [0, 0, 0]


def test_the_trend_s_influence_values_are_those_of_its_gradient():
    rng = np.random.default_rng(3)
    entry, design = rng.integers(0, 6, 3_000) * 1.0, rng.standard_normal((2, 3_000))
    time = entry + np.ceil(rng.exponential(4 * np.exp(-0.5 * design[1])))
    response = Response("time_to_event", rng.integers(0, 3, 3_000) * 1.0, time, entry=entry)
    order = time_order(response)
    response, design = response[order], design[:, order]
    fit = Nested(DelayedEntryCox(response), design).base
    trend = hazard_trend(response, design, fit.coefficients)
    assert trend.influence.sum() == pytest.approx(trend.estimate, abs=1e-7)
    assert np.linalg.norm(trend.influence) == pytest.approx(trend.se, rel=0.1)


@pytest.fixture(scope="module")
def cohort():
    cohort = simulate.ageing_cohort(40_000, fading=0.015)
    model = pg.fit_model(cohort, YEARS, covariates=["age", "sex"], score="score")
    return cohort, model, evaluate.by_age(cohort, YEARS, model, sex="sex")


def test_curves_recover_whole_lives_and_bands_a_fading_effect(cohort):
    cohort, _, found = cohort
    lives = cohort.lives.query(f"onset > {found.start} and death > {found.start}")
    top = lives[lives["score"] > cohort.scores["score"].quantile(0.8)]
    for group, people in {"all": lives, "q5": top}.items():
        assert found.of(group, 75)["estimate"] == pytest.approx(
            (people["onset"] <= 75).mean(), 0.06
        )
    ratios = found.hazard_ratios
    assert ratios.query("band != 'all'")["estimate"].is_monotonic_decreasing
    assert ratios.query("metric == 'hazard_ratio_trend'")["upper"].item() < 1


def test_a_group_reaches_the_middle_s_risk_where_its_curve_does(cohort):
    found = cohort[2]
    reached = found.equivalent_ages.query("sex == 'M' and group == 'q5'").iloc[0]
    curve = found.of("q5", sex="M")["estimate"]
    at_60 = found.of("q3", 60, "M")["estimate"]
    assert np.interp(reached["estimate"], curve.index, curve) == pytest.approx(at_60)
    assert found.start < reached["lower"] < reached["estimate"] < reached["upper"] < 60


def test_a_curve_does_not_cross_ages_at_which_nobody_was_followed(cohort):
    cohort, model, _ = cohort
    two_waves = cohort.subset(~cohort.samples["age"].between(46, 66))
    assert evaluate.by_age(two_waves, YEARS, model).curves["age"].max() < 61


def test_units_of_time_and_codes_of_sex_change_nothing(cohort):
    cohort, model, found = cohort
    recoded = cohort.samples.assign(time=cohort.samples["time"] * 365.25)
    recoded = pg.Study(recoded.assign(male=(recoded["sex"] == "M") * 1.0), cohort.scores)
    in_days = evaluate.by_age(recoded, replace(YEARS, unit="days"), model, sex="male")
    np.testing.assert_allclose(in_days.of("q5", sex="1")["upper"], found.of("q5", sex="M")["upper"])


def test_ages_that_cannot_be_are_refused(model):
    with pytest.raises(pg.PolyGeniusError, match="over 125"):
        evaluate.by_age(MGUS, replace(MONTHS, unit="years"), replace(model, unit="years"))
    with pytest.raises(pg.PolyGeniusError, match="needs a time to event"):
        evaluate.by_age(MGUS, "event == 1", model)
    with pytest.raises(pg.PolyGeniusError, match="has no score"):
        evaluate.by_age(MGUS, MONTHS, pg.fit_model(MGUS, MONTHS))


def test_an_uncertain_first_year_does_not_stretch_the_interval_of_an_equivalent_age():
    """By hand: the upper bounds reach the goal of 10% at 41, fall below it, and return at 43."""
    risks, uppers = [0, 0, 0.02, 0.06, 0.1, 0.14], [0, 0.3, 0.06, 0.1, 0.14, 0.18]
    curve = [
        Point(age, Estimate(risk), risk, upper, 0, 0)
        for age, risk, upper in zip(range(40, 46), risks, uppers, strict=True)
    ]
    unrelated, goal = SimpleNamespace(relatives=None), Point(60, Estimate(0.1), 0.1, 0.1, 0, 0)
    assert Benchmark(unrelated, goal).reached(unrelated, curve) == pytest.approx((44, 43, 44))
