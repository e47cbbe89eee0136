"""The tiled kernels against NumPy, at sizes that end inside a vector, a tile and a block."""

from itertools import product

import numpy as np
import pytest

import polygenius_lib as pg
from polygenius_lib.kernels import products
from polygenius_lib.models.families import KINDS, problems_of
from polygenius_lib.stats import matrices
from polygenius_lib.stats.discrimination import Cases
from polygenius_lib.stats.explained import standardised
from polygenius_lib.stats.matrices import Batch
from polygenius_lib.stats.solver import solve_each
from polygenius_lib.stats.survival import time_order

rng = np.random.default_rng(8)
SHAPES = list(product([1, 15, 16, 17, 1023, 1024, 2051], [0, 1, 2, 5], [1, 3, 4, 5]))


@pytest.mark.parametrize(("precision", "close"), [(np.float64, 1e-11), (np.float32, 2e-3)])
def test_products_equal_numpys(precision, close):
    for people, terms, models in SHAPES:
        design, scores, residuals = (
            rng.standard_normal((rows, people)).astype(precision)
            for rows in (terms, models, models)
        )
        coefficients, offset = rng.standard_normal((models, terms + 2)) / 3, residuals[0]
        full = np.array([[np.ones(people), *design, score] for score in scores])
        risks = np.einsum("mt,mtp->mp", coefficients, full) + offset
        for exponential, expected in ((False, risks), (True, np.exp(risks))):
            guarded = np.full((models + 2, people), 7, precision)
            given = matrices.models(design, scores, coefficients, offset)
            products.combine(given, exponential, guarded[1:-1])
            assert guarded[1:-1] == pytest.approx(expected, rel=close, abs=close)
            assert (guarded[[0, -1]] == 7).all()
        gradients = np.einsum("mp,mtp->mt", residuals, full)
        assert matrices.project(design, scores, residuals) == pytest.approx(gradients, abs=close)
        gram = full[0] * offset @ full[0].T
        assert matrices.gram(design, scores[0], offset) == pytest.approx(gram, abs=close)


def test_equal_people_and_equal_models_get_equal_bits():
    for people, terms, models in SHAPES:
        design, scores = np.full((terms, people), 0.7), np.full((models, people), -1.3)
        coefficients = np.tile(rng.standard_normal(terms + 2), (models, 1))
        risks = matrices.predict(design, scores, coefficients)
        assert (risks == matrices.predict(design, scores[:1], coefficients[:1])[0, 0]).all()


def test_places_among_cases_that_crowd_or_differ_in_the_last_bit():
    risk = np.concatenate([rng.standard_normal(3000), 1 + 2.0**-52 * rng.integers(0, 40, 500)])
    risk[:4] = [1e300, -1e300, np.inf, -np.inf]
    case = rng.random(len(risk)) < 0.3
    distinct = np.unique(risk[case])
    places, size = Cases(case).places(risk)
    assert size == 2 * len(distinct) + 1
    assert (places == distinct.searchsorted(risk) + distinct.searchsorted(risk, "right")).all()


@pytest.mark.parametrize("outcome", [pg.surv("time", "status"), pg.outcome("measurement")])
def test_a_large_fit_that_ends_in_single_precision_is_at_the_maximum(outcome):
    """A Newton step in double precision measures what is left."""
    study = pg.simulate.study(60_000, scores=5, cases=0.3)
    response = outcome.resolve(study.samples)
    order, people = time_order(response), study.samples
    design, scores = (
        np.array([standardised(np.asarray(column, float))[order] for column in columns])
        for columns in ([people.age, people.sex == "M", people.PC1], study.scores.T.to_numpy())
    )
    for problem in problems_of(KINDS[response.kind].families, response[order], design):
        base = problem.fit_base()
        informations = np.array([each.information for each in solve_each(problem, base, scores)])
        batch, starts = Batch(scores), np.tile(base.coefficients, (5, 1))
        fits = problem.fit_scores(batch, starts, informations, np.ones(5, bool), base, rough=True)
        assert "double" not in vars(batch)
        gradients = problem.likelihood.gradients(design, scores, fits.coefficients).gradients
        left = matrices.inverse_on(informations, problem.free_with_score) @ gradients[:, :, None]
        assert np.abs(left).max() < 1.5e-8 * problem.likelihood.unit
