"""Users' files, as their tools wrote them, into a cohort."""

from polygenius_lib.inputs.check import Report, check_study
from polygenius_lib.inputs.loading import load_cohort
from polygenius_lib.inputs.reader import Reader
from polygenius_lib.inputs.scores import read_scores

__all__ = ["Reader", "Report", "check_study", "load_cohort", "read_scores"]
