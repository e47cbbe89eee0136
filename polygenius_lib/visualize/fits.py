"""The coefficients of a statsmodels or lifelines fit, as a table of effects."""

from typing import Any

import pandas as pd

from polygenius_lib.metrics import metric_named
from polygenius_lib.models.design_matrix import INTERCEPT

_LIFELINES = {"coef": "estimate", "se(coef)": "se", "p": "p_value"}


def coefficients(fit: Any, effect: str) -> pd.DataFrame:
    """Each term's ``"odds_ratio"``, ``"hazard_ratio"`` or ``"beta"``, with its interval and test.

    A fit's own summary also prints exact counts, which a shared page may not show.
    """
    columns = ["estimate", "lower", "upper", "p_value"]
    if hasattr(fit, "conf_int"):
        parts = [fit.params, fit.conf_int(), fit.pvalues]
        table = pd.concat(parts, axis=1).set_axis(columns, axis=1)
    else:
        table = of_lifelines(fit).reindex(columns=columns)
    table.iloc[:, :3] = metric_named(effect).scale.restore(table.iloc[:, :3])
    table.insert(0, "metric", effect)
    return table.drop(INTERCEPT, errors="ignore").rename_axis("term").reset_index()


def of_lifelines(fitter: Any) -> pd.DataFrame:
    """A fitter's coefficients under our names, or only its own name if it has none."""
    summary = getattr(fitter, "summary", None)
    if summary is None:
        return pd.DataFrame(index=[type(fitter).__name__])
    bounds = zip(summary.filter(regex="^coef (lower|upper)"), ("lower", "upper"), strict=False)
    names = _LIFELINES | dict(bounds)
    return summary.rename(columns=names).filter(names.values())
