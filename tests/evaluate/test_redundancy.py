import pytest

from polygenius_lib import evaluate, simulate
from tests.evaluate import people
from tests.evaluate.people import row


def test_each_pair_is_correlated_once_and_each_other_score_is_added_to_the_best():
    result = evaluate.redundancy(people.study(), people.OUTCOMES[2])
    pairs = result.results.query("metric == 'correlation'")
    expected = people.table()[people.SCORES].corr()
    assert len(pairs) == 6
    assert pairs["estimate"].tolist() == pytest.approx(
        [expected.loc[pair] for pair in zip(pairs["model"], pairs["model_ref"], strict=True)]
    )
    added = result.results.query("metric == 'delta_concordance'")
    assert added["model"].tolist() == people.SCORES[1:]
    assert set(added["model_ref"]) == {"strong"}
    assert result.metadata["reference_selected"] == {"status": True}


def test_a_copy_adds_nothing_and_an_independent_part_of_the_signal_adds_much():
    drawn = simulate.study(4_000, scores=2, parts=2, accuracy=0.8)
    scores = drawn.scores.set_axis(["first", "other"], axis=1).eval("copy = -3 * first")
    result = evaluate.redundancy(
        drawn.with_layer("three", scores),
        "measurement",
        scores_layer="three",
        covariates="age",
        reference_model="first",
    )
    assert row(result, model="copy", model_ref="first", metric="correlation")[
        "estimate"
    ] == pytest.approx(-1)
    assert row(result, model="copy", metric="delta_r_squared")["estimate"] == 0
    assert row(result, model="other", metric="delta_r_squared")["lower"] > 0.05
    assert result.warning is None
