"""Reading: each format of scores beside a bare parse, and many traits from hospital records."""

import json
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.harness import Measurement, peak_gigabytes, seconds
from polygenius_lib.inputs import Reader, load_cohort, read_scores
from polygenius_lib.settings import load_settings

PEOPLE, SCORES, RECORDS, TRAITS = 500_000, 100, 20_000_000, 25
RECORDS_PER_EPISODE = 4


def run() -> Iterator[Measurement]:
    for part in (_score_table, _other_formats, _hospital_records, _largest_trait):
        with tempfile.TemporaryDirectory() as folder:
            yield from part(Path(folder))


def _score_table(folder: Path) -> Iterator[Measurement]:
    path = _write(folder / "scores.tsv", _scores(PEOPLE, SCORES))
    bare, ours = seconds(partial(_bare, path), 3), seconds(partial(read_scores, path), 3)
    what = f"{PEOPLE:,} people × {SCORES} scores as TSV"
    yield Measurement(f"{what}: pyarrow.csv.read_csv", bare, "s")
    yield Measurement(f"{what}: read_scores", ours, "s")
    yield Measurement(f"{what}: read_scores over pyarrow", ours / bare, "×", "2.5 or less")


def _other_formats(folder: Path) -> Iterator[Measurement]:
    wide = _scores(PEOPLE, 10)
    ids, first, *_ = wide.values()
    counts = np.full(PEOPLE, 2000)
    names = list(wide)[1:]
    parquet.write_table(pa.table(wide), folder / "scores.parquet")
    sscore = {"#FID": ids, "IID": ids, "ALLELE_CT": counts} | {f"{n}_AVG": wide[n] for n in names}
    long = {
        "sampleset": pa.repeat("cohort", PEOPLE * len(names)),
        "IID": np.tile(ids, len(names)),
        "PGS": pa.array(names).take(np.arange(len(names)).repeat(PEOPLE)),
        "SUM": np.concatenate([wide[name] for name in names]),
    }
    profile = folder / "one.profile"
    rows = (
        f"{id:>9} {id:>9}     -9   2000    500 {s:>9}\n" for id, s in zip(ids, first, strict=True)
    )
    profile.write_text("      FID       IID  PHENO    CNT   CNT2     SCORE\n" + "".join(rows))
    for what, path in {
        "10 scores, Parquet": folder / "scores.parquet",
        "10 scores, TSV with zstd": _write(folder / "scores.tsv.zst", wide),
        "10 scores, PLINK 2": _write(folder / "scores.sscore", sscore),
        "10 scores, pgsc_calc's long table": _write(folder / "aggregated.txt", long),
        "1 score, PLINK 1.9": profile,
    }.items():
        yield Measurement(
            f"{PEOPLE:,} people × {what}", seconds(partial(read_scores, path), 2), "s"
        )


def _hospital_records(folder: Path) -> Iterator[Measurement]:
    time, memory = _alone(_load_every_trait, _alone(_write_records, folder))
    what = f"{TRAITS} cohorts from {RECORDS:,} diagnosis records"
    yield Measurement(f"{what}: time", time, "s", "under 60")
    yield Measurement(f"{what}: peak memory", memory, "GB", "under 4")


def _largest_trait(folder: Path) -> Iterator[Measurement]:
    time, memory = _alone(_load_every_trait, _alone(_write_largest, folder))
    what = f"a cohort of {PEOPLE:,} people × 1,000 scores from TSV"
    yield Measurement(f"{what}: time", time, "s")
    yield Measurement(f"{what}: peak memory", memory, "GB", "8 or less")


def _alone(work: Callable, argument: Path):
    """Run in a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(work, argument).result()


def _load_every_trait(study: Path) -> tuple[float, float]:
    settings, reader = load_settings(study), Reader()
    time = sum(
        seconds(partial(load_cohort, settings.trait(name), reader)) for name in settings.traits
    )
    return time, peak_gigabytes()


def _write_records(folder: Path) -> Path:
    rng = np.random.default_rng(1)
    ids = _ids(PEOPLE)
    episodes = RECORDS // RECORDS_PER_EPISODE
    person = np.sort(rng.integers(PEOPLE, size=episodes))
    episode = {
        "eid": ids[person],
        "ins_index": np.arange(episodes) - np.searchsorted(person, person),
    }
    dates = _dates(rng, episodes, "1997-01-01", 9500)
    _write(folder / "hesin.txt", episode | {"epistart": dates, "admidate": dates})
    codes = pa.array([f"{letter}{number:03}" for letter in "CDEFGIJKMN" for number in range(1000)])
    records = {name: values.repeat(RECORDS_PER_EPISODE) for name, values in episode.items()}
    records["arr_index"] = np.tile(np.arange(RECORDS_PER_EPISODE), episodes)
    records["level"] = np.minimum(records["arr_index"], 1) + 1
    records["diag_icd9"] = pa.nulls(RECORDS, pa.string())
    records["diag_icd10"] = codes.take(rng.integers(len(codes), size=RECORDS))
    _write(folder / "hesin_diag.txt", records)
    _write(folder / "scores.tsv", _scores(PEOPLE, 3))
    source = {"file": "hesin_diag.txt", "code": "diag_icd10", "dates": "hesin.txt"}
    traits = {
        f"trait{at}": {"diagnoses": source | {"match": [f"I{at:02}", f"K{at:02}"]}}
        for at in range(TRAITS)
    }
    return _write_study(folder, traits)


def _write_largest(folder: Path) -> Path:
    """Every block of people has the same scores, which saves time in writing but not in reading."""
    block, ids = _scores(PEOPLE // 50, 1000), _ids(PEOPLE)
    rows = _write(folder / "scores.tsv", block).read_bytes().splitlines(keepends=True)
    with (folder / "scores.tsv").open("wb") as file:
        file.write(rows.pop(0))
        for at, id in enumerate(ids):
            file.write(b"%d\t" % id + rows[at % len(rows)].partition(b"\t")[2])
    return _write_study(folder, {"height": {"outcome": "height"}})


def _write_study(folder: Path, traits: dict) -> Path:
    rng = np.random.default_rng(2)
    people = {"eid": _ids(PEOPLE), "recruited": _dates(rng, PEOPLE, "2006-03-01", 1600)}
    people["died"] = pa.array(
        _dates(rng, PEOPLE, "2011-01-01", 4000), mask=rng.random(PEOPLE) > 0.08
    )
    covariates = ["age", "sex", *(f"PC{at}" for at in range(1, 11))]
    people |= {name: rng.normal(size=PEOPLE).round(5) for name in [*covariates, "height"]}
    _write(folder / "people.tsv", people)
    study = {
        "participants": "people.tsv",
        "covariates": covariates,
        "scores": "scores.tsv",
        "follow_up": {"start": "recruited", "end": "2022-10-31", "death": "died"},
        "traits": traits,
    }
    (folder / "study.yml").write_text(json.dumps(study))
    return folder / "study.yml"


def _ids(people: int) -> np.ndarray:
    return np.random.default_rng(people).choice(5_000_000, people, replace=False) + 1_000_000


def _scores(people: int, scores: int) -> dict[str, np.ndarray]:
    """Six digits, as PLINK writes them, in no order of ids."""
    values = np.random.default_rng(3).normal(size=(scores, people)).round(5)
    return {"eid": _ids(people)} | {f"score{at}": each for at, each in enumerate(values)}


def _dates(rng: np.random.Generator, count: int, first: str, days: int) -> np.ndarray:
    return np.datetime64(first) + rng.integers(days, size=count)


def _write(path: Path, columns: dict) -> Path:
    with pa.output_stream(path) as stream:
        stream.write("\t".join(columns).encode() + b"\n")
        options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        csv.write_csv(pa.table(columns), stream, options)
    return path


def _bare(path: Path) -> pa.Table:
    return csv.read_csv(path, parse_options=csv.ParseOptions(delimiter="\t"))
