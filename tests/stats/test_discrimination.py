"""Fast metrics against slow, obvious ones, and against tables worked by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polygenius_lib.kernels.exponential import exponentiate
from polygenius_lib.stats import discrimination, explained, survival
from polygenius_lib.stats.response import Response

quick = settings(max_examples=60, derandomize=True, deadline=None)
# Few distinct values, so that ties of every sort abound; one is a far outlier.
person = st.tuples(st.integers(0, 6), st.integers(0, 2), st.sampled_from([-1, 0, 0.5, 2, 3, 1e9]))
cohorts = st.lists(person, min_size=2, max_size=25).map(
    lambda people: np.array([*people, (3, 1, 0.5), (2, 1, 2), (7, 0, 0), (1, 2, 3)], float).T
)


def uncensored_before(t, time, status):
    """Kaplan-Meier for censoring, in which events at a tie leave first."""
    chance = 1.0
    for s in np.unique(time[(status == 0) & (time < t)]):
        censored = np.sum((time == s) & (status == 0))
        chance *= 1 - censored / (np.sum(time > s) + censored)
    return chance


def all_pairs_concordance(time, status, risk):
    stayed = {t: uncensored_before(t, time, status) for t in np.unique(time)}
    own, weights = np.array([stayed[t] for t in time]), np.zeros((len(time), len(time)))
    for i in np.flatnonzero(status == 1):
        weights[i] = np.where(time >= time[i], 1, (status == 2) * own[i] / own)
        weights[i, (time == time[i]) & (status == 1)] = 0
    agree = weights * (np.sign(risk[:, None] - risk) + 1) / 2
    estimate = agree.sum() / weights.sum()
    pulls = agree - estimate * weights
    return estimate, (pulls.sum(0) + pulls.sum(1)) / weights.sum()


def check_concordance(time, status, risk):
    estimate, influence = all_pairs_concordance(time, status, risk)
    found = discrimination.ComparablePairs(Response("time_to_event", status, time)).concordance(
        risk
    )
    assert found.estimate == pytest.approx(estimate)
    np.testing.assert_allclose(found.influence, influence, atol=1e-12)


@quick
@given(cohorts)
def test_concordance_equals_all_pairs(cohort):
    check_concordance(*cohort)


def test_concordance_with_enough_cases_to_fill_every_level_of_the_tree():
    rng = np.random.default_rng(1)
    time, status = rng.integers(0, 60, 2500), rng.choice(3, 2500, p=[0.2, 0.6, 0.2])
    check_concordance(time.astype(float), status.astype(float), rng.standard_cauchy(2500))


@quick
@given(cohorts)
def test_auc_and_delong_error_equal_all_pairs(cohort):
    _, status, risk = cohort
    wins = (np.sign(risk[status == 1, None] - risk[status != 1]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    found = discrimination.auc(risk, status == 1)
    assert (found.estimate, found.se**2) == pytest.approx((wins.mean(), variance))


def test_six_people_by_hand():
    # The death at 1 stays at risk: with weight 1 at time 2, and 3/4 at time 4, since one of the
    # four at risk at time 3 is censored.
    response = Response(
        "time_to_event", np.array([2.0, 1, 0, 1, 0, 0]), np.array([1.0, 2, 3, 4, 5, 6])
    )
    assert list(survival.censoring_before(response)) == [1, 1, 1, 0.75, 0.75, 0.375]
    # The first case outranks 4 of 5; the second outranks the death (3/4) and 1 of 2 others.
    risk = np.array([0.0, 4, 1, 3, 2, 5])
    assert discrimination.ComparablePairs(response).concordance(risk).estimate == pytest.approx(
        5.75 / 7.75
    )


def test_the_direction_of_the_auc_is_never_flipped():
    assert discrimination.auc(np.array([4.0, 3, 2, 1]), np.array([0, 0, 1, 1])).estimate == 0


@quick
@given(st.lists(st.integers(0, 12), min_size=1, max_size=41))
def test_risk_groups_equal_strict_cuts_at_interpolated_percentiles(values):
    risk = np.array(values, float)
    low, high = np.quantile(risk, [0.2, 0.8]).round(9)
    assert list(discrimination.risk_groups(risk)) == list(1 - (risk < low) + (risk > high))


def test_an_empty_cell_is_corrected_and_an_empty_group_has_no_odds_ratio():
    assert discrimination.odds_ratio(4, 6, 0, 10).estimate == pytest.approx(
        4.5 * 10.5 / (6.5 * 0.5)
    )
    assert np.isnan(discrimination.odds_ratio(4, 6, 0, 0).estimate)


def test_influence_on_the_log_odds_ratio_gives_walds_error():
    rng = np.random.default_rng(2)
    cases, groups = (
        discrimination.Cases(rng.random(500) < 0.3),
        discrimination.risk_groups(rng.random(500)),
    )
    wald = discrimination.odds_ratio(*cases.cells(groups)).se
    assert np.linalg.norm(cases.odds_ratio_influence(groups)) == pytest.approx(wald)


def test_the_error_of_r_squared_is_close_to_the_jackknifes():
    prediction, noise = np.random.default_rng(3).standard_normal((2, 600))
    values = prediction + 2 * noise
    left_out = [
        explained.r_squared(np.delete(prediction, i), np.delete(values, i))[0] for i in range(600)
    ]
    assert explained.r_squared(prediction, values).se == pytest.approx(
        np.std(left_out) * 599**0.5, rel=0.01
    )


def test_mean_difference_by_hand():
    found = discrimination.mean_difference(np.array([0, 0, 1, 2, 2]), np.array([1.0, 3, 9, 6, 10]))
    assert (found.estimate, found.se) == pytest.approx((8 - 2, np.sqrt(2 / 2 + 8 / 2)))


def test_predicted_incidence_is_a_probability_and_not_a_cumulative_hazard():
    risk, groups = np.array([0.0, 1, 2, 3]), np.array([1, 0, 1, 0])
    each = 1 - np.exp(-0.7 * np.exp(risk))
    found = survival.predicted_incidence(risk, groups, np.array([0.7]))
    assert found.mean[:, 0] == pytest.approx([each[1::2].mean(), each[::2].mean()])
    assert found.sd[:, 0] == pytest.approx([each[1::2].std(ddof=1), each[::2].std(ddof=1)])


def test_the_vectorised_exponential_equals_numpys():
    values = np.append(np.linspace(-700, 700, 10_001), np.nan)
    ours = values.copy()
    exponentiate(values, ours)
    np.testing.assert_allclose(ours, np.exp(values), rtol=2e-14)
