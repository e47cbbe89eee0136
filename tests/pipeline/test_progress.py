import io

from rich.console import Console

from polygenius_lib.pipeline import progress
from polygenius_lib.pipeline.progress import Progress, Work


def test_time_left_follows_the_pace_so_far_and_is_withheld_once_overrun(monkeypatch):
    clock, log = [0.0], io.StringIO()
    monkeypatch.setattr(progress, "monotonic", lambda: clock[0])
    shown = Progress(Console(file=log, force_terminal=False))
    for clock[0] in (20, 21, 80, 500):  # a tenth of the effort took 20 s
        shown.update(left=Work(3, 90), total=Work(5, 100))
    assert [line.strip() for line in log.getvalue().splitlines()] == [
        "2 of 5 pages, about 3 min left",
        "2 of 5 pages, about 2 min left",
        "2 of 5 pages, still at work",
    ]
