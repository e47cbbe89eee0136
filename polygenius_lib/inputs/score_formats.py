"""Which columns of a score file mean what. Each tool's format is recognised from its header."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from polygenius_lib.inputs.names import Names, plain, uncompressed
from polygenius_lib.inputs.table import Table
from polygenius_lib.inputs.typed_files import numbered_names
from polygenius_lib.settings.files import ScoreFile

_COUNTS = ("ALLELE_CT", "NMISS_ALLELE_CT", "DENOM", "NAMED_ALLELE_DOSAGE_SUM")
_MOST_ADJUSTED_FIRST = ("Z_norm2", "Z_norm1", "Z_MostSimilarPop", "AVG", "SUM")
_NEVER_SCORES = re.compile(
    r"pheno\d*|pat|mat|sex|in_regression|unnamed: \d+|\.\.\.\d+", re.IGNORECASE
)


class Format(NamedTuple):
    """How to get scores out of a file.

    ``scores`` gives each score's column. In a long file it is empty: ``long`` then has the column
    of names and that of values. Someone whose count of ``alleles`` is 0 has no score.
    """

    name: str
    scores: dict[str, str]
    alleles: str | None = None
    long: tuple[str, str] | None = None
    note: str | None = None


def recognise(table: Table, how: ScoreFile, stem: str, taken: Collection[str]) -> Format:
    """The format of a file. A score that the file does not name is called ``stem``.

    The columns ``taken`` for outcomes or covariates are scores only if the user lists them.
    """
    for tool in (_pgsc_calc, _plink_2, _plink_1, _prsice_best):
        if found := tool(table, how, stem):
            return found
    names = table.picked(how.columns)
    note = None
    if not how.columns:
        names = [name for name in names if not _NEVER_SCORES.fullmatch(name)]
        if used := [name for name in names if plain(name) in taken]:
            note = (
                f"In {table.path.name}, columns named as the trait's own data are not taken as "
                f"scores: {', '.join(used)}. If one is a score, list the scores under `columns`."
            )
        names = [name for name in names if name not in used]
    if names == numbered_names(len(names)):
        unnamed = [stem] if len(names) == 1 else [f"{stem}_{name}" for name in names]
        return Format("a matrix with no names", dict(zip(unnamed, names, strict=True)))
    tool_name = "a table of scores"
    if table.path.name.endswith((".all_score", ".all.score")) or _all_start(names, "Pt_"):
        tool_name = "PRSice-2 scores"
    elif _all_start(names, "SCORE_"):
        tool_name = "GenoPred profiles"
    return Format(tool_name, {name: name for name in names}, note=note)


def stem_of(path: Path) -> str:
    return uncompressed(path).stem


def _pgsc_calc(table: Table, how: ScoreFile, _: str) -> Format | None:
    present = [name for name in _MOST_ADJUSTED_FIRST if table.names.find(name)]
    if not (table.names.find("PGS") and present):
        return None
    value = table.names.one(how.value or ("SUM" if how.sum else present[0]))
    note = f"The scores from pgsc_calc are those in its column {value}."
    return Format(
        "pgsc_calc, long", {}, _count(table, "DENOM"), (table.names.one("PGS"), value), note
    )


def _plink_2(table: Table, how: ScoreFile, stem: str) -> Format | None:
    names = table.picked([])
    counts = [at for at, name in enumerate(names) if name.upper() in _COUNTS]
    kinds = [re.fullmatch(r"(.+)_(AVG|SUM)", name, re.IGNORECASE) for name in names]
    values = {at: kind for at, kind in enumerate(kinds) if kind and at not in counts}
    is_bare = len(values) == len(names) and table.id_name == "IID"
    if not values or not (counts or table.suffix == ".sscore" or is_bare):
        return None
    # Phenotypes, which may have any name, stand before the counts.
    values = {at: each for at, each in values.items() if at > max(counts, default=-1)} or values
    by_score: dict[str, dict[str, str]] = {}
    for found in values.values():
        by_score.setdefault(found[1], {})[found[2].upper()] = found[0]
    scores = {}
    for name, columns in by_score.items():
        kind = how.value or ("AVG" if "AVG" in columns and not how.sum else "SUM")
        label = name
        if re.fullmatch(r"SCORE\d+", name, re.IGNORECASE):
            label = stem if len(by_score) == 1 else f"{stem}_{name}"
        scores[label] = table.names.one(f"{name}_{kind}")
    tool = "pgsc_calc, version 1" if table.names.find("sampleset") else "PLINK 2 scores"
    return Format(tool, _picked(table, scores, how), _count(table, *_COUNTS[:3]))


def _plink_1(table: Table, how: ScoreFile, stem: str) -> Format | None:
    value = table.names.find("SCORESUM") or table.names.find("SCORE")
    others = {name.upper() for name in table.picked([]) if name not in value}
    if not (value and "PHENO" in others and others <= {"PHENO", "CNT", "CNT2"}):
        return None
    column = table.names.one("SCORESUM") if how.sum else value[0]
    return Format("a PLINK 1.9 profile", {stem: column}, _count(table, "CNT"))


def _prsice_best(table: Table, how: ScoreFile, _: str) -> Format | None:
    if not (flag := table.names.find("In_Regression")):
        return None
    note = (
        "A score comes from PRSice's .best file. PRSice chose its threshold on these same people, "
        "the held-out ones too, so it looks better here than it is. Its .all_score file has no "
        "such bias."
    )
    scores = {name: name for name in table.picked(how.columns) if name not in flag}
    return Format("PRSice-2's best score", scores, note=note)


def _picked(table: Table, scores: dict[str, str], how: ScoreFile) -> dict[str, str]:
    """The scores that ``columns`` lists, by their own names or by those of their columns."""
    if not how.columns:
        return scores
    names = Names([*scores, *scores.values()], str(table.path), "score").matching(how.columns)
    return {name: column for name, column in scores.items() if {name, column} & set(names)}


def _count(table: Table, *names: str) -> str | None:
    return next((found for name in names for found in table.names.find(name)), None)


def _all_start(names: list[str], start: str) -> bool:
    return all(name.startswith(start) for name in names)
