"""What a run tells the notebooks that it executes. One that is opened by hand has no context."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from polygenius_lib.pipeline.storage.folders import replacing
from polygenius_lib.pipeline.storage.workspace import Workspace


@dataclass(frozen=True)
class RunContext:
    """The run's one copy of the settings, its trait, and where all gathers until it is published.

    The run holds the locks. Whatever a notebook's parameters say, this is what it opens.
    """

    workspace: Workspace
    trait: str | None
    scratch: Path
    current: ClassVar["RunContext | None"] = None

    def entering(self) -> str:
        """The code that makes this the context of a kernel."""
        path = self.scratch / "context.pickle"
        with replacing(path) as stream:  # which another kernel may be reading
            pickle.dump(self, stream)
        return f"from {__name__} import RunContext\nRunContext.enter({str(path)!r})"

    @classmethod
    def enter(cls, path: str) -> None:
        cls.current = pickle.loads(Path(path).read_bytes())
