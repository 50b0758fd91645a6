"""The rows of an xlsx workbook."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import ParseError

from hicu.errors import HicuError, counted, import_extra, some
from hicu.io.tables.files import BAD_ZIP, check_growth, check_held
from hicu.io.tables.header import HEADER_WITHIN, lacking, no_header, under_header
from hicu.io.tables.number_formats import as_shown, padding_formats, sheet_names
from hicu.io.tables.rows import Row

logger = logging.getLogger(__name__)

MOST_CELLS = 10**8  # in a workbook, from A1 to the last row and column of each sheet

_CELL = re.compile(rb"""<(?:\w{1,9}:)?c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]{0,200}>""")
_STYLE = re.compile(rb"""\ss=["'](\d+)["']""")
_LONGEST_TAG = 500


class _PaddedCell(NamedTuple):
    """A cell whose number format adds leading zeros."""

    sheet: str | None
    letters: bytes
    row: int  # from 1
    number_format: str


def workbook_rows(path: Path, file: IO[bytes], required: Sequence[str]) -> Iterator[Row]:
    calamine = import_extra("python_calamine", "excel")
    try:
        padded = _scan(path, file)
        file.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except HicuError:
        raise
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # from Rust: no Exception, and no name to import
        if is_panic or isinstance(error, (calamine.CalamineError, ParseError, ValueError, OverflowError, *BAD_ZIP)):
            raise HicuError(f"{path}: this is not a readable xlsx file. Save it again, without a password.") from None
        raise
    name, above = _find_table(path, sheets, required)
    grid = sheets[name]
    _restore_zeros(path, grid, [cell for cell in padded if cell.sheet == name])
    rows = ((f"{path}, row {number}", cells) for number, cells in enumerate(grid[above + 1 :], above + 2))
    yield from under_header(f"{path}, row {above + 1}", grid[above], rows)


def _find_table(path: Path, sheets: dict[str, list[list[Any]]], required: Sequence[str]) -> tuple[str, int]:
    """The one sheet that has the required columns, and the number of rows above its header."""
    headers: dict[str, int] = {}
    for name, grid in sheets.items():
        for above, cells in enumerate(grid[:HEADER_WITHIN]):
            if not lacking(cells, required):
                headers.setdefault(name, above)
    if not headers:
        raise no_header(path, [cells for grid in sheets.values() for cells in grid[:HEADER_WITHIN]], required)
    if len(headers) > 1:
        raise HicuError(f"{path}: the sheets {some(headers)} each hold such a table. Save one sheet to a file.")
    return headers.popitem()


def _restore_zeros(path: Path, grid: list[list[Any]], padded: list[_PaddedCell]) -> None:
    """Replace each padded number by the text that the spreadsheet shows."""
    lost = []
    for cell in padded:
        cells = grid[cell.row - 1] if 0 < cell.row <= len(grid) else []
        column = _column_number(cell.letters) - 1
        if column < len(cells) and type(cells[column]) in (int, float):
            if shown := as_shown(cells[column], cell.number_format):
                cells[column] = shown
            else:
                lost.append(f"{cell.letters.decode()}{cell.row}")
    if lost:
        message = "%s: read %s without the leading zeros of their number format: %s. Format ids and codes as text."
        logger.warning(message, path, counted(len(lost), "cell"), some(lost))


def _scan(path: Path, file: IO[bytes]) -> list[_PaddedCell]:
    """Find what loading would hide: number formats, error values, and a far cell that asks for all of memory."""
    packed = file.seek(0, io.SEEK_END)
    area = 0
    errors: list[str] = []
    padded: list[_PaddedCell] = []
    with zipfile.ZipFile(file) as book:
        unpacked = sum(part.file_size for part in book.infolist())
        check_growth(path, packed, unpacked)
        check_held(path, unpacked)
        formats = padding_formats(book)
        names = sheet_names(book) if formats else {}
        for part in book.infolist():
            sheet = names.get(PurePosixPath(part.filename).name)
            height = 0
            columns: set[bytes] = set()
            with book.open(part) as xml:
                for cell in _cells(xml):
                    tag, letters, row = cell[0], cell[1].upper(), int(cell[2])
                    height = max(height, row)
                    columns.add(letters)
                    if b't="e"' in tag:
                        errors.append(f"{letters.decode()}{row}")
                    elif formats and (style := _STYLE.search(tag)) and style[1] in formats:
                        padded.append(_PaddedCell(sheet, letters, row, formats[style[1]]))
            area += height * max(map(_column_number, columns), default=0)
    if area > MOST_CELLS:
        raise HicuError(
            f"{path}: its sheets span over {MOST_CELLS:,} cells, which is past the limit. "
            "Delete stray cells far from the table, or save it as CSV."
        )
    if errors:
        message = "%s: read %s with an error such as #NAME? as empty: %s."
        logger.warning(message, path, counted(len(errors), "cell"), some(errors))
    return padded


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _cells(xml: IO[bytes]) -> Iterator[re.Match[bytes]]:
    """The opening tag of each cell that has content."""
    rest = b""
    while block := xml.read(2**20):
        whole, bracket, rest = (rest[-_LONGEST_TAG:] + block).rpartition(b">")
        yield from _CELL.finditer(whole + bracket)
