"""Cross-validation, choosing a score, and the one test of that choice in held-out people."""

from polygenius_lib.tuning.choosing import Choice, choice
from polygenius_lib.tuning.fitting import fit_model
from polygenius_lib.tuning.held_out import Confirmed, confirm
from polygenius_lib.tuning.risk_model import RiskModel
from polygenius_lib.tuning.tuned import Tuned
from polygenius_lib.tuning.tuner import tune

__all__ = ["Choice", "Confirmed", "RiskModel", "Tuned", "choice", "confirm", "fit_model", "tune"]
