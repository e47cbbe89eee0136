"""What tuning promises about awkward studies."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import polygenius_lib as pg
from polygenius_lib.tuning import cross_validation
from polygenius_lib.tuning.tuned import summarise

STUDY = pg.simulate.study(1500, scores=6, cases=0.15)
SAMPLES, SCORES, FIRST = STUDY.samples, STUDY.scores, STUDY.scores.iloc[:, 1]
TIME_TO_EVENT = pg.surv("time", "status")
NOISE = np.random.default_rng(1).standard_normal(len(STUDY))


def tune(samples=SAMPLES, scores=SCORES, outcome=TIME_TO_EVENT, **options):
    options = {"covariates": STUDY.covariates, "repeats": 2, **options}
    return pg.tune(pg.Study(samples, scores), outcome, **options)


def numbers(tuned, model):
    return tuned.split_metrics.query("model == @model")[["estimate", "se"]].to_numpy()


def remarks(tuned):
    return set(zip(tuned.diagnostics.model, tuned.diagnostics.code, strict=True))


@pytest.mark.parametrize("outcome", [TIME_TO_EVENT, "case", "measurement"])
def test_row_order_and_threads_change_no_bit(outcome):
    one = tune(outcome=outcome, ensemble=True, jobs=1)
    shuffled = SAMPLES.sample(frac=1, random_state=1), SCORES.sample(frac=1, random_state=2)
    other = tune(*shuffled, outcome, ensemble=True, jobs=3)
    for name in ("split_metrics", "summary", "curves", "covariance"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


def test_how_scores_are_batched_changes_no_bit(monkeypatch):
    many = pg.simulate.study(1500, scores=37, cases=0.15)
    together = tune(many.samples, many.scores)
    monkeypatch.setattr(cross_validation, "_START_CELLS", 0)  # batches of 16, 16 and 5
    monkeypatch.setattr(cross_validation, "_SPLIT_CELLS", 20 * 1500)  # of 20 and 17
    apart = tune(many.samples, many.scores)
    pd.testing.assert_frame_equal(together.split_metrics, apart.split_metrics, check_exact=True)


def test_a_scores_scale_offset_and_neighbours_change_nothing():
    tuned = tune(scores=pd.DataFrame({"a": FIRST, "small": FIRST * 1e-8, "far": FIRST + 1e6}))
    for other in ("small", "far"):
        np.testing.assert_allclose(numbers(tuned, other), numbers(tuned, "a"), atol=1e-6)
    np.testing.assert_array_equal(numbers(tune(), FIRST.name), numbers(tuned, "a"))


def test_equal_scores_tie_and_the_first_wins_whatever_its_name():
    tuned = tune(scores=pd.DataFrame({"z_ss": FIRST, "a": FIRST}))
    assert set(tuned.best.model) == {"z_ss"}
    assert pg.choice(tuned).selection.set_index("model").chance_best["a"] == 0


def test_each_metric_ranks_by_its_own_estimate_and_never_by_its_error():
    tuned = tune()
    values = np.full((6, 7, 4, 2), 0.6)
    values[:, :, :, 1] = np.arange(7)[:, None]  # the last score has the largest errors
    metrics = ["auc", "odds_ratio", "concordance", "incidence_ratio"]
    for metric in range(4):
        values[:, 1 + metric, metric, 0] = 0.7
    response = TIME_TO_EVENT.resolve(SAMPLES)
    staged = replace(tuned, summary=summarise(values, tuned.catalogue, metrics, 3, response))
    assert list(staged.best.model) == tuned.scores[:4]
    per_method = staged.best_per_method.set_index(["metric", "method"]).model
    assert per_method["concordance", tuned.catalogue.method[3]] == tuned.scores[2]


def test_unusable_scores_are_named_and_cost_nobody_their_place():
    bad = {
        "gaps": FIRST.mask(NOISE > 1),
        "flat": 1.0,
        "three": np.sign(NOISE.round()),
        "inf": np.inf,
    }
    tuned = tune(scores=SCORES.assign(**bad))
    assert set(tuned.diagnostics.query("analysis == 'scores'").model) == set(bad)
    assert (tuned.people, tuned.scores) == (len(STUDY), list(SCORES))


def test_someone_who_lacks_an_age_or_most_scores_is_as_if_removed():
    samples, scores = SAMPLES.copy(), SCORES.copy()
    samples.loc[samples.index[0], "age"], scores.iloc[1, :4] = np.nan, np.inf
    tuned = tune(samples, scores)
    pd.testing.assert_frame_equal(tuned.summary, tune(SAMPLES.iloc[2:]).summary)
    assert list(tuned.diagnostics.query("analysis == 'people'").people) == [1, 1]


def test_numbers_stored_as_objects_are_numbers():
    pd.testing.assert_frame_equal(tune(SAMPLES.astype({"age": object})).summary, tune().summary)


def test_constant_and_collinear_covariates_are_dropped_and_named():
    samples = SAMPLES.assign(one=1.0, months=12 * SAMPLES.age, country="UK")
    tuned = tune(samples, covariates=[*STUDY.covariates, "one", "months", "country"])
    pd.testing.assert_frame_equal(tuned.summary, tune().summary)
    assert all(
        f"'{name}'" in " ".join(tuned.diagnostics.message) for name in ("one", "months", "country")
    )


def test_a_level_whose_one_case_is_sometimes_tested_joins_the_commonest():
    centre = pd.Series(np.where(NOISE > 0.5, "b", "a"), SAMPLES.index)
    rare = [SAMPLES.query("case == 1").index[0], *SAMPLES.query("case == 0").index[:30]]
    split_off = centre.mask(centre.index.isin(rare), "rare")
    tuned = tune(SAMPLES.assign(centre=split_off), covariates=["age", "centre"])
    joined = tune(
        SAMPLES.assign(centre=split_off.replace("rare", "a")), covariates=["age", "centre"]
    )
    pd.testing.assert_frame_equal(tuned.summary, joined.summary)
    assert tuned.diagnostics.message.str.contains("'rare' of 'centre'.*joins 'a'").any()


def test_a_covariate_that_varies_only_in_the_test_fold_has_no_effect_there():
    tested = pg.folds_of(STUDY, TIME_TO_EVENT).fold_1 == 1
    tuned = tune(SAMPLES.assign(odd=tested * NOISE), covariates=[*STUDY.covariates, "odd"])
    on_that_split = [
        each.split_metrics.query("repeat == 1 and fold == 1") for each in (tuned, tune())
    ]
    pd.testing.assert_frame_equal(*on_that_split, rtol=1e-7, atol=1e-9)


def test_a_score_that_fails_on_some_split_is_not_ranked_and_stops_no_other():
    tested = pg.folds_of(STUDY, TIME_TO_EVENT).fold_1 == 1
    failing = {"leak": SAMPLES.case + NOISE / 100, "age": SAMPLES.age, "local": tested * FIRST}
    tuned = tune(scores=SCORES.assign(**failing))
    assert {("leak", "score_leaks"), ("age", "collinear"), ("local", "collinear")} <= remarks(tuned)
    assert list(tuned.ranking().index) == list(tune().ranking().index)


def test_a_missing_base_value_blocks_nothing():
    tuned = tune(covariates=[])
    assert tuned.of("auc").estimate["base"] == 0.5
    assert np.isnan(tuned.of("odds_ratio").estimate["base"])
    assert ("base", "empty_group") in remarks(tuned)
    assert len(tuned.best) == 4


def test_no_case_in_the_bottom_group_gives_a_flagged_finite_odds_ratio():
    tuned = tune(scores=pd.DataFrame({"strong": 3.0 * SAMPLES.case + NOISE}), outcome="case")
    assert np.isfinite(tuned.of("odds_ratio").upper["strong"])
    assert ("strong", "zero_cell") in remarks(tuned)


def test_profiles_are_reversed_for_a_protective_term_and_serve_base_too():
    """Expected values by hand from the training fit: age at its percentiles, sex at 0.1 to 0.9."""
    samples = SAMPLES.assign(youth=-SAMPLES.age)
    options = {"covariates": ["youth", "sex"], "horizon": 3000}
    tuned = tune(samples, -SCORES, incidence="profile", **options)
    train = pg.Study(samples, -SCORES).subset(pg.folds_of(STUDY, TIME_TO_EVENT).fold_1 != 1)
    for name in ("base", FIRST.name):
        model = pg.fit_model(train, TIME_TO_EVENT, score=name, **options)
        fitted, terms = model.equations["fine_gray"].coefficients, model.covariates + model.scores
        assert fitted[0] < 0
        high = 0
        for term, slope in zip(terms, fitted, strict=True):
            share = 0.9 if slope > 0 else 0.1
            raw = (
                share
                if term.level
                else train.samples.join(train.scores)[term.column].quantile(share)
            )
            high += slope * (raw - term.mean) / term.sd
        found = tuned.split_metrics.query("model == @name and metric == 'incidence_high'")
        assert found.estimate.iloc[0] == pytest.approx(1 - np.exp(-model.hazard() * np.exp(high)))


def test_a_continuous_split_equals_least_squares():
    tested = (pg.folds_of(STUDY, "measurement").fold_2 == 3).to_numpy()
    design, y = np.c_[np.ones(len(STUDY)), SAMPLES.age, FIRST], SAMPLES.measurement.to_numpy()
    risk, y = design[tested] @ np.linalg.lstsq(design[~tested], y[~tested])[0], y[tested]
    low, high = np.quantile(risk, [0.2, 0.8])
    expected = [
        1 - np.mean((y - risk) ** 2) / y.var(),
        y[risk > high].mean() - y[risk < low].mean(),
    ]
    tuned = tune(outcome="measurement", covariates=["age"])
    assert numbers(tuned, FIRST.name)[-2:, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "incidence_ratio"}, "noise raises it"),
        ({"criterion": "r_squared"}, "A time-to-event trait has no criterion"),
        ({"covariates": ["agee"]}, "Did you mean 'age'"),
        ({"samples": SAMPLES.assign(sex="x" + SAMPLES.index.astype(str))}, "1,500 levels"),
        (
            {"samples": SAMPLES.assign(age=SAMPLES.age.astype(object).mask(NOISE > 2, "n/k"))},
            "'n/k'",
        ),
        ({"samples": SAMPLES.assign(age=pd.Timestamp("2008-01-01"))}, "not a number"),
        ({"covariates": ["time"]}, "is the outcome"),
        ({"horizon": 1e6}, "within follow-up"),
        ({"folds": 1}, "Use 2 to 100 folds"),
        ({"incidence": "profiles"}, "Did you mean 'profile'"),
        ({"jobs": 0}, "must be 1 or more"),
        ({"scores": SCORES.assign(base=NOISE)}, "Rename the score"),
        ({"scores": SCORES * 0}, "No score can be used"),
        ({"samples": SAMPLES.drop(SAMPLES.query("case == 1").index[5:])}, "5 cases.*use 2 folds"),
    ],
)
def test_bad_arguments_are_refused_with_the_cure(options, message):
    with pytest.raises(pg.PolyGeniusError, match=message):
        tune(**options)


def test_when_every_fit_fails_the_recommendation_says_why():
    leaky = SAMPLES.assign(leak=SAMPLES.case + NOISE / 100)
    tuned = tune(leaky, covariates=["leak"], criterion="auc")
    with pytest.raises(pg.PolyGeniusError, match="separate cases from controls"):
        _ = tuned.recommended


@pytest.mark.filterwarnings("error")
def test_a_risk_beyond_single_precision_is_fitted_in_double():
    """A value far out, in the first person to be diagnosed, leaves the other people's fit alone."""
    first = SAMPLES.query("status == 1").time.idxmin()
    samples = SAMPLES.assign(time=SAMPLES.time.mask(SAMPLES.index == first, 0.5))
    far, further = (
        tune(samples.assign(age=samples.age.mask(samples.index == first, age))).evidence
        for age in (1000, 4000)
    )
    assert far.notna().all()
    np.testing.assert_allclose(far, further, rtol=1e-5)
