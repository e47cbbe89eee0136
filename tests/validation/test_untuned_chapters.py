"""A model tuned in one simulated biobank is validated in another, from the command line."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import yaml

import polygenius_lib as pg
from polygenius_lib.inputs import load_cohort
from polygenius_lib.settings import load_settings
from tests.pipeline.test_notebooks import polygenius, table

pytestmark = pytest.mark.slow

USUAL = ["held_out", "absolute_risk", "calibration", "decision_curve", "headline", "lifetime"]


def edit_study(path, change):
    study = yaml.safe_load(path.read_text())
    change(study, study["traits"])
    path.write_text(yaml.safe_dump(study))
    polygenius("run", path, "--out", path.parent / "out", "--no-book", "--jobs", "1")
    return path.parent / "out"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    bank = pg.simulate.biobank(12_000, scores=2, traits=["coronary"])

    def quickly(study, _):
        study |= {"tuning": {"repeats": 1}, "ensemble": False, "strata": [], "adjust_for": []}

    return edit_study(bank.write(tmp_path_factory.mktemp("home")), quickly)


@pytest.fixture(scope="module")
def abroad(home, tmp_path_factory):
    bank = pg.simulate.biobank(8_000, scores=2, traits=["coronary"], seed=2)
    bank.scores["coronary"] = 3 + 0.1 * bank.scores["coronary"]
    path = bank.write(tmp_path_factory.mktemp("abroad"))
    shutil.copy(home / "results/coronary/model.json", path.parent)
    score = pg.RiskModel.load(path.with_name("model.json")).name

    def untuned(study, traits):
        study["strata"], own = [], traits.pop("coronary")
        traits["external"] = own | {"model": {"file": "model.json", "at_mean": ["centre", "PC*"]}}
        one = {"file": own["scores"], "columns": [score]}
        traits["crossed"] = own | {"scores": one, "tuning": {"fraction": 0}}

    return edit_study(path, untuned)


def exact(out, trait, name):
    return table(out / "private" / trait / "exact", name)


def test_a_tuned_trait_gets_the_pages_on_age_and_on_the_clinical_risk(home):
    lifetime = table(home / "results/coronary", "lifetime")
    assert list(lifetime)[:6] == ["sex", "group", "age", "estimate", "lower", "upper"]
    everyone = lifetime.query("sex == 'all' and group == 'all'")
    assert everyone["estimate"].iloc[0] == 0
    assert set(everyone["age"].diff().dropna()) == {1}
    moves = table(home / "results/coronary", "reclassification")
    assert list(moves)[:5] == ["threshold", "metric", "estimate", "lower", "upper"]
    assert {"nri_events", "nri_non_events"} <= set(moves["metric"])
    curve = table(home / "results/coronary", "decision_curve")
    assert set(moves["threshold"]) == {0.075, 0.2} <= set(curve["threshold"])
    model = pg.RiskModel.load(home / "results/coronary/model.json")
    assert "cloglog(coronary_risk)" in set(model.base.coefficients["term"])


@pytest.mark.parametrize("trait", ["external", "crossed"])
def test_everyone_is_tested_and_no_page_is_about_choosing(abroad, trait):
    pages = {path.name[:2] for path in Path(abroad / "notebooks" / trait).glob("*.ipynb")}
    assert pages == {"01", "07", "08", "09", "10", "an"}
    assert all((abroad / "results" / trait / f"{name}.tsv").exists() for name in USUAL)
    analysed = exact(abroad, trait, "flow").set_index("step").at["Analysed", "people"]
    gain = exact(abroad, trait, "held_out").query("metric == 'concordance_gain'").iloc[0]
    assert gain["n"] == analysed
    assert "tuning set" not in (abroad / "results" / trait / "methods.txt").read_text()


def test_the_validation_is_that_of_the_frozen_coefficients(abroad):
    model = pg.RiskModel.load(abroad.parent / "model.json")
    cohort = load_cohort(load_settings(abroad.parent / "study.yml").trait("external"))
    people, score = cohort.held_out.samples, cohort.held_out.score(model.name)
    # By hand: centre, components and ancestry have their means, and the score is its residual on
    # this cohort's ancestry, with the SD that it had in the other.
    design = model.encoding.apply(people.assign(centre="North"))
    design[[term.column[:2] in ("ce", "PC", "an") for term in model.covariates]] = 0
    local = pd.get_dummies(people[cohort.ancestry_terms], drop_first=True, dtype=float)
    left = sm.OLS(score, sm.add_constant(local)).fit().resid
    terms = np.vstack([design, model.score_scale.sd * left / left.std()])
    predictor = np.array(model.equations["logistic"].coefficients) @ terms
    found = exact(abroad, "external", "held_out").set_index(["model", "metric"])["estimate"]
    assert found[model.name, "auc"] == pytest.approx(pg.auc(predictor, people["status"] == 1)[0])
    shift = exact(abroad, "external", "shifts").iloc[0]
    assert (shift["shift"], shift["scale"]) == pytest.approx((2.9, 0.1), rel=0.2)
    both = exact(abroad, "external", "recalibration").set_index(["model", "metric"])["estimate"]
    assert both["recalibrated", "observed_over_expected"] == pytest.approx(1, abs=0.03)
