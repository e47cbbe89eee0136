import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from polygenius_lib.stats import explained


def test_correlations_equal_those_of_pandas_on_pairwise_complete_people():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4, 20_000)) + rng.normal(size=20_000)
    scores[0, 10_000:][rng.random(10_000) < 0.2] = np.nan
    scores[1, 12_000:] = np.nan
    scores[3] = 0.1
    rows = np.arange(5, 20_000)
    table = pd.DataFrame(scores.T[rows])
    pearson, people, _ = explained.correlations(scores, rows)
    np.testing.assert_allclose(pearson[:3, :3], table.corr().iloc[:3, :3], atol=1e-12)
    assert np.isnan(pearson[3]).all()
    np.testing.assert_array_equal(people, table.notna().T.astype(int) @ table.notna())


def test_a_correlations_design_effect_is_that_of_leaving_out_each_family():
    """By the slow way: the jackknife over families, beside the jackknife over people."""
    rng, families = np.random.default_rng(0), np.tile(np.arange(300), 3)
    scores = (
        rng.normal(size=(2, 900)) + (rng.normal(size=(2, 300)) + rng.normal(size=300))[:, families]
    )
    scores[0, scores[1] > 1] = np.nan
    table = pd.DataFrame(scores.T)

    def jackknife(units):
        return np.var([table[units != each].corr().iloc[0, 1] for each in set(units)]) * units.max()

    found = explained.correlations(scores, np.arange(900), families).design_effect
    assert found[0, 1] == pytest.approx(jackknife(families) / jackknife(np.arange(900)), rel=0.02)


def _liability(score, case):
    return explained.on_liability_scale(explained.r_squared_on(score, case * 1.0), case, 0.02)


def _nagelkerke(score, case):
    return explained.nagelkerke(
        sm.Logit(case, sm.add_constant(score)).fit(disp=0).fittedvalues, case
    )


@pytest.mark.parametrize("measure", [_liability, _nagelkerke])
def test_influence_is_the_change_from_leaving_a_person_out(measure):
    rng = np.random.default_rng(0)
    case = rng.random(5_000) < 0.2
    score = case + rng.normal(size=5_000)
    whole = measure(score, case)
    left = [measure(np.delete(score, k), np.delete(case, k)).estimate for k in range(15)]
    np.testing.assert_allclose(whole.influence[:15], whole.estimate - np.array(left), rtol=0.01)
