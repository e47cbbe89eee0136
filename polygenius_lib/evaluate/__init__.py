"""Questions about scores, one file each."""

from polygenius_lib.evaluate.association import association
from polygenius_lib.evaluate.compare import compare
from polygenius_lib.evaluate.incremental import incremental
from polygenius_lib.evaluate.performance import performance
from polygenius_lib.evaluate.profile import profile
from polygenius_lib.evaluate.redundancy import redundancy
from polygenius_lib.evaluate.result import Evaluation
from polygenius_lib.evaluate.select import select
from polygenius_lib.evaluate.stratification import stratification

__all__ = [
    "Evaluation",
    "association",
    "compare",
    "incremental",
    "performance",
    "profile",
    "redundancy",
    "select",
    "stratification",
]
