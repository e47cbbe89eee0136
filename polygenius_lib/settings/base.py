"""What all sections of the study file share: strict keys, short forms and paths."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    model_validator,
)

from polygenius_lib.errors import suggest


def as_list(given: Any) -> Any:
    return list(given) if isinstance(given, list | tuple) else [given]


def _beside_study_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or Path()) / path.expanduser()


Item = TypeVar("Item")
Several = Annotated[list[Item], BeforeValidator(as_list)]
InputPath = Annotated[Path, AfterValidator(_beside_study_file)]


class Section(BaseModel):
    """A mapping of the study file. The text under each field becomes its entry in the manual."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )
    short_for: ClassVar[str | None] = None  # the key that a bare value stands for

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, given: Any) -> Any:
        if cls.short_for and isinstance(given, str | Path):
            return {cls.short_for: given}
        if not isinstance(given, dict):
            return given
        # Pydantic reports the value of an unknown key, so the suggestion travels as that value.
        return {
            key: value if key in cls.model_fields else cls._nearest(key)
            for key, value in given.items()
            # An empty value unsets an optional key, and is otherwise as good as no key.
            if value is not None
            or key not in cls.model_fields
            or cls.model_fields[key].default is None
        }

    @classmethod
    def _nearest(cls, key: object) -> str:
        """Offer the key where it belongs, if that is one level down, or else the nearest name."""
        inside = [
            f"{name}.{key}"
            for name, field in cls.model_fields.items()
            for kind in (field.annotation, *get_args(field.annotation))
            if key in getattr(kind, "model_fields", ()) and name != "traits"
        ]
        return f"Did you mean {inside[0]!r}?" if inside else suggest(key, cls.model_fields)


def natural_order(name: object) -> list[Any]:
    """A sort key under which ``chr2`` comes before ``chr10``."""
    parts = re.split(r"([0-9]+)", str(name))
    return [[int(part) if at % 2 else part for at, part in enumerate(parts)], str(name)]


def expand(path: Path) -> list[Path]:
    """The files that a glob matches, in natural order; the path itself if there are none."""
    try:
        if path.exists():
            return [path]
        folder = next(parent for parent in path.parents if parent.exists())
        matches = [each for each in folder.glob(str(path.relative_to(folder))) if each.is_file()]
    except (OSError, ValueError):  # reading the path will say why
        return [path]
    visible = (each for each in matches if not each.name.startswith((".", "~$")))
    return sorted(visible, key=natural_order) or [path]
