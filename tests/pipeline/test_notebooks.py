"""The real notebooks, read, changed and run again as a user does in JupyterLab."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import polygenius_lib as pg
from polygenius_lib.inputs import load_cohort
from polygenius_lib.pipeline.running.kernel import Kernel
from polygenius_lib.pipeline.storage import sources, tsv
from polygenius_lib.settings import load_settings
from tests.pipeline.sandbox import COMMAND


def polygenius(*arguments, cwd=None):
    command = [sys.executable, "-c", COMMAND, *arguments]
    ended = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def copy_of(run, folder):
    shutil.copytree(run.study.parent, folder)
    return SimpleNamespace(study=folder / "study.yml", out=folder / "out")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    biobank = pg.simulate.biobank(5000, scores=3, traits=["gout", "height"])
    study = biobank.write(tmp_path_factory.mktemp("study"))
    study.write_text(study.read_text() + "tuning: {repeats: 2}\n")
    polygenius("run", study, "--out", study.parent / "out", "--no-book")
    return SimpleNamespace(study=study, out=study.parent / "out")


@pytest.fixture(scope="module")
def by_hand():
    """Runs all cells of a notebook in its own folder, after some edits, and gives it back."""
    with Kernel() as kernel:

        def run_all(path, *edits, **parameters):
            notebook = edited(path, *edits)
            moving = f"import os; os.chdir({str(path.parent)!r})"
            notebook.cells.insert(0, new_code_cell(moving))
            notebook = kernel.run(notebook, **parameters)
            del notebook.cells[0]
            return notebook

        yield run_all


def edited(path, *edits):
    notebook = nbformat.read(path, 4)
    for old, new in edits:
        [cell] = [cell for cell in notebook.cells if old in cell.source]
        cell.source = cell.source.replace(old, new)
    return notebook


def shown(notebook):
    return json.dumps([cell.get("outputs") for cell in notebook.cells])


def table(folder, name):
    return tsv.decode((folder / f"{name}.tsv").read_bytes())


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("trait", ["gout", "height"])
def test_the_notebooks_numbers_are_those_of_direct_calls(run, trait):
    settings = load_settings(run.study).trait(trait)
    cohort, exact = load_cohort(settings), run.out / "private" / trait / "exact"
    covariates = pg.with_splines(cohort.tuning, cohort.outcome, cohort.covariates)
    plan = {"covariates": covariates, "horizon": settings.horizon, "family": "family"}
    tuned = pg.tune(cohort.tuning, cohort.outcome, repeats=2, ensemble=True, **plan)
    pd.testing.assert_frame_equal(table(exact, "summary"), tuned.summary)
    pd.testing.assert_frame_equal(table(exact, "selection"), pg.choice(tuned).selection)

    models = [
        pg.fit_model(cohort.tuning, cohort.outcome, score=name, **plan)
        for name in (None, tuned.recommended)
    ]
    gain = tuned.family.accuracy.gain
    ours = pg.confirm(cohort.held_out, cohort.outcome, models).of(tuned.recommended, gain)
    theirs = table(exact, "held_out").set_index(["model", "metric", "stratum"])["estimate"]
    assert theirs[tuned.recommended, gain, "all"] == pytest.approx(ours["estimate"])


def test_statsmodels_and_lifelines_agree_with_the_library_on_every_page(run):
    verdicts = [
        cell.outputs[-1].data["text/plain"]
        for path in run.out.glob("notebooks/[!_]*/*.ipynb")
        for cell in nbformat.read(path, 4).cells
        if re.search(r"np\.(all|is)close", cell.source) and cell.get("outputs")
    ]
    assert verdicts == ["True"] * 5  # pages 03 and 04 of both traits, and gout's 02


def test_each_copy_has_one_cell_of_parameters_and_links_that_lead_somewhere(run):
    for path in run.out.glob("notebooks/[!_]*/*.ipynb"):
        cells = nbformat.read(path, 4).cells
        assert len([cell for cell in cells if re.search("(?m)^trait = ", cell.source)]) == 1
        data = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
        prose = [cell.source for cell in cells if cell.cell_type == "markdown"]
        prose += [each.get("text/markdown", "") + each.get("text/html", "") for each in data]
        for link in re.findall(r'(?:\]\(|href=")([^")#]+)', "\n".join(prose)):
            assert (path.parent / link).is_file(), (path, link)


def test_another_trait_in_the_parameters_gives_that_trait(run, by_hand):
    for name in ("05_best_score", "03_base_metrics"):
        page = run.out / "notebooks" / "gout" / f"{name}.ipynb"
        output = shown(by_hand(page, ("trait = 'gout'", "trait = 'height'")))
        assert "height" in output and "R\\u00b2" in output and "gout" not in output


def test_a_page_run_by_hand_reaches_later_pages_and_not_the_results(run, by_hand):
    pages, own = run.out / "notebooks" / "gout", run.out / "private" / "gout" / "by_hand"
    before = files(run.out / "results")
    by_hand(pages / "04_score_metrics.ipynb", ("repeats=analysis.repeats", "repeats=1"))
    assert set(table(own / "results", "split_metrics")["repeat"]) == {1}

    covariates = re.search(r"covariates=\w+", (pages / "01_setup.ipynb").read_text())[0]
    by_hand(pages / "01_setup.ipynb", (covariates, "covariates=['age']"), ("folds=s", "folds=4,#"))
    assert "Running 07_held_out.ipynb first" in shown(by_hand(pages / "10_paper.ipynb"))
    methods = (own / "results" / "methods.txt").read_text()
    assert "base model of age, by" in methods and "4-fold" in methods

    refit = "model = analysis.fit(cohort.tuning, model.name, covariates=['sex'])\nparagraph ="
    by_hand(pages / "10_paper.ipynb", ("paragraph =", refit))
    methods = (own / "results" / "methods.txt").read_text()
    assert "in turn to a base model of age, by" in methods
    assert "final model was built on a base model of sex" in methods
    assert files(run.out / "results") == before


def test_running_and_saving_or_another_spelling_of_the_study_outdates_nothing(run, by_hand):
    page = run.out / "notebooks" / "height" / "06_plots.ipynb"
    notebook = by_hand(page)
    notebook.cells.append(new_code_cell())  # as Shift-Enter leaves it
    nbformat.write(notebook, page)
    output = polygenius("run", "../study.yml", "--out", ".", "--no-book", cwd=run.out)
    assert output.count("up to date") == 2


@pytest.mark.parametrize(
    ("edits", "given"),
    [([], {"triat": "height"}), ([("overrides = None", "overrides = None\ntraits = 'x'")], {})],
)
def test_a_misspelt_parameter_is_an_error(run, by_hand, edits, given):
    with pytest.raises(pg.PolyGeniusError, match="Did you mean 'trait'"):
        by_hand(run.out / "notebooks" / "gout" / "06_plots.ipynb", *edits, **given)


def test_edited_owned_and_added_pages_are_in_the_book(run, tmp_path):
    ours = copy_of(run, tmp_path / "study")
    own, chapter = ours.study.parent / "notebooks", ours.out / "book" / "traits" / "height"
    polygenius("notebooks", own)
    plots = own / "06_plots.ipynb"
    nbformat.write(edited(plots, ("Which methods make", "Ours: which methods make")), plots)
    assert "Left as they were" in polygenius("notebooks", ours.study.parent)
    opening = "from polygenius_lib.pipeline import open_trait\nrun = open_trait()"
    cells = [new_markdown_cell("# More on this trait"), new_code_cell(opening)]
    cells.append(new_code_cell("print(run.name, run.load('tuned').scores)"))
    nbformat.write(new_notebook(cells=cells), own / "06b_more.ipynb")
    setup = ours.out / "notebooks" / "height" / "01_setup.ipynb"
    covariates = re.search(r"covariates=\w+", setup.read_text())[0]
    changes = (covariates, "covariates=['sex']"), ("repeats=s", "repeats=1,#")
    nbformat.write(edited(setup, *changes), setup)

    command = "run", ours.study, "--out", ours.out, "--trait", "height"
    assert "using your edits to" in polygenius(*command)
    assert "Ours: which methods" in (chapter / "06_plots.html").read_text()
    added = (chapter / "06b_more.html").read_text()
    assert "More on height" in added and "height.1.lassosum" in added and "height.2." not in added
    answer = (chapter / "answer.html").read_text()
    assert "The base model has sex." in answer and "is the study" in answer
    results = ours.out / "results" / "height"
    assert "base model of sex" in (results / "methods.txt").read_text()
    assert json.loads((results / "record.json").read_text())["analysis"]["covariates"] == ["sex"]
    assert "fold_2" not in pd.read_parquet(ours.out / "private" / "height" / "cohort.parquet")
    assert "up to date" in polygenius(*command, "--no-book")
    assert not list(ours.out.rglob("*.edited-*"))


@pytest.mark.parametrize("page", sources.listed("notebooks")[1:], ids=lambda page: Path(page).stem)
def test_visible_code_is_plain_and_no_analysis_hides_in_a_removed_cell(page):
    for cell in nbformat.read(page, 4).cells:
        if any(tag.startswith("remove") for tag in cell.metadata.get("tags", [])):
            assert not re.search(r"\b(pg\.\w+|evaluate\.\w+|analysis\.fit)\(", cell.source)
        elif cell.cell_type == "code":
            assert not re.search(r"partial|cached|^if |^def ", cell.source, re.MULTILINE)


def test_two_kernels_give_the_results_of_one(run, tmp_path):
    always = "from polygenius_lib.pipeline.running import traits; traits.PEOPLE_FOR_TWO_KERNELS = 0"
    arguments = ["run", run.study, "--out", tmp_path, "--no-book", "--trait", "gout", "--jobs", "2"]
    subprocess.run([sys.executable, "-c", f"{always}\n{COMMAND}", *arguments], check=True)
    for folder in ("results/gout", "private/gout/exact"):
        names = [path.name for path in (run.out / folder).glob("*.tsv")]
        assert sorted(names) == sorted(path.name for path in (tmp_path / folder).glob("*.tsv"))
        for name in (name.removesuffix(".tsv") for name in names):
            pd.testing.assert_frame_equal(
                *(table(out / folder, name) for out in (run.out, tmp_path))
            )
