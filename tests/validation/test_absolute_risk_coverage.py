"""The intervals of absolute risk cover the truth, over simulated cohorts with heavy censoring."""

import numpy as np
import pytest

import polygenius_lib as pg
from polygenius_lib import evaluate, simulate

COHORTS, HORIZON = 2_000, 4_700  # about half of the survivors are censored by then
POPULATION = {"scores": 1, "covariates": 2, "cases": 0.15, "deaths": 0.15}


@pytest.mark.slow
def test_intervals_cover_what_a_huge_cohort_shows():
    outcome, tuning = pg.surv("time", "status"), simulate.study(5_000, **POPULATION)
    models = [
        pg.fit_model(tuning, outcome, covariates=tuning.covariates, score=score, horizon=HORIZON)
        for score in (None, "trait.1.clump")
    ]

    def metrics(people, seed):
        study = simulate.study(people, seed=seed, **POPULATION)
        found = evaluate.absolute_risk(study, outcome, models, groups=1)
        return found.metrics.set_index(["model", "metric"])

    truth = metrics(2_000_000, 0)["estimate"]
    cohorts = (metrics(2_000, seed) for seed in range(2, COHORTS + 2))
    coverage = sum(truth.between(each["lower"], each["upper"]) / COHORTS for each in cohorts)
    print(coverage.round(3))
    assert np.all(coverage.between(0.93, 0.97))
