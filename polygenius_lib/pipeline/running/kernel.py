"""A private Jupyter kernel that runs notebook after notebook through papermill.

Starting Python and loading the library takes longer than most notebooks do, so one kernel serves
many. Its names are forgotten in between, so that no notebook can lean on another.
"""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from threading import get_ident
from typing import Any, Self

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.pipeline.notebook.context import RunContext

# The pipe closes when the parent ends, however it ends; the kernel must not outlive it.
LAUNCH = """
import gc, os, shutil, sys, threading
gc.set_threshold(20_000)  # imports and figures make many objects, and few of them are garbage
def end_with_parent(folder=os.path.dirname(sys.argv[2])):
    os.read(0, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
threading.Thread(target=end_with_parent, daemon=True).start()
from ipykernel.kernelapp import launch_new_instance
launch_new_instance(argv=["--HistoryManager.enabled=False", *sys.argv[1:]])
"""
RESET = "from polygenius_lib.pipeline.notebook.display import start_afresh\nstart_afresh()"
EXPLAIN = (
    "from polygenius_lib.pipeline.notebook.display import print_last_error\nprint_last_error()"
)
WHICH_APPLY = """
from polygenius_lib.pipeline.notebook.conditions import print_which_apply
print_which_apply({!r}, globals())
"""
LONGEST_TEMPORARY = 60  # characters: a socket's whole path may have about 100
START_SECONDS = 600  # a network file system can take minutes over the imports
ENVIRONMENT = {
    # The library shares work among its own threads, in a way that changes no digit.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_CPU_COUNT": "1",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    # glibc would give each freed column back to the system, and take as long to get another.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}
THREADS = "import os\nos.environ['LOKY_MAX_CPU_COUNT'] = '{}'"
PRELOAD = (
    "--InteractiveShellApp.exec_lines=import polygenius_lib.pipeline.notebook.session, "
    "polygenius_lib.report.findings, formulaic, lifelines, seaborn, statsmodels.api"
)


class Kernel:
    """A kernel of this very Python, which starts when first used and ends with its ``with``."""

    def __init__(self) -> None:
        self._reset = RESET
        self._cleanup = ExitStack()
        self.manager: Any = None
        self.client: Any = None

    def __enter__(self) -> Self:
        self._owner = get_ident()  # a thread may take over a kernel that another has started
        return self

    def __exit__(self, *error: object) -> None:
        if self._owner == get_ident():
            self._cleanup.close()

    def preload(self) -> None:
        """Start now, and import what a trait's pages need while the caller does something else."""
        self._start(PRELOAD)

    def serve(self, context: RunContext, threads: int) -> None:
        """Run all later notebooks in this context, on so many threads. Returns once it is ready."""
        self._reset = "\n".join([THREADS.format(threads), context.entering(), RESET])
        self.run(_of_code("import polygenius_lib.pipeline.notebook.session"))

    def run(self, notebook: NotebookNode, **parameters: object) -> NotebookNode:
        """The notebook, executed with ``parameters`` and nothing left over from the last one."""
        if self.manager is None:
            self._start()
        try:
            self._execute(_of_code(self._reset))
            return self._execute(notebook, parameters)
        except papermill.PapermillExecutionError as error:
            raise self._explain(error) from None
        except DeadKernelError:
            raise PolyGeniusError(
                "The Python process that ran its notebooks was killed, most often for want of "
                "memory. Run again with more memory or fewer --jobs; finished steps are kept.",
                "its process was killed",
            ) from None

    def apply_to(self, cells: Sequence[NotebookNode]) -> list[bool]:
        """Whether the condition of each of these cells held in the notebook that has just run."""
        return self._printed(WHICH_APPLY.format([cell.source for cell in cells])) if cells else []

    def _printed(self, code: str) -> Any:
        try:
            return json.loads(self._execute(_of_code(code)).cells[0].outputs[0].text)
        except papermill.PapermillExecutionError as error:
            raise NotebookFault(f"{error.ename}: {error.evalue}", str(error)) from None

    def _start(self, *arguments: str) -> None:
        too_long = os.name == "posix" and len(os.fsencode(gettempdir())) > LONGEST_TEMPORARY
        scratch = TemporaryDirectory(prefix="polygenius-", dir="/tmp" if too_long else None)
        folder = Path(self._cleanup.enter_context(scratch))
        (folder / "empty").mkdir()
        # Sockets in a private folder are closed to the machine's other users, unlike ports.
        local = {"transport": "ipc", "ip": str(folder / "socket")} if os.name == "posix" else {}
        self.manager = _OwnPython(connection_file=str(folder / "kernel.json"), **local)
        run_sync(self.manager.start_kernel)(
            cwd=str(folder / "empty"),
            env=os.environ | ENVIRONMENT | {"IPYTHONDIR": str(folder)},
            extra_arguments=list(arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._cleanup.callback(self._stop)

    def _stop(self) -> None:
        if self.client is not None:
            self.client.stop_channels()
        with suppress(RuntimeError):  # it has died already
            run_sync(self.manager.shutdown_kernel)(now=True)
        self.manager = self.client = None

    def _execute(self, notebook: NotebookNode, parameters: object = None) -> NotebookNode:
        return papermill.execute_notebook(
            notebook,
            None,
            parameters,
            engine_name=__name__,
            kernel_name="python3",
            language="python",
            progress_bar=False,
            kernel=self,
        )

    def _explain(self, error: papermill.PapermillExecutionError) -> Exception:
        """The error that the kernel raised, as an error of this process."""
        facts = self._printed(EXPLAIN)
        if facts["kind"]:
            return PolyGeniusError(error.evalue, facts["kind"])
        if facts["errno"]:
            return OSError(facts["errno"], os.strerror(facts["errno"]), facts["filename"])
        return NotebookFault(f"{error.ename}: {error.evalue}", error.source + facts["traceback"])


class NotebookFault(Exception):
    """A cell failed in a way that the user cannot mend: a summary, and then the traceback."""


class _OwnPython(AsyncKernelManager):
    """Ignores installed kernel specs, of which the user's own ``python3`` would win."""

    @property
    def kernel_spec(self) -> KernelSpec:
        return KernelSpec(argv=[sys.executable, "-c", LAUNCH, "-f", "{connection_file}"])


class _SharedKernelEngine(Engine):
    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, **options: Any) -> None:
        kernel = options["kernel"]
        client = PapermillNotebookClient(
            nb_man, km=kernel.manager, startup_timeout=START_SECONDS, iopub_timeout=START_SECONDS
        )
        client.kc = kernel.client = kernel.client or client.start_new_kernel_client()
        client.execute()


def _of_code(code: str) -> NotebookNode:
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])


papermill_engines.register(__name__, _SharedKernelEngine)
