"""Who the simulated people are: age, sex, ancestry and relatives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from polygenius_lib.errors import PolyGeniusError

YOUNGEST, OLDEST = 40, 70
FIRST_ID = 1_000_001
MALE_SHARE = 0.46

# `portability` scales a score's accuracy; `spread` scales its SD; `risk` is a log hazard ratio that
# no gene explains. The numbers are invented, and say nothing about real people of these ancestries.
GROUPS = pd.DataFrame(
    {
        "share": [0.76, 0.09, 0.08, 0.07],
        "portability": [1.0, 0.8, 0.45, 0.7],
        "spread": [1.0, 0.95, 0.8, 0.9],
        "risk": [0.0, 0.4, 0.3, 0.1],
        "PC1": [0.0, 12.0, 42.0, 18.0],
        "PC2": [0.0, 15.0, -9.0, 39.0],
        "PC3": [0.0, 21.0, 0.0, -6.0],
    },
    index=["European", "South Asian", "African", "East Asian"],
)


@dataclass(frozen=True)
class Population:
    """A table of people, with what the simulator knows about them and an analyst does not."""

    table: pd.DataFrame
    group: np.ndarray
    relatives: int

    def __len__(self) -> int:
        return len(self.table)

    def of_group(self, column: str) -> np.ndarray:
        """Each person's value of a column of ``GROUPS``."""
        return GROUPS[column].to_numpy()[self.group]

    @property
    def male(self) -> np.ndarray:
        return (self.table["sex"] == "M").to_numpy()

    @property
    def age(self) -> np.ndarray:
        return self.table["age"].to_numpy()

    def inherit(self, rng: np.random.Generator, out: np.ndarray | None = None) -> np.ndarray:
        """A standard normal value per person, correlated by one half between siblings."""
        values = rng.standard_normal(len(self), out=out)
        elder, younger = _siblings(self.relatives)
        values[younger] = 0.5 * values[elder] + np.sqrt(0.75) * values[younger]
        return values


def draw_population(
    people: int, rng: np.random.Generator, components: int, ancestry: bool, related: float
) -> Population:
    """People indexed by ``eid``, of whom the share ``related`` have a sibling among them."""
    if people < 1:
        raise PolyGeniusError(f"A simulation needs at least one person, not {people}.")
    if not 0 <= related <= 1:
        raise PolyGeniusError(f"`related` is a share between 0 and 1, unlike {related}.")
    relatives = 2 * int(people * related / 2)
    elder, younger = _siblings(relatives)
    group = np.zeros(people, dtype=int)
    columns = {
        "age": rng.uniform(YOUNGEST, OLDEST, people).round(1),
        "sex": pd.Categorical.from_codes((rng.random(people) < MALE_SHARE).view("i1"), ["F", "M"]),
    }
    if ancestry:
        group = rng.choice(len(GROUPS), people, p=GROUPS["share"])
        group[younger] = group[elder]
        columns["ancestry"] = pd.Categorical.from_codes(group, GROUPS.index)
    for name in (f"PC{number}" for number in range(1, components + 1)):
        centre = GROUPS[name].to_numpy()[group] if name in GROUPS else 0
        columns[name] = (centre + rng.standard_normal(people)).round(4)
    ids = pd.Index(FIRST_ID + np.arange(people), name="eid")
    if relatives:
        family = np.full(people, None)
        family[elder] = family[younger] = [f"F{number + 1}" for number in range(relatives // 2)]
        columns["family"] = family
    return Population(pd.DataFrame(columns, index=ids), group, relatives)


def _siblings(relatives: int) -> tuple[slice, slice]:
    """The first so many people are pairs of siblings."""
    return slice(0, relatives, 2), slice(1, relatives, 2)
