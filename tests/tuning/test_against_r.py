"""Expected values come from R's survival and pROC, written by tests/reference/tuning.R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

import polygenius_lib as pg
from polygenius_lib.stats.response import Response
from polygenius_lib.study.splits import unit_hashes

REFERENCE = Path(__file__).parents[1] / "reference"
KEYS = ["model", "repeat", "fold", "metric"]
PEOPLE = pd.read_csv(REFERENCE / "tuning_people.tsv", sep="\t", index_col="id")
EXPECTED = pd.read_csv(REFERENCE / "tuning_metrics.tsv", sep="\t").set_index(KEYS).sort_index()
STUDY = pg.Study(PEOPLE, PEOPLE[["strong", "coarse", "tiny"]])
OUTCOME, COVARIATES = pg.surv("time", "status"), ["age", "centre"]


@pytest.fixture
def tuned(monkeypatch):
    folds = PEOPLE[["fold_1", "fold_2"]].set_axis(unit_hashes(PEOPLE))

    def folds_of_r(units: np.ndarray, _response: Response, *_settings):
        return folds.loc[units].to_numpy().T

    monkeypatch.setattr("polygenius_lib.models.model_data.assign_folds", folds_of_r)
    return pg.tune(STUDY, OUTCOME, covariates=COVARIATES, repeats=2)


def test_every_estimate_and_error_of_every_split_agrees(tuned):
    ours = tuned.split_metrics.set_index(KEYS).sort_index()
    ours.loc[ours.index.get_level_values("metric").str.startswith("observed"), "se"] = np.nan
    pd.testing.assert_frame_equal(ours, EXPECTED, rtol=0, atol=1e-6)


def test_summary_averages_ratios_on_the_log_scale_and_repeats_do_not_narrow_it(tuned):
    splits = EXPECTED.xs(("strong", "odds_ratio"), level=["model", "metric"])
    centre, margin = np.log(splits.estimate).mean(), 1.959964 * np.sqrt((splits.se**2).mean() / 3)
    row = tuned.of("odds_ratio").loc["strong", ["estimate", "lower", "upper"]]
    assert list(row) == pytest.approx(np.exp([centre, centre - margin, centre + margin]))


def test_incidence_is_averaged_over_all_splits_with_an_interval_from_their_spread(tuned):
    splits = EXPECTED.xs(("base", "incidence_high"), level=["model", "metric"]).estimate
    row = tuned.of("incidence_high").loc["base"]
    assert row.estimate == pytest.approx(splits.sum() / 6)
    of_level = row.estimate * np.sqrt(1 / (PEOPLE.status == 1).sum() - 1 / len(PEOPLE))
    se = np.hypot(splits.std() * np.sqrt(2), of_level)
    people = row.estimate * (1 - row.estimate) / se**2
    wilson = proportion_confint(row.estimate * people, people, method="wilson")
    assert (row.lower, row.upper) == pytest.approx(wilson)
    curve = tuned.curves.query("model == 'base' and group == 'high'")
    assert curve.predicted.iloc[-1] == pytest.approx(row.estimate)


def test_a_fitted_model_measured_on_new_people_agrees():
    train, test = STUDY.subset(PEOPLE.fold_1 != 2), STUDY.subset(PEOPLE.fold_1 == 2)
    horizon = PEOPLE.time.quantile(0.9)
    model = pg.fit_model(train, OUTCOME, covariates=COVARIATES, score="coarse", horizon=horizon)
    ours = pg.confirm(test, OUTCOME, [model]).results.set_index("metric").estimate
    # Under ten of each outer group are still at risk at the horizon.
    unfollowed = ["observed_low", "observed_high", "observed_ratio"]
    assert ours[unfollowed].isna().all()
    theirs = EXPECTED.loc["coarse", 1, 2].estimate.drop(unfollowed)
    assert list(ours[theirs.index]) == pytest.approx(list(theirs), abs=1e-6)
