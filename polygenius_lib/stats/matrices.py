"""A design and a batch of scores, as the kernels take them.

Both have a column per person. Coefficients run: intercept, covariates, score. A model with no
score has one of zeros, whose coefficient is held at 0.
"""

import threading
from math import ceil, prod

import numpy as np
from numpy.typing import DTypeLike

from polygenius_lib.kernels import products
from polygenius_lib.kernels import rows as row_kernels
from polygenius_lib.stats.threads import lazy, map_in_threads

# A term is collinear when the others leave less than this share of its sum of squares.
COLLINEAR = 1e-10
NO_OFFSET = np.empty(0)
_PEOPLE_AT_ONCE = 8192
_SCORES_AT_ONCE = 16  # however many people there are
_of_thread = threading.local()


def as_rows(table: np.ndarray, precision: DTypeLike = float) -> np.ndarray:
    """The one layout that the kernels are compiled for."""
    return np.require(table, precision, ["C", "W"])


def no_score(people: int) -> np.ndarray:
    return np.zeros((1, people))


def scratch(use: str, shape: tuple[int, ...], precision: DTypeLike = float) -> np.ndarray:
    """An array that is valid until this thread next asks for one for the same ``use``.

    A fresh array of this size comes from the system, which takes as long to clear as we to fill.
    """
    size, held = prod(shape) * np.dtype(precision).itemsize, vars(_of_thread)
    if use not in held or len(held[use]) < size:
        held[use] = np.empty(size, np.uint8)
    return held[use][:size].view(precision).reshape(shape)


def take(
    table: np.ndarray, people: np.ndarray, use: str | None = None, precision: DTypeLike = float
) -> np.ndarray:
    """These people's columns: a new array, or the :func:`scratch` for this ``use``."""
    shape = (len(table), len(people))
    taken = np.empty(shape, precision) if use is None else scratch(use, shape, precision)
    row_kernels.take_people(table, people, taken)
    return taken


def batches(scores: np.ndarray, cells: int) -> list[slice]:
    """Runs of scores that share each pass through the design, of about ``cells`` values at most."""
    count = ceil(len(scores) / max(_SCORES_AT_ONCE, cells // scores.shape[1]))
    size = products.TILE * ceil(len(scores) / count / products.TILE) if count else 1
    return [slice(at, at + size) for at in range(0, len(scores), size)]


class Batch:
    """Some ``people``'s scores, or everyone's, copied in each precision only if it is needed.

    The copies are :func:`scratch`, so a thread works on one batch of each sort at a time.
    """

    def __init__(self, scores: np.ndarray, people: np.ndarray | None = None) -> None:
        self._scores, self._people = scores, people

    def __len__(self) -> int:
        return len(self._scores)

    @lazy
    def double(self) -> np.ndarray:
        if self._people is None:
            return self._scores
        return take(self._scores, self._people, "some people's scores")

    @lazy
    def single(self) -> np.ndarray:
        if self._people is not None:
            return take(self._scores, self._people, "some people's rounded scores", np.float32)
        rounded = scratch("rounded scores", self._scores.shape, np.float32)
        rounded[:] = self._scores
        return rounded


def add(table: np.ndarray, people: np.ndarray, added: np.ndarray) -> None:
    row_kernels.add_people(table, people, added)


def models(
    design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray, offset: np.ndarray = NO_OFFSET
) -> products.Models:
    return products.Models(design, scores, as_rows(coefficients, scores.dtype), offset)


def predict(
    design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray, use: str | None = None
) -> np.ndarray:
    """Each model's linear predictor. Unlike BLAS, it keeps equal people equal."""
    risks = np.empty(scores.shape) if use is None else scratch(use, scores.shape)
    products.combine(models(design, scores, coefficients), False, risks)
    return risks


def project(design: np.ndarray, scores: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Each model's residuals times each of its terms."""
    totals = np.zeros((len(scores), len(design) + 2))
    products.project(design, scores, residuals, totals)
    return totals


def dot_rows(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``table @ weights`` in double precision, with no copy of a table that is in single."""
    totals = np.empty(len(table))
    row_kernels.dot_rows(table, weights, totals)
    return totals


def gram(design: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted products of one model's terms with each other."""
    totals = np.zeros((len(design) + 2,) * 2)
    products.weighted_gram(*(as_rows(x, design.dtype) for x in (design, score, weights)), totals)
    return np.tril(totals) + np.tril(totals, -1).T


def weighted_sum(table: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each person's sum of these rows, times their weights."""
    total = np.zeros(table.shape[1])
    row_kernels.weighted_sum(table, rows, weights, total)
    return total


def products_of_rows(table: np.ndarray, jobs: int | None) -> np.ndarray:
    """``table @ table.T`` in double precision, whatever the table's and however many threads."""

    def of_block(start: int) -> np.ndarray:
        block = table[:, start : start + _PEOPLE_AT_ONCE].astype(float)
        return block @ block.T

    starts = range(0, table.shape[1], _PEOPLE_AT_ONCE)
    return np.asarray(sum(map_in_threads(of_block, starts, jobs)))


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
