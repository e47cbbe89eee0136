"""Lists of people: withdrawals, exclusions and the tuning set."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.ids import Located
from polygenius_lib.inputs.participants import Participants
from polygenius_lib.inputs.table import Table

_BETWEEN_IDS = r"""(\.0+)?([\s,;|()\[\]#"']+|$)"""


def listed_in(people: Participants, path: Path, role: str) -> np.ndarray:
    """Who is in a list of ids."""
    table = people.files.id_list(path, role)
    located = people.files.locate(table, people.roster, role, once=False)
    _require_nobody_missed(table, located)
    if role == "tuning ids":
        located.require_overlap(people.trait.min_overlap)
    # People to leave out may be gone already, but ids of another style are a mistake.
    elif len(located.strangers) and not (
        located.common or people.roster.resembles(located.strangers).any()
    ):
        raise located.mismatch("If the list is of another cohort, remove it from the study file.")
    people.require_sound_ids(located)
    return located.rows >= 0


def _is_pedigree(table: Table) -> bool:
    """Whether it is laid out as a .fam, with parents' ids before a code for sex."""
    fifth = [set(table.column(name).words) for name in table.names.names[4:5]]
    return table.suffix == ".fam" or any(each <= {"0", "1", "2", "-9"} for each in fifth)


def _require_nobody_missed(table: Table, located: Located) -> None:
    """A participant's id beside another id, or beside a remark, would not be taken as listed."""
    cells = [located.strangers]
    if not table.has_header and not _is_pedigree(table):
        is_plink = len(located.places) > 1
        others = set(table.names.names) - {table.id_name, table.family_name if is_plink else None}
        cells += [table.column(name).distinct for name in others]
    texts = pa.chunked_array([each.cast(pa.string()) for each in cells], pa.string())
    texts = pc.utf8_normalize(texts, "NFKC")  # as digits are typed on an East Asian keyboard
    words = pc.utf8_split_whitespace(pc.replace_substring_regex(texts, _BETWEEN_IDS, " "))
    unlisted = pa.array(located.roster.index[located.rows < 0], pa.string())
    missed = unlisted.filter(pc.is_in(unlisted, pc.list_flatten(words)))
    if len(missed):
        raise PolyGeniusError(
            f"{table.path} has the id {missed[0].as_py()!r} spelt otherwise or beside other text, "
            "or several people's ids on one line. Put one on each line with nothing else, or add "
            "a header that says which column is the person's id.",
            "unreadable file",
        )
