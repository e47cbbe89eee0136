"""The one place that sets numba's options."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock

from polygenius_lib.locations import cache_folder

# numba notices a change only in a function's own file, so the folder is named for all of them.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_CACHE = str(cache_folder() / "kernels" / sha256(_SOURCES).hexdigest()[:16])


def _compiler(fastmath: set[str]) -> Callable[[Callable[..., Any]], Any]:
    def compile_lazily(function: Callable[..., Any]) -> Any:
        others_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE
        try:
            # A callee that is not inlined exists twice, vectorised differently. A fresh compile
            # calls one copy and a load from the cache the other, and their sums round apart.
            options = {"nogil": True, "cache": True, "error_model": "numpy", "forceinline": True}
            dispatcher = numba.njit(function, fastmath=fastmath, **options)
        finally:
            numba.config.CACHE_DIR = others_cache
        compile_for = dispatcher.compile

        # Of two processes that start cold, one compiles and the other waits and loads.
        @global_compiler_lock
        def compile_once(signature: Any) -> Any:
            with FileLock(f"{_CACHE}/{function.__module__}.{function.__name__}.lock"):
                return compile_for(signature)

        dispatcher.compile = compile_once
        return dispatcher

    return compile_lazily


# Sums may be regrouped so that they vectorise. NaN and infinity pass through, but np.isfinite is
# always true: numba writes it as x − x, which regrouping cancels.
kernel = _compiler({"reassoc", "contract", "nsz"})
# Operations stay in the order written, though a multiply may fuse with an add.
ordered_kernel = _compiler({"contract", "nsz"})
# Every element is rounded alike, wherever it falls in a vector: equal rows give equal bits.
exact_kernel = _compiler({"nsz"})
