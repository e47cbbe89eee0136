"""Fits against statsmodels, lifelines and R's published values, and fits that must fail."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from lifelines import CoxPHFitter

import polygenius_lib as pg
from polygenius_lib.models.families import KINDS
from polygenius_lib.stats import matrices
from polygenius_lib.stats.likelihoods import FineGray
from polygenius_lib.stats.regression import Nested
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.survival import time_order

rng = np.random.default_rng(5)
DESIGN = rng.standard_normal((6, 700))
RISK = np.array([0.8, -0.5, 0, 0.2, 0, 0.4]) @ DESIGN
CASE = (rng.random(700) < 1 / (1 + np.exp(1 - RISK))).astype(float)
TIME = np.ceil(5 * rng.exponential(np.exp(-RISK)))


def nested(response, design):
    order = time_order(response)
    return Nested(KINDS[response.kind].own.likelihood(response[order]), design[:, order]), order


def fit(response, design):
    return nested(response, design)[0].base


def fit_each(response, design, scores):
    base, order = nested(response, design)
    return [base.adding(score[order]).fit for score in scores]


def both_ways(response):
    return fit(response, DESIGN), *fit_each(response, DESIGN[:5], DESIGN[5:])


@pytest.mark.parametrize(
    ("kind", "values", "peer"),
    [("binary", CASE, sm.Logit), ("continuous", 1e5 + 300 * (RISK + TIME), sm.OLS)],
)
def test_logistic_and_linear_fits_equal_statsmodels(kind, values, peer):
    theirs = peer(values, sm.add_constant(DESIGN.T)).fit(disp=0)
    for ours in both_ways(Response(kind, values)):
        assert [ours.intercept, *ours.coefficients] == pytest.approx(theirs.params, rel=1e-7)
        assert ours.se == pytest.approx(theirs.bse[1:])
        assert ours.log_likelihood == pytest.approx(theirs.llf)


def test_where_nothing_competes_fine_gray_equals_lifelines_cox():
    table = pd.DataFrame(DESIGN.T).assign(time=TIME, case=CASE)
    theirs = CoxPHFitter().fit(
        table, "time", "case", fit_options={"precision": 1e-12, "r_precision": 1e-15}
    )
    for ours in both_ways(Response("time_to_event", CASE, TIME)):
        assert ours.coefficients == pytest.approx(theirs.params_.to_numpy(), abs=1e-6)
        assert ours.se == pytest.approx(theirs.standard_errors_.to_numpy(), abs=1e-6)
        assert ours.log_likelihood == pytest.approx(theirs.log_likelihood_)


def test_fine_gray_on_mgus2_equals_rs_finegray_and_coxph():
    people = pg.datasets.mgus2()
    response = pg.surv("etime", "event").resolve(people)
    design = np.array([people.sex == "M", people.age - 70], float)
    assert fit(response, design[:1]).coefficients == pytest.approx([-0.22904747], abs=1e-8)
    both = fit(response, design).coefficients
    assert both == pytest.approx([-0.259756791, -0.017301705], abs=1e-8)


def test_baseline_hazard_takes_efrons_steps_by_hand():
    # Two of four are diagnosed together: 1/4 + 1/3. Then one of the last two: 1/2.
    response = Response("time_to_event", np.array([1.0, 1, 1, 0]), np.array([1.0, 1, 2, 3]))
    likelihood = FineGray(response)
    slopes = likelihood.gradients(np.empty((0, 4)), matrices.no_score(4), np.zeros((1, 2)))
    [found] = likelihood.hazards(slopes.steps, np.array([0.5, 1, 9]))
    assert found == pytest.approx([0, 7 / 12, 13 / 12])


@pytest.mark.parametrize(
    "response", [Response("binary", CASE), Response("time_to_event", CASE, 2 - CASE)]
)
def test_a_separating_or_repeated_score_fails_alone(response):
    wholly, partly = CASE + 0.01 * DESIGN[0], (1 - CASE) * (DESIGN[1] > 1.5)
    scores = np.array([wholly, partly, 2 * DESIGN[0] + 1, DESIGN[5]])
    *bad, good = fit_each(response, DESIGN[:2], scores)
    assert ["separate" in fit.failure for fit in bad] == [True, True, False]
    assert all(np.isnan(fit.coefficients).all() for fit in bad)
    assert good.coefficients == pytest.approx(fit(response, DESIGN[[0, 1, 5]]).coefficients)


@pytest.mark.parametrize("share", [0.02, 0.035, 0.05, 0.08])
def test_a_first_step_that_overshoots_to_a_flat_likelihood_is_not_taken_for_the_answer(share):
    random = np.random.default_rng(2)
    carrier = np.arange(20_000) < 30
    response = Response("binary", (carrier | (random.random(len(carrier)) < share)) * 1.0)
    design = np.array([random.standard_normal(len(carrier)), carrier / carrier.std()])
    design -= design.mean(axis=1, keepdims=True)
    for found in (fit(response, design), *fit_each(response, design[:1], design[1:])):
        assert "separate" in found.failure


def test_a_very_strong_score_is_not_mistaken_for_separation():
    score = 5 * CASE + DESIGN[2]
    theirs = sm.Logit(CASE, sm.add_constant(score)).fit(disp=0, maxiter=100)
    [ours] = fit_each(Response("binary", CASE), DESIGN[:0], score[None])
    assert ours.coefficients == pytest.approx(theirs.params[1:])


def test_a_collinear_term_has_coefficient_zero():
    found = fit(Response("binary", CASE), np.array([*DESIGN[:2], DESIGN[0] - DESIGN[1]]))
    assert found.coefficients[2] == 0
    assert found.coefficients[:2] == pytest.approx(
        fit(Response("binary", CASE), DESIGN[:2]).coefficients
    )


def test_equal_people_get_equal_bits_wherever_they_stand():
    design, scores = np.tile(DESIGN[:, :1], 2051), np.full((3, 2051), 0.3)
    risks = matrices.predict(design, scores, np.tile(rng.standard_normal(8), (3, 1)))
    assert len(np.unique(risks)) == 1
