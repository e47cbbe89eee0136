"""Coded records as biobanks export them. The expected people are picked by hand."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.inputs.studies import assert_same, everyone, left_out

LATER = "2011-06-01"  # after everyone's entry, and before any death


def cases(cohort):
    return everyone(cohort).query("status == 1").index.tolist()


def ids(folder, first, last):
    return folder.people["eid"][first:last].tolist()


def records(folder, groups, id="eid"):
    """A long table with a row for each of 30 people in each group, in turn."""
    tables = [
        pd.DataFrame({id: ids(folder, 30 * at, 30 * at + 30), "day": LATER, **group})
        for at, group in enumerate(groups)
    ]
    return {"file": folder.write("r.tsv", pd.concat(tables)), "date": "day"}


def reported(folder, instance, onset, **columns):
    """The first 30 report the illness; the first 60 are admitted with it after entry."""
    is_ill = np.arange(240) < 30
    report = {
        f"p20002_i{instance}_a0": np.where(is_ill, "1075", ""),
        f"p20008_i{instance}_a0": pd.Series(onset, range(240)).where(is_ill),
    }
    folder.write("people.tsv", folder.people.assign(**report, **columns))
    return {
        "icd10": records(folder, [{"c": "I21"}] * 2) | {"code": "c", "match": "I21"},
        "selfrep": {"codes": "p20002_*", "dates": "p20008_*", "match": 1075},
    }


@pytest.mark.parametrize("onset", [2010.9, -1, -3, None, "Date uncertain or unknown"])
def test_what_was_reported_at_the_first_visit_is_prevalent_whatever_its_date(folder, onset):
    cohort = folder.load(diagnoses=reported(folder, 0, onset))
    assert cases(cohort) == ids(folder, 30, 60)
    assert left_out(cohort) == {"prevalent case": 30}


def test_a_later_visit_counts_as_entry_only_if_follow_up_starts_there(folder):
    sources = reported(folder, 2, 2011.1, p53_i2="2011-01-15")
    assert cases(folder.load(diagnoses=sources)) == ids(folder, 0, 60)
    assert cases(folder.load(diagnoses=sources, follow_up={"start": "p53_i2"})) == ids(
        folder, 30, 60
    )


def test_any_source_can_say_when_it_was_reported(folder):
    folder.write("people.tsv", folder.people.assign(told=pd.Series([2010.9] * 30)))
    admitted = records(folder, [{"c": "I21"}] * 2) | {"code": "c", "match": "I21"}
    sources = {"icd10": admitted, "survey": {"columns": "told", "reported": "recruited"}}
    assert cases(folder.load(diagnoses=sources)) == ids(folder, 30, 60)


@pytest.mark.parametrize(
    ("date", "first_case"),
    [
        ("1902-02-02", 30),
        ("03/03/1903", 30),
        ("Code has event date matching participant's date of birth", 30),
        ("Date is unknown", 0),
    ],
)
def test_illness_from_birth_is_prevalent(folder, date, first_case):
    folder.write("people.tsv", folder.people.assign(p131298=pd.Series([date] * 30)))
    admitted = records(folder, [{"c": "I21"}] * 2) | {"code": "c", "match": "I21"}
    cohort = folder.load(diagnoses={"icd10": admitted, "first": "p131298"})
    assert cases(cohort) == ids(folder, first_case, 60)


def test_labels_in_place_of_codes_stop_the_run(folder):
    sources = reported(folder, 0, 2001.5)
    text = (folder.path / "people.tsv").read_text().replace("\t1075\t", "\ttype 2 diabetes\t")
    folder.write("people.tsv", text)
    assert "holds labels, such as 'type 2 diabetes'" in folder.error(diagnoses=sources)
    sources["selfrep"]["match"] = "type 2 diabetes"
    assert cases(folder.load(diagnoses=sources)) == ids(folder, 30, 60)


def wide(folder, **columns):
    """A table in which each column is filled for the people at the given places."""
    filled = {name: pd.Series(value, range(*span)) for name, (value, *span) in columns.items()}
    return folder.write("w.tsv", folder.people[["eid"]].assign(**filled))


def test_a_registrys_columns_are_paired_by_instance(folder):
    file = wide(
        folder,
        p40005_i0=(LATER, 0, 60),
        p40005_i1=("2001-01-01", 20, 50),
        p40005_i2=("2001-01-01", 0, 60),
        p40013_i0=("1749", 0, 40),
        p40013_i1=("1749", 30, 50),
    )
    source = {"file": file, "codes": "p40013_*", "dates": "p40005_*", "match": 174}
    assert cases(folder.load(diagnoses=source)) == ids(folder, 0, 30)


@pytest.mark.parametrize(
    "names", [["p40000_i0", "p40002_i0_a1", "p40002_i0_a2"], ["d", "c1", "c2"]]
)
def test_one_date_may_serve_several_codes(folder, names):
    values = [(LATER, 0, 60), ("I219", 0, 20), ("C349,I210", 20, 40)]
    file = wide(folder, **dict(zip(names, values, strict=True)))
    source = {"file": file, "codes": names[1][:-1] + "*", "dates": names[0], "match": "I21"}
    assert cases(folder.load(diagnoses=source)) == ids(folder, 0, 40)


def test_a_list_that_was_not_understood_is_refused(folder):
    file = wide(
        folder, p41270=("I10~I21", 0, 60), p41280_a0=(LATER, 0, 60), p41280_a1=(LATER, 0, 60)
    )
    source = {"file": file, "codes": "p41270", "dates": "p41280_*", "match": "I21"}
    assert "'I10~I21' in the column 'p41270' has no code for" in folder.error(diagnoses=source)


@pytest.mark.parametrize("kind", [pa.list_(pa.string()), pa.large_list(pa.large_string())])
def test_lists_in_parquet(folder, kind):
    lists = [["E119", "I219"]] * 30 + [[None, "I219"], ["E119"], []] + [None] * 207
    dates = {
        "p41280_a0": ["2001-01-01"] * 32 + [None] * 208,
        "p41280_a1": [LATER] * 31 + [None] * 209,
    }
    table = pa.table({"eid": folder.people["eid"], "p41270": pa.array(lists, kind), **dates})
    parquet.write_table(table, folder.path / "w.parquet")
    source = {"file": "w.parquet", "codes": "p41270", "dates": "p41280_*", "match": "I21"}
    assert cases(folder.load(diagnoses=source)) == ids(folder, 0, 31)


@pytest.mark.parametrize(
    ("column", "codes"),
    [("ENDPOINT", ["I9_STR", "I9_STR_SAH"]), ("condition_concept_id", ["201826", "2018261"])],
)
def test_endpoints_and_concepts_match_whole(folder, column, codes):
    source = records(folder, [{column: code} for code in codes], "FINNGENID") | {"code": column}
    assert cases(folder.load(diagnoses=source | {"match": codes[0]})) == ids(folder, 0, 30)
    assert cases(folder.load(diagnoses=source | {"match": codes[0] + "*"})) == ids(folder, 0, 60)


def test_a_name_that_starts_another_is_asked_about(folder):
    groups = [{"c": "diabetes"}, {"c": "diabetes insipidus"}]
    source = records(folder, groups) | {"code": "c", "match": "diabetes"}
    assert "'diabetes insipidus' in the column 'c' only starts" in folder.error(diagnoses=source)
    assert cases(folder.load(diagnoses=source | {"exact": True})) == ids(folder, 0, 30)
    assert cases(folder.load(diagnoses=source | {"exact": False})) == ids(folder, 0, 60)


@pytest.mark.parametrize(
    ("id", "code", "system", "codes", "systems"),
    [
        ("FINNGENID", "CODE1", "SOURCE", ["M058", "M05BA04"], ["INPAT", "PURCH"]),
        ("person_id", "value", "source_vocabulary", ["E85.4", "E850.4"], ["ICD10CM", "ICD9CM"]),
    ],
)
def test_a_prefix_does_not_cross_coding_systems(folder, id, code, system, codes, systems):
    groups = [{code: each, system: its} for each, its in zip(codes, systems, strict=True)]
    source = records(folder, groups, id) | {"code": code, "match": codes[0][:3]}
    assert f"several kinds of {system}" in folder.error(diagnoses=source)
    picked = source | {"where": f"{system} == '{systems[0]}'"}
    assert cases(folder.load(diagnoses=picked)) == ids(folder, 0, 30)
    assert "none of the matching" in folder.error(diagnoses=source | {"where": f"{system} == 'x'"})
    records(folder, [{code: each} for each in codes], id)
    assert "of different coding systems" in folder.error(diagnoses=source)
    whole = source | {"match": codes[0], "exact": True}
    assert cases(folder.load(diagnoses=whole)) == ids(folder, 0, 30)


def test_primary_diagnoses_from_tables_whose_names_carry_their_entity(folder):
    keys = pd.DataFrame({"eid": ids(folder, 0, 60), "ins_index": 0})
    diagnoses = keys.assign(level=[1] * 30 + [2] * 30, diag_icd10="I219")
    source = {
        "file": folder.write("d.csv", diagnoses.add_prefix("hesin_diag."), sep=","),
        "dates": folder.write("e.csv", keys.assign(epistart=LATER).add_prefix("hesin."), sep=","),
        "code": "diag_icd10",
        "match": "I21",
    }
    assert cases(folder.load(diagnoses=source)) == ids(folder, 0, 60)
    spelt = {"id": "hesin_diag.eid", "join": "hesin_diag.ins_index", "where": "level == 1"}
    assert cases(folder.load(diagnoses=source | spelt)) == ids(folder, 0, 30)


def test_text_beside_first_dates_is_passed_over_and_named(folder, clean):
    more = {"Remarks": pd.Series(["seen in 2019", "moved"]), "batch": 3}
    folder.write("diagnoses.tsv", folder.diagnoses.assign(**more))
    assert_same(cohort := folder.load(), clean)
    assert cohort.notes == ["In diagnoses.tsv, columns of text are passed over: Remarks, batch."]


@pytest.mark.parametrize("date", ["22/11/18", "43101", "22NOV18", "1"])
def test_dates_that_cannot_be_read_are_not_taken_for_text(folder, date):
    folder.write("diagnoses.tsv", folder.diagnoses.assign(gp=date))
    assert f"{date!r} in the column 'gp' is not a date" in folder.error()


def test_the_published_code_sorts_its_ids_as_numbers_and_drops_the_last(folder, clean):
    dates = folder.diagnoses.drop(columns="eid")
    file = folder.write("time.gout.txt", dates, sep=" ", header=False, na_rep="_" * 10)
    shuffled = folder.people["eid"].sample(frac=1, random_state=1).tolist()
    source = {"file": file, "ids": folder.write("eid.csv", "\n".join(["eid", "10000", *shuffled]))}
    assert "add `ids_order: sorted_without_last`" in folder.error(diagnoses=source)
    assert_same(folder.load(diagnoses=source | {"ids_order": "sorted_without_last"}), clean)
    folder.write("eid.csv", "\n".join(shuffled))
    assert "is not sorted" in folder.error(diagnoses=source)
    assert_same(folder.load(diagnoses=source | {"ids_order": "sorted"}), clean)


def test_an_endpoint_table_of_ages_is_checked_only_for_those_included(folder):
    """FinnGen's age for an endpoint is that at its first event, or else at the end of follow-up."""
    endpoints = {
        "FINNGENID": folder.people["eid"],
        "BL_AGE": 50.5,
        "DEATH": [0, 1] * 120,
        "I9_CHD": [1] * 90 + [0] * 149 + [None],
        "I9_CHD_AGE": [45.0] * 30 + list(np.linspace(51, 60, 210)),
    }
    cohort = folder.load(
        participants=folder.write("e.tsv", pd.DataFrame(endpoints)),
        covariates=[],
        include="I9_CHD_AGE > BL_AGE",
        outcome={
            "time": "I9_CHD_AGE - BL_AGE",
            "status": "I9_CHD + 2 * DEATH * (1 - I9_CHD)",
            "unit": "years",
        },
    )
    assert cases(cohort) == ids(folder, 30, 90)
    assert everyone(cohort)["status"].value_counts().to_dict() == {0: 75, 2: 74, 1: 60}


def test_a_covariate_that_only_cases_have_is_named(folder):
    people = folder.people
    folder.write("people.tsv", people.assign(onset=people["age"].where(people["case"] == 1)))
    message = folder.error(outcome="case", covariates="onset")
    assert "The covariate 'onset' has values only for cases" in message


def test_too_few_cases_come_with_the_flow_and_the_notes(folder):
    folder.write("people.tsv", folder.people.assign(age=folder.people["age"][2:]))
    message = folder.error(
        diagnoses=records(folder, [{"c": "I21"}]) | {"code": "c", "match": "I22"}
    )
    for fact in ("0 cases", "lacking a covariate: 2.", "Lacking age (2).", "starts with I22"):
        assert fact in message


@pytest.mark.parametrize(
    ("cell", "stray"),
    [
        ("I10 I21", "unknown"),
        *((cell, "E11; J45") for cell in ("I10, I21", "I10/I21", "I10, I21, n.o.s")),
    ],
)
def test_one_stray_cell_changes_how_no_other_list_is_split(folder, cell, stray):
    source = records(folder, [{"c": cell}, {"c": stray}]) | {"code": "c", "match": "I21"}
    assert cases(folder.load(diagnoses=source)) == ids(folder, 0, 30)


@pytest.mark.parametrize("cell", ["I10 I21 unknown", "I10; E11 I21"])
def test_a_wanted_code_in_the_middle_of_an_item_is_not_missed(folder, cell):
    source = records(folder, [{"c": cell}, {"c": "I21"}]) | {"code": "c", "match": "I21"}
    assert "Put | between codes" in folder.error(diagnoses=source)


def test_where_compares_dates_in_time_and_reads_only_the_matching_rows(folder):
    groups = [{"c": "I21", "seen": "25/01/2012"}, {"c": "I21", "seen": "26/12/2009"}]
    groups = [each | {"version": "10"} for each in groups] + [{"c": "C50", "version": "O3"}]
    where = "seen >= '2010-01-01' and version == 10"
    source = records(folder, groups) | {"code": "c", "match": "I21", "where": where}
    assert cases(folder.load(diagnoses=source)) == ids(folder, 0, 30)


def test_where_compares_labels_though_no_record_or_only_a_number_matches(folder):
    groups = [{"c": "I21", "kind": "1"}, {"c": "C50", "kind": "EX1"}, {"c": "C50", "kind": "EX2"}]
    source = records(folder, groups) | {"code": "c", "where": "kind != 'EX1'"}
    sources = {"a": source | {"match": "I21"}, "b": source | {"match": "I63"}}
    assert cases(folder.load(diagnoses=sources)) == ids(folder, 0, 30)


def test_the_row_numbers_of_records_are_not_taken_for_ids(folder):
    table = pd.DataFrame({"patient": "1001", "c": "I21", "day": LATER}, range(1, 4))
    source = {"file": folder.write("r.tsv", table, index=True), "code": "c", "date": "day"}
    assert "only counts the rows" in folder.error(diagnoses=source | {"match": "I21"})


def test_self_reports_are_known_by_the_names_that_stata_gives_them(folder):
    sources = reported(folder, 0, 2010.9)
    text = (folder.path / "people.tsv").read_text()
    folder.write("people.tsv", text.replace("p2000", "n_2000").replace("_i0_a0", "_0_0"))
    sources["selfrep"] |= {"codes": "n_20002_*", "dates": "n_20008_*"}
    assert left_out(folder.load(diagnoses=sources)) == {"prevalent case": 30}
