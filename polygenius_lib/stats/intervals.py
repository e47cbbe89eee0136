"""Normal intervals."""

from statistics import NormalDist
from typing import Any

import numpy as np


def normal_interval(
    estimate: Any, se: Any, conf_level: float = 0.95, log: bool = False
) -> tuple[Any, Any]:
    """The lower and upper bounds. With ``log``, ``se`` is that of the estimate's logarithm."""
    margin = NormalDist().inv_cdf(0.5 + conf_level / 2) * se
    if log:
        return estimate * np.exp(-margin), estimate * np.exp(margin)
    return estimate - margin, estimate + margin
