"""Risks and odds by age and ancestry, in simulated people whose true risks are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import polygenius_lib as pg
from polygenius_lib import evaluate

WITH_COMPONENTS = pg.Analysis("case", covariates=["age", "PC1"], ancestry=["PC1"], groups="group")


def people(count, effects=(0.55, 0.55), level=-2.6):
    """A quarter are a minority, which PC1 marks, and which has the majority's risk."""
    rng = np.random.default_rng(1)
    minority, score = rng.random(count) < 0.25, rng.normal(size=count)
    age = rng.integers(40, 70, count)
    risk = special.expit(level + np.take(effects, minority) * score + 0.04 * (age - 55))
    columns = {"age": age, "PC1": minority + rng.normal(0, 0.03, count), "score": score}
    columns |= {"group": np.where(minority, "minority", "majority"), "sex": np.arange(count) % 2}
    return pd.DataFrame(columns | {"case": (rng.random(count) < risk) * 1})


def as_study(table):
    return pg.Study(table.drop(columns="score"), table[["score"]])


def test_a_group_that_components_mark_keeps_its_risk_without_its_label_or_the_components():
    study = as_study(people(10_000))
    model = WITH_COMPONENTS.fit(study, "score", modifiers=["group"])
    unlabelled = pg.Study(study.samples.drop(columns="group"), study.scores)
    held = pg.transfer(model, study, "case", at_mean=["PC1", "group"]).model
    groups = study.samples["group"]
    for risk in (model.risk(unlabelled), held.risk(study)):
        expected = study.samples["case"].groupby(groups).mean()
        np.testing.assert_allclose(risk.groupby(groups).mean(), expected, rtol=0.1)


def test_a_case_control_study_gives_each_group_its_own_odds_and_no_level():
    table = people(60_000, effects=(0.7, 0.15), level=-3)
    study = as_study(pd.concat([table.query("case == 1"), table.query("case == 0").head(4_000)]))
    outcome = pg.outcome("case", prevalence=table["case"].mean())
    model = WITH_COMPONENTS.fit(study, "score", outcome=outcome, modifiers=["age", "group"])
    odds = evaluate.relative_odds(study, model, percentiles=[95], groups="group")
    truth = np.exp(special.ndtri(0.95) * np.array([0.7, 0.15]))
    np.testing.assert_allclose(odds["estimate"], truth, rtol=0.1)
    with pytest.raises(pg.PolyGeniusError, match="how it was recruited"):
        evaluate.risk_table(study, model, groups="group")


def test_one_person_of_an_unseen_level_stops_no_small_cell():
    table = people(400).assign(site=["a", "b"] * 200)
    model = pg.fit_model(as_study(table), "case", covariates=["age", "site"], score="score")
    newcomer = table.query("group == 'minority' and age == 55").index[0]
    table.loc[newcomer, "site"] = "c"
    risks = evaluate.risk_table(as_study(table), model, groups="group")
    assert risks.query("stratum == 'minority' and age == '55'")["risk"].notna().sum() == 9


def test_at_an_exact_age_its_square_and_its_product_with_sex_move_too():
    derive = "age2 = age ** 2\nage_sex = age * sex"
    study, terms = as_study(people(10_000).eval(derive)), ["age", "age2", "sex", "age_sex"]
    model = pg.fit_model(study, "case", covariates=terms, score="score")
    risks = evaluate.risk_table(study, model, percentiles=[50]).query(
        "age == '45' and sex == 'sex = 1'"
    )
    median = np.quantile(study.scores["score"], 0.5, method="inverted_cdf")
    one = as_study(pd.DataFrame({"age": [45], "sex": 1, "score": median}).eval(derive))
    assert risks["risk"].item() == pytest.approx(model.risk(one).item())


@pytest.mark.parametrize("age", ["age_at_recruitment", "age_at_first_visit", "n_21003_0_0"])
def test_the_age_at_an_event_is_not_taken_for_the_age(age):
    table = people(100).rename(columns={"age": age}).assign(age_at_menarche=13)
    plan = pg.Analysis("case", covariates=["age_at_menarche", age])
    assert plan.subgroups(as_study(table)) == [age]


def test_a_score_that_only_varies_less_in_a_group_is_no_stronger_there():
    table, found = people(4_000), []
    for spread in (1, 0.5):
        study = as_study(
            table.assign(score=table["score"] * np.where(table["PC1"] > 0.5, spread, 1))
        )
        model = pg.fit_model(study, "case", covariates=["age"], score="score")
        rows = evaluate.by_ancestry(study, "case", [model], groups="group").results
        found.append(rows.query("metric == 'odds_ratio_per_sd' and stratum != 'all'"))
    pd.testing.assert_frame_equal(*found, rtol=1e-5)
