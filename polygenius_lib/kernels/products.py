"""Products of a design with coefficients or residuals, for several scores in one pass.

A design has a row per covariate and a column per person. A model's coefficients are its
intercept, one per covariate, and last its score's. People are taken in blocks that stay in cache
while every score uses them, and models in tiles of four that share each load of the design. The
last model fills up its tile, so that no model's rounding depends on how many are beside it.

Arithmetic is in the precision of the arrays given, and totals are always in double.
"""

from typing import Any, NamedTuple

import numpy as np

from polygenius_lib.kernels.exponential import exp
from polygenius_lib.kernels.options import kernel, ordered_kernel
from polygenius_lib.kernels.vectors import lanes, load, store, zeros

BLOCK, TILE = 1024, 4
Tile = tuple[int, int, int, int]


class Models(NamedTuple):
    """A row of ``scores`` and ``coefficients`` for each model. ``offset`` may be empty."""

    design: np.ndarray
    scores: np.ndarray
    coefficients: np.ndarray
    offset: np.ndarray


class Window(NamedTuple):
    """Where a tile's values are, for a block of people: these ``rows``, from ``start`` on."""

    table: np.ndarray
    rows: Tile
    start: int


@kernel
def tile(first: int, models: int) -> Tile:
    last = models - 1
    return first, min(first + 1, last), min(first + 2, last), min(first + 3, last)


@ordered_kernel
def _combine_vector(
    models: Models, rows: Tile, person: int, count: int, exponential: bool, out: Window, at: int
) -> None:
    """The score and the offset come last, so that small terms are not rounded to their size."""
    (design, scores, slopes, offset), (p, q, r, s) = models, rows
    a, b = zeros(design) + slopes[p, 0], zeros(design) + slopes[q, 0]
    c, d = zeros(design) + slopes[r, 0], zeros(design) + slopes[s, 0]
    for term in range(len(design)):
        x, k = load(design, (term, person), count), np.uint64(term + 1)
        a = a + x * slopes[p, k]
        if p < s:  # else the tile has one model
            b, c, d = b + x * slopes[q, k], c + x * slopes[r, k], d + x * slopes[s, k]
    x, k = load(offset, person, count) if len(offset) else zeros(design), np.uint64(len(design) + 1)
    a = (a + load(scores, (p, person), count) * slopes[p, k]) + x
    store(out.table, (out.rows[0], at), count, exp(a) if exponential else a)
    if p < s:
        b = (b + load(scores, (q, person), count) * slopes[q, k]) + x
        c = (c + load(scores, (r, person), count) * slopes[r, k]) + x
        d = (d + load(scores, (s, person), count) * slopes[s, k]) + x
        if exponential:
            b, c, d = exp(b), exp(c), exp(d)
        store(out.table, (out.rows[1], at), count, b)
        store(out.table, (out.rows[2], at), count, c)
        store(out.table, (out.rows[3], at), count, d)


@ordered_kernel
def combine_block(
    models: Models, rows: Tile, start: int, people: int, exponential: bool, out: Window
) -> None:
    """Fill ``out`` with a tile's linear predictors of the people from ``start`` on."""
    width = lanes(out.table)
    whole = people - people % width
    for i in range(0, whole, width):
        _combine_vector(models, rows, start + i, width, exponential, out, out.start + i)
    if whole < people:
        left = people - whole
        _combine_vector(models, rows, start + whole, left, exponential, out, out.start + whole)


@kernel
def _products(design: np.ndarray, terms: Tile, start: int, residuals: Window, people: int) -> Any:
    """The products of the first two ``terms`` with four models' residuals."""
    table, rows, first = residuals
    a = b = c = d = e = f = g = h = design.dtype.type(0)
    for person in range(people):
        at, to = np.uint64(start + person), np.uint64(first + person)
        x, y = design[terms[0], at], design[terms[1], at]
        p, q, r, s = table[rows[0], to], table[rows[1], to], table[rows[2], to], table[rows[3], to]
        a, b, c, d = a + x * p, b + x * q, c + x * r, d + x * s
        e, f, g, h = e + y * p, f + y * q, g + y * r, h + y * s
    return a, b, c, d, e, f, g, h


@ordered_kernel
def project_block(
    design: np.ndarray,
    scores: Window,
    residuals: Window,
    people: int,
    rows: Tile,
    totals: np.ndarray,
) -> None:
    """Add to these rows of ``totals`` the residuals' products with 1, each covariate and score."""
    start, models = scores.start, rows[-1] - rows[0] + 1
    for first in range(0, len(design), 2):
        found = _products(design, tile(first, len(design)), start, residuals, people)
        for term in range(min(2, len(design) - first)):
            for k in range(models):
                totals[rows[0] + k, first + term + 1] += found[TILE * term + k]
    for k in range(models):
        own = residuals.table[residuals.rows[k], residuals.start : residuals.start + people]
        plain, scored = _sum_and_product(own, scores.table[scores.rows[k], start:])
        totals[rows[k], 0] += plain
        totals[rows[k], totals.shape[1] - 1] += scored


@kernel
def _sum_and_product(residuals: np.ndarray, score: np.ndarray) -> tuple[float, float]:
    plain = scored = residuals.dtype.type(0)
    for i in range(len(residuals)):
        plain, scored = plain + residuals[i], scored + residuals[i] * score[i]
    return plain, scored


@ordered_kernel
def combine(models: Models, exponential: bool, out: np.ndarray) -> None:
    """Fill ``out`` with the linear predictor of each score's model, or with its exponential."""
    for start in range(0, out.shape[1], BLOCK):
        people = min(BLOCK, out.shape[1] - start)
        for m in range(0, len(out), TILE):
            rows = tile(m, len(out))
            combine_block(models, rows, start, people, exponential, Window(out, rows, start))


@ordered_kernel
def project(
    design: np.ndarray, scores: np.ndarray, residuals: np.ndarray, totals: np.ndarray
) -> None:
    """Add to ``totals`` the gradient of each score's model."""
    for start in range(0, scores.shape[1], BLOCK):
        people = min(BLOCK, scores.shape[1] - start)
        for m in range(0, len(scores), TILE):
            rows = tile(m, len(scores))
            own, theirs = Window(scores, rows, start), Window(residuals, rows, start)
            project_block(design, own, theirs, people, rows, totals)


@ordered_kernel
def weighted_gram(
    design: np.ndarray, score: np.ndarray, weights: np.ndarray, gram: np.ndarray
) -> None:
    """Add to ``gram`` the weighted products of 1, the covariates and the score with each other.

    Only those on and below the diagonal are complete.
    """
    weighted = Window(np.zeros((TILE, BLOCK), design.dtype), tile(0, TILE), 0)
    scores, one = score.reshape(1, -1), design.dtype.type(1)
    for start in range(0, len(score), BLOCK):
        own, weight = score[start : start + BLOCK], weights[start : start + BLOCK]
        for first in range(0, len(gram), TILE):
            for term in range(first, min(first + TILE, len(gram))):
                into = weighted.table[term - first]
                row = design[term - 1, start : start + BLOCK] if 0 < term <= len(design) else own
                for i in range(len(own)):
                    into[i] = weight[i] * (row[i] if term else one)
            rows, below = tile(first, len(gram)), design[: first + TILE - 1]
            project_block(below, Window(scores, tile(0, 1), start), weighted, len(own), rows, gram)
