"""The study file, ``study.yml``. Nothing here imports a numerical library."""

from polygenius_lib.settings.loading import load_settings
from polygenius_lib.settings.schema import StudySettings, TraitSettings
from polygenius_lib.settings.template import TEMPLATE

__all__ = ["TEMPLATE", "StudySettings", "TraitSettings", "load_settings"]
