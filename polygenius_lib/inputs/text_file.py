"""Delimited text, compressed or not. pyarrow parses it, a block at a time."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from polygenius_lib.errors import PolyGeniusError
from polygenius_lib.inputs.column import MISSING, Column
from polygenius_lib.inputs.layout import SEPARATORS, decimal_mark, find_layout

_HEAD_BYTES = 2**21
_BLOCK_BYTES = 24 * 2**20
_PARSER_BYTES = 3 * 2**20  # each of a block's parts goes to a thread
_DECIMAL_CHARACTERS = 2**17
NOT_A_SCORE = "Correct it or, if the column is not a score, list those that are under `columns:`."


class TextFile:
    """A text table. ``content`` stands in for the file's own, as for a spreadsheet."""

    def __init__(
        self, path: Path, ids: Collection[str], headerless: bool, content: bytes | None = None
    ) -> None:
        self.path, self._content = path, content
        with self._open() as stream:
            head = stream.read(_HEAD_BYTES)
        if b"\0" in head[:64]:
            raise ValueError("it is not UTF-8 text")
        lines = head.splitlines(keepends=True)[: -1 if len(head) == _HEAD_BYTES else None][:2000]
        text = [line.decode("utf-8-sig", errors="replace").rstrip("\r\n") for line in lines]
        self._layout = layout = find_layout(text, ids, headerless)
        self._offset = sum(map(len, lines[: layout.skip]))
        sample = "\n".join(text[layout.skip :])[:_DECIMAL_CHARACTERS]
        self.names, self.width, self.separator = layout.names, layout.width, layout.separator
        self.decimal = decimal_mark(sample, layout.separator)
        self.ends_abruptly = False
        self.description = "a spreadsheet" if content else "text"
        if self.width > 1 and not content:
            self.description += f" with {SEPARATORS[self.separator]}"
        if self.decimal == ",":
            self.description += " and decimal commas"

    def read(self, texts: Sequence[int], numbers: dict[int, str]) -> Iterator[pa.Table]:
        """Blocks of the columns at these places: first those as text, then those as floats."""
        types = dict.fromkeys(texts, pa.string()) | dict.fromkeys(numbers, pa.float64())
        rows = 0
        for block in self._blocks():
            try:
                table = self._parse(block, types)
                self._refuse_open_quote(block, table)
            except pa.ArrowInvalid:
                table = self._parse_with_care(block, texts, numbers, rows)
            rows += len(table)
            yield table.combine_chunks()

    def where(self, row: int) -> str:
        number, _ = next(islice(self._rows(), row, None), ("unknown", b""))
        return f"{self.path}, line {number}"

    def _open(self) -> pa.NativeFile:
        return pa.input_stream(pa.py_buffer(self._content) if self._content else self.path)

    def _blocks(self) -> Iterator[bytes]:
        """The rows' text, cut between lines."""
        with self._open() as stream:
            stream.read(self._offset)
            rest = b""
            while block := rest + (more := stream.read(_BLOCK_BYTES)):
                cut = (block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1) if more else len(block)
                self.ends_abruptly = not more
                block, rest = block[:cut], block[cut:]
                if block:
                    yield _single_spaced(block) if self.separator == " " else block

    def _rows(self) -> Iterator[tuple[int, bytes]]:
        """Each row with its line number. Slow, and only for messages."""
        lines = (line for block in self._blocks() for line in block.splitlines())
        for number, line in enumerate(lines, self._layout.skip + 1):
            is_full = line.count(self.separator.encode()) + 1 == self.width
            if line and (is_full or not self._is_filler(line.decode(errors="replace"))):
                yield number, line

    def _is_filler(self, line: str) -> bool:
        return line.startswith("#") or not line.strip(f' \t"\x1a{self.separator}')

    def _parse(
        self, block: bytes, types: dict[int, pa.DataType], misfit: object = None
    ) -> pa.Table:
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(
                column_names=[str(at) for at in range(self.width)],
                block_size=_PARSER_BYTES,
                use_threads=misfit is None,
            ),
            csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=b'"' in block,
                invalid_row_handler=misfit,
            ),
            csv.ConvertOptions(
                include_columns=[str(at) for at in types],
                column_types={str(at): kind for at, kind in types.items()},
                null_values=MISSING,
                decimal_point=self.decimal,
            ),
        )

    def _parse_with_care(
        self, block: bytes, texts: Sequence[int], numbers: dict[int, str], rows_before: int
    ) -> pa.Table:
        """Pass over blank and comment lines, and name the line of any other fault."""
        misfits = []

        def on_misfit(row: csv.InvalidRow) -> str:
            if self._is_filler(row.text):
                return "skip"
            misfits.append(row)
            return "error"

        try:
            block.decode()
            table = self._parse(block, dict.fromkeys([*texts, *numbers], pa.string()), on_misfit)
        except UnicodeDecodeError as error:
            raise PolyGeniusError(
                f"{self.path} is not UTF-8 text. Save it as UTF-8.", "unreadable file"
            ) from error
        except pa.ArrowInvalid as error:
            if not misfits:
                raise
            raise PolyGeniusError(
                f"{self._line_of(misfits[0].text.encode())}: the row has "
                f"{misfits[0].actual_columns} field(s), where the others have {self.width}. Mend "
                "the row or, if the file was cut short, copy it again.",
                "a row of the wrong length",
            ) from error
        self._refuse_open_quote(block, table)
        columns = {str(at): table[str(at)] for at in texts}
        for at, name in numbers.items():
            column = Column.of(
                name, table[str(at)], lambda row: self.where(rows_before + row), self.decimal
            )
            columns[str(at)] = pa.array(column.numbers(NOT_A_SCORE), from_pandas=True)
        return pa.table(columns)

    def _refuse_open_quote(self, block: bytes, table: pa.Table) -> None:
        """A quote that never closes would swallow the rows below it without a word."""
        if b'"' in block and block.count(b'"') % 2:
            lines = [line for line in block.splitlines() if line.strip() and line[:1] != b"#"]
            if len(table) < len(lines):
                line = next(line for line in lines if line.count(b'"') % 2)
                raise PolyGeniusError(
                    f"{self._line_of(line)}: a quotation mark is never closed. Close or remove it.",
                    "unreadable file",
                )

    def _line_of(self, text: bytes) -> str:
        first = text.splitlines()[0]
        number = next((number for number, line in self._rows() if line == first), "unknown")
        return f"{self.path}, line {number}"


def _single_spaced(block: bytes) -> bytes:
    """PLINK pads with runs of spaces and tabs, where the parser wants one space between fields."""
    text = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    space = ord(" ")
    after_gap = np.concatenate([[True], text[:-1] <= space])
    text = text[(text != space) | ~after_gap]
    before_break = np.concatenate([text[1:] < space, [True]])
    return text[(text != space) | ~before_break].tobytes() or b"\n"
