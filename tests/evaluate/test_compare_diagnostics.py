"""Each case in which compare has less than a full answer. Expected values are worked by hand."""

import numpy as np
import pytest

import polygenius_lib as pg
from polygenius_lib.evaluate import compare
from tests.evaluate import people
from tests.evaluate.people import codes, row, small

pytestmark = pytest.mark.filterwarnings("error")

STUDY = people.study()
NAN = np.nan
CASES = [0, 0, 0, 1, 1, 1]
MIXED = [1, 2, 4, 3, 4, 6]


def numbers(result, **which):
    return row(result, **which)[["estimate", "lower", "upper", "p_value"]].to_numpy(float)


def contrast(outcome, score, reference, **options):
    return compare(small(outcome, a=score, b=reference), "y", reference_model="b", **options)


def test_the_same_ranks_give_exactly_zero_and_no_p_value():
    result = contrast(CASES, np.exp(MIXED), MIXED)
    np.testing.assert_array_equal(numbers(result), [0, 0, 0, NAN])
    assert result.diagnostics.iloc[0, :5].tolist() == ["compare", "y", "all", "a", "same_ranks"]


@pytest.mark.parametrize(
    ("score", "gap"), [([3, 2, 1, 6, 5, 4], 0), ([7] * 6, -0.5), ([6, 5, 4, 3, 2, 1], -1)]
)
def test_any_other_zero_variance_gives_the_estimate_alone(score, gap):
    result = contrast(CASES, score, [1, 2, 3, 4, 5, 6])
    np.testing.assert_array_equal(numbers(result), [gap, NAN, NAN, NAN])
    assert codes(result) == {"zero_variance"}


def test_with_one_case_the_test_fails_and_the_estimate_stands():
    result = contrast([0, 0, 1], [1, 2, 3], [1, 3, 2])
    np.testing.assert_array_equal(numbers(result), [0.5, NAN, NAN, NAN])
    assert codes(result) == {"test_failed"}


@pytest.mark.parametrize("metric", ["auc", "r2_liability"])
def test_a_stratum_with_one_class_or_nobody_has_missing_rows(metric):
    table = people.table()
    table["group"] = table["case"].map({0: "well", 1: "ill"}).fillna("unknown")
    outcome = pg.outcome("case", prevalence=0.1)
    result = compare(people.study(table), outcome, split_by="group", metric=metric)
    for stratum, code in [
        ("well", "one_class"),
        ("ill", "one_class"),
        ("unknown", "nobody_complete"),
    ]:
        assert np.isnan(numbers(result, stratum=stratum, model="tied")).all()
        assert result.diagnostics.query("stratum == @stratum")["code"].tolist() == [code] * 3
    assert row(result, stratum="unknown", model="tied")["n"] == 0


@pytest.mark.parametrize("outcome", [CASES, [1.5, 2, 3, 4, 5, 7]])
def test_two_scores_with_nobody_in_common(outcome):
    result = contrast(outcome, [1, NAN, NAN, 2, NAN, NAN], [NAN, 1, 3, NAN, 2, 4])
    assert np.isnan(numbers(result)).all()
    assert codes(result) == {"nobody_complete"}


def test_a_named_reference_with_no_metric_gives_missing_rows():
    result = contrast([1.5, 2, 3, 4, 5, 7], MIXED, [0.1] * 6)
    assert np.isnan(numbers(result)).all()
    assert codes(result) == {"estimate_missing"}


def test_failed_replicates_are_counted_and_the_rest_give_the_interval():
    # A resample of four misses the one 9 with chance (3/4)^4, and draws only it with (1/4)^4.
    result = contrast([1.5, 2, 3, 5], [0, 0, 0, 9], [1, 3, 2, 4], bootstrap=2_000, rng=1)
    assert np.isfinite(numbers(result)[:3]).all()
    assert codes(result) == {"replicates_failed"}
    failed, _, total, *_ = result.diagnostics["message"][0].split()
    assert int(failed) / int(total) == pytest.approx(0.75**4 + 0.25**4, abs=0.04)


def test_if_every_replicate_fails_the_bounds_are_missing():
    results = [contrast([1.5, 2.5, 7], [0, 0, 9], [1, 3, 2], bootstrap=1, rng=k) for k in range(12)]
    failed = [result for result in results if codes(result)]
    assert failed
    assert all(np.isnan(numbers(result)).tolist() == [0, 1, 1, 1] for result in failed)


def test_an_outcome_for_which_no_score_has_a_metric_has_no_rows():
    result = compare(STUDY, {"nobody": "age > 500", "case": "case"}, split_by="sex")
    assert set(result.results["outcome"]) == {"case"}
    assert result.diagnostics[["outcome", "code"]].to_numpy().tolist() == [
        ["nobody", "no_reference"]
    ]
    assert result.metadata["reference_model"]["nobody"] is None
    empty = compare(STUDY, "age > 500")
    assert empty.results.empty
    assert empty.results.dtypes.equals(result.results.dtypes)
    assert "No score has a metric" in repr(empty)
