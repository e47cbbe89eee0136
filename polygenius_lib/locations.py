"""Where PolyGenius finds its own pages, and where it may write outside an output folder."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent
BUNDLED = "bundled"
CACHE_VARIABLE = "POLYGENIUS_CACHE"


def cache_folder() -> Path:
    """The user's folder for compiled code and executed lessons. It never holds a study's data.

    It is ``$POLYGENIUS_CACHE``, or else the platform's usual place. Where that cannot be written,
    as on some compute nodes, a temporary folder serves this process and its children.
    """
    folder = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("polygenius")).absolute()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        os.environ[CACHE_VARIABLE] = tempfile.mkdtemp(prefix="polygenius-")
        return Path(os.environ[CACHE_VARIABLE])
    return folder


def sources_folder() -> Path:
    """The folder with ``notebooks/``, ``book/`` and ``_toc.yml``: in the wheel, or the checkout."""
    bundled = PACKAGE / BUNDLED
    return bundled if bundled.is_dir() else PACKAGE.parent
