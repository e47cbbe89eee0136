"""The biobank has the features that the lessons and the demo rest on."""

import numpy as np
import pandas as pd
import pytest

from polygenius_lib import PolyGeniusError, simulate


@pytest.fixture(scope="module")
def bank():
    return simulate.biobank(30_000)


def test_scores_have_their_accuracy_in_the_largest_group_and_less_elsewhere(bank):
    ancestry = bank.participants["ancestry"]
    for trait, truth in bank.truth.groupby("trait"):
        scores, genes = bank.scores[trait], bank.genetic_values[trait]
        largest = scores[ancestry == "European"].corrwith(genes)[truth["model"]]
        np.testing.assert_allclose(largest, truth["accuracy"], atol=0.025)
        assert scores[ancestry == "African"].corrwith(genes).mean() < 0.65 * largest.mean()
        assert len(truth) == 40
        assert truth["method"].nunique() == 5


def test_sources_disagree_and_hold_prevalent_undated_and_late_records(bank):
    records = bank.diagnoses["coronary"]
    people = bank.participants.loc[records.index]
    first = records.min(axis=1)
    assert records.shape[1] == 6
    assert records.notna().any().all()
    assert {1, 2, 3, 4} <= set(records.count(axis=1))
    assert 0.2 < (first <= people["recruited"]).mean() < 0.6
    assert (first == "1900-01-01").any()
    assert (first > bank.end).any()
    assert not (records.max(axis=1) > people["death_date"]).any()
    assert bank.onsets["coronary"][records.index].isna().any()


def test_entry_is_staggered_and_older_men_die_sooner(bank):
    people = bank.participants.assign(dead=bank.participants["death_date"].notna())
    assert people["recruited"].dt.year.nunique() == 5
    assert not (people["death_date"] <= people["recruited"]).any()
    assert people["lost_date"].notna().any()
    dead = people.groupby([people["age"] > 55, "sex"], observed=True)["dead"].mean()
    assert dead.is_monotonic_increasing


def test_a_trait_does_not_depend_on_the_others_drawn():
    alone, together = simulate.biobank(400, traits=["diabetes"]), simulate.biobank(400)
    pd.testing.assert_frame_equal(alone.scores["diabetes"], together.scores["diabetes"])
    pd.testing.assert_frame_equal(alone.diagnoses["diabetes"], together.diagnoses["diabetes"])


def test_the_files_hold_the_tables(tmp_path):
    bank = simulate.biobank(400, scores=6)
    assert "simulated: true" in bank.write(tmp_path).read_text()
    scores = pd.read_csv(tmp_path / "scores/gout.tsv", sep="\t", index_col="eid")
    pd.testing.assert_frame_equal(scores, bank.scores["gout"])
    dates = pd.read_csv(tmp_path / "diagnoses/gout.tsv", sep="\t", index_col="eid")["icd10"]
    assert dates.dropna().equals(bank.diagnoses["gout"]["icd10"].dropna().dt.strftime("%Y-%m-%d"))


def test_one_person_is_enough():
    assert len(simulate.biobank(1).participants) == 1


def test_an_unknown_trait_is_refused():
    with pytest.raises(PolyGeniusError, match="Did you mean 'gout'"):
        simulate.biobank(100, traits=["gaut"])
