"""Every analysis against R: pROC, glm, lm, finegray with coxph, and survfit."""

import numpy as np
import pandas as pd
import pytest

from polygenius_lib import evaluate
from tests.evaluate import people

KEYS = ["analysis", "outcome", "stratum", "model", "model_ref", "metric"]
FROM_R = pd.read_csv(people.REFERENCE / "evaluate_values.tsv", sep="\t").fillna({"model_ref": ""})


@pytest.fixture(scope="module")
def results():
    study, shared = people.study(), {"split_by": "sex"}
    adjusted = {**shared, "covariates": people.COVARIATES}
    parts = [
        evaluate.compare(study, ["case", "height"], reference_model="gappy", bootstrap=0, **shared),
        evaluate.performance(study, people.OUTCOMES, **shared),
        evaluate.association(study, people.OUTCOMES, **adjusted),
        evaluate.incremental(study, people.OUTCOMES, **adjusted),
        evaluate.stratification(study, people.OUTCOMES, horizon=6, **adjusted),
        evaluate.redundancy(study, "case", reference_model="gappy", **shared),
    ]
    return pd.concat([part.results for part in parts]).fillna({"model_ref": ""})


@pytest.mark.parametrize(
    "which", FROM_R.groupby(["analysis", "outcome", "metric"]).groups, ids="-".join
)
def test_estimates_intervals_and_p_values_equal_those_of_r(results, which):
    expected = FROM_R.groupby(["analysis", "outcome", "metric"]).get_group(which)
    both = expected.merge(results, on=KEYS, suffixes=("_r", ""), validate="1:1")
    assert len(both) == len(expected)
    tolerance = 1e-9 if which[0] == "compare" or which[2] == "auc" else 1e-6
    for column in ("estimate", "lower", "upper", "p_value", "n"):
        given = both[both[f"{column}_r"].notna()]
        np.testing.assert_allclose(
            given[column], given[f"{column}_r"], rtol=tolerance, err_msg=column
        )
