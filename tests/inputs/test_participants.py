import numpy as np
import pandas as pd
import pytest

from polygenius_lib.inputs.missing_codes import codes_among
from tests.inputs.studies import assert_same, everyone, left_out


def test_files_are_joined_on_the_id(folder, clean):
    first, second = ["eid", "age", "sex", "PC1"], ["eid", "age", "PC2", "recruited", "died"]
    files = [
        folder.write("a.tsv", folder.people[first]),
        folder.write("b.tsv", folder.people[second][::-1]),
    ]
    assert_same(folder.load(participants=files), clean)
    folder.people.loc[3, "age"] = 71
    folder.write("b.tsv", folder.people[second])
    assert "b.tsv, which disagree about the id '1004'" in folder.error(participants=files)
    assert_same(
        folder.load(participants=["a.tsv", {"file": "b.tsv", "columns": second[2:]}]), clean
    )


@pytest.mark.parametrize("files", [["people.tsv", "death.txt"], ["death.txt", "people.tsv"]])
def test_repeated_deaths_collapse_to_the_earliest_and_the_living_stay(folder, clean, files):
    deaths = folder.people[["eid", "died"]].dropna()
    later = deaths.assign(died=deaths["died"] + pd.Timedelta(days=40))
    folder.write("death.txt", pd.concat([later, deaths, later]), date_format="%d/%m/%Y")
    folder.write("people.tsv", folder.people.drop(columns="died"))
    assert_same(folder.load(participants=files), clean)
    assert len(everyone(folder.load(participants=files, outcome="height"))) == 240


def test_one_missing_age_is_the_same_as_that_person_removed(folder, clean):
    person = folder.people["eid"] == clean.tuning.samples.index[0]
    gap = folder.load(
        participants=folder.write(
            "a.tsv", folder.people.assign(age=folder.people["age"].mask(person))
        )
    )
    assert_same(gap, folder.load(participants=folder.write("b.tsv", folder.people[~person])))
    assert left_out(gap)["lacking a covariate"] == 1


@pytest.mark.parametrize(
    "coding",
    [(0, 1, None), ("FALSE", "TRUE", "NA"), ("control", "Case", ""), ("no", "yes", ""), (1, 2, -9)],
)
def test_every_coding_of_cases_gives_the_same_outcome(folder, coding):
    codes = folder.people["case"].mask(folder.people.index == 0, 2)
    folder.write("people.tsv", folder.people.assign(case=[coding[code] for code in codes]))
    cohort = folder.load(outcome="case")
    assert cohort.kind == "binary"
    assert everyone(cohort)["outcome"].tolist() == codes[1:].tolist()
    assert left_out(cohort) == {"lacking the outcome": 1}


@pytest.mark.parametrize(("values", "event"), [([0, 1, 2], 2), (["good", "poor"], "poor")])
def test_an_unclear_coding_asks_for_the_event(folder, values, event):
    folder.write("people.tsv", folder.people.assign(case=np.resize(values, 240)))
    assert "people.tsv: The outcome 'case' holds" in (message := folder.error(outcome="case"))
    assert "`event:`" in message
    cohort = folder.load(outcome={"column": "case", "event": event, "prevalence": 0.02})
    assert everyone(cohort)["outcome"].sum() == 240 / len(values)
    assert cohort.outcome.prevalence == 0.02


@pytest.mark.parametrize("column", ["height", "age"])
def test_minus_nine_among_positive_values_is_asked_about(folder, column):
    folder.people.loc[5, column] = -9
    folder.write("people.tsv", folder.people)
    message = folder.error(outcome="height")
    assert "people.tsv, line 7: '-9" in message
    assert "Does it mean missing?" in message
    for missing in ([-9], {column: -9}):
        assert sum(left_out(folder.load(outcome="height", missing=missing)).values()) == 1


def test_a_code_is_a_value_if_the_user_says_so(folder):
    folder.people.loc[0, ["PC1", "age"]] = -9
    folder.write("people.tsv", folder.people)
    found = everyone(folder.load(outcome="height", missing={"age": [], "PC*": []}))
    assert found.loc["1001", ["PC1", "age"]].tolist() == [-9, -9]


def test_each_code_for_missing_must_be_explained(folder):
    folder.people.loc[:3, "height"] = [-1, -3, -1, 999]
    folder.write("people.tsv", folder.people)
    assert "`missing: {height: [-3, -1, 999]}`" in folder.error(outcome="height")
    assert "'-3.0' in the column" in folder.error(outcome="height", missing={"height": [-1, 999]})
    cohort = folder.load(outcome="height", missing={"height": [-3, -1, 999]})
    assert left_out(cohort) == {"lacking the outcome": 4}


@pytest.mark.parametrize("outcome", [{"column": "ill", "event": "Yes"}, "ill == 'Yes'"])
def test_no_answer_is_never_a_control(folder, outcome):
    answers = ["Yes", "No", "Prefer not to answer", "Do not know"]
    folder.write("people.tsv", folder.people.assign(ill=answers * 60))
    assert f"`missing: {{ill: {answers[2:]}}}`" in folder.error(outcome=outcome)
    cohort = folder.load(outcome=outcome, missing={"ill": answers[2:]})
    assert left_out(cohort) == {"lacking the outcome": 120}


RNG = np.random.default_rng(1)
NORMAL = RNG.normal(size=20_000)
COLUMNS = {
    "z-scores": (NORMAL, [-9, -99, -999, 99, 9999]),
    "components with long tails": (RNG.standard_t(2, 20_000) * 10, [-9, -9999]),
    "hours of sleep": (RNG.integers(3, 13, 999), [-1, -3, -7, 77, 88, 99]),
    "yes and no": (RNG.integers(0, 2, 999), [-1, -3, -9, 8, 9, 99]),
    "ages": (RNG.integers(40, 70, 999), [-1, 99, 999]),
    "weights": ((80 + 15 * NORMAL).round(), [-1, -818, 999, 999.9]),
    "a pile of zeros": (np.maximum(np.exp(NORMAL) - 1, 0).round(1), [-1, -9]),
    "a scale": (RNG.integers(-2, 3, 999), [-9, 9]),
    "signs": (RNG.choice([-1, 1], 999), [-9]),
    "changes": ((2 * NORMAL + 3).round(), [-99]),
    "children": (RNG.poisson(1.8, 20_000), [-3, 99]),
    "percentiles": (RNG.integers(0, 100, 999), [999]),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_codes_are_found_where_they_stand_apart_and_nowhere_else(name):
    values, codes = COLUMNS[name]
    assert codes_among(values) == []
    for code in codes:
        assert codes_among(np.append(values, [code] * 15)) == [code]


def test_a_named_phenotype_of_a_psam_is_read_as_plink_does(folder):
    people = folder.people
    psam = {
        "#IID": people["eid"],
        "copies": [0, 1, 2] * 80,
        "cad": [0, -9, *people["case"][2:] + 1],
    }
    file = folder.write("t.psam", pd.DataFrame(psam))
    cohort = folder.load(participants=file, covariates="copies", outcome="cad")
    assert left_out(cohort) == {"lacking the outcome": 2}
    assert everyone(cohort)["outcome"].tolist() == people["case"][2:].tolist()


def test_a_duration_is_put_in_the_traits_unit(folder):
    days = np.arange(1, 241) * 10
    folder.people.assign(t=pd.to_timedelta(days, "D")).to_parquet(folder.path / "p.parquet")
    for unit, length in (("days", 1), ("years", 365.25)):
        outcome = {"time": "t", "status": "case", "unit": unit}
        cohort = folder.load(participants="p.parquet", outcome=outcome)
        np.testing.assert_allclose(everyone(cohort)["time"], days / length)


def test_a_stray_word_in_a_numeric_covariate_is_named(folder):
    folder.write(
        "people.tsv",
        folder.people.assign(age=folder.people["age"].mask(folder.people.index == 9, "old")),
    )
    assert "people.tsv, line 11: 'old' in the column 'age'" in folder.error()
    assert left_out(folder.load(outcome="height", missing=["old"])) == {"lacking a covariate": 1}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"{at} cm" for at in range(240)], "has 240 labels"),
        (["Male", "male", "Female"], "holds both 'Male' and 'male'"),
        (["1,200", "1,300", "2,500"], "'1,200' in the column 'sex' is not a plain number"),
    ],
)
def test_doubtful_labels_are_refused_unless_vouched_for(folder, values, message):
    folder.write("people.tsv", folder.people.assign(sex=np.resize(values, 240)))
    assert message in folder.error()
    assert folder.load(categorical="sex").tuning.samples["sex"].dtype == "category"


def test_an_accent_stored_in_two_ways_is_one_label(folder):
    folder.write("people.tsv", folder.people.assign(sex=["Orl\u00e9ans", "Orle\u0301ans"] * 120))
    assert folder.load().tuning.samples["sex"].cat.categories.tolist() == ["Orl\u00e9ans"]


def test_categorical_numbers_and_strata_become_labels(folder):
    folder.write("people.tsv", folder.people.assign(centre=[11.0, 2.0, None] * 80))
    cohort = folder.load(
        covariates=["age", "centre"], categorical="centre", strata="case", include="centre > 1"
    )
    assert cohort.tuning.samples["centre"].cat.categories.tolist() == ["2", "11"]
    assert cohort.tuning.samples["case"].cat.categories.tolist() == ["0", "1"]


def test_someone_with_no_stratum_or_ancestry_stays(folder):
    folder.write("people.tsv", folder.people.assign(group=["a", "b", None] * 80))
    cohort = folder.load(outcome="height", strata="group", ancestry="group", adjust_for="PC*")
    assert not left_out(cohort)
    assert cohort.components == ["PC1", "PC2"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"covariates": ["agee"]}, "people.tsv: there is no column 'agee'. Did you mean 'age'?"),
        ({"covariates": ["pca*"]}, "there is no column 'pca*'"),
        ({"categorical": ["sx"]}, "Did you mean 'sex'?"),
        ({"outcome": "heigt"}, "Did you mean 'height'?"),
        ({"outcome": "my height"}, "Did you mean 'height'?"),
        (
            {"derive": {"a": {"years_from": ["age", "sex"], "to": "recruited"}}, "covariates": "a"},
            "needs a year",
        ),
        ({"outcome": "age"}, "'age' is an id or the outcome"),
        ({"include": "sx == 'M'"}, "Did you mean 'sex'?"),
        ({"include": "sex == 'Male'"}, "Nobody meets `include: sex == 'Male'`"),
        ({"include": "eid != '7'"}, "may not use the ids"),
        ({"include": "age"}, "must be true or false"),
        ({"include": "open('x')"}, "neither a column nor an expression"),
        ({"strata": ["age"]}, "both a numeric covariate and a grouping"),
        ({"adjust_for": ["sex"]}, "takes numbers"),
        ({"derive": {"time": "age"}, "covariates": "time"}, "has a column 'time' of its own"),
        ({"derive": {"a": "b + 1", "b": "a + 1"}, "covariates": "a"}, "'a' is derived"),
        ({"follow_up": {"start": "recruted"}}, "Did you mean 'recruited'?"),
        (
            {"follow_up": {"end": "2020-02-30"}},
            "'2020-02-30' in the column 'follow_up.end' is not a date",
        ),
        ({"follow_up": {"end": {"by": "sex", "F": "2020-01-01"}}}, "has no date for 'M'"),
        ({"follow_up": {"end": "2001-01-01"}}, "Nobody is left in the tuning set"),
        ({"definition": {"sources": ["icd11"]}}, "there is no source 'icd11'. Did you mean"),
        ({"prevalent_sources": ["opc"]}, "Did you mean 'opcs'?"),
    ],
)
def test_a_setting_that_does_not_fit_the_files_is_explained(folder, changes, message):
    assert message in folder.error(**changes)


def test_plink_files_with_no_header(folder):
    people = folder.people
    phenotype = [-9, 0, *people["case"][2:] + 1]
    fam = pd.DataFrame(
        {"f": 0, "i": people["eid"], "p": 0, "m": 0, "s": [1, 2] * 119 + [1, 0], "y": phenotype}
    )
    folder.write("all.fam", fam, sep=" ", header=False)
    folder.write("all.eigenvec", people[["eid", "eid", "PC1", "PC2"]], sep=" ", header=False)
    cohort = folder.load(
        participants=["all.fam", "all.eigenvec"],
        covariates=["sex", "PC*"],
        outcome="PHENO",
        family="FID",
    )
    assert left_out(cohort) == {"lacking a covariate": 1, "lacking the outcome": 2}
    found = everyone(cohort)
    assert (
        found[["outcome", "PC2"]].to_numpy().tolist()
        == people[["case", "PC2"]][2:-1].to_numpy().tolist()
    )
    assert found["FID"].isna().all()


@pytest.mark.parametrize(
    "names",
    [
        ["eid", "34-0.0", "52-0.0", "53-0.0", "22009-0.1", "22009-0.2"],
        ["f.eid", "f.34.0.0", "f.52.0.0", "f.53.0.0", "f.22009.0.1", "f.22009.0.2"],
        ["participant.eid", "participant.p34", "p52", "p53_i0", "p22009_a1", "p22009_a2"],
    ],
)
def test_uk_biobank_fields_in_any_spelling_and_age_from_birth(folder, names):
    month = "August" if "p52" in names else 8
    table = folder.people.assign(year=1950, month=month, recruited="2008-08-15")
    folder.write(
        "people.tsv",
        table[["eid", "year", "month", "recruited", "PC1", "PC2"]].set_axis(names, axis=1),
    )
    cohort = folder.load(
        outcome="22009-0.2",
        covariates=["age", "p22009_a[1]"],
        derive={"age": {"years_from": ["p34", "p52"], "to": "p53_i0"}},
    )
    found = everyone(cohort)
    assert found["age"].tolist() == pytest.approx([58] * 240, abs=0.002)
    assert found[names[4]].tolist() == folder.people["PC1"].tolist()


def test_derived_columns_build_on_each_other(folder):
    derive = {
        "age": "age / 10",
        "squared": "age ** 2",
        "old": "age >= 6",
        "since": {"years_from": "recruited", "to": "2020-01-01"},
    }
    found = everyone(
        folder.load(outcome="height", derive=derive, covariates=["squared", "since"], strata="old")
    )
    assert found["squared"].tolist() == ((folder.people["age"] / 10) ** 2).tolist()
    assert (found["old"] == "True").tolist() == (folder.people["age"] >= 60).tolist()
    assert (
        found["since"].tolist()
        == ((pd.Timestamp("2020-01-01") - folder.people["recruited"]).dt.days / 365.25).tolist()
    )


def test_follow_up_may_end_by_group_or_by_person(folder):
    ends = {"F": "2019-01-31", "M": "2021-10-31"}
    folder.write("people.tsv", folder.people.assign(end=folder.people["sex"].map(ends)))
    by_group = folder.load(follow_up={"end": {"by": "sex", **ends}})
    assert_same(by_group, folder.load(follow_up={"end": "end"}))
    for sex, end in ends.items():
        alone = everyone(folder.load(follow_up={"end": end}, include=f"sex == '{sex}'"))
        assert everyone(by_group).query("sex == @sex")["time"].equals(alone["time"])


def test_a_time_and_status_that_are_already_columns(folder):
    folder.write("people.tsv", folder.people.assign(months=range(240), event=[0, 1, 2, 3] * 60))
    cohort = folder.load(outcome={"time": "months", "status": "event", "unit": "months"})
    assert (cohort.kind, cohort.outcome.unit) == ("time_to_event", "months")
    assert everyone(cohort)["status"].tolist() == ([0, 1, 2, 2] * 60)[1:]
    assert left_out(cohort) == {"no follow-up time": 1}


def test_a_condition_compares_dates_in_time_however_they_are_written(folder):
    folder.write("people.tsv", folder.people, date_format="%d/%m/%Y")
    cohort = folder.load(outcome="height", include="recruited >= '2008-01-01'")
    assert len(everyone(cohort)) == (folder.people["recruited"] >= "2008-01-01").sum()


def test_a_division_by_zero_is_a_missing_value(folder):
    cohort = folder.load(outcome="height", derive={"x": "1 / (age - 50)"}, covariates="x")
    assert left_out(cohort) == {"lacking a covariate": (folder.people["age"] == 50).sum()}


def test_a_stratum_called_all_is_refused_before_any_fit(folder):
    folder.write("people.tsv", folder.people.replace({"F": "all"}))
    assert "all" in folder.error(strata="sex")


def test_the_decimal_mark_can_be_given_where_lists_of_codes_mislead(folder, clean):
    folder.write("people.tsv", folder.people.assign(a="1,2", b="3,4", c="5,6", d="7,8"))
    assert "see `decimal:`" in folder.error()
    assert_same(folder.load(participants={"file": "people.tsv", "decimal": "."}), clean)


def test_a_point_that_may_mark_thousands_is_asked_about(folder):
    folder.write("people.tsv", folder.people.assign(height=["624", "1.775", "88"] * 80))
    assert "line 3: '1.775' in the column 'height' may have a thousands" in folder.error(
        outcome="height"
    )
    cohort = folder.load(outcome="height", participants={"file": "people.tsv", "decimal": "."})
    assert everyone(cohort)["outcome"].min() == 1.775


def test_a_misspelt_label_is_refused_and_an_absent_one_is_not(folder):
    folder.write("people.tsv", folder.people.assign(site=["Bristol", "batch1", "Stage II"] * 80))
    assert "holds 'Bristol'. Write that" in folder.error(include="site != 'Bristl'")
    cohort = folder.load(include="site not in ['batch10', 'Leeds', 'Stage III']", outcome="height")
    assert len(everyone(cohort)) == 240


def test_declaring_one_code_for_missing_does_not_vouch_for_another(folder):
    folder.write("people.tsv", folder.people.assign(age=[-9, 999, *folder.people["age"][2:]]))
    assert "'999' in the column 'age' stands apart" in folder.error(missing={"age": [-9]})


def test_no_answer_is_never_taken_for_censoring(folder):
    answers = np.resize(["Yes", "No", "Prefer not to answer"], 240)
    folder.write("people.tsv", folder.people.assign(told=answers))
    assert "is no answer" in folder.error(outcome={"time": "age", "status": "told == 'Yes'"})


@pytest.mark.parametrize(("name", "code"), [("all.psam", 0), ("all.tsv", -9)])
def test_plinks_missing_phenotype_is_asked_about_in_an_expression(folder, name, code):
    table = pd.DataFrame({"#IID": folder.people["eid"], "CAD": np.resize([code, 1, 2], 240)})
    study = {"participants": ["people.tsv", folder.write(name, table)], "outcome": "CAD == 2"}
    assert f"missing: {{CAD: [{code}]}}" in folder.error(**study)
    assert left_out(folder.load(**study, missing={"CAD": [code]})) == {"lacking the outcome": 80}


def test_a_column_that_is_derived_from_a_field_is_not_that_field(folder):
    columns = {"21001-0.0": folder.people["height"], "log_bmi_f21001_0_0": 1.5}
    folder.write("people.tsv", folder.people.assign(**columns))
    assert everyone(folder.load(covariates=["p21001_i0"]))["p21001_i0"].min() > 100
    assert "there is no column" in folder.error(covariates=["root_bmi_f21001_0_0"])
