"""The one real cohort that ships with the package. ``mgus2.NOTICE`` has its credit and licence."""

from pathlib import Path

import pandas as pd

MGUS2_FILE = Path(__file__).with_name("mgus2.tsv")


def mgus2() -> pd.DataFrame:
    """1,384 Mayo Clinic patients with a monoclonal gammopathy, indexed by ``id``.

    The data is Dr. Robert Kyle's (Kyle et al. 2002), from R's ``survival`` package (LGPL).

    Returns
    -------
    DataFrame
        ``age``, ``sex`` and ``dxyr`` (the year) at entry; the markers ``hgb`` (haemoglobin),
        ``creat`` (creatinine) and ``mspike`` (the size of the monoclonal spike), with gaps; months
        to progression (``ptime``, ``pstat``) and to death (``futime``, ``death``); and months to
        the first of those (``etime``), with ``event`` 0 for neither, 1 progression and 2 death.

    Examples
    --------
    >>> mgus2()["event"].value_counts().sort_index().tolist()
    [409, 115, 860]
    """
    return pd.read_csv(MGUS2_FILE, sep="\t", index_col="id")
