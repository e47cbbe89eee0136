"""A small simulated study in clean tables, which tests rewrite in the ways that users do."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs import load_cohort
from polygenius_lib.settings import load_settings

PEOPLE = 240
SOURCES = ["selfrep_cancer", "selfrep_noncancer", "icd9", "icd10", "opcs", "medication"]


@dataclass
class Folder:
    path: Path
    people: pd.DataFrame
    scores: pd.DataFrame
    diagnoses: pd.DataFrame

    def write(self, name, content, **options):
        """Write a table as TSV, or else the text or bytes as they are."""
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(**{"sep": "\t", "index": False, **options})
        (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def settings(self, **changes):
        """The study with the one trait `gout`, whose own settings are the changes."""
        trait = {"scores": "scores.tsv"}
        trait |= {} if "outcome" in changes else {"diagnoses": "diagnoses.tsv"}
        study = {
            "participants": "people.tsv",
            "covariates": ["age", "sex", "PC*"],
            "follow_up": {"start": "recruited", "end": "2020-05-31", "death": "died"},
            "traits": {"gout": trait | changes},
        }
        return load_settings(
            self.path / self.write("study.yml", yaml.safe_dump(study, sort_keys=False))
        )

    def load(self, **changes):
        return load_cohort(self.settings(**changes).trait("gout"))

    def error(self, **changes):
        with pytest.raises(PolyGeniusError) as caught:
            self.load(**changes)
        return str(caught.value)


def clean_study(path):
    rng = np.random.default_rng(1)
    ids = [str(1001 + at) for at in range(PEOPLE)]

    def dates(first, days, share=1.0):
        drawn = pd.Timestamp(first) + pd.to_timedelta(rng.integers(days, size=PEOPLE), unit="D")
        return pd.Series(drawn).where(rng.random(PEOPLE) < share)

    people = pd.DataFrame(
        {
            "eid": ids,
            "age": rng.integers(40, 70, PEOPLE),
            "sex": rng.choice(["F", "M"], PEOPLE),
            "PC1": rng.normal(size=PEOPLE).round(4),
            "PC2": rng.normal(size=PEOPLE).round(4),
            "recruited": dates("2006-03-01", 1500),
            "died": dates("2012-01-01", 3500, 0.2),
            "height": rng.normal(170, 9, PEOPLE).round(1),
            "case": (rng.random(PEOPLE) < 0.3).astype(int),
        }
    )
    names = ["gout.1.clump", "gout.2.clump", "gout.1.ldpred"]
    scores = pd.DataFrame({"eid": ids} | {name: rng.normal(size=PEOPLE).round(5) for name in names})
    diagnoses = pd.DataFrame(
        {"eid": ids}
        | {name: dates("2005-01-01", 6000, 0.4 if name == "icd10" else 0.15) for name in SOURCES}
    )
    folder = Folder(path, people, scores, diagnoses)
    for name in ("people", "scores", "diagnoses"):
        folder.write(f"{name}.tsv", getattr(folder, name))
    return folder


def everyone(cohort):
    """The samples and scores of both sets, in one table."""
    halves = {"tuning": cohort.tuning, "held_out": cohort.held_out}
    tables = [half.samples.join(half.scores).assign(set=name) for name, half in halves.items()]
    return pd.concat(tables).sort_index()


def left_out(cohort):
    steps = dict(cohort.flow.to_numpy())
    return {step[10:]: count for step, count in steps.items() if step[:4] == "Left" and count}


def assert_same(cohort, expected):
    for side in ("tuning", "held_out"):
        ours, theirs = getattr(cohort, side), getattr(expected, side)
        pd.testing.assert_frame_equal(ours.samples, theirs.samples, check_exact=True)
        pd.testing.assert_frame_equal(ours.scores, theirs.scores, check_exact=True)
