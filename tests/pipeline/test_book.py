"""One whole book, from the real notebooks and lessons, on a study made to leak and to break it."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from urllib.parse import quote, unquote, urlparse

import pandas as pd
import pytest
import yaml

from polygenius_lib import simulate
from polygenius_lib.locations import sources_folder
from polygenius_lib.pipeline.storage import tsv
from tests.pipeline.sandbox import COMMAND

# Long enough not to turn up by chance in the bytes of a figure.
ID_MARK, FAMILY_MARK, DATE_MARK, VALUE_MARK = "ZQXJZQXJ", "KVWYKVWY", "2007-03-19", "212.345"
TIME_TO_EVENT, CONTINUOUS, BINARY, FAILING = "gout", "<b>x</b> $a$ {{x}}", "../Gout", "=1+1"
SCORES = ["<i>y</i>", "$\\b$ {{y}}", "=2+2", "[a](b.md) *c*"]
TITLE = "<u>Ours</u> & {{theirs}}"


def write_marked_study(folder):
    biobank = simulate.biobank(3000, scores=4, traits=["gout", "height"])
    people = biobank.participants.assign(site="north")
    people["family"] = FAMILY_MARK + people["family"]
    people["tall"] = (people["height"] > 175).astype(int)
    people.loc[people.index[::3], "site"] = "south"
    people.loc[people.index[10:16], "site"] = "island"  # a stratum of a few people
    people.loc[people.index[20], ["recruited", "height"]] = pd.Timestamp(DATE_MARK), 212.345
    tables = {
        "people": people,
        "records": biobank.diagnoses["gout"],
        "gout": biobank.scores["gout"].set_axis(SCORES, axis=1),
        "height": biobank.scores["height"].set_axis(SCORES, axis=1),
        "twice": biobank.scores["height"].iloc[[*range(3000), 5]],  # the error quotes an id
    }
    for name, table in tables.items():
        table.rename(index=lambda each: f"{ID_MARK}{each}").to_csv(folder / f"{name}.csv")
    (folder / "withdrawn.txt").write_text(f"{ID_MARK}{people.index[30]}\n")
    settings = {
        "title": TITLE,
        "participants": str(folder / "people.csv"),
        "withdrawn": "withdrawn.txt",
        "covariates": ["age", "sex", "site"],
        "strata": ["site"],
        "family": "family",
        "tuning": {"repeats": 2},
        "follow_up": {"start": "recruited", "end": "2022-10-31", "death": "death_date"},
        "traits": {
            TIME_TO_EVENT: {
                "scores": "gout.csv",
                "diagnoses": "records.csv",
                "ancestry": "ancestry",
            },
            CONTINUOUS: {"scores": "height.csv", "outcome": "height"},
            BINARY: {"scores": "height.csv", "outcome": "tall", "ensemble": False},
            FAILING: {"scores": "twice.csv", "outcome": "height"},
        },
    }
    (folder / "study.yml").write_text(yaml.safe_dump(settings, sort_keys=False))
    return folder / "study.yml"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secret-folder")
    command = [sys.executable, "-c", COMMAND, "run", write_marked_study(folder), "--out", "out"]
    hostile = os.environ | {"MPLBACKEND": "Agg"}  # would silently drop every figure
    ended = subprocess.run(command, cwd=folder, env=hostile, capture_output=True, text=True)
    assert ended.returncode == 1 and ID_MARK in ended.stderr, ended.stderr
    assert ended.stderr.endswith(f"Not finished: {FAILING}. See above for why.\n"), ended.stderr
    (folder / "errors.txt").write_text(ended.stderr)
    return folder / "out"


def test_the_failing_trait_is_the_only_complaint(out):
    assert (out.parent / "errors.txt").read_text().splitlines()[1:-1] == []


def shared_files(out):
    return [path for name in ("book", "results") for path in (out / name).rglob("*.*")]


def readable(path):
    """A file's bytes, with whatever is compressed in it (as in a PDF) unpacked."""
    content = path.read_bytes()
    if path.suffix in (".pdf", ".inv"):
        for start in re.finditer(rb"(stream|zlib\.)\n(?=x)", content):
            content += zlib.decompressobj().decompress(content[start.end() :])
    return content


def test_no_shared_file_holds_an_id_a_date_a_value_or_a_path(out):
    assert ID_MARK in pd.read_parquet(next(out.rglob("cohort.parquet")))["id"][0]
    marks = [ID_MARK, FAMILY_MARK, DATE_MARK, "secret-folder", sys.prefix, sources_folder()]
    marks.append(hashlib.sha256((out.parent / "withdrawn.txt").read_bytes()).hexdigest())
    pattern = "|".join([*(re.escape(str(mark)) for mark in marks), rf"\b{VALUE_MARK}\b"])
    files = [path for path in shared_files(out) if path.is_file()]
    assert {".html", ".js", ".json", ".pdf", ".png", ".tsv"} <= {path.suffix for path in files}
    for path in files:
        drawn = path.suffix == ".pdf" or "_static" in path.parts  # any number may be a coordinate
        sought = pattern.rpartition("|")[0] if drawn else pattern
        assert not re.search(sought.encode(), readable(path), re.IGNORECASE), path


def test_no_shared_table_holds_a_small_count_or_a_formula(out):
    """Any column of whole numbers may count people, whatever its name, but for these few."""
    not_people = {
        "repeat",
        "fold",
        "group",
        "scores",
        "ties",
        "carriers",
        "percentile",
        "chance_best",
    }
    for path in (out / "results").rglob("*.tsv"):
        assert not re.search(r"(^|\t)[=@+]", path.read_text(), re.MULTILINE), path
        table = pd.read_csv(path, sep="\t", dtype=str)
        for name in table.columns.difference(not_people):
            assert not table[name].str.fullmatch(r"[1-4]( \(.*%\))?", na=False).any(), (path, name)
    flow = pd.read_csv(next(out.glob("results/gout*/flow.tsv")), sep="\t", index_col="step")
    assert flow.loc["Left out: withdrew", "people"] == "hidden"  # one person did
    for path in (out / "results").glob("*/diagnostics.tsv"):
        assert "island" not in set(tsv.decode(path.read_bytes())["stratum"])


def test_hostile_names_stay_text_and_inside_the_folder(out):
    assert len([path for path in (out / "results").iterdir() if path.name != "_overview"]) == 3
    assert [path.name for path in out.parent.iterdir() if path.is_dir()] == ["out"]
    for path in (out / "results").glob("*/summary.tsv"):
        assert set(SCORES) < set(tsv.decode(path.read_bytes())["model"])
    for path in (out / "book").rglob("*.html"):
        assert not re.search("<b>x|<i>y|<u>Ours|<em>c</em>", path.read_text()), path


def test_each_kind_of_trait_gets_its_own_pages_and_a_record(out):
    chapters = {
        json.loads(path.read_text())["trait"]: out / "book" / "traits" / path.parent.name
        for path in (out / "results").glob("*/record.json")
    }
    for trait, chapter in chapters.items():
        assert (chapter / "02_survival_setup.html").exists() == (trait == TIME_TO_EVENT)
        assert (chapter / "08_absolute_risk.html").exists() == (trait != CONTINUOUS)
    checksum = hashlib.sha256((out.parent / "gout.csv").read_bytes()).hexdigest()
    assert f"{checksum}  gout.csv" in (out / "book" / "record.html").read_text()


@pytest.mark.slow
def test_a_notebook_runs_alone_under_papermill_and_changes_no_result(out, tmp_path):
    before = {path: path.read_bytes() for path in (out / "results").rglob("*") if path.is_file()}
    for name, trait in (("04_score_metrics", TIME_TO_EVENT), ("02_survival_setup", CONTINUOUS)):
        command = [sys.executable, "-m", "papermill", sources_folder() / f"notebooks/{name}.ipynb"]
        command += [tmp_path / "out.ipynb", "-p", "study", out.parent / "study.yml"]
        subprocess.run([*command, "-p", "trait", trait, "-p", "out", out], check=True)
    assert [path for path, content in before.items() if path.read_bytes() != content] == []


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("There is no Chromium on the PATH, so the book is not opened in a browser.")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


INSPECT = """async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll("article details").forEach(each => each.open = true);
    const all = selector => [...document.querySelectorAll(selector)];
    return {
        overflow: document.documentElement.scrollWidth - innerWidth,
        links: all("a[href]").map(each => each.href),
        ids: all("[id]").map(each => each.id),
        images: all("article img").length,
        faultyImages: all("article img").filter(each => !each.naturalWidth || !each.alt).length,
        maths: all("article .math").length,
        rawMaths: all("article .math:not(:has(mjx-container)), article [data-mjx-error]").length,
        title: document.querySelector("article h1")?.firstChild.textContent,
    };
}"""


def local_path(address):
    return Path(unquote(urlparse(address).path))


def test_every_page_works_offline_on_a_phone(out, browser):
    book, requests, failed = out / "book", [], []
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("requestfailed", lambda request: failed.append(request.url))
    seen = {}
    for path in sorted(set(book.rglob("*.html")) - set(book.glob("_static/**/*"))):
        page.goto(path.as_uri())
        seen[path] = page.evaluate(INSPECT)
    assert not failed
    assert all(url.startswith((book.as_uri(), "data:")) for url in requests)
    for fault in ("overflow", "faultyImages", "rawMaths"):
        assert not [path for path, facts in seen.items() if facts[fault] > 0], fault
    assert all(sum(facts[count] for facts in seen.values()) > 10 for count in ("images", "maths"))
    assert {TIME_TO_EVENT, CONTINUOUS, BINARY, FAILING} < {
        facts["title"] for facts in seen.values()
    }
    for path, facts in seen.items():
        for link in (link for link in facts["links"] if link.startswith("file:")):
            target, anchor = local_path(link), unquote(urlparse(link).fragment)
            assert target.is_file() and target.is_relative_to(book), (path, link)
            assert not anchor or anchor in seen[target]["ids"], (path, link)


def test_the_answer_is_on_the_first_screen_and_search_finds_a_trait(out, browser):
    page = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)
    page.goto((out / "book" / "index.html").as_uri())
    best = tsv.decode(next(out.glob("results/gout*/best.tsv")).read_bytes())["model"][0]
    assert page.locator("article").get_by_text(best).first.bounding_box()["y"] < 600
    assert TITLE in page.title() and TITLE in page.locator(".navbar-brand").first.inner_text()

    page.set_viewport_size({"width": 360, "height": 740})
    page.locator("button.search-button__button:visible").first.click()
    page.keyboard.type("gout\n")
    page.locator("#search-results a[href*='answer.html']").first.wait_for()
    page.goto(f"{(out / 'book' / 'search.html').as_uri()}?q={quote(CONTINUOUS)}")
    page.locator("#search-results .search-summary:not(:empty)").wait_for()
    assert not page.locator("#search-results b").count()


def test_search_finds_prs_and_takes_a_settings_name_to_its_row(out, browser):
    page, search = browser.new_page(offline=True), (out / "book" / "search.html").as_uri()
    page.goto(f"{search}?q=PRS")
    page.locator("#search-results a[href*='glossary.html']").first.wait_for()
    page.goto(f"{search}?q=min_cell")
    page.locator("#search-results .search-summary:not(:empty)").wait_for()
    page.locator("#search-results a").first.click()
    assert page.locator("tr:has(code:target)").inner_text().startswith("min_cell")
