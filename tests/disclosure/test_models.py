"""A shared model against the exact one, on simulated people."""

import json

import numpy as np
import pandas as pd
import pytest

import polygenius_lib as pg
from polygenius_lib import simulate
from tests.disclosure import traps

ONSET = pg.surv("time", "status")


@pytest.fixture(scope="module")
def study():
    people, scores = traps.draw(seed=1)
    rng = np.random.default_rng(2)
    more = {f"c{k}": scores["a"] + rng.normal(0, 0.5, len(scores)) for k in range(12)}
    flag = (np.arange(len(people)) % 97 == 0).astype(int)
    return pg.Study(people.assign(flag=flag), scores.assign(**more))


def with_columns(study, **columns):
    return pg.Study(study.samples.assign(**columns), study.scores)


def terms(study, covariates, **options):
    model = pg.fit_model(study, "level", covariates=covariates, **options)
    return [term.name for term in model.covariates]


@pytest.mark.parametrize(("people", "is_kept"), [(1, False), (4, False), (5, True)])
@pytest.mark.parametrize(("usual", "other"), [(0, 1), (2, 1), (0, [1, 1.1, 1.2, 1.3, 1.4])])
def test_a_number_that_marks_a_few_people_is_no_term(study, people, is_kept, usual, other):
    marks = np.full(len(study), float(usual))
    marks[:people] = np.resize(other, people)
    marked = with_columns(study, mark=marks)
    assert terms(marked, ["mark", "age"]) == ["mark"] * is_kept + ["age"]
    assert "mark" in terms(marked, ["mark", "age"], min_cell=1)


def test_nor_is_the_difference_of_two_covariates_or_a_rare_pair_of_levels(study):
    people = study.samples
    twin = people["age"] + (np.arange(len(people)) < 2)
    assert terms(with_columns(study, twin=twin), ["age", "sex", "twin"])[::2] == ["age"]
    men = people["sex"] == "M"
    other = ~men & (np.arange(len(people)) % 5 == 0) | men & (men.cumsum() <= 2)
    paired = with_columns(study, other=other.astype(int), male=men.astype(int))
    assert terms(paired, ["male", "other", "male:other"]) == ["male", "other"]


def test_a_level_of_a_few_is_not_named_and_those_who_have_it_are_still_predicted(study):
    model = pg.fit_model(study, "level", covariates=["centre", "band"]).shared()
    assert "lagoon" not in model.to_json() and traps.LONE_LEVEL not in model.to_json()
    assert model.predict(study).notna().all()


@pytest.mark.parametrize("score", ["a", "ensemble"])
@pytest.mark.parametrize("outcome", ["ever", ONSET])
def test_a_shared_model_predicts_within_a_quarter_of_each_risks_error(study, outcome, score):
    """The error is the spread of each person's risk over refits to resampled people."""
    options = {"covariates": ["spline(age)", "sex", "flag"], "score": score}
    options |= {"horizon": traps.HORIZON} if outcome is ONSET else {}
    model, rng = pg.fit_model(study, outcome, **options), np.random.default_rng(3)

    def refit():
        rows = rng.integers(len(study), size=len(study))
        resampled = (each.iloc[rows].set_axis(each.index) for each in (study.samples, study.scores))
        return pg.fit_model(pg.Study(*resampled), outcome, **options).risk(study)

    exact, error = model.risk(study), np.std([refit() for _ in range(15)], axis=0, ddof=1)
    gap = abs(model.shared().risk(study) - exact)
    assert gap.max() > 0
    assert (gap <= np.maximum(0.01 * exact, error / 4)).all()


def test_a_shared_linear_model_keeps_its_accuracy_whatever_the_units(study):
    for unit in (1e-6, 1, 1e6):
        scaled = with_columns(
            study, level=study.samples["level"] * unit, age=study.samples["age"] / unit
        )
        model = pg.fit_model(scaled, "level", covariates=["age", "flag"], score="a")
        least_error = 6 * unit / np.sqrt(len(study))
        assert abs(model.shared().predict(scaled) - model.predict(scaled)).max() < least_error / 2


def test_hazards_are_alike_for_all_counts_that_are_hidden_alike():
    def first_hazard(early):
        time = np.r_[np.linspace(1, 9, early), np.linspace(20, 99, 60), np.full(4000 - early, 200)]
        people = pd.DataFrame({"time": time, "status": (time < 100).astype(int)})
        study = pg.Study(people, pd.DataFrame({"a": np.sin(np.arange(len(people)))}))
        model = pg.fit_model(study, ONSET, horizon=100)
        assert model.hazards[0] == pytest.approx(early / len(people), rel=0.01)
        return model.shared().hazards[0]

    assert {first_hazard(early) for early in (1, 2, 3, 4)} == {0.000616}  # 2.5 of 4,060


def test_the_file_has_no_long_number_and_no_exact_share(tmp_path):
    study = simulate.study(1003, scores=2)
    rare = with_columns(study, flag=(np.arange(1003) % 140 == 0).astype(int))
    options = {
        "covariates": ["age", "sex", "flag", "PC1"],
        "ancestry": ["PC1"],
        "score": "ensemble",
    }
    shared = pg.fit_model(rare, ONSET, modifiers=["age"], **options).shared()
    lengths = []
    saved = json.loads(shared.to_json())
    json.loads(
        json.dumps(
            {name: each for name, each in saved.items() if name not in ("times", "horizon")}
        ),
        parse_float=lambda text: lengths.append(len(text.split("e")[0].lstrip("-0."))),
    )
    assert "support" not in saved and max(lengths) <= 6
    assert [term.mean for term in shared.covariates if term.column == "flag"] == [0.00699]  # 8
    shared.save(tmp_path / "model.json")
    assert pg.RiskModel.load(tmp_path / "model.json").shared() == shared


def test_a_model_that_was_fitted_under_a_lower_limit_is_refused(study):
    model = pg.fit_model(study, "level", score="a")
    assert model.shared(1) == model
    with pytest.raises(pg.PolyGeniusError, match="Fit it again with `min_cell=10`"):
        model.shared(10)


@pytest.mark.parametrize("outcome", ["case", ONSET])
def test_a_levels_coefficient_and_variance_do_not_tell_its_few_cases(outcome):
    people, read = simulate.study(3_000, scores=1), []
    is_case = people.samples["case"] == 1
    for cases in (1, 4):
        east = np.where(is_case, is_case.cumsum() <= cases, (~is_case).cumsum() <= 100)
        marked = with_columns(people, centre=np.where(east, "east", "north"))
        model = pg.fit_model(marked, outcome, covariates=["centre"], score=people.score_names()[0])
        shared = model.shared()
        variance = shared.uncertainty.covariance[-2][-2] / shared.covariates[0].sd ** 2
        read.append([1 / variance, shared.ratios(shared.families[-1].name)["centre=east"]])
    assert read[0] == pytest.approx(read[1], rel=0.25)  # in the exact models, 1 to 4


def test_the_mean_and_sd_of_a_dosage_do_not_tell_its_few_homozygotes(study):
    found = set()
    for homozygotes in (1, 4):
        dose = np.repeat([2, 1, 0], [homozygotes, 84 - homozygotes, len(study) - 84])
        model = pg.fit_model(with_columns(study, dose=dose), "level", covariates=["dose"])
        found.update(model.shared().covariates)
    assert len(found) == 1
