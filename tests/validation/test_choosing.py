"""Over many simulated cohorts, the winner's curse is seen, corrected and allowed for."""

import numpy as np
import pytest

import polygenius_lib as pg

pytestmark = pytest.mark.slow
COHORTS = 100


def choices(**truth):
    for seed in range(COHORTS):
        study = pg.simulate.study(3000, cases=0.1, base=0.75, seed=seed, **truth)
        tuned = pg.tune(study, "case", covariates=study.covariates, seed=seed)
        yield study, tuned, pg.choice(tuned)


def test_the_best_of_200_noise_scores_gains_only_before_correction():
    rows = [
        (tuned.of().estimate["base"], *choice.expected.iloc[1, 1:3], not choice.helps)
        for _, tuned, choice in choices(scores=200, accuracy=0)
    ]
    base, naive, corrected, tied = np.mean(rows, axis=0)
    print(
        f"\nbase AUC {base:.3f}; gain {naive:.4f}, corrected {corrected:.4f}; base tied {tied:.0%}"
    )
    assert 0.67 < base < 0.73
    assert naive > 0.003
    assert -0.003 < corrected < 0
    assert tied >= 0.9


def test_the_tied_set_holds_the_truly_best_score():
    held = [
        study.truth.set_index("model").accuracy.idxmax() in choice.tied
        for study, _, choice in choices(scores=40)
    ]
    print(f"\nthe truly best of 40 scores is in the tied set in {np.mean(held):.0%} of cohorts")
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("covariates", [[], ["PC1", "PC2"]], ids=["none", "useless"])
def test_noise_seldom_seems_to_help_over_a_base_that_knows_nothing(covariates):
    helps = []
    for seed in range(2 * COHORTS):
        study = pg.simulate.study(3000, scores=200, accuracy=0, seed=seed)
        helps.append(pg.choice(pg.tune(study, "case", covariates=covariates, repeats=2)).helps)
    print(f"\nnoise is said to help in {np.mean(helps):.1%} of cohorts")
    assert np.mean(helps) <= 0.08  # 5%, and two standard errors
