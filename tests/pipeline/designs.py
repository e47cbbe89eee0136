"""Small simulated designs as the traits of one ``polygenius run``, on the pages that decide."""

import json
import re
import subprocess
import sys

import nbformat
import pandas as pd

from polygenius_lib import simulate
from polygenius_lib.pipeline.storage import sources
from polygenius_lib.simulate.design_parts import GOOD
from tests.pipeline.sandbox import COMMAND

SIZES = {"two_waves": 16_000, "weak_in_minority": 10_000, "case_control": 2_000, "leak": 1_000}
DECIDING = ("01", "04", "05", "07", "08_absolute", "answer", "overview")


def lightened(page):
    """A page that neither draws nor saves its figures, which take most of the time."""
    notebook = nbformat.from_dict(page.notebook)
    for cell in notebook.cells:
        cell.source = "".join(cell.source)
        cell.source = re.sub(r"^run\.figure\(.*\)$", "", cell.source, flags=re.M)
    return notebook


def _first(notebook, words):
    return next(k for k, cell in enumerate(notebook.cells) if words in cell.source)


def run_designs(folder, names):
    designs = {name: simulate.design(name, SIZES.get(name, 5_000)) for name in names}
    study = simulate.write_designs(designs, folder, tuning={"repeats": 1}, ensemble=False)
    (folder / "notebooks").mkdir()
    for name, page in sources.study_pages(folder).items():
        notebook = lightened(page)
        if not name.startswith(DECIDING):
            notebook.cells = notebook.cells[:1]
        if name.startswith("answer"):  # its last section gathers from pages that are bare
            notebook.cells = notebook.cells[: _first(notebook, "## How sure")]
        if name.startswith("04"):
            notebook.cells = notebook.cells[: _first(notebook, "## One score on one split")]
        nbformat.write(notebook, folder / "notebooks" / name)
    command = [sys.executable, "-c", COMMAND, "run", study, "--out", folder / "out", "--no-book"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return Run(folder / "out", designs, " ".join((done.stdout + done.stderr).split()))


class Run:
    def __init__(self, out, designs, printed):
        self.out, self.designs, self.printed = out, designs, printed

    def has(self, trait, name):
        return (self.out / "results" / trait / f"{name}.tsv").exists()

    def table(self, trait, name):
        return pd.read_csv(self.out / "private" / trait / "exact" / f"{name}.tsv", sep="\t")

    def value(self, trait, name, metric):
        rows = self.table(trait, name)
        return rows[(rows["model"] == GOOD) & (rows["metric"] == metric)].iloc[-1]

    def page(self, trait, name="answer"):
        cells = json.loads((self.out / "notebooks" / trait / f"{name}.ipynb").read_bytes())["cells"]
        shown = (each.get("data", {}) for cell in cells for each in cell.get("outputs", []))
        return " ".join("".join(each.get("text/markdown", "")) for each in shown)
