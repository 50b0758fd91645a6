"""Write records as JSON Lines, CSV, Parquet, xlsx or SAS transport.

Writing has two steps, so that workers can do the costly one: `encode` turns some records into a chunk of bytes, and
`write` makes a file of all the chunks.
"""

import csv
import io
import json
import re
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hicu.errors import HicuError, import_extra, quoted
from hicu.io.storage import replacing_file
from hicu.io.tables import as_cell
from hicu.io.tables.sas import read_transport

Record = Mapping[str, Any]

# Arrow's names for types.
TEXT = "string"
INTEGER = "int64"
NUMBER = "double"

_PLAIN_NUMBER = re.compile(r"[-+]?[\d.]*")
_ROW_GROUP_BYTES = 2**24
_WIDE_COLUMN = 40  # characters


class Column(NamedTuple):
    name: str
    kind: Any = TEXT  # one of the names above, or for Parquet any Arrow type
    label: str = ""
    sas_format: str = ""


@dataclass(frozen=True)
class Writer(ABC):
    columns: Sequence[Column]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @abstractmethod
    def encode(self, records: Sequence[Record]) -> bytes: ...

    @abstractmethod
    def _write(self, chunks: Iterable[bytes], path: Path) -> None: ...

    def write(self, chunks: Iterable[bytes], path: Path) -> None:
        """A file that is there already stays until the new one is whole."""
        with replacing_file(path) as draft:
            self._write(chunks, draft)


class TextWriter(Writer):
    """Its file is a header and then the chunks, so it can also go to standard output."""

    def header(self) -> bytes:
        return b""

    def _write(self, chunks: Iterable[bytes], path: Path) -> None:
        with path.open("wb") as file:
            file.write(self.header())
            file.writelines(chunks)

    def print(self, chunks: Iterable[bytes]) -> None:
        binary = getattr(sys.stdout, "buffer", None)  # a notebook's output has none
        write = binary.write if binary else lambda chunk: sys.stdout.write(chunk.decode())
        write(self.header())
        for chunk in chunks:
            write(chunk)
        sys.stdout.flush()


class JsonLinesWriter(TextWriter):
    def encode(self, records: Sequence[Record]) -> bytes:
        return _json_lines(records)


@dataclass(frozen=True)
class CsvWriter(TextWriter):
    separator: str = ","
    keeps_signs: bool = False  # whether text such as -5, which is no formula, goes without an apostrophe

    def header(self) -> bytes:
        return self.encode([{name: name for name in self.names}])

    def encode(self, records: Sequence[Record]) -> bytes:
        names = self.names
        text = io.StringIO(newline="")
        rows = ([self._cell(record.get(name)) for name in names] for record in records)
        csv.writer(text, delimiter=self.separator).writerows(rows)
        return text.getvalue().encode(errors="backslashreplace")

    def _cell(self, value: Any) -> Any:
        is_safe = not isinstance(value, str) or (self.keeps_signs and _PLAIN_NUMBER.fullmatch(value))
        return value if is_safe else as_cell(value)


class ParquetWriter(Writer):
    def encode(self, records: Sequence[Record]) -> bytes:
        return record_batch(records, self.columns).serialize().to_pybytes()

    def _write(self, chunks: Iterable[bytes], path: Path) -> None:
        arrow = import_extra("pyarrow", "parquet")
        parquet = import_extra("pyarrow.parquet", "parquet")
        schema = arrow_schema(self.columns)
        with path.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
            for group in _row_groups(chunks):
                batches = [arrow.ipc.read_record_batch(chunk, schema) for chunk in group]
                writer.write_table(arrow.Table.from_batches(batches))


def arrow_schema(columns: Sequence[Column]) -> Any:
    return import_extra("pyarrow", "parquet").schema([(column.name, column.kind) for column in columns])


def record_batch(records: Sequence[Record], columns: Sequence[Column]) -> Any:
    arrow = import_extra("pyarrow", "parquet")
    schema = arrow_schema(columns)
    arrays = []
    for column, kind in zip(columns, schema.types, strict=True):
        values = [record.get(column.name) for record in records]
        if column.kind == TEXT:
            values = [None if value is None else str(value) for value in values]
        try:
            arrays.append(arrow.array(values, kind))
        except UnicodeError:
            arrays.append(arrow.array(_encodable(values), kind))
    return arrow.RecordBatch.from_arrays(arrays, schema=schema)


def _row_groups(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    group: list[bytes] = []
    size = 0
    for chunk in chunks:
        group.append(chunk)
        size += len(chunk)
        if size >= _ROW_GROUP_BYTES:
            yield group
            group = []
            size = 0
    if group:
        yield group


@dataclass(frozen=True)
class WorkbookWriter(Writer):
    sheet: str = "predictions"
    wide: Sequence[str] = ()  # columns

    def encode(self, records: Sequence[Record]) -> bytes:
        return _json_lines(_cells(record, self.columns) for record in records)

    def _write(self, chunks: Iterable[bytes], path: Path) -> None:
        xlsx = import_extra("xlsxwriter", "excel")
        packed = io.BytesIO()  # XlsxWriter leaves a file open if it cannot be written
        with tempfile.TemporaryDirectory() as rows_so_far:
            book = xlsx.Workbook(packed, {"constant_memory": True, "tmpdir": rows_so_far})
            sheet = book.add_worksheet(self.sheet)
            as_text = book.add_format({"num_format": "@"})  # so that a cell is still text after it has been edited
            sheet.freeze_panes(1, 1)
            for position, name in enumerate(self.names):
                if name in self.wide:
                    sheet.set_column(position, position, _WIDE_COLUMN)
            _write_row(sheet, 0, self.names, as_text)
            for number, cells in enumerate(_json_rows(chunks), 1):
                _write_row(sheet, number, cells, as_text)
            try:
                book.close()
            except xlsx.exceptions.FileCreateError as error:
                raise error.args[0] from None  # the OSError
        path.write_bytes(packed.getbuffer())


def _write_row(sheet: Any, row: int, cells: Sequence[Any], as_text: Any) -> None:
    for column, cell in enumerate(cells):
        if not isinstance(cell, str):
            failed = sheet.write(row, column, cell)
        elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter 3.1 writes this unescaped, as markup
            failed = sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], as_text)
        else:
            failed = sheet.write_string(row, column, cell, as_text)
        if failed:
            raise HicuError(f"Row {row + 1:,} does not fit a worksheet's limits. Write .csv or .jsonl instead.")


@dataclass(frozen=True)
class TransportWriter(Writer):
    """SAS transport of version 5, which regulators ask for. The table is held in memory."""

    dataset: str
    label: str = ""

    LONGEST_VALUE = 200  # bytes
    LONGEST_LABEL = 40

    def __post_init__(self) -> None:
        for column in self.columns:
            if not re.fullmatch(r"[A-Za-z_]\w{0,7}", column.name, re.ASCII):
                raise HicuError(
                    f"A SAS transport file cannot have the variable {quoted(column.name, is_name=True)}: a name is at "
                    "most 8 letters, digits or underscores. Rename it, or write .csv."
                )
            if len(column.label.encode()) > self.LONGEST_LABEL:
                raise HicuError(f"The label of {column.name} has over {self.LONGEST_LABEL} bytes. Shorten it.")

    def problem(self, record: Record) -> str:
        """Why a record does not fit, or nothing."""
        for name, cell in zip(self.names, _cells(record, self.columns), strict=True):
            if isinstance(cell, str) and len(cell.encode()) > self.LONGEST_VALUE:
                return f"{name} has over {self.LONGEST_VALUE} bytes, the most for .xpt. Shorten it, or write .csv."
        return ""

    def encode(self, records: Sequence[Record]) -> bytes:
        if problem := next(filter(None, map(self.problem, records)), ""):
            raise HicuError(problem)
        return _json_lines(_cells(record, self.columns) for record in records)

    def _write(self, chunks: Iterable[bytes], path: Path) -> None:
        pandas = import_extra("pandas", "sas")
        readstat = import_extra("pyreadstat", "sas")
        frame = pandas.DataFrame(_json_rows(chunks), columns=self.names)
        frame = frame.astype({column.name: float for column in self.columns if column.kind != TEXT})
        with tempfile.TemporaryDirectory() as private:
            copy = Path(private, "table.xpt")
            try:
                readstat.write_xport(
                    frame,
                    copy,
                    file_format_version=5,
                    table_name=self.dataset,
                    file_label=self.label,
                    column_labels={column.name: column.label for column in self.columns if column.label},
                    variable_format={column.name: column.sas_format for column in self.columns if column.sas_format},
                )
                # pyreadstat does not report a full disk, so what it wrote is read back.
                with copy.open("rb") as file:
                    is_whole = read_transport(copy, file, None)[1].number_rows == len(frame)
            except (readstat.ReadstatError, readstat.PyreadstatError) as error:
                raise OSError(str(error)) from None
            except HicuError:
                is_whole = False
            if not is_whole:
                raise OSError(f"the disk of {tempfile.gettempdir()} seems to be full")
            path.write_bytes(copy.read_bytes())


def _cells(record: Record, columns: Sequence[Column]) -> list[Any]:
    """Strings in the columns of text, and numbers or None in the others."""
    cells = []
    for column in columns:
        value = record.get(column.name)
        cells.append(_encodable("" if value is None else str(value)) if column.kind == TEXT else value)
    return cells


def _json_lines(values: Iterable[Any]) -> bytes:
    encode = json.JSONEncoder(default=str, check_circular=False).encode
    return "".join(f"{encode(value)}\n" for value in values).encode()


def _json_rows(chunks: Iterable[bytes]) -> Iterator[list[Any]]:
    return (json.loads(line) for chunk in chunks for line in chunk.splitlines())


def _encodable(value: Any) -> Any:
    """JSON can hold half an emoji, which UTF-8 cannot."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {key: _encodable(item) for key, item in value.items()}
    return list(map(_encodable, value)) if isinstance(value, list) else value
