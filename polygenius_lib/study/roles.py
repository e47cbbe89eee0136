"""Which covariates stand for age, sex and ancestry."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from polygenius_lib.study.ages import UKB_PREFIX, named_age_at_entry

# Everyday names, and UK Biobank's fields.
_AGE = rf"(.*[\W_])?age([\W_].*)?|{UKB_PREFIX}(21003|21022)([\W_].*)?"
_AGE_AT_AN_EVENT = r"menarche|menopause|birth(?!day)|onset|diagnos|death|educ|smok|[mp]aternal"
_SEX = rf"(.*[\W_])?(sex|gender|male|female)([\W_].*)?|{UKB_PREFIX}(31|22001)([\W_].*)?"
_COMPONENT = rf"(.*[\W_])?pc_?\d+(_avg)?|{UKB_PREFIX}22009[\W_].*"
NOT_RECORDED = "not recorded"


def age_column(columns: Iterable[str]) -> str | None:
    """The age at entry if one is named so, and never the age at an event, such as menarche."""
    names = list(columns)
    others = (name for name in names if not re.search(_AGE_AT_AN_EVENT, name, re.I))
    return named_age_at_entry(names) or _named(_AGE, others)


def sex_column(columns: Iterable[str]) -> str | None:
    return _named(_SEX, columns)


def is_component(column: str) -> bool:
    """Whether a column is named as a principal component is."""
    return bool(re.fullmatch(_COMPONENT, column, re.I))


def with_ancestry(
    samples: pd.DataFrame, covariates: Sequence[str], components: Sequence[str], groups: str | None
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The samples, the base model's columns once ancestry is among them, and those that are it.

    Without them a score that merely tracks ancestry wins. The ``components`` join, or else the
    ``groups``, in which a missing label then becomes a level of its own.
    """
    columns = list(dict.fromkeys([*covariates, *(components or filter(None, [groups]))]))
    if groups in columns and samples[groups].isna().any():
        labels = samples[groups].astype(object).fillna(NOT_RECORDED).astype("category")
        samples = samples.assign(**{str(groups): labels})
    named = {*components, groups}
    return samples, columns, [name for name in columns if name in named or is_component(name)]


def _named(pattern: str, columns: Iterable[str]) -> str | None:
    """The shortest name that fits, so that ``age`` is taken before ``age_squared``."""
    return min(
        (name for name in columns if re.fullmatch(pattern, name, re.I)), key=len, default=None
    )
