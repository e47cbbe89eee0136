"""`pg.tune` on one core beside the release: alone, and next to a process that streams memory."""

import os
import subprocess
import sys
from collections.abc import Iterator

import pandas as pd

from benchmarks.harness import Measurement, versions

PAIRS, ROUNDS = 3_000, 3
TUNE = """
import time
import polygenius_lib as pg
for people, scores in ((2_000, 2), (245_000, 100)):  # the first loads the compiled kernels
    study = pg.simulate.study(people, scores=scores, covariates=12, cases=0.05)
    start = time.process_time()
    pg.tune(study, pg.surv("time", "status"), covariates=study.covariates, jobs=1)
print(time.process_time() - start)
"""
STREAM = """
import numpy as np
one, other = np.ones((2, 2**26))
while True:
    np.add(one, other, out=one)
"""


def run() -> Iterator[Measurement]:
    if not (both := versions()):
        return
    yield from _compare(both, "alone")
    streaming = subprocess.Popen([sys.executable, "-c", STREAM])
    try:
        yield from _compare(both, "beside a stream of memory")
    finally:
        streaming.kill()
        streaming.wait()


def _compare(both: dict[str, dict[str, str]], where: str) -> Iterator[Measurement]:
    """The two take turns, since a shared machine's speed drifts."""
    took = pd.DataFrame({name: _tune(each) for name, each in both.items()} for _ in range(ROUNDS))
    for name in both:
        yield Measurement(
            f"per pair, {where}: {name}", 1000 * took[name].median() / PAIRS, "CPU ms"
        )
    ratios = took["release"] / took["now"]
    yield Measurement(f"against the release, {where}: median", ratios.median(), "×", "2×")
    yield Measurement(f"the lowest of {ROUNDS} rounds", ratios.min(), "×")


def _tune(environment: dict[str, str]) -> float:
    command = [sys.executable, "-P", "-c", TUNE]
    return float(subprocess.check_output(command, env=os.environ | environment))
