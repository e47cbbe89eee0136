"""Files and columns that serve more than one purpose, and settings that cannot be met."""

import pytest

from tests.inputs.studies import assert_same, everyone


def test_a_copy_of_the_outcome_or_a_covariate_among_the_scores_is_no_score(folder):
    expected = folder.load(outcome="height")
    folder.write(
        "scores.tsv", folder.scores.assign(Height=folder.people.height, age=folder.people.age)
    )
    cohort = folder.load(outcome="height")
    assert_same(cohort, expected)
    assert "not taken as scores: Height, age" in " ".join(cohort.notes)
    listed = folder.load(outcome="height", scores={"file": "scores.tsv", "columns": ["age"]})
    assert list(listed.tuning.scores) == ["age"]


def test_dates_of_death_and_entry_beside_the_diagnoses_are_not_diagnoses(folder, clean):
    folder.write("diagnoses.tsv", folder.diagnoses.join(folder.people[["died", "recruited"]]))
    assert_same(folder.load(), clean)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%d-%b-%Y"])
def test_a_condition_on_dates_keeps_those_whom_another_part_admits(folder, spelling):
    folder.write("people.tsv", folder.people, date_format=spelling)
    people = everyone(folder.load(outcome="height", include="age > 50 | died > '2015-1-1'"))
    admitted = (folder.people.age > 50) | (folder.people.died > "2015-01-01")
    assert set(people.index) == set(folder.people.eid[admitted])


def test_cases_ever_makes_a_time_and_status_binary(folder):
    cohort = folder.load(outcome={"time": "age", "status": "case"}, covariates=[], cases="ever")
    assert (cohort.kind, everyone(cohort).outcome.sum()) == ("binary", folder.people.case.sum())


def test_a_status_of_one_and_two_is_a_question(folder):
    folder.write("people.tsv", folder.people.assign(case=folder.people.case + 1))
    assert 'status: "case == 2"' in folder.error(outcome={"time": "height", "status": "case"})
    cohort = folder.load(outcome={"time": "height", "status": "case == 2"})
    assert everyone(cohort).status.sum() == folder.people.case.sum()


@pytest.mark.parametrize("separator", [",", " "])
def test_several_withdrawals_on_one_line_are_refused(folder, separator):
    name = folder.write("gone.txt", separator.join(["1001", "1002", "1003"]) + "\n")
    assert "several people's ids on one line" in folder.error(withdrawn=name)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"horizon": 9000}, "within follow-up"),
        ({"horizons": [365, 9000]}, "within follow-up"),
        ({"covariates": ["died"]}, "holds dates"),
        ({"strata": ["died"], "categorical": ["died"]}, "holds dates"),
    ],
)
def test_what_would_fail_or_leak_later_is_refused_before_fitting(folder, changes, message):
    assert message in folder.error(**changes)
