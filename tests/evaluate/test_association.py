"""Covariates, which association, incremental, stratification and redundancy treat alike."""

import numpy as np
import pandas as pd
import pytest

import polygenius_lib as pg
from polygenius_lib import evaluate
from tests.evaluate import people
from tests.evaluate.people import row

adjusting = pytest.mark.parametrize(
    "analyse",
    [evaluate.association, evaluate.incremental, evaluate.stratification, evaluate.redundancy],
)


@adjusting
def test_a_covariate_with_one_level_in_a_stratum_is_dropped_there_and_named(analyse):
    result = analyse(people.study(), "case", covariates=["age", "sex"], split_by="sex")
    dropped = result.diagnostics.query("code == 'covariate_constant'")
    assert dropped["stratum"].tolist() == ["F", "M"]
    assert dropped["message"].str.contains("'sex'").all()
    without = analyse(people.study(), "case", covariates="age", split_by="sex")
    pd.testing.assert_frame_equal(
        *(each.results.query("stratum != 'all'") for each in (result, without))
    )


@adjusting
def test_constant_and_collinear_covariates_are_dropped_and_named(analyse):
    study = people.study(people.table().eval("months = 12 * age").assign(wave=3))
    result = analyse(study, people.OUTCOMES, covariates=["age", "months", "wave"])
    pd.testing.assert_frame_equal(
        result.results, analyse(study, people.OUTCOMES, covariates="age").results
    )
    said = result.diagnostics.query("outcome == 'height'").set_index("code")["message"]
    assert "'months'" in said["covariate_collinear"]
    assert "'wave'" in said["covariate_constant"]


@adjusting
def test_people_who_lack_a_covariate_are_left_out_and_counted(analyse):
    table = people.table().dropna(subset="case")
    table["age"] = table["age"].astype(float).mask(np.arange(len(table)) < 20, np.inf)
    result = analyse(people.study(table), "case", covariates="age")
    expected = analyse(people.study(table.iloc[20:]), "case", covariates="age")
    pd.testing.assert_frame_equal(result.results, expected.results)
    assert result.diagnostics.query("code == 'covariate_missing'")["people"].tolist() == [20]


@pytest.mark.parametrize(
    ("lacking", "code"),
    [("sex == 'M'", "covariate_constant"), ("centre == 'east' and case == 1", "level_merged")],
)
def test_the_design_is_learnt_again_if_a_scores_gaps_take_a_level_away(lacking, code):
    table = people.table()
    table["strong"] = table["strong"].mask(table.eval(lacking))
    result, expected = (
        evaluate.association(people.study(each), "case", covariates=people.COVARIATES)
        for each in (table, table.dropna(subset="strong"))
    )
    assert row(result, model="strong")["estimate"] == pytest.approx(
        row(expected, model="strong")["estimate"]
    )
    assert result.diagnostics[["model", "code"]].to_numpy().tolist() == [["strong", code]]


def test_an_unknown_covariate_is_refused():
    with pytest.raises(pg.PolyGeniusError, match="no column 'agee'"):
        evaluate.association(people.study(), "case", covariates=["agee"])


def test_a_score_that_varies_only_before_the_first_diagnosis_has_no_hazard_ratio():
    samples = pd.DataFrame({"time": [1, 2, 3, 4], "status": [0, 1, 1, 0]})
    study = pg.Study(samples, pd.DataFrame({"early": [5, 1, 1, 1]}))
    result = evaluate.association(study, pg.surv("time", "status"))
    assert np.isnan(row(result)["estimate"])
    assert people.codes(result) == {"fit_failed"}
