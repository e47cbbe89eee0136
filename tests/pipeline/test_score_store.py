"""Scores are parsed once for all traits, and never outlive a withdrawal or a change."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml

import polygenius_lib as pg
from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs import load_cohort, scores
from polygenius_lib.inputs.typed_files import ParquetFile
from polygenius_lib.pipeline.storage import cache, cohorts
from polygenius_lib.pipeline.storage.workspace import Workspace
from polygenius_lib.study.layers import ScoreView
from tests.pipeline.sandbox import wait_until

STUDY = pg.simulate.study(400, scores=5, cases=0.3)
SOMEONE = STUDY.samples.index[7]


class Folder:
    def __init__(self, path):
        self.path, self.out, self.read = path, path / "out", []
        STUDY.samples.to_csv(path / "people.csv")
        STUDY.scores.iloc[:, :4].to_csv(path / "catalogue.csv")
        STUDY.scores.iloc[:, 4:].to_csv(path / "own.csv")
        (path / "withdrawn.txt").write_text(f"{STUDY.samples.index[0]}\n")
        (path / "exclude.txt").write_text("\n".join(map(str, STUDY.samples.index[20:60])))
        own = {"scores": ["catalogue.csv", "own.csv"], "exclude": "exclude.txt"}
        self.settings = {
            "participants": "people.csv",
            "scores": "catalogue.csv",
            "withdrawn": "withdrawn.txt",
            "covariates": ["age"],
            "traits": {"a": {"outcome": "case"}, "b": {"outcome": "measurement", **own}},
        }

    def workspace(self):
        (self.path / "study.yml").write_text(yaml.safe_dump(self.settings))
        return Workspace(self.path / "study.yml", self.out)

    def cohort(self, name, workspace=None):
        trait = (workspace or self.workspace()).trait(name)
        with trait.lock():
            return cache.load(cohorts.prepare(trait))

    def stores(self):
        return sorted(self.workspace().stores.glob("*"))

    def holds(self, value):
        files = (path for path in self.out.rglob("*") if path.is_file())
        return any(np.float64(value).tobytes() in path.read_bytes() for path in files)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder, read_values = Folder(tmp_path), scores.read_values

    def noting(part, limit):
        folder.read.append(part.table.path.name)
        return read_values(part, limit)

    monkeypatch.setattr(scores, "read_values", noting)
    return folder


def test_traits_that_start_together_parse_a_shared_file_once(folder):
    workspace = folder.workspace()
    with ThreadPoolExecutor(2) as pool:
        stored = list(pool.map(lambda name: folder.cohort(name, workspace), "ab"))
    assert sorted(folder.read) == ["catalogue.csv", "own.csv"]
    for cohort in stored:
        in_memory = load_cohort(workspace.trait(cohort.trait).settings)
        pd.testing.assert_frame_equal(cohort.tuning.scores, in_memory.tuning.scores)
        pd.testing.assert_frame_equal(cohort.held_out.scores, in_memory.held_out.scores)


def test_a_withdrawal_takes_the_persons_scores_off_the_disk(folder):
    theirs = STUDY.scores.loc[SOMEONE].iloc[0]
    folder.cohort("a"), folder.cohort("b")
    assert folder.holds(theirs)
    assert not folder.holds(STUDY.scores.iloc[0, 0])
    (folder.path / "withdrawn.txt").write_text(f"{SOMEONE}\n")
    folder.workspace().forget_outdated_people()
    assert not folder.stores()
    folder.cohort("a")
    assert not folder.holds(theirs)


def test_a_changed_score_file_is_read_again_and_its_old_store_deleted(folder):
    before = folder.cohort("a").tuning.scores
    (-STUDY.scores.iloc[:, :4]).to_csv(folder.path / "catalogue.csv")
    pd.testing.assert_frame_equal(folder.cohort("a").tuning.scores, -before)
    folder.workspace().forget_outdated_people()
    assert len(folder.stores()) == 1


def test_a_new_list_of_exclusions_parses_no_score_again(folder):
    folder.cohort("b")
    (folder.path / "exclude.txt").write_text(f"{SOMEONE}\n")
    folder.workspace().forget_outdated_people()
    cohort = folder.cohort("b")
    assert len(cohort.tuning) + len(cohort.held_out) == 398
    assert len(folder.read) == 2


def test_a_damaged_store_is_made_again_and_a_moved_one_is_found(folder):
    before = folder.cohort("a").tuning.scores
    (folder.stores()[0] / "values").write_bytes(b"cut short")
    pd.testing.assert_frame_equal(folder.cohort("a").tuning.scores, before)
    folder.out = shutil.move(folder.out, folder.path / "moved")
    pd.testing.assert_frame_equal(folder.cohort("a").tuning.scores, before)
    assert len(folder.read) == 2


def test_a_bad_file_leaves_no_store(folder):
    pd.concat([STUDY.scores, STUDY.scores[:1]]).to_csv(folder.path / "catalogue.csv")
    with pytest.raises(PolyGeniusError, match=r"catalogue\.csv"):
        folder.cohort("a")
    assert not folder.stores()


def test_batches_of_people_are_stacked_and_a_wide_file_is_read_in_pieces(folder, monkeypatch):
    whole = folder.cohort("a").tuning.scores
    for name, rows in (("one", slice(250)), ("two", slice(250, None))):
        STUDY.scores.iloc[rows, :4].to_csv(folder.path / f"{name}.csv")
    folder.settings["scores"] = ["one.csv", "two.csv"]
    monkeypatch.setattr(scores, "_VALUES_PER_READING", 3 * 400)
    pd.testing.assert_frame_equal(folder.cohort("a").tuning.scores, whole)
    assert folder.read[1:] == ["one.csv", "one.csv", "two.csv", "two.csv"]


def test_contrasting_two_scores_leaves_the_catalogue_on_disk(folder):
    cohort = folder.cohort("a")
    names = cohort.tuning.score_names()[:2]
    models = [pg.fit_model(cohort.tuning, cohort.outcome, score=name) for name in names]
    pg.confirm(cohort.held_out, cohort.outcome, models)
    pg.evaluate.contrasts(cohort.held_out, cohort.outcome, models, raw=True)
    for study in (cohort.tuning, cohort.held_out):
        assert isinstance(study.unread_layer(), ScoreView)


def test_no_store_is_written_while_the_withdrawals_cannot_be_read(folder):
    (folder.path / "withdrawn.txt").unlink()
    with pytest.raises(PolyGeniusError, match="no file"):
        folder.cohort("a")
    assert not folder.holds(STUDY.scores.iloc[0, 0])


def test_a_trait_that_fails_after_parsing_other_scores_can_go_back(folder):
    before, settings = folder.cohort("a").tuning.scores, folder.settings
    folder.settings = settings | {
        "scores": {"file": "catalogue.csv", "prefix": "x"},
        "include": "age < 41",
    }
    with pytest.raises(PolyGeniusError):
        folder.cohort("a")
    assert len(folder.stores()) == 2
    folder.workspace().forget_outdated_people()
    folder.settings = settings
    pd.testing.assert_frame_equal(folder.cohort("a").tuning.scores, before)


def test_predictions_that_were_lost_with_a_store_are_to_be_made_again(folder, monkeypatch):
    cohort, trait = folder.cohort("a"), folder.workspace().trait("a")
    monkeypatch.setattr(trait, "is_current", lambda: True)
    model = pg.fit_model(cohort.tuning, cohort.outcome, score=STUDY.scores.columns[0])
    cohorts.record_predictions(trait, cohort, model)
    assert trait.is_done()
    shutil.rmtree(folder.stores()[0])
    folder.cohort("a")
    assert trait.has_cohort() and not trait.is_done()


def test_a_parquet_file_keeps_nothing_that_was_read_from_it(tmp_path):
    values = np.random.default_rng(0).random((20_000, 5))
    pd.DataFrame(values, columns=list("abcde")).to_parquet(tmp_path / "scores.parquet")
    file, before = ParquetFile(tmp_path / "scores.parquet"), pa.total_allocated_bytes()
    assert sum(map(len, file.read(range(5), range(5)))) == len(values)
    # Arrow's threads let go of their buffers a moment after the read has returned.
    wait_until(lambda: pa.total_allocated_bytes() - before < values.nbytes / 4)
