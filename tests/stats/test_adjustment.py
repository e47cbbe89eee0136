from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from polygenius_lib.stats.adjustment import ADJUSTMENTS, adjust_p_values

FROM_R = pd.read_csv(Path(__file__).parents[1] / "reference" / "evaluate_p_adjust.tsv", sep="\t")


def test_the_methods_are_the_eight_of_r():
    assert sorted(ADJUSTMENTS) == sorted(FROM_R.columns[1:])


@pytest.mark.parametrize("method", ADJUSTMENTS)
def test_equals_p_adjust_with_ties_and_missing_values(method):
    np.testing.assert_allclose(adjust_p_values(FROM_R["p"], method), FROM_R[method], rtol=1e-12)


@pytest.mark.parametrize("method", ADJUSTMENTS)
@pytest.mark.parametrize("p_values", [[], [np.nan], [0.03, np.nan]])
def test_one_test_or_none_needs_no_adjustment(method, p_values):
    np.testing.assert_array_equal(adjust_p_values(np.array(p_values), method), p_values)
