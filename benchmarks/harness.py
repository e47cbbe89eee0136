"""What every benchmark shares."""

import resource
import sys
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple


class Measurement(NamedTuple):
    what: str
    value: float
    unit: str
    target: str = ""


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    """The shortest wall-clock time of ``work`` in so many rounds."""
    times = []
    for _ in range(rounds):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)


def peak_gigabytes(who: int = resource.RUSAGE_SELF) -> float:
    """The most memory that this process (or its largest child) has held."""
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
