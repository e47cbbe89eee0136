"""Performance by ancestry group, and scores adjusted for principal components."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate

SCORE, PCS = "trait.1.clump", ["PC1", "PC2"]


def fitted(study, outcome="case", covariates=("age", "sex", *PCS), **how):
    return [
        pg.fit_model(study, outcome, covariates=covariates, score=score, **how)
        for score in (None, SCORE)
    ]


@pytest.fixture(scope="module")
def halves():
    return pg.split(simulate.study(60_000, scores=2, accuracy=0.6, ancestry=True), 0.3)


@pytest.mark.parametrize(
    ("outcome", "metric"),
    [
        ("case", "odds_ratio_per_sd"),
        (pg.surv("time", "status"), "hazard_ratio_per_sd"),
        ("measurement", "r_squared_gain"),
    ],
)
def test_the_group_with_poor_portability_is_found(halves, outcome, metric):
    found = evaluate.by_ancestry(halves[1], outcome, fitted(halves[0], outcome))
    assert found.largest == "European"
    assert "African" in found.worse(metric)


def test_a_group_is_measured_as_if_alone_and_set_against_the_largest(halves):
    tuning, held_out = halves
    models = fitted(tuning)
    table = evaluate.by_ancestry(held_out, "case", models).results
    row = table.set_index(["model", "metric", "stratum"]).loc[SCORE, "auc_gain", "African"]
    alone, largest = (
        pg.confirm(held_out.subset(held_out.samples["ancestry"] == group), "case", models).of(
            SCORE, "auc_gain"
        )
        for group in ("African", "European")
    )
    assert row["estimate"] == pytest.approx(alone["estimate"])
    assert row["versus"] == pytest.approx(alone["estimate"] - largest["estimate"])
    margins = [each["upper"] - each["estimate"] for each in (alone, largest)]
    assert row["versus_upper"] - row["versus"] == pytest.approx(np.hypot(*margins))


def test_a_group_with_few_cases_gets_no_estimate(halves):
    tuning, held_out = halves
    case = held_out.samples["case"]
    tiny = case.groupby(case).cumcount() < np.where(case, 4, 50)
    study = pg.Study(held_out.samples.assign(cluster=tiny * 1), held_out.scores)
    found = evaluate.by_ancestry(study, "case", fitted(tuning), groups="cluster")
    numbers = found.results.set_index("stratum").loc["1", "estimate":"versus_upper"]
    assert numbers.isna().all(axis=None)
    assert list(found.diagnostics["stratum"]) == ["1"]


def test_a_score_that_only_marks_ancestry_shows_no_adjusted_gain():
    people = simulate.study(100_000, scores=1, covariates=5, cases=0.3, accuracy=0, ancestry=True)
    marker = people.scores.add(5 * (people.samples["ancestry"] != "European"), axis=0)
    tuning, held_out = pg.split(pg.Study(people.samples, marker))
    adjustment = evaluate.learn_adjustment(tuning, [*PCS, "PC3"])
    tuning, held_out = adjustment.apply(tuning), adjustment.apply(held_out)
    raw, adjusted = (
        pg.confirm(held_out, "case", fitted(tuning, covariates=["age"], scores_layer=layer)).of(
            SCORE, "auc_gain"
        )
        for layer in ("X", "adjusted")
    )
    assert raw["lower"] > 0
    assert adjusted["lower"] < 0 < adjusted["upper"] < raw["estimate"] / 3


def test_adjusted_scores_have_one_mean_and_spread_in_every_group(halves):
    tuning, held_out = halves
    adjusted = evaluate.learn_adjustment(tuning, PCS).apply(held_out).layer("adjusted")
    before, after = (
        layer[SCORE].groupby(held_out.samples["ancestry"], observed=True).agg(["mean", "std"])
        for layer in (held_out.scores, adjusted)
    )
    assert np.ptp(before["mean"]) > 0.4 and np.ptp(before["std"]) > 0.15
    np.testing.assert_allclose(after, [[0, 1]] * 4, atol=0.1)


def test_the_adjustment_is_least_squares_then_statsmodels_gamma_regression(halves):
    tuning = halves[0]
    terms = sm.add_constant(tuning.samples[PCS])
    residuals = sm.OLS(tuning.scores[SCORE], terms).fit().resid
    gamma = sm.families.Gamma(sm.families.links.Log())
    variance = sm.GLM(residuals**2, terms, gamma).fit(tol=1e-12).fittedvalues
    rescaled = pg.Study(tuning.samples, tuning.scores * 1e-8 + 1e-3)
    for study in (tuning, rescaled):
        adjusted = evaluate.learn_adjustment(study, PCS).apply(study).layer("adjusted")
        np.testing.assert_allclose(adjusted[SCORE], residuals / np.sqrt(variance), atol=1e-5)


def test_gaps_stay_gaps_and_a_constant_score_becomes_missing():
    people = simulate.study(500, scores=1, ancestry=True)
    scores = people.scores.mask(people.scores > 1).assign(flat=3.0, empty=np.nan)
    samples = people.samples.assign(PC1=people.samples["PC1"].mask(people.samples["age"] > 69))
    study = pg.Study(samples, scores)
    adjusted = evaluate.learn_adjustment(study, PCS).apply(study).layer("adjusted")
    gaps = scores[SCORE].isna() | samples["PC1"].isna()
    pd.testing.assert_series_equal(adjusted[SCORE].isna(), gaps, check_names=False)
    assert adjusted[["flat", "empty"]].isna().all(axis=None)
