"""With no parameters, the repository's notebooks and its book are those of the demo."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from polygenius_lib.locations import sources_folder

pytestmark = pytest.mark.slow


def test_the_overview_runs_alone_and_jupyter_book_builds_the_demo_without_a_warning(tmp_path):
    def call(program, *arguments):
        environment = os.environ | {"POLYGENIUS_CACHE": str(tmp_path / "cache")}
        command = [Path(sys.executable).with_name(program), *arguments]
        subprocess.run(command, cwd=sources_folder(), env=environment, check=True)

    call("papermill", "notebooks/overview.ipynb", tmp_path / "overview.ipynb")
    assert "sbayesr" in (tmp_path / "overview.ipynb").read_text()
    call("jupyter-book", "build", ".", "--warningiserror", "--path-output", tmp_path)
    book = tmp_path / "_build" / "html"
    assert "simulated" in (book / "index.html").read_text()
    assert len(list(book.glob("traits/*/answer.html"))) == 5
