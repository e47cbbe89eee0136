"""Sums and copies of a table's rows, faster than NumPy's and without the GIL."""

import numpy as np

from polygenius_lib.kernels.options import exact_kernel, kernel


@kernel
def dot_rows(table: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    """Fill ``totals`` with ``table @ weights``, in double precision whatever the table's."""
    for row in range(len(table)):
        total = 0.0
        for i in range(len(weights)):
            total += table[row, i] * weights[i]
        totals[row] = total


@exact_kernel
def weighted_sum(table: np.ndarray, rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Add to ``out`` these rows of ``table``, each times its weight."""
    for at in range(len(rows)):
        row, weight = table[rows[at]], weights[at]
        for i in range(len(out)):
            out[i] += weight * row[i]


@kernel
def take_people(table: np.ndarray, people: np.ndarray, taken: np.ndarray) -> None:
    """Copy these columns of ``table``."""
    for row in range(len(table)):
        for i in range(len(people)):
            taken[row, i] = table[row, np.uint64(people[i])]


@kernel
def add_people(table: np.ndarray, people: np.ndarray, added: np.ndarray) -> None:
    """Add ``added`` to these columns of ``table``."""
    for row in range(len(table)):
        for i in range(len(people)):
            table[row, np.uint64(people[i])] += added[row, i]
