"""The ensemble's weights and model, and the shortlist of a catalogue."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import polygenius_lib as pg
from polygenius_lib.models import survey
from polygenius_lib.models.families import KINDS
from polygenius_lib.models.model_data import prepare
from polygenius_lib.stats import ensemble, mixture_prior
from polygenius_lib.stats.response import Response
from polygenius_lib.stats.solver import Problem, solve_each
from polygenius_lib.tuning.cross_validation import splits_of
from polygenius_lib.tuning.shortlist import shortlisted

OUTCOMES = [pg.surv("time", "status"), pg.outcome("case"), pg.outcome("measurement")]
SPARSE = pg.simulate.study(6000, scores=60, parts=2, accuracy=[0.9, 0.9] + [0] * 58, effect=1)


def accuracy(model, study):
    return np.corrcoef(model.adjusted_score(study), study.genetic_value)[0, 1] ** 2


def test_the_weights_are_the_posterior_mean_found_by_summing_over_every_assignment(monkeypatch):
    z, variances = np.array([5.0, 4.4, 0.5]), np.append(0, 25 / 3.0 ** np.arange(5))
    correlations = np.array([[1, 0.8, 0.1], [0.8, 1, 0.2], [0.1, 0.2, 1]])
    shares = np.array([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])
    monkeypatch.setattr(mixture_prior, "_likeliest_shares", lambda *_: shares)
    means, chances = [], []
    for assigned in map(list, product(range(6), repeat=3)):
        prior = np.diag(variances[assigned])
        marginal = correlations + correlations @ prior @ correlations
        chances.append(shares[assigned].prod() * stats.multivariate_normal(cov=marginal).pdf(z))
        means.append(prior @ correlations @ np.linalg.solve(marginal, z))
    found = mixture_prior.posterior_mean(z, correlations, np.empty(0))
    error = found - np.average(means, axis=0, weights=chances)
    assert error @ correlations @ error < 0.001 * found @ correlations @ found


@pytest.mark.parametrize("kind", ["binary", "time_to_event", "continuous"])
def test_the_sum_is_shrunk_and_the_covariates_are_fitted_around_it(kind):
    rng = np.random.default_rng(1)
    design, score = rng.standard_normal((2, 900)), rng.standard_normal(900)
    score += design[0] / 2
    case = (score + design[1] + 2 * rng.standard_normal(900) > 1).astype(float)
    problem = Problem(KINDS[kind].own.likelihood(Response(kind, case, np.arange(900.0))), design)
    base = problem.fit_base()
    [found], _, _ = ensemble.fit_sum(problem, base, score, 0.4, None)
    [full] = solve_each(problem, base, score[None])
    assert found[-1] == pytest.approx(0.4 * full.coefficients[-1])
    residuals = problem.likelihood.residuals(problem.risk(score, found))
    assert [residuals.sum(), *design @ residuals] == pytest.approx([0, 0, 0], abs=1e-4)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_two_useful_scores_of_sixty_carry_the_ensemble(outcome, tmp_path):
    model = pg.fit_model(SPARSE, outcome, covariates=SPARSE.covariates, score="ensemble")
    assert set(model.carriers) == set(SPARSE.truth.model[:2])
    assert accuracy(model, SPARSE) > 0.96 * 0.9**2  # the two together can explain 0.9²
    model.save(tmp_path / "model.json")
    needed = SPARSE.with_scores(model.weights.score)
    assert pg.RiskModel.load(tmp_path / "model.json").predict(needed).equals(model.predict(SPARSE))


def test_a_catalogue_is_used_whole_where_many_scores_matter():
    study, new = (pg.simulate.catalogue(8000, unrelated=40, seed=seed) for seed in (1, 2))
    model = pg.fit_model(study, "case", covariates=study.covariates, score="ensemble")
    assert accuracy(model, new) > 1.15 * study.truth.accuracy.max() ** 2


def test_thousands_of_useless_scores_cost_a_catalogue_little():
    study = pg.simulate.catalogue(3000, related=60, unrelated=1500, cases=0.2)
    new = pg.simulate.catalogue(8000, related=60, unrelated=1500, seed=2)
    whole, useful = (
        accuracy(pg.fit_model(each, "case", score="ensemble"), new)
        for each in (study, study.with_scores(study.truth.model[:99]))
    )
    assert whole > 0.9 * useful


def test_the_luckiest_of_many_noise_scores_are_not_taken_for_useful_ones():
    z = np.random.default_rng(1).standard_normal(3000)
    weighed = ensemble.worth_weighing(z)
    found = ensemble.combination(z[weighed], np.eye(len(weighed)), np.delete(z, weighed))
    assert found.shrinkage < 0.1


def test_copies_and_covariates_among_the_scores_change_little():
    first = SPARSE.scores.iloc[:, 0]
    more = pg.Study(SPARSE.samples, SPARSE.scores.assign(copy=-first, age=SPARSE.samples.age))
    model = pg.fit_model(more, "case", covariates=SPARSE.covariates, score="ensemble")
    weights = model.weights.set_index("score").weight
    assert "age" not in weights
    assert weights["copy"] == pytest.approx(-weights[first.name], rel=1e-3)


def test_near_copies_of_one_score_do_not_crowd_out_those_that_add_to_it(monkeypatch):
    monkeypatch.setattr(ensemble, "MOST_SCORES", 50)
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(12_000, 3))
    scores = pd.DataFrame(np.c_[parts[:, :1] + 0.3 * rng.normal(size=(12_000, 60)), parts[:, 1:]])
    genetic = parts @ [0.4, 0.25, 0.25]
    study = pg.Study(pd.DataFrame({"y": genetic + rng.normal(size=12_000)}), scores.add_prefix("s"))
    model = pg.fit_model(study, "y", score="ensemble")
    assert np.corrcoef(model.predict(study), genetic)[0, 1] > 0.99


def test_a_method_for_each_score_does_not_shortlist_them_all():
    z = np.arange(1_000.0)
    assert shortlisted(z, pd.Series(z), 200).tolist() == list(range(800, 1_000))


def test_a_test_folds_outcomes_do_not_move_its_training_sets_ensemble(monkeypatch):
    monkeypatch.setattr(ensemble, "MOST_SCORES", 10)
    options = {"max_missing": 0, "cross_validation": (3, 1, 1)}

    def first_ensemble(samples):
        study = pg.Study(samples, SPARSE.scores)
        data = prepare(study, OUTCOMES[2], SPARSE.covariates, study.scores, **options)
        found = survey.Ensembles(survey.Survey(data, splits_of(data, 3))).of(1)
        return pd.Series(found.weights, [term.column for term in found.terms])

    tested = pg.folds_of(SPARSE, OUTCOMES[2], repeats=1).fold_1 == 1
    leaked = SPARSE.samples.measurement.mask(tested, 3 * SPARSE.scores.iloc[:, 9])
    changed = first_ensemble(SPARSE.samples.assign(measurement=leaked))
    pd.testing.assert_series_equal(changed, first_ensemble(SPARSE.samples), rtol=1e-6)


def test_a_shortlist_has_each_methods_best_and_changes_none_of_their_results():
    study = pg.simulate.catalogue(3000, own=8, related=4, unrelated=20)
    study.methods = {"unrelated1.1.clump": "rare"}
    options = {"covariates": study.covariates, "repeats": 1, "ensemble": True}
    whole, short = (pg.tune(study, "case", shortlist=size, **options) for size in (None, 6))
    assert (whole.tried, short.tried) == (32, 32)
    assert 6 < len(short.scores) <= 6 + 4
    assert set(short.catalogue.method) == set(whole.catalogue.method)
    assert short.recommended == whole.recommended
    pd.testing.assert_frame_equal(short.of(), whole.of().loc[short.of().index], rtol=1e-7)


def test_the_corrected_gain_allows_for_the_scores_that_were_not_shortlisted():
    study = pg.simulate.study(3000, scores=300, accuracy=0)

    def corrected(study, shortlist):
        tuned = pg.tune(study, "case", covariates=["age", "sex"], repeats=2, shortlist=shortlist)
        return tuned, pg.choice(tuned).expected.corrected[1]

    (_, whole), (short, allowed) = corrected(study, None), corrected(study, 20)
    _, forgotten = corrected(study.with_scores(short.scores), None)
    assert allowed < forgotten
    assert abs(allowed - whole) < abs(forgotten - whole)
