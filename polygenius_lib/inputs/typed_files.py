"""Files that are not text: Parquet, R's RDS, and spreadsheets."""

import csv
import io
import warnings
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from polygenius_lib.errors import PolyGeniusError, require_known
from polygenius_lib.inputs.layout import LINES_FOR_HEADER, ROW_NAMES
from polygenius_lib.inputs.names import numbered_names, plain

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


class TypedFile:
    """A table whose columns have types of their own. It is read like a ``TextFile``."""

    separator, decimal, ends_abruptly = "", ".", False
    path: Path
    names: list[str]
    width: int
    description: str

    def read(self, places: Sequence[int], floats: Collection[int]) -> Iterator[pa.Table]:
        columns = dict(zip(places, self._columns_at(places), strict=True))
        for at in floats:
            if pa.types.is_floating(columns[at].type) or pa.types.is_integer(columns[at].type):
                columns[at] = columns[at].cast(pa.float64(), safe=False)
        yield pa.table({str(at): values for at, values in columns.items()})

    def where(self, row: int) -> str:
        return f"{self.path}, row {row + 1}"

    def _columns_at(self, places: Sequence[int]) -> list[pa.Array | pa.ChunkedArray]:
        raise NotImplementedError


class ParquetFile(TypedFile):
    description = "Parquet"

    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        # With a buffer, every file of a catalogue would keep all that had been read from it.
        self.path, self._file = path, parquet.ParquetFile(path, pre_buffer=False)
        self._stored = self._file.schema_arrow.names
        self.names = [
            ROW_NAMES if name == "__index_level_0__" else name.strip() for name in self._stored
        ]
        # pandas stores a named index of consecutive ids as its ends alone.
        indexes = (self._file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        self._ranges = [each for each in indexes if isinstance(each, dict) and each["name"]]
        self.names += [str(each["name"]) for each in self._ranges]
        self.width = len(self.names)

    def _columns_at(self, places: Sequence[int]) -> list[pa.Array | pa.ChunkedArray]:
        stored = [at for at in places if at < len(self._stored)]
        read = self._file.read([self._stored[at] for at in stored])
        columns = dict(zip(stored, read.columns, strict=True))
        for at, each in enumerate(self._ranges, len(self._stored)):
            columns[at] = pa.array(np.arange(each["start"], each["stop"], each["step"]))
        return [columns[at] for at in places]


class RdsFile(TypedFile):
    description = "an R object"

    def __init__(self, path: Path) -> None:
        self.path, frame = path, _read_rds(path)
        has_header = not isinstance(frame.columns, pd.RangeIndex)
        self._columns = [column for _, column in frame.items()]
        self.names = [str(name).strip() for name in frame.columns] if has_header else []
        if not isinstance(frame.index, pd.RangeIndex):
            self.names = [ROW_NAMES, *(self.names or numbered_names(frame.shape[1]))]
            self._columns.insert(0, frame.index.to_series())
        self.width = len(self._columns)

    def _columns_at(self, places: Sequence[int]) -> list[pa.Array | pa.ChunkedArray]:
        return [pa.array(self._columns[at], from_pandas=True) for at in places]


def sheet_as_text(path: Path, name: str | None, ids: Collection[str]) -> bytes:
    """A sheet as tab-separated text, so that its title rows and header are found as in any file."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        book = load_workbook(file, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write them wrongly, which would lose rows
        filled = [sheet for sheet in book.worksheets if any(map(any, sheet.values))]
        with_ids = [sheet for sheet in filled if _names_an_id(sheet.values, ids)]
        filled = [sheet.title for sheet in with_ids or filled]
        if name is None and len(filled) > 1:
            raise PolyGeniusError(
                f"{path} has the sheets {', '.join(filled)}. Name one, as in "
                f"{{file: {path.name}, sheet: {filled[0]}}}.",
                "unknown sheet",
            )
        require_known([name] if name else [], book.sheetnames, "sheet")
        rows = list(book[name or (filled or book.sheetnames)[0]].values)
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows([*row, *[None] * (width - len(row))] for row in rows)
    return text.getvalue().encode() or b"\n"


def _names_an_id(rows: Iterator[tuple[Any, ...]], ids: Collection[str]) -> bool:
    cells = {plain(str(cell)) for row in islice(rows, LINES_FOR_HEADER) for cell in row}
    return any(plain(name) in cells for name in ids)


def _moments(seconds: np.ndarray) -> pd.DatetimeIndex:
    filled = np.ma.filled(seconds.astype(float), np.nan)
    known = np.isfinite(filled)
    return pd.DatetimeIndex(np.where(known, filled, 0).astype("M8[s]")).where(known)


def _read_rds(path: Path) -> pd.DataFrame:
    import rdata

    def as_dates(values: np.ndarray, _: object) -> Any:
        return _moments(values * 86400.0)

    def as_times(values: np.ndarray, attributes: Any) -> Any:
        """On the clock of their own time zone, as R shows them: midnight must keep its date."""
        zone = str(attributes.get("tzone", [""])[0]) or "tzlocal()"
        return _moments(values).tz_localize("UTC").tz_convert(zone).tz_localize(None)

    def as_integers(values: np.ndarray, _: object) -> Any:
        bits = values.astype(float).view(np.int64)  # bit64 keeps its integers in doubles
        return pd.arrays.IntegerArray(bits, bits == np.iinfo(np.int64).min)

    def as_durations(values: np.ndarray, attributes: Any) -> Any:
        seconds = np.ma.filled(values.astype(float), np.nan) * _SECONDS[attributes["units"][0]]
        return pd.to_timedelta(seconds, unit="s")

    def as_frame(columns: dict[str, Any], attributes: Any) -> Any:
        """Without the columns that are tables themselves, such as a ``Surv``."""
        flat = {name: each for name, each in columns.items() if getattr(each, "ndim", 1) == 1}
        return rdata.conversion.dataframe_constructor(flat, attributes)

    classes: dict[Any, Any] = {
        "data.frame": as_frame,
        "difftime": as_durations,
        "Date": as_dates,
        "POSIXct": as_times,
        "integer64": as_integers,
    }
    with warnings.catch_warnings(
        action="ignore"
    ):  # about classes, such as tibbles, that do no harm
        stored = rdata.read_rds(
            path, constructor_dict={**rdata.conversion.DEFAULT_CLASS_MAP, **classes}
        )
    if hasattr(stored, "to_pandas"):  # a matrix with names
        stored = stored.to_pandas()
    if not isinstance(stored, pd.DataFrame | pd.Series | np.ndarray) or stored.ndim > 2:
        raise PolyGeniusError(
            f"{path} holds neither a data frame nor a matrix. Save one with saveRDS().",
            "unreadable file",
        )
    return pd.DataFrame(stored)
