"""Products of a design with coefficients or residuals, for several scores in one pass.

A design has a row per covariate and a column per person. A model's coefficients are its
intercept, one per covariate, and last its score's. People are taken in blocks that stay in cache
while every score uses them, and covariates four at a time to save loads and stores.
"""

import numpy as np

from polygenius_lib.kernels.exponential import exponentiate
from polygenius_lib.kernels.options import exact_kernel, kernel

BLOCK = 2048


@exact_kernel
def combine_block(
    design: np.ndarray, start: int, score: np.ndarray, coefficients: np.ndarray, risk: np.ndarray
) -> None:
    """The linear predictor of the people from ``start`` on, as many as ``risk`` holds."""
    people, terms, first = len(risk), len(design), np.uint64(start)
    intercept, slope = coefficients[0], coefficients[terms + 1]
    for i in range(people):
        risk[i] = intercept + slope * score[i]
    for term in range(0, terms - 3, 4):
        a, b = coefficients[term + 1], coefficients[term + 2]
        c, d = coefficients[term + 3], coefficients[term + 4]
        for i in range(people):
            j = first + np.uint64(i)
            risk[i] += (a * design[term, j] + b * design[term + 1, j]) + (
                c * design[term + 2, j] + d * design[term + 3, j]
            )
    for term in range(terms - terms % 4, terms):
        a = coefficients[term + 1]
        for i in range(people):
            risk[i] += a * design[term, first + np.uint64(i)]


@kernel
def project_block(
    design: np.ndarray, start: int, score: np.ndarray, residual: np.ndarray, totals: np.ndarray
) -> None:
    """Add to ``totals`` the residuals' products with 1, each covariate and the score."""
    people, terms, first = len(residual), len(design), np.uint64(start)
    a = b = 0.0
    for i in range(people):
        a += residual[i]
        b += residual[i] * score[i]
    totals[0] += a
    totals[terms + 1] += b
    for term in range(0, terms - 3, 4):
        a = b = c = d = 0.0
        for i in range(people):
            j = first + np.uint64(i)
            a += residual[i] * design[term, j]
            b += residual[i] * design[term + 1, j]
            c += residual[i] * design[term + 2, j]
            d += residual[i] * design[term + 3, j]
        totals[term + 1] += a
        totals[term + 2] += b
        totals[term + 3] += c
        totals[term + 4] += d
    for term in range(terms - terms % 4, terms):
        a = 0.0
        for i in range(people):
            a += residual[i] * design[term, first + np.uint64(i)]
        totals[term + 1] += a


@exact_kernel
def combine(
    design: np.ndarray, scores: np.ndarray, coefficients: np.ndarray, out: np.ndarray, exp: bool
) -> None:
    """Fill ``out`` with the linear predictor of each score's model, or with its exponential."""
    for start in range(0, scores.shape[1], BLOCK):
        for m in range(len(scores)):
            risk = out[m, start : start + BLOCK]
            combine_block(design, start, scores[m, start : start + BLOCK], coefficients[m], risk)
            if exp:
                exponentiate(risk)


@kernel
def project(
    design: np.ndarray, scores: np.ndarray, residuals: np.ndarray, totals: np.ndarray
) -> None:
    """Add to ``totals`` the gradient of each score's model."""
    for start in range(0, scores.shape[1], BLOCK):
        stop = start + BLOCK
        for m in range(len(scores)):
            project_block(design, start, scores[m, start:stop], residuals[m, start:stop], totals[m])


@kernel
def weighted_gram(
    design: np.ndarray, score: np.ndarray, weights: np.ndarray, gram: np.ndarray
) -> None:
    """Add to ``gram`` the weighted products of 1, the covariates and the score with each other."""
    terms, scratch = len(design), np.empty(BLOCK)
    for start in range(0, len(score), BLOCK):
        stop = start + BLOCK
        block, weight = score[start:stop], weights[start:stop]
        weighted = scratch[: len(block)]
        project_block(design, start, block, weight, gram[0])
        for term in range(terms + 1):
            row = design[term, start:stop] if term < terms else block
            for i in range(len(block)):
                weighted[i] = weight[i] * row[i]
            project_block(design, start, block, weighted, gram[term + 1])


@kernel
def take_people(table: np.ndarray, people: np.ndarray, taken: np.ndarray) -> None:
    """Copy these columns of ``table``, faster than NumPy's indexing and without the GIL."""
    for row in range(len(table)):
        for i in range(len(people)):
            taken[row, i] = table[row, np.uint64(people[i])]


@kernel
def add_people(table: np.ndarray, people: np.ndarray, added: np.ndarray) -> None:
    """Add ``added`` to these columns of ``table``."""
    for row in range(len(table)):
        for i in range(len(people)):
            table[row, np.uint64(people[i])] += added[row, i]
