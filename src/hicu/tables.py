"""Rows of a table with their line numbers: CSV, TSV, JSON Lines, Parquet or xlsx, gzipped or not.

Every table that the product reads comes through here. Column names match in any letter case, the separator is the one
that reveals the header, and title rows and empty rows are passed over.
"""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from hicu.errors import HicuError, import_extra, quoted, some

HEADER_WITHIN = 30  # rows
_SEPARATORS = ",\t;|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LONGEST_CELL = 2**31 - 1
_LIST_LITERAL = re.compile(r"""\[\s*((["'])[^"']*\2[\s,]*)*\]""")


def as_cell(text: str) -> str:
    """Text for a CSV cell, with an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def from_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def column_key(name: object) -> str:
    """`Replaced by`, `replaced_by` and ` REPLACED-BY ` name one column."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


@dataclass(frozen=True, slots=True)
class Row:
    """One record. A row that could not be parsed has a `problem`, which reading any of its cells raises."""

    place: str
    cells: dict[str, Any]
    problem: str = ""
    unreached: tuple[str, ...] = ()  # the columns after the row's last cell, which read as empty

    def reaching(self, *columns: str) -> "Row":
        """The row, with a problem if it stops short of any of these columns: a line end may have cut a note in two."""
        if short := [column for column in columns if column_key(column) in self.unreached]:
            problem = f'the row ends before the column "{short[0]}". Put quotes around a cell that holds a line end.'
            return Row(self.place, {}, problem)
        return self

    def error(self, column: str, cause: str) -> HicuError:
        return HicuError(f'{self.place}, column "{column}": {cause}')

    def has(self, column: str) -> bool:
        return column_key(column) in self.cells

    def value(self, column: str) -> Any:
        if self.problem:
            raise HicuError(f"{self.place}: {self.problem}")
        return self.cells.get(column_key(column))

    def text(self, column: str) -> str:
        """The cell as it was typed. A whole number from a spreadsheet has no `.0`."""
        value = self.value(column)
        if isinstance(value, list | dict | bytes):
            raise self.error(column, f"expected text, found a {type(value).__name__}. Put one string in this column.")
        if value is None or value != value:  # the second is NaN, a data frame's empty cell
            return ""
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    def texts(self, column: str) -> list[str]:
        """A list, or a string joined by `|`."""
        value = self.value(column)
        return list(
            filter(
                None,
                (str(item).strip() for item in (value if isinstance(value, list) else self.text(column).split("|"))),
            )
        )

    def code(self, column: str) -> str:
        return self._as_code(column, self.value(column))

    def codes(self, column: str, separators: str = ";|") -> list[str]:
        """A list, a joined string or a printed list, as distinct strings in the order given."""
        value = self.value(column)
        if not isinstance(value, list):
            joined = self._as_code(column, value)
            if _LIST_LITERAL.fullmatch(joined):
                value = re.findall(r"""["']([^"']*)["']""", joined)
            else:
                value = re.split(f"[{re.escape(separators)}\r\n]", joined)
        return list(dict.fromkeys(filter(None, (self._as_code(column, item) for item in value))))

    def _as_code(self, column: str, value: Any) -> str:
        if value is None or value != value:
            return ""
        if not isinstance(value, str):
            raise self.error(
                column,
                f"a code is stored as {type(value).__name__}, not as text, so zeros may be lost (0389 becomes 389). "
                "Format the column as text and export it again from its source.",
            )
        return from_cell(value.strip())


def table_format(path: Path) -> str:
    """The extension that decides how a file is read, in lower case and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which reading a file fails into messages that name it."""
    try:
        yield
    except FileNotFoundError:
        raise HicuError(f"{path}: no such file. Check the path.") from None
    except UnicodeError:
        raise HicuError(
            f"{path}: the file is not in the expected encoding. Save it as UTF-8; for notes, "
            "--encoding names another (such as cp1252 or utf-16)."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise HicuError(f"{path}: this is not a whole gzip file. Copy or download it again.") from None
    except OSError as error:
        raise HicuError(f"{path}: cannot be read ({error.strerror or 'it is damaged'}).") from None


def _open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _decoded(file: IO[bytes], encoding: str | None) -> IO[str]:
    try:
        return io.TextIOWrapper(file, encoding or "utf-8-sig", newline="")
    except LookupError:
        raise HicuError(f'"{encoding}" is not an encoding. Try utf-8, cp1252 or utf-16.') from None


def open_text(path: Path, encoding: str | None = None) -> IO[str]:
    """Open a text file, gzipped or not, with its line ends untouched."""
    return _decoded(_open_bytes(path), encoding)


def read_rows(
    path: Path, required: Sequence[str], *, encoding: str | None = None, content: bytes | None = None
) -> Iterator[Row]:
    """Stream the rows of a table that has the required columns. With `content`, `path` only names it."""
    kind = table_format(path)
    if content is None and path.is_dir():
        raise HicuError(f"{path}: this is a folder. Give a CSV, TSV, JSON Lines, Parquet or xlsx file.")
    if kind in (".xls", ".ods"):
        raise HicuError(f"{path}: this kind of workbook is not read. Save it as xlsx or CSV.")
    with reading(path), _open_bytes(path) if content is None else io.BytesIO(content) as file:
        if kind in (".parquet", ".xlsx"):
            yield from (_parquet if kind == ".parquet" else _workbook)(path, file, required)
        else:
            lines = _decoded(file, encoding)
            yield from (_json_lines if kind in (".jsonl", ".ndjson", ".json") else _delimited)(path, lines, required)


def _lacking(header: Iterable[Any], required: Sequence[str]) -> list[str]:
    keys = set(map(column_key, header))
    return [name for name in required if column_key(name) not in keys]


def _no_header(path: Path, candidates: Sequence[Sequence[Any]], required: Sequence[str]) -> HicuError:
    if not any(map(_filled, candidates)):
        return HicuError(f"{path}: the file is empty. It needs a header with the columns {some(required)}.")
    nearest = min(candidates, key=lambda cells: len(_lacking(cells, required)))
    lacking = _lacking(nearest, required)
    # A row that holds none of the names may be a note, not a header, so it is not shown.
    found = f" Its columns are {some((quoted(str(c)) for c in nearest), 12)}." if len(lacking) < len(required) else ""
    return HicuError(
        f"{path}: no column named {' or '.join(map(quoted, lacking))}.{found} "
        "Rename the column in the header; for notes, options such as --text-column name another."
    )


def _filled(cells: Iterable[Any]) -> bool:
    return any(cell is not None and str(cell).strip() for cell in cells)


def _keys(place: str, header: Iterable[Any]) -> list[str]:
    keys = [column_key(name) for name in header]
    if twice := [key for at, key in enumerate(keys) if key and key in keys[:at]]:
        raise HicuError(f"{place}: two columns are named {quoted(twice[0])}. Rename or remove one.")
    return keys


def _records(
    header_place: str, header: Sequence[Any], rows: Iterable[tuple[str, Sequence[Any] | None]]
) -> Iterator[Row]:
    keys = _keys(header_place, header)
    width = max(at for at, key in enumerate(keys, 1) if key)
    for place, cells in rows:
        if cells is None:
            problem = (
                'a cell opens with a quote and does not end with one. Quote the whole cell, with "" for each " in it.'
            )
            yield Row(place, {}, problem)
        elif not _filled(cells) or list(cells) == list(header):
            continue
        elif _filled(cells[width:]):
            problem = f"{len(cells)} cells under {width} columns. Put quotes around a cell that holds the separator."
            yield Row(place, {}, problem)
        else:
            yield Row(
                place, dict(zip(keys, chain(cells, [None] * width), strict=False)), unreached=tuple(keys[len(cells) :])
            )


def _delimited(path: Path, file: IO[str], required: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(_LONGEST_CELL)
    usual = "\t" if table_format(path) in (".tsv", ".tab") else ","
    tried: list[list[str]] = []
    for number, line in enumerate(islice(file, HEADER_WITHIN), 1):
        splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in usual + _SEPARATORS}
        tried += splits.values()
        if marks := [mark for mark, cells in splits.items() if not _lacking(cells, required)]:
            mark = max(marks, key=lambda mark: len(splits[mark]))
            rows = _delimited_rows(path, file, mark, len(splits[mark]), number, spaced=f"{mark} " in line)
            yield from _records(f"{path}, line {number}", splits[mark], rows)
            return
    raise _no_header(path, tried, required)


def _delimited_rows(
    path: Path, file: IO[str], mark: str, width: int, above: int, spaced: bool
) -> Iterator[tuple[str, Sequence[str] | None]]:
    """Each row's place and cells, or None for one whose quotes do not close."""
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in file:
            lines.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=mark, strict=True, skipinitialspace=spaced)
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        first = above + reader.line_num - len(lines) + 1
        # Many programs write TSV without quoting, and there a quote is only a character of the text.
        plain = [line.rstrip("\r\n").split(mark) for line in lines] if cells is None or len(lines) > 1 else []
        if mark == "\t" and plain and all(len(own) == width or not _filled(own) for own in plain):
            yield from ((f"{path}, line {number}", own) for number, own in enumerate(plain, first))
        else:
            last = f" to {first + len(lines) - 1}" if cells is None and len(lines) > 1 else ""
            yield f"{path}, line {first}{last}", cells
        lines.clear()


def _json_lines(path: Path, file: IO[str], required: Sequence[str]) -> Iterator[Row]:
    first = True
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            problem = "this is not a JSON object. JSON Lines has one whole object on each line."
            if first and line.lstrip().startswith("["):
                raise HicuError(f"{place}: {problem}")
            yield Row(place, {}, problem)
            continue
        first = False
        cells = dict(zip(_keys(place, record), record.values(), strict=True))
        lacking = _lacking(record, required)
        fields = some(map(quoted, record), 12)
        problem = f'no column named "{lacking[0]}", only {fields}. Add or rename it.' if lacking else ""
        yield Row(place, cells, problem)


def _parquet(path: Path, file: IO[bytes], required: Sequence[str]) -> Iterator[Row]:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        table = parquet.ParquetFile(file)
        header = table.schema_arrow.names
        if _lacking(header, required):
            raise _no_header(path, [header], required)
        records = (record for batch in table.iter_batches(256) for record in batch.to_pylist())
        rows = ((f"{path}, row {number}", list(record.values())) for number, record in enumerate(records, 1))
        yield from _records(str(path), header, rows)
    except arrow.ArrowException:
        raise HicuError(f"{path}: this is not a whole Parquet file. Export it again.") from None


def _workbook(path: Path, file: IO[bytes], required: Sequence[str]) -> Iterator[Row]:
    calamine = import_extra("python_calamine", "excel")
    try:
        book = calamine.CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except calamine.CalamineError:
        raise HicuError(f"{path}: this is not a readable xlsx file. Save it again, without a password.") from None
    headers = {
        name: found[0]
        for name, rows in sheets.items()
        if (found := [at for at, cells in enumerate(rows[:HEADER_WITHIN]) if not _lacking(cells, required)])
    }
    if not headers:
        raise _no_header(path, [cells for rows in sheets.values() for cells in rows[:HEADER_WITHIN]], required)
    if len(headers) > 1:
        raise HicuError(f"{path}: the sheets {some(headers)} each hold such a table. Save one sheet to a file.")
    ((name, at),) = headers.items()
    rows = ((f"{path}, row {number}", cells) for number, cells in enumerate(sheets[name][at + 1 :], at + 2))
    yield from _records(f"{path}, row {at + 1}", sheets[name][at], rows)
