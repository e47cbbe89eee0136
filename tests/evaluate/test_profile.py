import pandas as pd
import pytest

from polygenius_lib import evaluate
from tests.evaluate import people


@pytest.mark.parametrize("reference", [None, {"height": "tied"}])
def test_it_is_the_other_seven_in_one_result(reference):
    study, outcomes = people.study(), ["case", "height"]
    shared = {"split_by": "sex", "conf_level": 0.9, "p_adjust_method": "BY"}
    adjusted, against = {**shared, "covariates": ["age", "sex"]}, {"reference_model": reference}
    whole = evaluate.profile(
        study, outcomes, quantiles=3, bootstrap=20, rng=1, **adjusted, **against
    )
    parts = [
        evaluate.performance(study, outcomes, **shared),
        evaluate.select(study, outcomes, **shared),
        evaluate.association(study, outcomes, **adjusted),
        evaluate.incremental(study, outcomes, **adjusted),
        evaluate.stratification(study, outcomes, quantiles=3, **adjusted),
        evaluate.redundancy(study, outcomes, **adjusted, **against),
        evaluate.compare(study, outcomes, bootstrap=20, rng=1, **shared, **against),
    ]
    for table in ("results", "diagnostics"):
        expected = pd.concat([getattr(part, table) for part in parts], ignore_index=True)
        pd.testing.assert_frame_equal(getattr(whole, table), expected)
    assert all(part.metadata.items() <= whole.metadata.items() for part in parts)


def test_compare_is_skipped_for_a_surv_and_that_is_said():
    result = evaluate.profile(people.study(), people.OUTCOMES, bootstrap=0)
    assert set(result.results.query("analysis == 'compare'")["outcome"]) == {"case", "height"}
    skipped = result.diagnostics.query("code == 'skipped'")
    assert skipped[["analysis", "outcome"]].to_numpy().tolist() == [["compare", "status"]]


def test_one_score_has_a_profile_without_the_contrasts():
    result = evaluate.profile(people.study(scores=["strong"]), "case")
    assert result.results["analysis"].nunique() == 5
    assert result.diagnostics.query("code == 'skipped'")["analysis"].tolist() == [
        "redundancy",
        "compare",
    ]
