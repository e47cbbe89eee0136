"""BFGS for a batch of models."""

from collections.abc import Callable

import numpy as np

TOLERANCE = 2.5e-9  # on a standardised coefficient
_ROUGH_ERROR = 5e-7  # until a fit is this close, a gradient in single precision serves as well
_ROUGH_STEPS = 8
_STEPS = 25


def quasi_newton(
    gradients: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    starts: np.ndarray,
    inverses: np.ndarray,
    unit: float,
    steps: int = _STEPS,
    may_end_rough: np.ndarray | bool = False,
) -> np.ndarray:
    """BFGS for several models at once; NaN for each that does not settle.

    ``gradients(models, coefficients, rough)`` is asked only about the models that still move, and
    told for which a rough answer will do. ``inverses`` approximates each one's inverse
    information, and ``unit`` is the size of a large coefficient. No model affects another.
    A fit ends on an exact gradient, unless it ``may_end_rough``.
    """
    answers = np.full(starts.shape, np.nan)
    models, at, inverse = np.arange(len(starts)), starts, inverses
    step = last_gradient = np.full(starts.shape, np.nan)
    may_end_rough = np.broadcast_to(may_end_rough, len(starts))
    rough = was_rough = np.ones(len(starts), dtype=bool)
    for taken in range(steps):
        if not len(models):
            break
        gradient = gradients(models, at, rough)
        with np.errstate(all="ignore"):
            last_size = np.abs(step).max(axis=1)
            if taken:
                # After a very short step, the change from a rough gradient is mostly its rounding.
                is_noise = was_rough & (last_size < _ROUGH_ERROR * unit)
                updated = _bfgs_update(inverse, step, last_gradient - gradient)
                inverse = np.where(is_noise[:, None, None], inverse, updated)
            step = (inverse * gradient[:, None, :]).sum(axis=2)
            size = np.abs(step).max(axis=1)
            # Steps shrink geometrically, which tells how far the next one would go.
            next_size = size * np.clip(np.nan_to_num(size / last_size, nan=1), 0.005, 1)
        at, last_gradient = at + step, gradient
        settled = (~rough | may_end_rough[models]) & (next_size < TOLERANCE * unit)
        rough_serves = may_end_rough[models] | (next_size > _ROUGH_ERROR * unit)
        stays_rough = rough & rough_serves & (taken + 1 < _ROUGH_STEPS)
        answers[models[settled]] = at[settled]
        moving = ~settled & np.isfinite(size)
        models, at, inverse, step, last_gradient, was_rough, rough = (
            each[moving] for each in (models, at, inverse, step, last_gradient, rough, stays_rough)
        )
    return answers


def _bfgs_update(inverse: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    curvature = (step * change).sum(axis=1)[:, None]
    pulled = (inverse * change[:, None, :]).sum(axis=2) / curvature
    half = (1 + (pulled * change).sum(axis=1)[:, None]) * step / (2 * curvature) - pulled
    outer = step[:, :, None] * half[:, None, :]
    return inverse + outer + outer.transpose(0, 2, 1)
