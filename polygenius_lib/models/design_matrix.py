"""A fitted model's terms as a table, to fit the same model with statsmodels or lifelines."""

import pandas as pd

from polygenius_lib.models.risk_model import RiskModel
from polygenius_lib.study.study import Study

INTERCEPT = "intercept"


def design_matrix(model: RiskModel, study: Study, intercept: bool = False) -> pd.DataFrame:
    """A row per person and a column per term: numbers in SDs from their mean, levels as 0 or 1.

    A regression on it has the coefficients of ``model.coefficients``.

    Examples
    --------
    >>> import polygenius_lib as pg
    >>> study = pg.simulate.study(500)
    >>> list(design_matrix(pg.fit_model(study, "case", covariates=["age", "sex"]), study))
    ['age', 'sex=M']
    """
    rows = [*model.covariate_design(study), *(model.standardised(study, s) for s in model.scores)]
    columns = {
        term.name: row if term.is_number else (row * term.sd + term.mean).round(12)
        for term, row in zip([*model.covariates, *model.scores], rows, strict=True)
    }
    return pd.DataFrame({INTERCEPT: 1.0} | columns if intercept else columns, study.samples.index)


def covariates_of(model: RiskModel) -> list[str]:
    """The covariates that a model kept, as one would name them in a sentence."""
    return model.encoding.in_words
