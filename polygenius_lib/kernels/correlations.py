"""The influence of relatives on a correlation."""

import numpy as np

from polygenius_lib.kernels.options import ordered_kernel


@ordered_kernel
def design_effects(
    scores: np.ndarray, families: np.ndarray, means: np.ndarray, sds: np.ndarray, r: np.ndarray
) -> np.ndarray:
    """For each two scores, the variance of ``r`` with relatives summed, over that without.

    People are in order of family. ``means[a, b]`` and ``sds[a, b]`` are of score a, among those
    who have b too. With both standardised, a person's influence is xy − r(x² + y²)/2.
    """
    effects = np.ones_like(r)
    for a in range(len(scores)):
        for b in range(a):
            per_x, per_y = 1 / sds[a, b], 1 / sds[b, a]
            alone = shared = so_far = 0.0
            for person in range(len(families)):
                x = (scores[a, person] - means[a, b]) * per_x
                y = (scores[b, person] - means[b, a]) * per_y
                own = x * y - r[a, b] * (x * x + y * y) / 2
                own = own if np.isfinite(own) else 0.0
                so_far *= person > 0 and families[person] == families[person - 1]
                alone += own * own
                shared += 2 * own * so_far
                so_far += own
            if alone > 0:
                effects[a, b] = effects[b, a] = 1 + shared / alone
    return effects
