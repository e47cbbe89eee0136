"""The quick study has the truth that it records. Tolerances are about four standard errors."""

import numpy as np
import pandas as pd
import pytest

from polygenius_lib import PolyGeniusError, simulate


def test_a_seed_gives_one_study_and_another_seed_the_same_population():
    first, again, other = (simulate.study(300, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.samples, again.samples)
    pd.testing.assert_frame_equal(first.scores, again.scores)
    pd.testing.assert_frame_equal(first.truth, other.truth)
    assert not first.scores.equals(other.scores)


@pytest.mark.parametrize(("cases", "deaths"), [(0.05, 0.06), (0.3, 0.6), (0.01, 0)])
def test_the_shares_diagnosed_and_dead_are_those_asked_for(cases, deaths):
    samples = simulate.study(60_000, scores=1, cases=cases, deaths=deaths).samples
    for status, share in ((1, cases), (2, deaths)):
        se = np.sqrt(share * (1 - share) / len(samples))
        assert (samples["status"] == status).mean() == pytest.approx(share, abs=4 * se)
    assert samples["time"].dtype.kind == "i"
    assert samples["time"].min() >= 1


@pytest.mark.parametrize("accuracy", [0, (0.1, 0.7), [0.2, 1.0, 0.5, 0.0]])
def test_scores_have_their_recorded_accuracy(accuracy):
    study = simulate.study(40_000, scores=4, accuracy=accuracy, method_correlation=0.4)
    measured = study.scores.corrwith(study.genetic_value)
    np.testing.assert_allclose(measured, study.truth["accuracy"], atol=0.02)
    np.testing.assert_allclose(study.scores.std(), 1, atol=0.02)


def test_scores_of_different_parts_are_independent():
    study = simulate.study(40_000, scores=4, accuracy=0.8, parts=4)
    np.testing.assert_allclose(study.scores.corr(), np.eye(4), atol=0.02)
    np.testing.assert_allclose(study.scores.corrwith(study.genetic_value), 0.8 / 2, atol=0.02)


def test_the_true_risk_is_what_happens():
    study = simulate.study(60_000, scores=1, cases=0.2, deaths=0.3)
    risk = study.hazards.risk(2_000)
    happened = study.samples.eval("status == 1 and time <= 2000")
    for who in (risk < np.median(risk), risk > np.quantile(risk, 0.8)):
        assert happened[who].mean() == pytest.approx(risk[who].mean(), abs=0.015)


def test_siblings_share_a_family_an_ancestry_and_half_their_genes():
    study = simulate.study(20_000, scores=1, related=0.5, ancestry=True)
    people = study.samples.assign(genes=study.genetic_value, score=study.scores.iloc[:, 0])
    families = people.groupby("family")
    assert (families.size() == 2).sum() == 5_000
    assert families["ancestry"].nunique().max() == 1
    assert families["genes"].first().corr(families["genes"].last()) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "wrong",
    [
        {"people": 0},
        {"scores": 0},
        {"cases": 0.6, "deaths": 0.6},
        {"accuracy": [0.5]},
        {"parts": 0},
    ],
)
def test_an_impossible_population_is_refused(wrong):
    with pytest.raises(PolyGeniusError):
        simulate.study(**wrong)
