"""Share the CPUs, or a Dask cluster, among the traits and lessons that must be executed."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.pipeline import lessons
from polygenius_lib.pipeline.fingerprints import library_key
from polygenius_lib.pipeline.progress import Progress
from polygenius_lib.pipeline.traits import Plan, given_cpus, prepare_traits, run_trait
from polygenius_lib.pipeline.workspace import Workspace

POLL_SECONDS = 0.25
CONNECT_SECONDS = 10
CELLS_AT_ONCE = 5e8  # people times scores, over the traits that run side by side: 4 GB of scores


def execute(
    workspace: Workspace,
    names: list[str],
    jobs: int | None,
    with_lessons: bool,
    scheduler: str | None,
    progress: Progress,
) -> dict[str, PolyGeniusError]:
    """Check all these traits, then run those that pass. Gives the error of each other."""
    failures = {}

    def fail(name: str, error: PolyGeniusError) -> None:
        failures[name] = error
        progress.fail(f"{name} failed: {error}")

    with ExitStack() as stack:
        cluster = stack.enter_context(_cluster(scheduler)) if scheduler else None
        progress.begin(f"Reading the inputs of {len(names)} trait{'s' * (len(names) > 1)}")
        if cluster:
            prepared = cluster.submit(prepare_traits, workspace, names, jobs).result()
        else:
            prepared = prepare_traits(workspace, names, jobs)
        plans = {name: plan for name, plan in prepared.items() if isinstance(plan, Plan)}
        for name, error in prepared.items():
            if isinstance(error, PolyGeniusError):
                fail(name, error)
        if not plans:
            return failures

        cpus = jobs or given_cpus()
        room = int(CELLS_AT_ONCE // max(plan.cells for plan in plans.values()))
        at_once = 1 if cluster else max(1, min(cpus, room))
        local = ThreadPoolExecutor(at_once)
        stack.callback(local.shutdown, wait=False, cancel_futures=True)

        progress.begin("Executing the notebooks")
        unread = lessons.unexecuted() if with_lessons else []
        # Lessons start first, and whoever runs out of traits then helps with the rest of them.
        teaching = [local.submit(lessons.execute_pages, wait=False)] if unread else []
        running = {
            (cluster or local).submit(
                run_trait, workspace, name, jobs if cluster else threads
            ): name
            for name, threads in zip(plans, share_cpus(cpus, at_once, len(plans)), strict=True)
        }
        teaching += [local.submit(lessons.execute_pages, wait=False) for _ in teaching]

        def pages_done() -> int:
            return sum(path.exists() for path in unread) + sum(
                workspace.trait(name).notebooks_executed()
                if not future.done()
                else plans[name].notebooks
                for future, name in running.items()
            )

        total = len(unread) + sum(plan.notebooks for plan in plans.values())
        for future in _as_completed(
            [*running, *teaching], lambda: progress.update(pages_done(), total)
        ):
            if future in running:  # a lesson that failed is tried again, and named, by the book
                try:
                    _result(future)
                    progress.say(f"{running[future]}: done")
                except PolyGeniusError as error:
                    fail(running[future], error)
    return failures


def share_cpus(cpus: int, at_once: int, traits: int) -> list[int]:
    """The threads of each trait in turn. The last few, with fewer beside them, get more.

    >>> share_cpus(8, 4, 6)
    [2, 2, 2, 2, 4, 4]
    """
    return [cpus // min(at_once, traits - place + place % at_once) for place in range(traits)]


def _as_completed(futures: list[Future[None]], tick: Callable[[], None]) -> Iterator[Future[None]]:
    pending = set(futures)
    while pending:
        done, pending = wait(pending, POLL_SECONDS)
        yield from done
        tick()


def _result(future: Future[None]) -> None:
    error = future.exception()
    if type(error).__name__ == "KilledWorker":  # Dask is optional, so its class is not imported
        raise PolyGeniusError(
            "Every worker that took it died, most often for want of memory. Give them more."
        )
    future.result()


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
