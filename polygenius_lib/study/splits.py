"""Who tunes, who is held out, and in which fold. Ids and the seed decide; row order never does."""

import weakref
from hashlib import blake2b

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.stats.response import COMPETING, Response
from polygenius_lib.study.outcomes import Outcome, Surv, as_outcome
from polygenius_lib.study.study import Study, ids_as_text

MAX_FOLDS, MAX_REPEATS = 100, 1000
CASES_PER_FOLD = 2  # the fewest for which DeLong's variance exists
PEOPLE_PER_FOLD = 10  # leaves two people in each outer risk group
_hashed: dict[int, np.ndarray] = {}


def split(
    study: Study, fraction: float = 0.6, *, seed: int = 1, family: str | None = None
) -> tuple[Study, Study]:
    """The tuning set and the held-out set.

    A person's side depends on their id and the seed alone, so it is the same for every trait and
    after others withdraw. With a ``family`` column it depends on that, and relatives stay together.
    """
    tunes = is_tuning(unit_hashes(study.samples, family), fraction, seed)
    return study.subset(tunes), study.subset(~tunes)


def folds_of(
    study: Study,
    outcome: str | Outcome | Surv,
    *,
    folds: int = 3,
    repeats: int = 10,
    seed: int = 1,
    family: str | None = None,
) -> pd.DataFrame:
    """Each person's fold in each repeat, as the columns ``fold_1``, ``fold_2``, ….

    These are the folds that ``tune`` uses, provided that it has nobody to leave out.
    """
    response = as_outcome(outcome).resolve(study.samples)
    units = unit_hashes(study.samples, family)[response.known]
    assigned = assign_folds(units, response[response.known], folds, repeats, seed)
    names = [f"fold_{repeat + 1}" for repeat in range(repeats)]
    return pd.DataFrame(assigned.T, index=study.samples.index[response.known], columns=names)


def unit_hashes(samples: pd.DataFrame, family: str | None = None) -> np.ndarray:
    """A stable 64-bit hash of each person's family, or of their id if they have none."""
    ids = samples.index.values  # which cannot change, and are shared by copies of the table
    if id(ids) not in _hashed:  # each model of a study needs these
        _hashed[id(ids)] = _hashes(samples.index)
        weakref.finalize(ids, _hashed.pop, id(ids), None)
    if family is None:
        return _hashed[id(ids)]
    require_known([family], samples.columns, "column")
    units, related = _hashed[id(ids)].copy(), samples[family].notna().to_numpy()
    units[related] = _hashes(samples[family][related])
    return units


def _hashes(names: pd.Index | pd.Series) -> np.ndarray:
    digests = [
        blake2b(name.encode(), digest_size=8).digest() for name in ids_as_text(names).tolist()
    ]
    return np.frombuffer(b"".join(digests), dtype="<u8")


def family_numbers(samples: pd.DataFrame, family: str) -> np.ndarray:
    """Each person's family as a number from 0. Someone with none has a number of their own."""
    require_known([family], samples.columns, "column")
    numbers, families = pd.factorize(samples[family])
    alone = numbers < 0
    numbers[alone] = len(families) + np.arange(alone.sum())
    return numbers


def is_tuning(units: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """Whether each of :func:`unit_hashes` falls on the tuning side."""
    if not 0 < fraction <= 1:
        raise PolyGeniusError(f"The tuning fraction must be above 0 and at most 1, not {fraction}.")
    return _shuffle(units, seed, 0) / 2.0**64 <= fraction


def assign_folds(
    units: np.ndarray, response: Response, folds: int, repeats: int, seed: int
) -> np.ndarray:
    """Each person's fold, from 1, with a row per repeat.

    Units (people or families) with the same counts of cases, deaths and members are shuffled and
    dealt out in turn, which stratifies the folds by status.
    """
    if not (2 <= folds <= MAX_FOLDS and 1 <= repeats <= MAX_REPEATS):
        raise PolyGeniusError(
            f"Use 2 to {MAX_FOLDS} folds and 1 to {MAX_REPEATS} repeats, not {folds} and {repeats}."
        )
    require_enough(response, folds)
    distinct, unit = np.unique(units, return_inverse=True)
    if len(distinct) < folds:
        raise PolyGeniusError(
            f"{folds} folds need as many families, and there are {len(distinct)}. Leave the "
            "family empty for someone with no relative.",
            "too few families",
        )
    makeup = np.bincount(unit).astype(float)
    if response.has_cases:
        width = makeup.max() + 1
        makeup += width * np.bincount(unit, (response.values == COMPETING) + width * response.case)
    kinds, stratum = np.unique(makeup, return_inverse=True)
    stratum = stratum.astype(np.min_scalar_type(len(kinds)))  # small integers sort by radix
    assigned = np.empty((repeats, len(distinct)), dtype=np.int16)
    for repeat in range(repeats):
        shuffled = np.argsort(_shuffle(distinct, seed, repeat + 1))
        dealt = shuffled[np.argsort(stratum[shuffled], kind="stable")]
        assigned[repeat, dealt] = np.arange(len(distinct)) % folds + 1
    return assigned[:, unit]


def require_enough(response: Response, folds: int) -> None:
    """Raise unless every fold of these tuning people can be measured."""
    needs = {"people": (len(response), PEOPLE_PER_FOLD)}
    if response.has_cases:
        cases = int(response.case.sum())
        others = len(response) - cases
        needs = {"cases": (cases, CASES_PER_FOLD), "controls": (others, CASES_PER_FOLD), **needs}
    for who, (count, per_fold) in needs.items():
        if count < folds * per_fold:
            fewer = f"use {count // per_fold} folds, " if count >= 2 * per_fold else ""
            raise PolyGeniusError(
                f"The tuning set has {count} {who} among {len(response):,} people, and {folds} "
                f"folds need at least {folds * per_fold}. To go on, {fewer}raise the tuning "
                "fraction or widen the trait's definition.",
                f"too few {who}",
            )


def _shuffle(hashes: np.ndarray, seed: int, stream: int) -> np.ndarray:
    """Fresh uniform bits for each seed and stream, by the SplitMix64 finaliser."""
    key = int.from_bytes(blake2b(f"{seed}:{stream}".encode(), digest_size=8).digest(), "little")
    bits = hashes + np.uint64(key)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
