"""Running kernels side by side, with results that do not depend on the number of threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Generic, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from polygenius_lib.errors import PolyGeniusError

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_THREADS = 20_000  # people
_controller = cache(ThreadpoolController)


class lazy(Generic[Result]):
    """``functools.cached_property`` without Python 3.11's lock, which all instances would share."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        return instance.__dict__.setdefault(self._compute.__name__, self._compute(instance))


def single_threaded_blas() -> AbstractContextManager[Any]:
    """BLAS rounds differently with each number of threads, so hold it to one."""
    return _controller().limit(limits=1, user_api="blas")


def jobs_for(people: int, jobs: int | None = None) -> int | None:
    """``jobs``, or 1 among so few people that threads would only wait for each other."""
    return jobs if people > _WORTH_THREADS else 1


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """``function`` of each item, in order. ``jobs=None`` uses the CPUs that this job was given.

    Few results wait at any time, so memory does not grow with the number of items.
    """
    if jobs is not None and jobs < 1:
        raise PolyGeniusError(f"`jobs` must be 1 or more, or None for every CPU, not {jobs}.")
    jobs = jobs or joblib.cpu_count()
    with single_threaded_blas():
        if jobs == 1:
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(jobs)
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > jobs + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
