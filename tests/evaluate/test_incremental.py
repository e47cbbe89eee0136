"""The estimates are checked against R in test_agreement, and the coverage in validation."""

import numpy as np
import pytest

from polygenius_lib import evaluate, simulate
from tests.evaluate import people
from tests.evaluate.people import row


def test_base_full_and_gain_are_labelled_and_on_the_same_people():
    result = evaluate.incremental(people.study(), people.OUTCOMES, covariates=people.COVARIATES)
    for outcome, metric in [("case", "auc"), ("height", "r_squared"), ("status", "concordance")]:
        base, full, gain = (
            row(result, outcome=outcome, model="gappy", metric=f"{part}_{metric}")
            for part in ("base", "full", "delta")
        )
        assert gain["estimate"] == pytest.approx(full["estimate"] - base["estimate"])
        assert (
            base["n"] == full["n"] == gain["n"] == len(people.table()[[outcome, "gappy"]].dropna())
        )
        assert gain["model_ref"] == "base"


def test_with_no_covariates_the_base_is_chance():
    result = evaluate.incremental(people.study(scores=["tied"]), ["case", "height"])
    alone = evaluate.performance(people.study(scores=["tied"]), "case")
    assert row(result, metric="base_auc")["estimate"] == 0.5
    assert row(result, metric="base_r_squared")["estimate"] == 0
    gain, auc = row(result, metric="delta_auc"), row(alone, metric="auc")
    bounds = ["estimate", "lower", "upper"]  # nothing is left to fit, so DeLong's interval is right
    assert gain[bounds].tolist() == pytest.approx((auc[bounds] - 0.5).tolist())


def test_the_interval_excludes_zero_only_if_the_likelihood_ratio_test_does():
    study = simulate.study(1_500, scores=40, accuracy=(0.0, 0.3))
    results = evaluate.incremental(
        study, ["case", "measurement"], covariates=study.covariates
    ).results
    gains = results[results["metric"].str.startswith("delta")]
    assert 10 < (gains["lower"] > 0).sum() < 70
    assert (gains["p_value"][gains["lower"] > 0] < 0.05).all()


def test_a_gain_in_r_squared_has_the_bounds_of_its_coefficient_squared():
    study = simulate.study(20_000, scores=1, accuracy=0.05)
    gain = row(
        evaluate.incremental(study, "measurement", covariates="age"), metric="delta_r_squared"
    )
    beta = row(evaluate.association(study, "measurement", covariates="age"))
    expected = gain["estimate"] * (beta[["lower", "upper"]].to_numpy(float) / beta["estimate"]) ** 2
    np.testing.assert_allclose(gain[["lower", "upper"]].to_numpy(float), expected, rtol=0.05)


def test_a_score_that_repeats_a_covariate_adds_nothing():
    study = people.study(people.table().eval("disguised = 2 * age + 1"), ["disguised"])
    result = evaluate.incremental(study, "case", covariates="age")
    assert row(result, metric="delta_auc")[["estimate", "lower", "upper"]].tolist() == [0, 0, 0]
    assert people.codes(result) == {"adds_nothing"}


def test_the_intervals_allow_for_covariates_that_only_flatter_the_base():
    study = simulate.study(1_000, scores=1, covariates=22, cases=0.15, accuracy=0.9, effect=1.3)
    result = evaluate.incremental(study, "case", covariates=study.covariates[2:])
    base, full, gain = (row(result, metric=f"{part}_auc") for part in ("base", "full", "delta"))
    assert base["estimate"] > 0.57  # though the components foretell nothing
    assert base["lower"] == 0.5
    assert gain["upper"] > full["estimate"] - 0.5
