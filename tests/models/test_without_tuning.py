"""Models from another cohort, and cross-fitting, against slow and obvious versions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate

THERE, HERE = (simulate.study(4_000, scores=3, seed=seed, related=0.3) for seed in (1, 2))
SCORE, DAYS = THERE.scores.columns[1], pg.surv("time", "status")


def frozen(outcome=DAYS, covariates=("age", "sex", "PC1"), score=SCORE):
    plan = pg.Analysis(outcome, covariates=covariates, horizon=3_652.5 if outcome == DAYS else None)
    return plan.fit(THERE, score).with_base(plan.fit(THERE))


def changed(study=HERE, scores=None, **columns):
    return pg.Study(study.samples.assign(**columns), study.scores if scores is None else scores)


@pytest.mark.parametrize("score", [SCORE, "ensemble"])
def test_another_scale_of_score_and_unit_of_time_change_no_result(score, tmp_path):
    frozen(score=score).save(tmp_path / "model.json")
    model, years = pg.RiskModel.load(tmp_path / "model.json"), replace(DAYS, unit="years")
    elsewhere = changed(scores=3 + 0.01 * HERE.scores, time=HERE.samples["time"] / 365.25)
    plain, moved = pg.transfer(model, HERE, DAYS), pg.transfer(model, elsewhere, years)
    assert moved.model.horizon == pytest.approx(10)
    for same in zip(plain.models, moved.models, strict=True):
        np.testing.assert_allclose(same[1].risk(elsewhere), same[0].risk(HERE), rtol=1e-7)
    first = model.scores[0]
    here = elsewhere.scores[first.column]
    expected = (here.mean() - first.mean) / first.sd, here.std() / first.sd
    assert tuple(moved.of(first.column)[["shift", "scale"]]) == pytest.approx(expected)
    assert pg.confirm(elsewhere, years, moved.models).of(score, "concordance_gain")["lower"] > 0


def test_a_term_at_its_mean_is_as_if_everyone_had_the_mean_even_in_an_interaction():
    model = frozen(covariates=["spline(age)", "sex:PC1", "PC2"])
    means = THERE.samples[["PC1", "PC2"]].mean()
    without = pg.Study(THERE.samples.drop(columns=means.index), THERE.scores)
    held = pg.transfer(model, without, DAYS, at_mean=["PC*"])
    assert held.held == ["PC1", "PC2"]
    for found, own in zip(held.models, [model.base, model], strict=True):
        np.testing.assert_allclose(found.risk(without), own.risk(changed(THERE, **means)))


def test_ancestry_groups_are_held_with_the_components_that_offset_them():
    there, here = (simulate.study(3_000, scores=3, ancestry=True, seed=seed) for seed in (1, 2))
    terms = ["PC1", "PC2", "ancestry"]
    model = pg.fit_model(there, "case", covariates=["age", *terms], score=SCORE, ancestry=terms)
    assert pg.transfer(model, here, "case", at_mean=["PC*"]).held == terms


@pytest.mark.parametrize("score", [SCORE, "ensemble"])
def test_a_score_that_ancestry_shifts_in_either_cohort_gives_the_same_risks(score):
    def shifted(study, by):
        return changed(study, study.scores.add(by * study.samples["PC2"], axis=0))

    plan, found = pg.Analysis(DAYS, covariates=["age", "PC2"], ancestry=["PC2"]), []
    for there, here in ((0, 0), (0, 2), (2, 0))[: 3 if score == SCORE else 2]:
        model, people = plan.fit(shifted(THERE, there), score), shifted(HERE, here)
        moved = pg.transfer(model, people, DAYS, at_mean=["PC2"], ancestry=["PC2"]).model
        found.append([moved.risk(people), moved.predict(people)])
        adjusted = moved.adjusted_score(people)
        assert (adjusted.mean(), adjusted.std(ddof=1)) == pytest.approx((0, 1), abs=1e-9)
        assert np.corrcoef(adjusted, HERE.samples["PC2"])[0, 1] == pytest.approx(0, abs=1e-9)
        assert moved.risk_equation()[1][-1] == pytest.approx(model.risk_equation()[1][-1])
    for other in found[1:]:
        # An ensemble's scores are each standardised with their shift, which reweighs them a little.
        np.testing.assert_allclose(other, found[0], rtol=1e-5 if score == SCORE else 0.1)


@pytest.mark.parametrize("score", [SCORE, "ensemble"])
@pytest.mark.parametrize("recorded", [[], ["PC2"]])
def test_a_model_that_is_moved_to_its_own_cohort_predicts_as_it_did(score, recorded):
    own = changed(THERE, THERE.scores.add(2 * THERE.samples["PC2"], axis=0))
    model = pg.fit_model(own, DAYS, covariates=["age", "PC2"], score=score, ancestry=recorded)
    moved = pg.transfer(model, own, DAYS, ancestry=["PC2"]).model
    np.testing.assert_allclose(moved.risk(own), model.risk(own), rtol=1e-5)


def test_a_spline_or_an_outcome_in_another_unit_is_refused():
    with pytest.raises(pg.PolyGeniusError, match=r"another unit or coding.*lay from"):
        model = frozen(covariates=["spline(age)"])
        pg.transfer(model, changed(age=HERE.samples["age"] / 11 + 4), DAYS)
    model = frozen("measurement")
    with pytest.raises(pg.PolyGeniusError, match="outcome seems to be in another unit"):
        pg.transfer(model, changed(measurement=HERE.samples["measurement"] / 38.67), "measurement")


def test_cross_fitted_risks_are_the_same_in_another_unit():
    crossed = pg.cross_fit(HERE, pg.Analysis(DAYS, covariates=["age"]), SCORE, folds=2)
    in_years = crossed.in_unit("years")
    np.testing.assert_allclose(in_years.risk(HERE, in_years.horizon), crossed.risk(HERE))


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (pg.Study(HERE.samples.drop(columns="PC1"), HERE.scores), r"'PC1'.*at_mean: \[PC1\]"),
        (changed(scores=HERE.scores.add_suffix("_sum")), "needs the score.*Did you mean"),
        (changed(sex=HERE.samples["sex"].map({"F": "w", "M": "m"})), r"not seen.*at_mean: \[sex\]"),
        (changed(age=12 * HERE.samples["age"]), "another unit or coding"),
        (changed(time=HERE.samples["time"] / 2), "no risk to test at 3652.5 days"),
    ],
)
def test_a_cohort_that_does_not_suit_the_model_is_told_why(study, message):
    with pytest.raises(pg.PolyGeniusError, match=message):
        pg.transfer(frozen(), study, DAYS)


def test_sex_as_1_and_2_is_refused_where_the_model_had_0_and_1():
    model = pg.fit_model(
        changed(THERE, male=(THERE.samples["sex"] == "M") * 1), "case", covariates=["male"]
    )
    pg.transfer(model, changed(male=1), "case")
    with pytest.raises(pg.PolyGeniusError, match="another unit or coding"):
        pg.transfer(model, changed(male=2 - (HERE.samples["sex"] == "M")), "case")


@pytest.mark.parametrize("outcome", [DAYS, "case", "measurement"])
def test_recalibrating_a_model_where_it_was_fitted_changes_nothing(outcome):
    model = frozen(outcome)
    again = pg.recalibrate(model, THERE, outcome)
    np.testing.assert_allclose(again.hazards, model.hazards, rtol=1e-6)
    np.testing.assert_allclose(again.risk_predictor(THERE), model.risk_predictor(THERE), atol=1e-6)


@pytest.mark.parametrize("outcome", [DAYS, "case"])
def test_recalibration_mends_the_level_in_a_sicker_cohort(outcome):
    sicker = simulate.study(8_000, scores=3, cases=0.2, seed=3)
    model = pg.transfer(frozen(outcome), sicker, outcome).model
    checked = evaluate.absolute_risk(
        sicker, outcome, [model, pg.recalibrate(model, sicker, outcome)]
    )
    assert checked.of(SCORE, "observed_over_expected")["lower"] > 1.6
    ratio = checked.of("recalibrated", "observed_over_expected")["estimate"]
    assert ratio == pytest.approx(1, abs=0.02)


def test_a_released_model_has_no_base_and_so_no_gain():
    model = pg.RiskModel.load(Path(__file__).parents[1] / "evaluate/model_format_1.json")
    here = changed(scores=HERE.scores.iloc[:, :1].set_axis([model.name], axis=1))
    moved = pg.transfer(model, here, DAYS)
    metrics = set(pg.confirm(here, DAYS, moved.models).results["metric"])
    assert "concordance" in metrics
    assert "concordance_gain" not in metrics


def test_each_person_is_predicted_by_a_model_that_saw_neither_them_nor_their_family(tmp_path):
    plan = pg.Analysis(DAYS, covariates=["age", "sex"], family="family")
    crossed = pg.cross_fit(HERE, plan, SCORE)
    folds = pg.folds_of(HERE, DAYS, folds=5, repeats=1, family="family")["fold_1"]
    assert folds.groupby(HERE.samples["family"]).nunique().max() == 1
    for fold in (1, 5):
        by_hand = plan.fit(HERE.subset(folds != fold), SCORE, horizon=crossed.horizon)
        expected = by_hand.risk(HERE)[folds == fold]
        np.testing.assert_allclose(crossed.risk(HERE)[folds == fold], expected)
        from_predictor = crossed.risk_of(crossed.predict(HERE, "fine_gray"))
        np.testing.assert_allclose(from_predictor[folds == fold], expected)
    crossed.save(tmp_path / "model.json")
    assert pg.RiskModel.load(tmp_path / "model.json") == plan.fit(HERE, SCORE)
