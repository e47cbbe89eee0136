"""Finding columns by the names that users give them."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from polygenius_lib.errors import PolyGeniusError, suggest

USUAL_IDS = (
    *("IID", "eid", "f.eid", "id", "participant_id", "sample_id", "person_id"),
    *("FINNGENID", "ID_2", "ID2"),
)
FAMILY_IDS = ("FID", "ID_1", "ID1")
CODECS = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
# `dx extract_dataset` writes each of UK Biobank's fields after the name of its table.
_UKB_TABLE = re.compile(
    r"^(participant|(hesin|gp|omop)_\w+|hesin|death_cause|death(?=\.(eid|ins_|date_of)))\.(?=.)"
)
_GAPS = re.compile(r"[\s_]+")
_UKB_FIELD = re.compile(
    r"(?:f\.|[fx]|n_|t?s_|\w+_f|)(\d+)[-._](\d+)[._](\d+)"
    r"|(?:participant\.)?p(\d+)(?:_i(\d+))?(?:_a(\d+))?"
)
# ukbtools puts a description before the field, and users name what they derive from it alike.
_DESCRIBED = re.compile(r"\w+_f\d+_\d+_\d+", re.IGNORECASE)


def plain(name: str) -> str:
    """A name without what varies between exports: case, spacing and PLINK's leading ``#``."""
    name = _GAPS.sub("_", name.lstrip("#").strip().casefold())
    return _UKB_TABLE.sub("", name)


def ukb_field(name: str) -> tuple[int, ...] | None:
    """The field, instance and array index, however UK Biobank's export spells them.

    >>> ukb_field("53-0.0"), ukb_field("f.53.0.0"), ukb_field("p53_i0")
    ((53, 0, 0), (53, 0, 0), (53, 0, 0))
    >>> {ukb_field(name) for name in ("ts_53_0_0", "x53_0_0", "date_of_visit_f53_0_0")}
    {(53, 0, 0)}
    """
    found = _UKB_FIELD.fullmatch(name.casefold())
    if not found:
        return None
    return tuple(
        int(part or 0) for part in (found.groups()[:3] if found[1] else found.groups()[3:])
    )


class Names:
    """The columns of a file or of several, which can be asked for by name or glob."""

    def __init__(self, names: Iterable[str], where: str, what: str = "column") -> None:
        self.names = list(dict.fromkeys(names))
        self._where, self._what = where, what
        self._by_spelling: dict[str, list[str]] = {}
        for name in self.names:
            for spelling in _spellings(name):
                self._by_spelling.setdefault(spelling, []).append(name)

    def find(self, wanted: str) -> list[str]:
        """The exact name, or else those that differ only in spelling; perhaps none."""
        spelling = plain(wanted) if _DESCRIBED.fullmatch(wanted) else _spellings(wanted)[-1]
        alike = self._by_spelling.get(spelling, [])
        bare = [name for name in alike if not _DESCRIBED.fullmatch(name)]
        return [wanted] if wanted in alike else bare or alike

    def one(self, wanted: str) -> str:
        found = self.find(wanted)
        if len(found) > 1:
            raise PolyGeniusError(
                f"{self._where}: {wanted!r} may mean {found[0]!r} or {found[1]!r}. "
                "Write it exactly.",
                f"unknown {self._what}",
            )
        if not found:
            raise self._unknown(wanted)
        return found[0]

    def matching(self, patterns: Iterable[str]) -> list[str]:
        """What each name or glob stands for. One that matches nothing is an error."""
        found = []
        for pattern in patterns:
            if not self.is_glob(pattern):
                found.append(self.one(pattern))
            elif fitting := self.fitting(pattern):
                found += fitting
            else:
                raise self._unknown(pattern)
        return list(dict.fromkeys(found))

    def fitting(self, pattern: str) -> list[str]:
        """The names that fit a glob as they are spelt, or else in any spelling."""
        if not self.is_glob(pattern):
            return self.find(pattern)
        exact = [name for name in self.names if fnmatchcase(name, pattern)]
        loose = plain(pattern)
        return exact or [
            name
            for name in self.names
            if any(fnmatchcase(each, loose) for each in _spellings(name))
        ]

    def is_glob(self, pattern: str) -> bool:
        return any(sign in pattern for sign in "*?[") and not self.find(pattern)

    def _unknown(self, wanted: str) -> PolyGeniusError:
        return PolyGeniusError(
            f"{self._where}: there is no {self._what} {wanted!r}. {suggest(wanted, self.names)}",
            f"unknown {self._what}",
        )


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in CODECS else path


def numbered_names(count: int) -> list[str]:
    """What R calls columns that have no names."""
    return [f"V{at + 1}" for at in range(count)]


def some(names: list[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _spellings(name: str) -> list[str]:
    """The ways to write a name. The last is the same for all of them."""
    if field := ukb_field(name):
        short = ["p{0}_a{2}"] * (field[1] == 0) + ["p{0}_i{1}"] * (field[2] == 0)
        forms = ("{}-{}.{}", "f.{}.{}.{}", *short, "p{}_i{}_a{}")
        spellings = [form.format(*field) for form in forms]
        return spellings if plain(name) in spellings else [plain(name), *spellings]
    return [plain(name)]
