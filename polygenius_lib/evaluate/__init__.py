"""Questions about scores, one file each."""

from polygenius_lib.evaluate.compare import compare
from polygenius_lib.evaluate.result import Evaluation

__all__ = ["Evaluation", "compare"]
