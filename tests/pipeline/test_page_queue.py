"""Which pages may run side by side."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from polygenius_lib.pipeline.running.page_queue import PageQueue
from polygenius_lib.pipeline.storage import sources
from polygenius_lib.pipeline.storage.sources import Source


def page(code, origin="built in"):
    return Source(new_notebook(cells=[new_code_cell(code)]), origin)


TUNE, USE, OTHER = page("run.hand_on(tuned=1)"), page('run.load("tuned")'), page("1")


def test_a_page_waits_for_its_step_and_not_for_the_end_of_its_page(tmp_path):
    queue = PageQueue({"tune": TUNE, "use": USE, "other": OTHER, "last": OTHER}, tmp_path)
    assert [queue.take(), queue.take()] == ["tune", "other"]
    (tmp_path / "tuned.json").touch()
    assert [queue.take(), queue.take(), queue.take()] == ["use", "last", None]


def test_a_step_that_is_never_handed_on_holds_up_nothing_once_its_page_ends(tmp_path):
    queue = PageQueue({"tune": TUNE, "use": USE, "other": OTHER}, tmp_path)
    queue.finish(queue.take())
    assert queue.take() == "use"


def test_a_users_page_runs_alone(tmp_path):
    queue = PageQueue({"a": OTHER, "own": page("1", "the study's own"), "c": OTHER}, tmp_path)
    with ThreadPoolExecutor(1) as pool:
        running = queue.take()
        for expected in ("own", "c"):
            waiting = pool.submit(queue.take)
            with pytest.raises(TimeoutError):
                waiting.result(0.15)
            queue.finish(running)
            running = waiting.result()
            assert running == expected


def test_after_an_error_no_page_starts(tmp_path):
    queue = PageQueue({"tune": TUNE, "use": USE}, tmp_path)
    with ThreadPoolExecutor(1) as pool:
        queue.take()
        waiting = pool.submit(queue.take)
        with pytest.raises(ZeroDivisionError), queue.emptied_on_error():
            print(1 / 0)
        assert waiting.result() is None


def test_the_built_in_pages_name_each_step_that_they_load():
    for path in sources.listed("notebooks"):
        for arguments in re.findall(
            r"run\.load\((.*?)\)", "".join(sources.read(path, "built in").code)
        ):
            assert re.fullmatch(r'("\w+"(, )?)+', arguments), path.name
