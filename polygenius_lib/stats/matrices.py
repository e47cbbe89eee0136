"""A design and a batch of scores, as the kernels take them.

Both have a column per person. Coefficients run: intercept, covariates, score. A model with no
score has one of zeros, whose coefficient is held at 0.
"""

import numpy as np

from polygenius_lib.kernels import products

# A term is collinear when the others leave less than this share of its sum of squares.
COLLINEAR = 1e-10


def as_rows(table: np.ndarray) -> np.ndarray:
    """The one array type that the kernels are compiled for."""
    return np.require(table, float, ["C", "W"])


def no_score(people: int) -> np.ndarray:
    return np.zeros((1, people))


def take(table: np.ndarray, people: np.ndarray) -> np.ndarray:
    taken = np.empty((len(table), len(people)))
    products.take_people(table, people, taken)
    return taken


def add(table: np.ndarray, people: np.ndarray, added: np.ndarray) -> None:
    products.add_people(table, people, added)


def predict(
    design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray, exp: bool = False
) -> np.ndarray:
    """Each model's linear predictor, or its ``exp``. Unlike BLAS, it keeps equal people equal."""
    risks = np.empty(scores.shape)
    products.combine(design, scores, as_rows(coefficients), risks, exp)
    return risks


def project(design: np.ndarray, scores: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Each model's residuals times each of its terms."""
    totals = np.zeros((len(scores), len(design) + 2))
    products.project(design, scores, residuals, totals)
    return totals


def gram(design: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted products of one model's terms with each other."""
    totals = np.zeros((len(design) + 2,) * 2)
    products.weighted_gram(design, score, weights, totals)
    return totals


def independent_terms(products_of_terms: np.ndarray) -> np.ndarray:
    """Which terms add something to those before them."""
    left = products_of_terms.copy()
    free = np.zeros(len(left), dtype=bool)
    for term in range(len(left)):
        # The first is the count of people: the sum of squares of any standardised term.
        if left[term, term] > COLLINEAR * max(
            products_of_terms[term, term], products_of_terms[0, 0]
        ):
            free[term] = True
            left -= np.outer(left[term], left[term]) / left[term, term]
    return free


def inverse_on(matrices: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The inverse among the ``free`` terms, and 0 elsewhere, so that the others never move."""
    inverse, (rows, columns) = np.zeros(matrices.shape), np.ix_(free, free)
    inverse[..., rows, columns] = np.linalg.inv(matrices[..., rows, columns])
    return inverse
