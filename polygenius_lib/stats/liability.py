"""R² on the liability scale, which does not depend on how many cases were sampled."""

from statistics import NormalDist

import numpy as np


def liability_r_squared(
    r_squared: float | np.ndarray, prevalence: float, case_fraction: float | np.ndarray
) -> np.ndarray:
    """Move the R² of a 0/1 outcome to the liability scale.

    This is the transformation of Lee et al. (2012), with its correction for oversampled cases.

    Parameters
    ----------
    r_squared
        The squared correlation of the score with being a case.
    prevalence
        The share of cases in the population.
    case_fraction
        The share of cases among the people who gave ``r_squared``.

    >>> print(f"{liability_r_squared(0.05, 0.01, 0.5):.10f}")
    0.0286456424
    """
    threshold = -NormalDist().inv_cdf(prevalence)
    density = NormalDist().pdf(threshold)
    sampled = np.asarray(case_fraction, dtype=float)
    oversampling = density / prevalence * (sampled - prevalence) / (1 - prevalence)
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = (prevalence * (1 - prevalence) / density) ** 2 / (sampled * (1 - sampled))
        return (
            scale * r_squared / (1 + scale * oversampling * (oversampling - threshold) * r_squared)
        )
