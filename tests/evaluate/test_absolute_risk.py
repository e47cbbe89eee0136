"""Absolute risk, on simulated people whose true risk is known. R's values are in test_accuracy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate
from polygenius_lib.disclosure import HIDDEN, share
from polygenius_lib.stats.incidence import incidence_curves

TIME_TO_EVENT, SCORE, HORIZON = pg.surv("time", "status"), "trait.1.clump", 4_200


def fitted(study, outcome=TIME_TO_EVENT, covariates=("age", "sex"), **how):
    how = {"horizon": HORIZON, "times": [2_000], **how} if outcome == TIME_TO_EVENT else how
    return [
        pg.fit_model(study, outcome, covariates=covariates, score=score, **how)
        for score in (None, SCORE)
    ]


@pytest.fixture(scope="module")
def models():
    return fitted(simulate.study(30_000, scores=1, deaths=0.15))


@pytest.fixture(scope="module")
def held_out():
    return simulate.study(20_000, scores=1, deaths=0.15, seed=2)


@pytest.fixture(scope="module")
def checked(held_out, models):
    return evaluate.absolute_risk(held_out, TIME_TO_EVENT, models, times=[2_000])


def test_a_sound_model_is_calibrated_and_beats_base(checked):
    assert list(checked.metrics["time"].unique()) == [2_000, HORIZON]
    for metric in ("calibration_slope", "observed_over_expected"):
        assert checked.of(SCORE, metric)["estimate"] == pytest.approx(1, abs=0.08)
    gain = checked.of(SCORE, "auc")["estimate"] - checked.of("base", "auc")["estimate"]
    assert checked.of(SCORE, "auc_gain")["estimate"] == pytest.approx(gain)
    assert checked.of(SCORE, "auc_gain")["lower"] > 0
    assert checked.of(SCORE, "brier_change")["upper"] < 0


def test_doubled_hazards_show_in_observed_over_expected(held_out, models):
    doubled = replace(models[1], hazards=[2 * hazard for hazard in models[1].hazards])
    found = evaluate.absolute_risk(held_out, TIME_TO_EVENT, [doubled])
    assert found.of(SCORE, "observed_over_expected")["estimate"] == pytest.approx(0.53, abs=0.04)


def test_calibration_is_aalen_johansen_in_tenths_of_predicted_risk(held_out, models):
    checked = evaluate.absolute_risk(held_out, TIME_TO_EVENT, models, censoring="km")
    risk = models[1].risk(held_out)
    tenth = pd.qcut(risk, 10, labels=False).to_numpy()
    table = checked.calibration.query("model == @SCORE")
    observed = incidence_curves(TIME_TO_EVENT.resolve(held_out.samples), np.array([HORIZON]), tenth)
    np.testing.assert_allclose(table["observed"], observed[:, 0])
    np.testing.assert_allclose(table["predicted"], risk.groupby(tenth).mean())
    assert table.eval("lower < observed < upper").all()


def test_net_benefit_of_a_binary_trait_is_counted_by_hand(held_out):
    models = fitted(simulate.study(5_000, scores=1), "case")
    curve = evaluate.absolute_risk(held_out, "case", models).decisions
    at_a_tenth = curve.query("threshold == 0.1").set_index("model")["net_benefit"]
    case, treated = held_out.samples["case"] == 1, models[1].risk(held_out) >= 0.1
    assert at_a_tenth[SCORE] == pytest.approx(
        (treated & case).mean() - (treated & ~case).mean() / 9
    )
    assert at_a_tenth["treat all"] == pytest.approx(case.mean() - (~case).mean() / 9)


@pytest.mark.parametrize("min_cell", [5, 11])
def test_no_step_of_a_curve_rests_on_few_people(models, min_cell):
    few = simulate.study(600, scores=1, seed=3)
    found = evaluate.absolute_risk(few, TIME_TO_EVENT, models, min_cell=min_cell)
    case = few.samples.eval("status == 1 and time <= @HORIZON")
    thresholds = found.decisions["threshold"].unique()
    assert len(thresholds) > 0
    for model in models:
        steps = pd.crosstab(np.searchsorted(thresholds, model.risk(few), side="right"), case)
        assert ((steps == 0) | (steps >= min_cell)).all(axis=None)
    groups = found.calibration
    assert len(groups) > 2
    assert (groups["observed"] * groups["n"] > min_cell - 0.5).all()


@pytest.mark.parametrize("who", ["time < 3000", "status != 1 or time < 10", "time < 0"])
def test_short_follow_up_or_few_cases_give_a_diagnostic_and_no_number(models, who):
    people = simulate.study(2_000, scores=1, seed=3)
    keep = people.samples.eval(who)
    keep |= (people.samples["time"] < 3_500) & (people.samples["status"] == 0)
    found = evaluate.absolute_risk(people.subset(keep), TIME_TO_EVENT, models)
    assert found.metrics["estimate"].isna().all()
    assert found.calibration.empty and found.decisions.empty
    assert list(found.diagnostics["code"]) == ["not_measurable"]


def test_someone_without_a_score_is_left_out_for_every_model(held_out, models):
    gaps = pg.Study(held_out.samples, held_out.scores.mask(held_out.scores > 2))
    found = evaluate.absolute_risk(gaps, TIME_TO_EVENT, models)
    without = evaluate.absolute_risk(
        held_out.subset(held_out.scores[SCORE] <= 2), TIME_TO_EVENT, models
    )
    pd.testing.assert_frame_equal(found.metrics, without.metrics)
    assert found.diagnostics["people"].item() == (held_out.scores[SCORE] > 2).sum()


def test_a_measurement_or_an_unknown_time_is_refused(held_out, models):
    with pytest.raises(pg.PolyGeniusError, match="no absolute risk"):
        evaluate.absolute_risk(held_out, "measurement", fitted(held_out, "measurement"))
    with pytest.raises(pg.PolyGeniusError, match=r"times=\[777\]"):
        evaluate.absolute_risk(held_out, TIME_TO_EVENT, models, times=[777])


def test_the_table_of_risks_is_near_the_true_risks(held_out, models):
    table = evaluate.risk_table(held_out, models[1], times=[2_000], percentiles=[10, 50, 90])
    assert list(table["age"].unique()) == ["45", "50", "55", "60", "65"]
    assert table.eval("lower < risk < upper").all()
    people = held_out.samples.assign(
        risk=held_out.hazards.risk(HORIZON), rank=held_out.scores[SCORE].rank(pct=True) * 100
    )
    for row in table.query("time == @HORIZON and age == '55'").itertuples():
        alike = people.query("50 <= age < 60 and sex == @row.sex")
        alike = alike[(alike["rank"] - row.percentile).abs() < 4]
        assert row.risk == pytest.approx(alike["risk"].mean(), rel=0.15)


def test_with_a_model_known_exactly_a_risks_interval_is_its_spread_over_samples():
    """By the slow way: the table is made again in each of many samples of people."""
    many = simulate.study(30_000, scores=1)
    model = fitted(many, "case", ["PC1", "measurement"])[1]
    known = replace(model.uncertainty, covariance=np.zeros_like(model.uncertainty.covariance))
    tables = pd.concat(
        evaluate.risk_table(
            many.subset(np.arange(len(many)) % 60 == part),
            replace(model, uncertainty=known),
            percentiles=[50, 95],
        )
        for part in range(60)
    )
    cells = tables.eval("se = (upper - lower) / 3.92").groupby("percentile")
    np.testing.assert_allclose(cells["se"].mean(), cells["risk"].std(), rtol=0.2)


def test_percentiles_are_the_scores_even_when_it_protects(held_out):
    flipped = pg.Study(held_out.samples, -held_out.scores)
    table = evaluate.risk_table(flipped, fitted(flipped, "case", covariates=[])[1])
    assert set(table["age"]) == set(table["sex"]) == {"all"}
    assert table["risk"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("age", "sex"), [("Age at entry", "is_male"), ("p21022", "p31"), ("f.21003.0.0", "Gender")]
)
def test_age_and_sex_are_found_under_other_names(held_out, age, sex):
    people = held_out.samples
    columns = {"stage": people["PC1"], age: people["age"], sex: (people["sex"] == "M") * 1}
    study = pg.Study(pd.DataFrame({**columns, "case": people["case"]}), held_out.scores)
    table = evaluate.risk_table(study, fitted(study, "case", list(columns))[1])
    assert list(table["sex"].unique()) == [f"{sex} = 0", f"{sex} = 1"]
    assert table["age"].iloc[0] == "45"
    study.samples[sex] = study.samples[sex].astype(str)
    assert evaluate.risk_table(study, fitted(study, "case", [sex])[1])["sex"][0] == f"{sex} = 0"


def test_no_row_of_the_table_has_few_people(models):
    table = evaluate.risk_table(simulate.study(100, scores=1), models[1], min_cell=8)
    assert table["n"].min() >= 8


def test_the_pipeline_finds_nothing_left_to_hide(models):
    for people in (30, 300):
        study = simulate.study(people, scores=1, cases=0.3)
        found = evaluate.absolute_risk(study, TIME_TO_EVENT, models)
        for table in (found.calibration, found.decisions, evaluate.risk_table(study, models[1])):
            assert not share(table, 5).isin([HIDDEN]).any(axis=None)
