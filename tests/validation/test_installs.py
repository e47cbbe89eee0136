"""Each way to install, away from the checkout and read-only, builds the demo's whole book.

These need a package index. The git URL and environment.yml take the last commit.
"""

import os
import shutil
import subprocess
import sys

import pytest

from polygenius_lib.locations import sources_folder
from polygenius_lib.pipeline.storage import sources

pytestmark = pytest.mark.slow

CHECKOUT = sources_folder()
PINS = ("--constraint", CHECKOUT / "requirements.txt")


def call(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended


def from_wheel(prefix, scratch):
    """Without the pins, as someone who has only the wheel installs it."""
    call(sys.executable, "-m", "venv", prefix)
    call(prefix / "bin" / "pip", "wheel", "--no-deps", "--wheel-dir", scratch, CHECKOUT)
    call(prefix / "bin" / "pip", "install", *scratch.glob("*.whl"))


def from_git(prefix, scratch):
    call(sys.executable, "-m", "venv", prefix)
    call(prefix / "bin" / "pip", "install", *PINS, f"git+{CHECKOUT.as_uri()}")


def from_environment_file(prefix, scratch):
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        pytest.skip("There is no micromamba, mamba or conda on the PATH.")
    call("git", "clone", CHECKOUT, scratch)
    file = scratch / "environment.yml"
    call(conda, "env", "create", "--yes", "--prefix", prefix, "--file", file, cwd=scratch)


def state(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("install", [from_wheel, from_git, from_environment_file])
def test_the_demo_builds_the_whole_book_and_writes_nothing_in_the_install(install, tmp_path):
    prefix, scratch, home = (tmp_path / name for name in ("prefix", "scratch", "home"))
    install(prefix, scratch)
    shutil.rmtree(scratch, ignore_errors=True)
    home.mkdir()
    before = state(prefix)  # root may write whatever the modes say, so this is compared too
    [package] = {path.resolve() for path in prefix.glob("lib/*/site-packages/polygenius_lib")}
    call("chmod", "-R", "a-w", package)
    try:
        bare = {"HOME": str(home), "PATH": os.defpath, "PYTHONDONTWRITEBYTECODE": "1"}
        ended = call(prefix / "bin" / "polygenius", "demo", cwd=home, env=bare)
        assert ended.stderr == "" and state(prefix) == before
    finally:
        call("chmod", "-R", "u+w", package)
        shutil.rmtree(prefix)

    book = home / "polygenius-demo" / "book"
    expected = [page.relative_to(CHECKOUT / "book") for page in sources.listed("book")]
    assert [page for page in expected if not (book / page).with_suffix(".html").exists()] == []
    shown = {page.stem for page in book.glob("traits/*/*.html")}
    assert {page.stem for page in sources.listed("notebooks")} <= shown
    assert "<img" in (book / "lessons" / "02_winners_curse.html").read_text()
