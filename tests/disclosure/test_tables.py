"""Expected values are worked by hand from the rules in book/manual/sharing.md."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from polygenius_lib.diagnostics import diagnostics_table
from polygenius_lib.disclosure import HIDDEN, declare, share
from polygenius_lib.stats.design import learn_encoding
from polygenius_lib.stats.response import Response

H = HIDDEN


def shared(**columns):
    return share(pd.DataFrame(columns), 5)


def interval(estimate, se):
    estimate, se = np.asarray(estimate), np.asarray(se)
    return {"estimate": estimate, "lower": estimate - 1.96 * se, "upper": estimate + 1.96 * se}


def test_a_small_count_goes_with_its_estimates_and_the_others_are_rounded_down():
    table = shared(model=list("abcde"), n_events=[0, 1, 4, 5, 19], estimate=np.pi)
    assert table["n_events"].tolist() == [0, H, H, 5, 15]
    assert table["estimate"].isna().tolist() == [False, True, True, False, False]


def test_few_controls_take_the_estimate_and_its_p_value():
    row = shared(n=[104], n_events=[101], estimate=[np.pi], p_value=[0.123]).iloc[0]
    assert row[["n", "n_events"]].tolist() == [100, 100]
    assert row[["estimate", "p_value"]].isna().all()


def test_a_small_group_shows_no_count_at_all():
    assert shared(n=[3], n_events=[0]).iloc[0].tolist() == [H, H]


@pytest.mark.parametrize("name", ["tiny", ">=67", "site=a=b"])
def test_small_strata_lose_their_names_and_leave_one_row_between_them(name):
    table = shared(stratum=["all", "big", name, "other"], n=[104, 100, 1, 3], estimate=np.pi)
    assert table["stratum"].tolist() == ["all", "big", H]


def test_an_estimate_is_within_a_tenth_of_its_error_and_no_finer_than_a_fiftieth():
    rng = np.random.default_rng(1)
    estimate, se = rng.normal(0, 30, 400), 10 ** rng.uniform(-4, 2, 400)
    errors = abs(shared(**interval(estimate, se))["estimate"] - estimate) / se
    assert errors.max() <= 0.1
    assert np.median(errors) > 0.005


def test_a_metric_of_a_whole_set_keeps_four_digits_and_one_of_a_stratum_or_fold_does_not():
    numbers = interval([0.681234] * 2, 0.06)
    assert shared(stratum=["all", "F"], metric="auc", **numbers)["estimate"].tolist() == [
        0.6812,
        0.68,
    ]
    assert shared(fold=[1], metric="auc", estimate=0.681234, se=0.06)["estimate"][0] == 0.68


def test_rounding_changes_no_verdict():
    table = shared(
        estimate=[0.20001, 1.4],
        lower=[0.00001, 1.0001],
        upper=[0.40001, 1.7999],
        p_value=[0.04999, 0.0501],
    )
    assert table["lower"].tolist() == [0.01, 1.01]
    assert table["p_value"].tolist() == [0.049, 0.05]


def test_estimates_that_round_alike_can_keep_their_order():
    exact = pd.DataFrame(interval([0.70001, 0.70003, 0.70002, 1e-9], 0.1))
    kept = share(exact, 5, keep_order=True)["estimate"]
    assert kept.rank().tolist() == [2, 4, 3, 1] and kept.min() > 0
    assert kept.to_numpy() == pytest.approx([0.7, 0.7, 0.7, 0], abs=1e-11)


@pytest.mark.parametrize("counted", [True, False])
def test_a_proportion_and_its_interval_are_alike_for_all_counts_that_are_shared_alike(counted):
    cases, people = np.mgrid[10:15, 200:205].reshape(2, -1)
    lower, upper = proportion_confint(cases, people, method="wilson")
    counts = {"n": people, "n_events": cases} if counted else {}
    table = shared(observed=cases / people, lower=lower, upper=upper, **counts).drop_duplicates()
    assert len(table) == 1
    expected = 12 / 202, *proportion_confint(12, 202, method="wilson")
    assert table.iloc[0, :3].tolist() == pytest.approx(expected, abs=5e-4)


def test_a_curve_is_level_for_as_long_as_its_shared_count_and_never_falls():
    """Few are at risk at first, so each early diagnosis is a larger step than a late one."""
    cases, at_risk = np.arange(1, 21), np.linspace(40, 400, 20).astype(int)
    risks = np.cumsum(1 / at_risk)
    curve = shared(age=40 + cases, estimate=risks, n=500, n_events=cases, at_risk=at_risk)[4:]
    assert curve["estimate"].nunique() == curve["n_events"].nunique() == 4
    assert curve["estimate"].is_monotonic_increasing
    assert curve["estimate"].iloc[2::5].tolist() == pytest.approx(risks[6::5], rel=0.02)


def test_a_curve_does_not_show_at_what_age_its_first_case_fell_ill():
    cases = np.array([0, 0, 1, 4, 5])
    curve = shared(age=range(40, 45), estimate=cases / 300, n=500, n_events=cases, at_risk=300)
    assert curve["n_events"].tolist() == [0, H, H, H, 5]
    assert curve["estimate"].notna().tolist() == [True, False, False, False, True]


def test_no_cases_among_a_few_have_the_interval_of_the_middle_of_their_range():
    people = np.arange(5, 10)
    lower, upper = proportion_confint(0, people, method="wilson")
    table = shared(observed=0.0, lower=lower, upper=upper, n=people, n_events=0)
    assert table["upper"].tolist() == pytest.approx([upper[2]] * 5, abs=0.01)


def test_a_merged_level_is_told_alike_for_one_person_and_for_four():
    def remarks(rare):
        sites = ["5"] * rare + ["north"] * (100 - rare)
        response = Response("binary", np.arange(100.0) // 50)
        found = learn_encoding(pd.DataFrame({"site": sites}), ["site"], response).diagnostics
        return share(diagnostics_table(found), 5)

    pd.testing.assert_frame_equal(remarks(1), remarks(4))
    assert remarks(4)["message"][0].startswith("The level (rare) of 'site'")


def test_the_net_cases_who_are_moved_up_come_in_fives():
    def metrics(net):  # of 100 people, as is assumed where no cohort is known
        names = ["nri_events", "cases_found", "number_to_score"]
        estimates = [net / 100, 10.0 * net, 100 / net]
        return shared(metric=names, estimate=estimates, n=43, n_events=21)["estimate"].tolist()

    assert [metrics(net) for net in (8, 9, 11, 12)] == [[0.1, 100, 10]] * 4


def test_treating_everyone_tells_no_more_than_the_rounded_cases_at_any_threshold():
    thresholds = np.arange(1, 40) / 200

    def curve(cases):
        benefit = (cases - (1003 - cases) * thresholds / (1 - thresholds)) / 1003
        return shared(threshold=thresholds, net_benefit=benefit, n=1003, n_events=cases)

    for cases in (51, 52, 53, 54):
        pd.testing.assert_frame_equal(curve(cases), curve(50))


def test_nor_does_the_interval_of_a_net_benefit_tell_of_a_few_who_are_treated():
    treated = np.arange(1, 4)
    margins = interval(-treated / 4000, np.sqrt(treated) / 4000)
    table = shared(
        threshold=0.2, net_benefit=margins.pop("estimate"), **margins, n=1002, n_events=52
    )
    assert table.drop_duplicates().iloc[:, 1:4].to_numpy().tolist() == [[0, -0.005, 0.005]]


def test_an_odds_ratio_whose_error_shows_a_small_cell_is_left_out():
    errors = np.sqrt([1 / 3 + 1 / 40 + 2 / 200, 1 / 12 + 1 / 40 + 2 / 200])
    table = shared(metric="odds_ratio", fold=[1, 2], estimate=[40 / 3, 40 / 12], se=errors)
    assert table["estimate"].isna().tolist() == table["se"].isna().tolist() == [True, False]


@pytest.mark.parametrize("name", ["count", "tally", "age", "time", "estimate", 0])
@pytest.mark.parametrize("kind", ["int64", "Int64", "uint8", object])
def test_whole_numbers_that_nobody_declared_are_counts(name, kind):
    table = pd.DataFrame({name: pd.Series([0, 3, 17], dtype=kind)})
    assert share(table, 5)[name].tolist() == [0, H, 15]


def test_a_tally_hides_the_label_of_a_few_even_if_that_is_a_measurement():
    tally = pd.Series([1.5] * 12 + [31.4159]).value_counts().to_frame()
    assert share(tally, 5).reset_index().to_numpy().tolist() == [[1.5, 10], [H, H]]


def test_proportions_that_nobody_declared_are_counts_in_disguise():
    levels = pd.Series(["a"] * 151 + ["b"] * 47 + ["c"] * 2)
    table = share(levels.value_counts(normalize=True).to_frame(), 5)
    assert table["proportion"].tolist() == [0.752, 0.233, H]  # 152 and 47 of 202


def test_a_description_has_no_extremes_and_nothing_of_a_few():
    values = np.random.default_rng(1).normal(size=33)
    people = pd.DataFrame({"many": values, "few": np.where(np.arange(33) < 2, values, np.nan)})
    table = share(people.describe(), 5)
    assert table.loc["count"].tolist() == [30, H]
    assert table.loc["mean", "many"] == float(f"{values.mean():.3g}")
    assert table.loc[["min", "max"]].isna().all(axis=None) and table[H][1:].isna().all()


def test_dates_are_hidden():
    assert shared(when=pd.to_datetime(["2011-02-03"]))["when"].tolist() == [H]


def test_a_table_may_declare_its_keys_and_estimates():
    table = pd.DataFrame({"year": [2011, 2012], "ratio": [0.5, 2.0], "seen": [17, 23]})
    declared = declare(table, keys=["year"], estimates=["ratio"])
    assert share(declared, 5).to_numpy().tolist() == [[2011, 0.5, 15], [2012, 2, 20]]


def test_sharing_twice_moves_nothing_further():
    once = shared(observed=[11 / 203, 19 / 97], n=[203, 97], n_events=[11, 19])
    pd.testing.assert_frame_equal(share(once, 5), once)


def test_the_table_given_is_unchanged_and_a_limit_of_one_changes_nothing():
    table = pd.DataFrame([[1, np.pi, 2], [12, np.e, 7]], ["x", "x"], ["n", "estimate", "n"])
    before = table.copy()
    assert share(table, 5).iloc[1].tolist() == [10, 2.72, 5]
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(share(table, 1), before)
