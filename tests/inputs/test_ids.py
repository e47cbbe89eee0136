import pandas as pd
import pytest

from polygenius_lib.inputs import read_scores
from tests.inputs.studies import assert_same, everyone, left_out


def rewrite_ids(folder, ids):
    for name in ("people", "scores", "diagnoses"):
        table = getattr(folder, name)
        table.loc[: len(ids) - 1, "eid"] = ids
        folder.write(f"{name}.tsv", table)


def as_plink(table, family=None):
    return table.rename(columns={"eid": "IID"}).assign(
        FID=table["eid"] if family is None else family
    )


def test_ids_are_text_and_all_distinct(folder):
    ids = ["006", "6", "655", "1E5", "100000", "NA12878", "NA"]
    rewrite_ids(folder, ids)
    found = everyone(folder.load(outcome="height"))
    assert found.loc[ids, "gout.1.clump"].tolist() == folder.scores["gout.1.clump"][:7].tolist()


def test_the_id_that_r_shortens_is_matched(folder):
    rewrite_ids(folder, ["100000"])
    folder.write("scores.tsv", folder.scores.replace({"100000": "1e+05"}))
    assert "100000" in everyone(folder.load(outcome="height")).index


def test_ids_that_a_spreadsheet_shortened_are_matched_only_if_no_digit_is_lost(folder, clean):
    numbers = folder.diagnoses["eid"].astype(float)
    folder.write("diagnoses.tsv", folder.diagnoses.assign(eid=numbers.map("{:.3E}".format)))
    assert_same(folder.load(), clean)
    folder.write("diagnoses.tsv", folder.diagnoses.replace({"1007": "1.01E+03"}))
    assert "line 8: '1.01E+03' in the column 'eid' has lost its last digits" in folder.error()


@pytest.mark.parametrize(("id", "notes"), [("#REF!", 1), ("NA", 1), ("１００７", 1), ("99999", 0)])
def test_a_record_whose_id_is_damaged_is_noted(folder, id, notes):
    folder.write("diagnoses.tsv", folder.diagnoses.replace({"1007": id}))
    assert sum("look like no participant's" in note for note in folder.load().notes) == notes


def test_each_file_may_name_the_id_its_own_way(folder, clean):
    folder.write("scores.tsv", as_plink(folder.scores, family=range(240)))
    folder.write("diagnoses.tsv", folder.diagnoses.rename(columns={"eid": "#IID"}))
    assert_same(folder.load(), clean)


def test_an_unusual_id_is_named_for_the_study_or_the_file(folder, clean):
    folder.write("people.tsv", folder.people.rename(columns={"eid": "patient"}))
    folder.write("scores.tsv", folder.scores.rename(columns={"eid": "barcode"}))
    assert_same(folder.load(id="patient", scores={"file": "scores.tsv", "id": "barcode"}), clean)


def test_a_misspelt_id_is_not_passed_over(folder):
    assert "no column of ids named 'eidd'. Did you mean 'eid'?" in folder.error(id="eidd")


def test_fid_is_never_a_covariate(folder):
    folder.write("people.tsv", as_plink(folder.people[["eid", "age", "recruited", "died"]]))
    assert folder.load(covariates=["age", "*ID"]).covariates == ["age"]
    assert "'FID' is an id" in folder.error(covariates=["FID"])


@pytest.mark.parametrize("name", ["people", "scores", "diagnoses"])
def test_a_repeated_id_is_named(folder, name):
    table = getattr(folder, name)
    folder.write(f"{name}.tsv", pd.concat([table, table[4:5]]))
    assert f"{name}.tsv, line 242: the id '1005' appears twice" in folder.error()


def test_an_iid_may_repeat_if_every_file_has_its_fid(folder):
    families, members = [f"f{at // 2}" for at in range(240)], ["1", "2"] * 120
    for name in ("people", "scores"):
        table = as_plink(getattr(folder, name).assign(eid=members), families)
        folder.write(f"{name}.tsv", table.sample(frac=1, random_state=len(name)))
    found = everyone(folder.load(outcome="height"))
    assert found.loc["f2 2", ["outcome", "gout.1.clump"]].tolist() == [
        folder.people["height"][5],
        folder.scores["gout.1.clump"][5],
    ]
    assert len(read_scores(folder.path / "scores.tsv")) == 240
    assert "the id '1' appears twice. Its FIDs differ, but" in folder.error()


@pytest.mark.parametrize("shared", [0, 119])
@pytest.mark.parametrize("name", ["scores", "diagnoses"])
def test_too_few_ids_in_common_shows_both_sides(folder, name, shared):
    table = getattr(folder, name)
    table.loc[shared:, "eid"] = "0" + table["eid"][shared:]
    folder.write(f"{name}.tsv", table)
    message = folder.error()
    assert f"{name}.tsv has only {shared} ids in common with" in message
    assert f"240 ids, such as ['0{1001 + shared}'" in message
    assert f"240, such as ['{1001 + shared}'" in message


def test_the_overlap_that_is_needed_can_be_lowered(folder):
    folder.scores.loc[100:, "eid"] += "x"
    folder.write("scores.tsv", folder.scores)
    assert left_out(folder.load(outcome="height", min_overlap=0.3)) == {
        "absent from the scores": 140
    }


def test_ids_of_zero_or_less_in_a_genotype_file_have_withdrawn(folder):
    ids = ["-1", "-2", "0", "0", *folder.people["eid"][4:]]
    rows = (
        f"{id} {id} 0 0 1 {case + 1}\n" for id, case in zip(ids, folder.people["case"], strict=True)
    )
    folder.write("all.fam", "".join(rows))
    folder.write("matrix.txt", folder.scores.drop(columns="eid"))
    scores = {"file": "matrix.txt", "ids": "all.fam"}
    cohort = folder.load(participants="all.fam", covariates=[], outcome="PHENO", scores=scores)
    assert left_out(cohort) == {"withdrew": 4}
    assert len(read_scores(folder.path / "matrix.txt", ids=folder.path / "all.fam")) == 236


@pytest.mark.parametrize(
    "text",
    ["1001\n1002\n9999\n", "eid\n1001\n1002\n", "a 1001\nb 1002", "1001,2020-01-01\n1002,\n"],
)
def test_lists_of_ids_need_no_header(folder, text):
    cohort = folder.load(outcome="height", withdrawn=folder.write("w.csv", text))
    assert left_out(cohort) == {"withdrew": 2}
    assert not {"1001", "1002"} & set(everyone(cohort).index)


def test_the_withdrawn_may_be_gone_already_but_not_spelt_otherwise(folder):
    assert not left_out(folder.load(outcome="height", withdrawn=folder.write("w.csv", "9999\n")))
    assert "only 0 ids in common" in folder.error(withdrawn=folder.write("w.csv", "P1001\n"))
    assert folder.load(withdrawn=folder.write("w.csv", "")).notes == [
        "The file w.csv lists nobody."
    ]


def test_row_numbers_from_zero_are_not_taken_for_ids(folder):
    rewrite_ids(folder, [str(at + 1) for at in range(240)])
    folder.write("scores.tsv", folder.scores.drop(columns="eid"), index=True)
    assert "only counts the rows" in folder.error()


def test_a_lost_leading_zero_does_not_lose_a_diagnosis_or_a_withdrawal(folder):
    rewrite_ids(folder, ["0999"])
    assert "has the id '999', and" in folder.error(withdrawn=folder.write("w.csv", "999\n1005\n"))
    folder.write("diagnoses.tsv", folder.diagnoses.replace({"eid": {"0999": "999"}}))
    assert "people.tsv has '0999'" in folder.error()


def test_the_row_numbers_that_r_writes_are_not_taken_for_ids(folder):
    for name in ("people", "scores"):
        table = (
            getattr(folder, name)
            .rename(columns={"eid": "Subject"})
            .sort_values(getattr(folder, name).columns[1])
        )
        folder.write(f"{name}.tsv", table.set_axis(range(1, 241)), index=True)
    assert "'Subject' may hold the ids" in folder.error(outcome="height")
    assert len(everyone(folder.load(outcome="height", id="Subject"))) == 240


@pytest.mark.parametrize("name", ["people", "scores", "diagnoses"])
def test_a_tables_own_key_is_not_taken_for_the_person(folder, name):
    table = getattr(folder, name).rename(columns={"eid": "person_id"})
    folder.write(f"{name}.tsv", table.assign(id=range(1240, 1000, -1)))
    assert "id: person_id" in folder.error()


@pytest.mark.parametrize(
    "text",
    [
        "1001 1002 1003\n1004 1005 1006\n",
        "1001 (by phone)\n1002\n1003\n",
        "1001,\n1002\n1003\n",
        "1001\n1002.0\n1003\n",
        "1001\n１００２\n1003\n",
        "eid\n1001\n1002, 1003\n1004\n",
        '"","x"\n"1",1001\n"2",1002\n',
    ],
)
def test_nobody_on_a_list_of_withdrawals_stays_in_silence(folder, text):
    assert "Put one on each line" in folder.error(withdrawn=folder.write("gone.txt", text))


def test_a_withdrawal_whose_id_is_destroyed_is_noted(folder):
    [note] = folder.load(withdrawn=folder.write("gone.txt", "eid\n1001\n#N/A\n1002\n")).notes
    assert "Some rows of gone.txt are ignored" in note


def test_a_second_id_with_gaps_or_a_named_id_raises_no_doubt(folder, clean):
    table = folder.scores.rename(columns={"eid": "id"})
    folder.write("scores.tsv", table.assign(sample_id=table["id"][3:]))
    assert_same(folder.load(), clean)
    folder.write("scores.tsv", table.assign(sample_id=table["id"].to_numpy()[::-1]))
    assert_same(folder.load(id="id"), clean)


def test_a_plink_list_may_name_a_family_after_someone_who_stays(folder):
    gone = folder.write("gone.txt", "1001 1002\n1001 1003\n")
    assert left_out(folder.load(withdrawn=gone, outcome="height")) == {"withdrew": 2}


def test_families_that_were_once_floats_are_the_same_families(folder):
    families = pd.Series([*range(1, 21), *range(1, 21), *[0] * 199, None], dtype="Int64")
    cohorts = []
    for column in (families, families.astype(float)):
        folder.write("people.tsv", folder.people.assign(kin=column))
        cohorts.append(folder.load(family="kin"))
    assert_same(*cohorts)
