"""Share the CPUs, or a Dask cluster, among the traits and lessons that must be executed."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.pipeline.book import lessons
from polygenius_lib.pipeline.running.kernel import Kernel
from polygenius_lib.pipeline.running.progress import Progress, Work
from polygenius_lib.pipeline.running.traits import Workload, given_cpus, prepare_traits, run_trait
from polygenius_lib.pipeline.storage.fingerprints import library_key
from polygenius_lib.pipeline.storage.workspace import Workspace

POLL_SECONDS = 0.25
CONNECT_SECONDS = 10
SCORES_HELD = 1000  # of a larger catalogue, the rest stay on disk
CELLS_AT_ONCE = 500_000_000  # people times scores of the traits that run side by side: 4 GB
# Rough efforts, beside 1 for a page of a small study. They serve only to tell the time left.
LESSON_EFFORT, PERSON_EFFORT, TUNING_EFFORT = 3, 4e-6, 4e-8


class Schedule:
    """Checks all the traits that it is given, then runs those that pass.

    ``jobs`` is the number of CPUs: in all, or for each trait on a cluster. The ``first`` trait
    gets a kernel that may have been started already.
    """

    def __init__(
        self, workspace: Workspace, jobs: int | None, progress: Progress, first: Kernel
    ) -> None:
        self.workspace, self.jobs, self.progress, self._first = workspace, jobs, progress, first
        self.plans: dict[str, Workload] = {}
        self.failures: dict[str, PolyGeniusError] = {}

    def execute(self, names: list[str], with_lessons: bool, scheduler: str | None) -> None:
        with _cluster(scheduler) if scheduler else nullcontext() as cluster:
            self._prepare(names, cluster)
            if self.plans:
                self._run(lessons.unexecuted() if with_lessons else [], cluster)

    def _prepare(self, names: list[str], cluster: Executor | None) -> None:
        self.progress.begin("Reading the inputs")
        arguments = self.workspace, names, self.jobs
        if cluster:
            prepared = _result(cluster.submit(lambda: list(prepare_traits(*arguments))))
        else:
            os.environ["LOKY_MAX_CPU_COUNT"] = str(self.jobs or given_cpus())  # for the readers
            prepared = prepare_traits(*arguments)
        for name, plan in prepared:
            if isinstance(plan, PolyGeniusError):
                self._fail(name, plan)
            else:
                self.plans[name] = plan
                scores = f"{plan.scores:,} score{'s' * (plan.scores > 1)}"
                self.progress.say(f"{name}: {plan.people:,} people, {scores}")

    def _run(self, unexecuted: list[Path], cluster: Executor | None) -> None:
        self.progress.begin("Executing the notebooks")
        cpus = self.jobs or given_cpus()
        largest = max(plan.people * min(plan.scores, SCORES_HELD) for plan in self.plans.values())
        at_once = 1 if cluster else max(1, min(cpus, CELLS_AT_ONCE // largest))
        shares = share_cpus(cpus, at_once, len(self.plans))
        total = self._work_left(self.plans, unexecuted, shares[0])
        local = ThreadPoolExecutor(at_once)
        try:
            # Lessons start first, and whoever runs out of traits then helps with the rest of them.
            # One that fails is tried again, and named, when the book is built.
            teaching = [local.submit(lessons.execute_pages, wait=False)] if unexecuted else []
            running: dict[Future[Any], str] = {}
            for name, threads in zip(self.plans, shares, strict=True):
                kernel = None if running else self._first
                means = (self.jobs, None) if cluster else (threads, kernel)
                running[(cluster or local).submit(run_trait, self.workspace, name, *means)] = name
            teaching += [local.submit(lessons.execute_pages, wait=False) for _ in teaching]
            pending: set[Future[Any]] = {*running, *teaching}
            while pending:
                done, pending = wait(pending, POLL_SECONDS)
                for future in done & running.keys():
                    self._finish(running.pop(future), future)
                left = self._work_left(running.values(), unexecuted, shares[0])
                self.progress.update(left, total)
        finally:
            local.shutdown(wait=False, cancel_futures=True)

    def _work_left(self, names: Iterable[str], lesson_files: list[Path], threads: int) -> Work:
        pages = sum(not path.exists() for path in lesson_files)
        effort = float(pages * LESSON_EFFORT)
        for trait in map(self.workspace.trait, names):
            notebooks, people, scores = self.plans[trait.name]
            notebooks -= trait.notebooks_executed()
            pages += notebooks
            effort += notebooks * (1 + people * PERSON_EFFORT)
            if not any(trait.cache.glob("tune-*")):
                splits = trait.settings.tuning.folds * trait.settings.tuning.repeats
                effort += people * scores * splits * TUNING_EFFORT / threads
        return Work(pages, effort)

    def _finish(self, name: str, future: Future[Any]) -> None:
        try:
            edited = _result(future)
        except PolyGeniusError as error:
            self._fail(name, error)
        else:
            self.progress.say(f"{name}: done")
            for path in edited:
                self.progress.say(f"  You had changed an output. Your version is now {path}")

    def _fail(self, name: str, error: PolyGeniusError) -> None:
        self.failures[name] = error
        self.progress.fail(f"{name} failed: {error}")


def share_cpus(cpus: int, at_once: int, traits: int) -> list[int]:
    """The threads of each trait in turn. The last few, with fewer beside them, get more.

    >>> share_cpus(8, 4, 6)
    [2, 2, 2, 2, 4, 4]
    """
    return [cpus // min(at_once, traits - place + place % at_once) for place in range(traits)]


def _result(future: Future[Any]) -> Any:
    # Dask is optional, so the classes of its errors are not imported.
    fault = "CancelledError" if future.cancelled() else type(future.exception()).__name__
    if fault == "KilledWorker":
        raise PolyGeniusError(
            "Every worker that took the task died, most often for want of memory. Give them more."
        )
    if fault.endswith("CancelledError"):
        raise PolyGeniusError("The Dask cluster has gone. Run again to resume.")
    return future.result()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    """The Dask cluster at ``address``, as an executor like the local one."""
    try:
        from distributed import Client
    except ImportError:
        raise PolyGeniusError(
            "--scheduler needs Dask. Install it here and on the workers: pip install distributed"
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PolyGeniusError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that it printed "
            "when it started, such as tcp://HOST:8786."
        ) from None
    with client:
        if client.submit(library_key, pure=False).result() != library_key():
            raise PolyGeniusError(
                f"The workers at {address} have other versions of PolyGenius or its libraries. "
                "Start them afresh from this environment."
            )
        yield client.get_executor(pure=False)
