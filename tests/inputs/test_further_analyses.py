"""The settings for a saved model, cross-fitting, a clinical risk and the age at entry."""

import numpy as np
import pandas as pd
import pytest
import yaml
from rich.console import Console

import polygenius_lib as pg
from polygenius_lib import simulate
from polygenius_lib.inputs import check_study, load_cohort
from polygenius_lib.settings import load_settings

COHORT = simulate.ageing_cohort(2_000, hazard=0.012)
PEOPLE = COHORT.samples.assign(
    male=(COHORT.samples["sex"] == "M") * 1, PC1=COHORT.samples.index % 7
)
YEARS = {"time": "time", "status": "status", "unit": "years"}


@pytest.fixture
def write(tmp_path):
    def write(people=PEOPLE, scores=COHORT.scores, **trait):
        people.to_csv(tmp_path / "people.tsv", sep="\t")
        scores.to_csv(tmp_path / "scores.tsv", sep="\t")
        own = {"scores": "scores.tsv", "outcome": YEARS} | trait
        study = {"participants": "people.tsv", "covariates": ["age"], "traits": {"t": own}}
        (tmp_path / "study.yml").write_text(yaml.safe_dump(study))
        return load_settings(tmp_path / "study.yml")

    return write


@pytest.fixture
def load(write):
    return lambda *tables, **trait: load_cohort(write(*tables, **trait).trait("t"))


@pytest.fixture
def saved(tmp_path):
    covariates = ["spline(age)", "male", "PC1", "cloglog(clinical)"]
    plan = pg.Analysis(pg.surv("time", "status", unit="years"), covariates=covariates, horizon=10)
    study = pg.Study(PEOPLE, COHORT.scores)
    plan.fit(study, "score").with_base(plan.fit(study)).save(tmp_path / "model.json")
    return "model.json"


def test_a_saved_model_brings_its_covariates_and_nobody_tunes(load, saved):
    scores = COHORT.scores.assign(other=np.where(PEOPLE.index % 2, np.nan, 1.0))
    people = PEOPLE.assign(clinical=100 * PEOPLE["clinical"])
    cohort = load(people, scores, model=saved, strata=["male"])
    assert (cohort.mode, len(cohort.tuning), len(cohort.held_out)) == ("external", 0, len(PEOPLE))
    assert cohort.covariates == ["clinical", "age", "male", "PC1"]
    assert cohort.held_out.score_names() == ["score"]
    assert "principal components (PC1)" in cohort.notes[0]


def test_a_missing_term_is_offered_at_its_mean(load, saved):
    people = PEOPLE.drop(columns=["PC1", "male"])
    with pytest.raises(pg.PolyGeniusError, match=r"model\.json: .*at_mean: \[male, PC1\]"):
        load(people, model=saved)
    cohort = load(people, model={"file": saved, "at_mean": ["male", "PC*"]})
    assert (cohort.covariates, cohort.notes) == (["clinical", "age"], [])
    with pytest.raises(pg.PolyGeniusError, match="needs the score 'score'"):
        load(PEOPLE, COHORT.scores.add_suffix("_sum"), model=saved)
    with pytest.raises(
        pg.PolyGeniusError, match="of a time-to-event trait, and this one is binary"
    ):
        load(model=saved, outcome="status == 1")
    with pytest.raises(pg.PolyGeniusError, match="not a readable model"):
        load(model="people.tsv")


def test_one_score_needs_no_tuning_and_check_says_so(write, load):
    console = Console(width=300, record=True)
    console.print(check_study(write()))
    assert "tuning: {fraction: 0}" in console.export_text()
    cohort = load(tuning={"fraction": 0})
    assert (cohort.mode, len(cohort.learners)) == ("cross_fitted", len(PEOPLE))
    with pytest.raises(pg.PolyGeniusError, match="is for one score, and 't' has 2"):
        load(PEOPLE, COHORT.scores.eval("twice = score ** 2"), tuning={"fraction": 0})


@pytest.mark.parametrize("form", ["{:.3f}", "{:.1%}", "percent"])
def test_a_clinical_risk_is_read_as_shares_however_it_is_written(load, form):
    shares = PEOPLE["clinical"].round(3)
    written = (100 * shares).round(1) if form == "percent" else shares.map(form.format)
    cohort = load(PEOPLE.assign(clinical=written), clinical_risk="clinical", horizon=10)
    found = cohort.tuning.samples["clinical"]
    np.testing.assert_allclose(found, shares[found.index.astype(int)], atol=1e-12)
    assert cohort.terms == ["cloglog(clinical)", "age"]


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        (PEOPLE["clinical"], {"horizon": None}, "Set `horizon`"),
        (PEOPLE["clinical"] - 0.1, {}, "no risks"),
        (PEOPLE["clinical"].mask(PEOPLE.index % 300 == 0, 1.2), {}, "a few values are over 1"),
        (PEOPLE["sex"], {}, "must hold numbers"),
        (PEOPLE["clinical"], {"outcome": "time"}, "A continuous trait has no risk"),
        (PEOPLE["clinical"], {"thresholds": [7.5]}, "thresholds"),
    ],
)
def test_a_clinical_risk_that_is_unclear_is_refused(load, values, settings, message):
    with pytest.raises(pg.PolyGeniusError, match=message):
        load(PEOPLE.assign(risk=values), **{"clinical_risk": "risk", "horizon": 10} | settings)


def test_the_age_at_entry_is_found_only_where_it_can_be_one(load):
    assert load().age_at_entry == "age"
    assert load(PEOPLE.assign(years=PEOPLE["age"]), age_at_entry="years").age_at_entry == "years"
    from_birth = PEOPLE.eval("time = time + age")
    z_scores = PEOPLE.assign(age=pd.Series.abs((PEOPLE["age"] - 55) / 9))
    assert [load(each).age_at_entry for each in (from_birth, z_scores)] == [None, None]
    with pytest.raises(pg.PolyGeniusError, match=r"age_at_entry: .* over 125"):
        load(from_birth, age_at_entry="age")


def test_a_saved_model_judges_a_clinical_risk_only_at_its_own_time(load, saved, tmp_path):
    with pytest.raises(pg.PolyGeniusError, match="is a risk by 10 years"):
        load(model=saved, horizon=5)
    plan = pg.Analysis(pg.surv("time", "status", unit="years"), covariates=["age"])
    plan.fit(pg.Study(PEOPLE, COHORT.scores), "score").save(tmp_path / saved)
    with pytest.raises(pg.PolyGeniusError, match="Set `horizon` to that time"):
        load(model=saved, clinical_risk="clinical")
    assert load(model=saved, clinical_risk="clinical", horizon=10).clinical_risk == "clinical"
