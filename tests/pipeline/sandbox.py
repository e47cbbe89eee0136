"""The real command in real processes, on a copy of the package whose notebooks take a second."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from polygenius_lib import simulate
from polygenius_lib.locations import PACKAGE, cache_folder, sources_folder
from polygenius_lib.pipeline.storage import tsv

PATIENCE = 240  # seconds, on a busy machine
# A shell starts its background jobs with Ctrl-C ignored, and their children inherit that.
INTERRUPTIBLE = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
COMMAND = "from polygenius_lib.cli import app; app()"

OPEN = """
import os, time
from pathlib import Path
import polygenius_lib as pg
from polygenius_lib.pipeline import open_trait
assert "run" not in globals()
run = open_trait(study, trait, out, overrides)
cohort = run.cohort()
tuned = run.cached(pg.tune)(
    cohort.tuning, cohort.outcome, covariates=cohort.covariates, repeats=run.settings.tuning.repeats
)
"""
# Notes the kernel's visit, then does what the test has asked of this trait.
CHECKPOINT = """
import joblib
signals = Path(study).parent / "signals"
with (signals / "visits").open("a") as visits:
    print(os.getpid(), joblib.cpu_count(), trait, file=visits)
while (signals / f"hold-{trait}").exists():
    time.sleep(0.05)
if (signals / f"break-{trait}").exists():
    raise KeyError(cohort.tuning.samples.index[0])
"""
FIRST_CHECKPOINT = """
(Path(study).parent / "signals" / f"at-first-{trait}").touch()
while (Path(study).parent / "signals" / f"hold-first-{trait}").exists():
    time.sleep(0.05)
"""
OVERVIEW = """
from polygenius_lib.pipeline import open_overview
overview = open_overview(study, out, overrides)
for name in overview.traits:
    overview.table(overview.read(name, "summary"))
"""
NOTEBOOKS = {
    "answer": [OPEN, CHECKPOINT, "run.table(tuned.summary, 'summary')"],
    "01_setup": [OPEN, FIRST_CHECKPOINT, "run.table(cohort.flow, 'flow')"],
    "overview": [OVERVIEW],
}
CONTENTS = """
format: jb-book
root: notebooks/overview
parts:
  - caption: Traits
    chapters: [{file: notebooks/answer, sections: [{file: notebooks/01_setup}]}]
  - caption: About
    chapters: [{file: book/record}]
"""


def copy_package(folder):
    """An install in ``folder`` with the short notebooks, and no lessons."""
    package = folder / "polygenius_lib"
    shutil.copytree(PACKAGE, package)
    bundled = package / "bundled"
    (bundled / "notebooks").mkdir(parents=True)
    shutil.copytree(sources_folder() / "book" / "_static", bundled / "book" / "_static")
    for name in ("_config.yml", "book/record.md", "book/references.bib"):
        shutil.copy(sources_folder() / name, bundled / name)
    (bundled / "_toc.yml").write_text(CONTENTS)
    for name, codes in NOTEBOOKS.items():
        parameters = "study = None\ntrait = None\nout = None\noverrides = None"
        cells = [
            new_markdown_cell("# Overview" if name == "overview" else "# this trait"),
            new_code_cell(parameters, metadata={"tags": ["parameters"]}),
            *map(new_code_cell, codes),
        ]
        nbformat.write(new_notebook(cells=cells), bundled / "notebooks" / f"{name}.ipynb")
    return folder


def write_study(folder):
    """Two small traits, gout and height."""
    study = simulate.biobank(2000, scores=3, traits=["gout", "height"]).write(folder)
    settings = yaml.safe_load(study.read_text()) | {"tuning": {"repeats": 2}}
    study.write_text(yaml.safe_dump(settings, sort_keys=False))
    (folder / "signals").mkdir()
    (folder / "signals" / "visits").touch()
    return study


class Table(bytes):
    """A saved table, equal to another whose numbers differ by no more than rounding."""

    __hash__ = None

    def __eq__(self, other):
        try:
            pd.testing.assert_frame_equal(
                tsv.decode(self), tsv.decode(other), rtol=1e-9, atol=1e-12
            )
        except AssertionError:
            return False
        return True


class Sandbox:
    """A study, an output folder and an install to run on them."""

    def __init__(self, folder, install):
        self.data, self.out, self.install = folder / "data", folder / "out", install
        self.study = write_study(self.data)
        self.started = []

    @property
    def environment(self):
        return os.environ | {
            "PYTHONPATH": str(self.install),
            "PYTHONSAFEPATH": "1",
            "POLYGENIUS_CACHE": str(cache_folder()),
        }

    def start(self, *options, book=False, before=""):
        """Start ``polygenius run``, after the Python statements ``before``."""
        arguments = ["run", self.study, "--out", self.out, *options, *["--no-book"] * (not book)]
        process = subprocess.Popen(
            [sys.executable, "-c", f"{INTERRUPTIBLE}\n{before}\n{COMMAND}", *arguments],
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.started.append(process)
        return process

    def run(self, *options, status=0, **how):
        """What the command printed."""
        return finish(self.start(*options, **how), status)

    def signal(self, name):
        return self.data / "signals" / name

    def visits(self):
        """The process id, threads and trait of each kernel that has reached the last notebook."""
        lines = (line.split(" ", 2) for line in self.signal("visits").read_text().splitlines())
        return [(int(pid), int(threads), trait) for pid, threads, trait in lines]

    def shared(self, *folders):
        """The bytes of each file in these folders of the output."""
        paths = (path for name in folders or ["results"] for path in (self.out / name).rglob("*"))
        return {str(p.relative_to(self.out)): p.read_bytes() for p in paths if p.is_file()}

    def tables(self):
        return {name: Table(each) for name, each in self.shared().items() if name.endswith(".tsv")}

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()


def finish(process, status=0):
    output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == status, output
    assert "Traceback" not in output and "WARNING" not in output, output
    return output


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def edit(path: Path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
