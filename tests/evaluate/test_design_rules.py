"""The rules for awkward designs, each against its simulated truth or a slow, obvious version."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate
from polygenius_lib.simulate.design_parts import GOOD

TERMS = ["age", "sex"]


def pair(study, outcome, covariates=TERMS, **how):
    return [
        pg.fit_model(study, outcome, covariates=covariates, score=s, **how) for s in (None, GOOD)
    ]


def test_a_model_fitted_in_years_is_converted_to_days_and_an_unknown_unit_refused():
    design = simulate.design("plain", 2_000)
    models = pair(design.study, design.outcome, horizon=10)
    in_days = pg.surv("years * 365.25", "event", unit="days")
    for measure in (pg.confirm, evaluate.absolute_risk):
        same, converted = (
            measure(design.study, each, models) for each in (design.outcome, in_days)
        )
        both = [getattr(each, each.main)["estimate"] for each in (same, converted)]
        np.testing.assert_allclose(*both, rtol=1e-6)
        with pytest.raises(pg.PolyGeniusError, match="cannot be converted"):
            measure(design.study, pg.surv("years", "event", unit="visits"), models)


def test_only_a_curved_covariate_gets_a_spline_unless_one_is_named():
    design = simulate.design("clinical_risk", 5_000)
    study = pg.Study(design.samples.rename(columns={"clinical": "QRISK 3"}), design.scores)
    given = ["age", "sex", "QRISK 3"]
    assert pg.with_splines(study, design.outcome, given) == ["age", "sex", "spline(`QRISK 3`)"]
    assert pg.with_splines(study, design.outcome, given, []) == given
    assert pg.with_splines(study, design.outcome, given, ["age"])[0] == "spline(age)"
    with pytest.raises(pg.PolyGeniusError, match="not a column of numbers"):
        pg.with_splines(study, design.outcome, given, ["sex"])


def test_a_profile_reads_a_spline_at_its_columns_percentiles():
    design = simulate.design("flattening_age", 4_000)
    how = {"covariates": ["spline(age)"], "score": GOOD, "incidence": "profile"}
    model = pg.fit_model(design.study, design.outcome, **how)
    three = design.samples[["age"]].join(design.scores).quantile([0.1, 0.5, 0.9])
    expected = model.predict(pg.Study(three[["age"]], three[[GOOD]]), "fine_gray")
    assert model.profiles == pytest.approx(list(expected), abs=0.01)


def test_a_rare_flag_with_no_cases_is_dropped_and_a_common_one_stops():
    design = simulate.design("wrong_sign", 2_000)
    well = design.samples["case"] == 0
    flags = {"rare": well & (well.cumsum() < 12), "common": well & (well.cumsum() < 400)}
    study = pg.Study(design.samples.assign(**{k: 1.0 * v for k, v in flags.items()}), design.scores)
    tuned = pg.tune(study, "case", covariates=["age", "rare"], repeats=1)
    assert tuned.recommended == GOOD and list(tuned.diagnostics["code"]) == ["level_merged"]
    with pytest.raises(pg.PolyGeniusError, match='include: "common != 1"'):
        pg.tune(study, "case", covariates=["age", "common"])


def test_the_adjusted_score_is_the_residual_on_ancestry_alone():
    design = simulate.design("shifted_minority", 2_000)
    samples = design.samples.assign(ldl=design.samples["genetic"] + design.samples["age"] / 9)
    study = pg.Study(samples, design.scores)
    model = pair(study, "case", ["ldl", "PC1"], ancestry=["PC1"])[1]
    left = sm.OLS(design.scores[GOOD], sm.add_constant(samples["PC1"])).fit().resid
    np.testing.assert_allclose(model.adjusted_score(study), left / left.std(), atol=1e-9)


@pytest.mark.parametrize("score", [GOOD, "ensemble"])
def test_modifiers_survive_the_file_and_agree_with_the_risk_equation(score, tmp_path):
    design = simulate.design("weak_in_minority", 6_000)
    how = {"ancestry": ["PC1"], "modifiers": ["age", "ancestry"], "covariates": [*TERMS, "PC1"]}
    study = design.study
    model = pg.fit_model(study, design.outcome, score=score, **how)
    assert {term.name for term in model.modifiers.terms} == {"ancestry=minority"}
    intercept, slopes = model.risk_equation()
    terms = model.risk_terms(study.samples, model.adjusted_score(study))
    np.testing.assert_allclose(intercept + slopes @ terms, model.risk_predictor(study), atol=1e-9)
    model.shared().save(tmp_path / "model.json")
    loaded = pg.RiskModel.load(tmp_path / "model.json")
    np.testing.assert_allclose(loaded.risk(study), model.risk(study), rtol=0.05)
    unlabelled = pg.Study(study.samples.drop(columns="ancestry"), study.scores)
    assert loaded.risk(unlabelled).notna().all()


def test_a_risk_and_its_interval_are_those_of_the_sandwich_estimator():
    design = simulate.design("wrong_sign", 3_000)
    model = pair(design.study, "case", ["age"])[1]
    row = evaluate.risk_table(design.study, model).query("age == '60' and percentile == 95")
    x = sm.add_constant(design.samples[["age"]].join(design.scores[GOOD]))
    fit = sm.GLM(design.samples["case"], x, sm.families.Binomial()).fit(cov_type="HC0")
    at = [1, 60, np.quantile(design.scores[GOOD], 0.95, method="inverted_cdf")]
    theirs = fit.get_prediction(at).summary_frame().iloc[0, [0, 2, 3]]
    assert row["risk"].item() == pytest.approx(theirs.iloc[0], rel=1e-4)
    # By hand: a normal score's 95th percentile has the error √(p(1 − p)/n)/φ(z).
    of_percentile = fit.params[GOOD] * design.scores[GOOD].std() * np.sqrt(0.0475 / 3_000) / 0.1031
    of_fit = np.ptp(special.logit(theirs)) / 3.92
    ours = np.ptp(special.logit(row[["lower", "upper"]].to_numpy())) / 3.92
    assert ours > of_fit and ours == pytest.approx(np.hypot(of_fit, of_percentile), rel=0.005)


def test_case_control_risks_average_to_the_prevalence_and_need_one():
    design = simulate.design("case_control", 4_000)
    tuning, held_out = pg.split(design.study)
    checked = evaluate.absolute_risk(held_out, design.outcome, pair(tuning, design.outcome))
    assert checked.of(GOOD, "observed_over_expected").estimate == pytest.approx(1, abs=0.06)
    assert checked.calibration.query("model == @GOOD")["observed"].mean() == pytest.approx(
        0.01, 0.05
    )
    unknown = pair(tuning, replace(design.outcome, prevalence=None, sampling="case_control"))[1]
    with pytest.raises(pg.PolyGeniusError, match="prevalence"):
        unknown.risk(held_out)


@pytest.mark.parametrize(
    "name", ["association", "performance", "incremental", "stratification", "redundancy"]
)
def test_counting_everyone_twice_as_a_family_narrows_no_interval_and_no_test(name):
    design = simulate.design("plain", 1_000)
    once = design.samples.assign(family=design.samples.index).join(design.scores)
    widths, statistics = [], []
    for table in (once, pd.concat([once, once], ignore_index=True)):
        study = pg.Study(table, table[design.scores.columns[:3]])
        found = getattr(evaluate, name)(study, ["event", "years"], family="family").results
        found = found.set_index("metric").drop("mean_top_1", errors="ignore")  # Student's, of ten
        widths.append(found["upper"] - found["lower"])
        statistics.append(special.ndtri(found["p_value"] / 2))
    for single, doubled in (widths, statistics):
        ratios = (doubled / single).groupby("metric").median().dropna()
        assert ratios.to_dict() == pytest.approx(dict.fromkeys(ratios.index, 1), abs=0.05)


def test_tuning_counts_twins_once():
    design = simulate.design("wrong_sign", 1_500)
    once = design.samples.assign(family=design.samples.index).join(design.scores)
    found = [
        pg.tune(
            pg.Study(table, table[[GOOD]]), "case", covariates=TERMS, repeats=2, family="family"
        )
        for table in (once, pd.concat([once, once], ignore_index=True))
    ]
    assert found[1].covariance.to_numpy() == pytest.approx(found[0].covariance.to_numpy(), rel=0.1)
    assert found[1].evidence[GOOD] == pytest.approx(found[0].evidence[GOOD], rel=0.01)


def test_contrasts_are_the_differences_of_the_held_out_concordances():
    design = simulate.design("two_waves", 2_000)
    models = pair(design.study, design.outcome)
    contrast = evaluate.contrasts(design.study, design.outcome, models).results.iloc[0]
    gain = pg.confirm(design.study, design.outcome, models).of(GOOD, "concordance_gain")
    bounds = ["estimate", "lower", "upper"]
    assert contrast["metric"] == "delta_concordance"
    assert list(contrast[bounds]) == pytest.approx(list(gain[bounds]))


@pytest.mark.parametrize(
    ("bounds", "word"),
    [
        ((0.01, 0.02), "confirmed"),
        ((-0.01, 0.02), "unconfirmed"),
        ((np.nan, np.nan), "unconfirmed"),
        ((-0.02, -0.01), "contradicted"),
    ],
)
def test_the_verdict_follows_the_held_out_interval(bounds, word):
    study = simulate.design("wrong_sign", 500).study
    models = pair(study, "case")
    confirmed = pg.confirm(study, "case", models)
    staged = replace(confirmed, results=confirmed.results.assign(lower=bounds[0], upper=bounds[1]))
    verdict = pg.verdict(staged, models[1])
    assert (verdict.word, verdict.helps, verdict.is_reversed) == (
        word,
        word != "contradicted",
        True,
    )
