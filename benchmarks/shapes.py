"""`pg.tune` on one core, on cohorts unlike the usual one, and at ten times its size."""

import subprocess
import sys
from collections.abc import Iterator

import numpy as np

import polygenius_lib as pg
from benchmarks.harness import Measurement, peak_gigabytes, seconds
from benchmarks.tuning import OUTCOME, SPLITS, job, time_tuning

SCORES = 20
START_UP = """
import polygenius_lib as pg
study = pg.simulate.study(2000, scores=100)
pg.tune(study, pg.surv("time", "status"), covariates=study.covariates)
"""


def run() -> Iterator[Measurement]:
    time_tuning(job(2_000, 2))
    yield Measurement("2,000 people × 100 scores", time_tuning(job(2_000, 100), 3), "s")
    whole = seconds(lambda: subprocess.run([sys.executable, "-c", START_UP], check=True), 2)
    yield Measurement("the same from a new Python, with imports", whole, "s")

    # First, because a larger job's peak of memory would hide this one's.
    usual = job(scores=SCORES)
    few, memory = time_tuning(usual), peak_gigabytes()
    many = time_tuning(usual, repeats=100)
    yield Measurement("ten times the splits: time", many / few, "×")
    yield Measurement("ten times the splits: added memory", peak_gigabytes() - memory, "GB", "none")

    for name, study, outcome in _shapes():
        covariates = list(study.samples.filter(regex="age|sex|PC"))
        took = seconds(lambda: pg.tune(study, outcome, covariates=covariates, jobs=1))  # noqa: B023
        yield Measurement(f"{name}, per pair", 1000 * took / (SPLITS * SCORES), "ms")

    few = time_tuning(job(), repeats=3)
    for what, size in (("scores", {"scores": 1000}), ("people", {"people": 2_450_000})):
        many = time_tuning(job(**size), repeats=3)
        yield Measurement(f"ten times the {what}, 3 repeats: time", many / few, "×", "at most 12×")


def _shapes() -> Iterator[tuple[str, pg.Study, object]]:
    rng, usual = np.random.default_rng(1), job(scores=SCORES)
    people, scores = usual.samples, usual.scores
    yield f"the usual shape with {SCORES} scores", usual, OUTCOME
    yield "a rare disease (0.2%)", job(scores=SCORES, cases=0.002), OUTCOME
    yield "a common disease (35%)", job(scores=SCORES, cases=0.35), OUTCOME
    yield "60 covariates", job(scores=SCORES, covariates=60), OUTCOME
    distinct = people.assign(time=people.time + rng.random(len(people)))
    yield "a different time for each person", pg.Study(distinct, scores), OUTCOME
    yield "scores of five values", pg.Study(people, scores.round().clip(-2, 2)), OUTCOME
    gaps = scores.mask(rng.random(scores.shape) < 0.001)
    yield "0.1% of scores missing", pg.Study(people, gaps), OUTCOME
    yield "a binary trait", usual, "case"
    yield "a continuous trait", usual, "measurement"
