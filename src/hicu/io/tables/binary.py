"""Tables whose cells have types: Parquet and xlsx."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import IO

from hicu.errors import HicuError, counted, import_extra, some
from hicu.io.tables.files import check_growth, check_held
from hicu.io.tables.header import HEADER_WITHIN, lacking, no_header, under_header
from hicu.io.tables.rows import Row

logger = logging.getLogger(__name__)

MOST_CELLS = 10**8  # in a workbook, from A1 to the last row and column of each sheet
# What `zipfile` raises for a damaged or locked archive.
BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)

_CELL = re.compile(rb"""<(?:\w{1,9}:)?c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]{0,200}>""")


def parquet_rows(path: Path, file: IO[bytes], required: Sequence[str]) -> Iterator[Row]:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        table = parquet.ParquetFile(file)
        header = table.schema_arrow.names
        if lacking(header, required):
            raise no_header(path, [header], required)
        sizes = [table.metadata.row_group(at).total_byte_size for at in range(table.num_row_groups)]
        check_growth(path, file.seek(0, io.SEEK_END), sum(sizes))
        # One value, stored once, may fill its group and stand in every row.
        batches = table.iter_batches(min(256, 1 + 2**30 // max([1, *sizes])))
        records = (record for batch in batches for record in batch.to_pylist())
        rows = ((f"{path}, row {number}", list(record.values())) for number, record in enumerate(records, 1))
        yield from under_header(str(path), header, rows)
    except HicuError:
        raise
    except (arrow.ArrowException, ValueError, OverflowError):
        raise HicuError(f"{path}: this is not a whole Parquet file. Export it again.") from None


def workbook_rows(path: Path, file: IO[bytes], required: Sequence[str]) -> Iterator[Row]:
    calamine = import_extra("python_calamine", "excel")
    try:
        _check_workbook(path, file)
        file.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except HicuError:
        raise
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # from Rust: no Exception, and no name to import
        if is_panic or isinstance(error, (calamine.CalamineError, ValueError, OverflowError, *BAD_ZIP)):
            raise HicuError(f"{path}: this is not a readable xlsx file. Save it again, without a password.") from None
        raise
    headers = {
        name: found[0]
        for name, rows in sheets.items()
        if (found := [at for at, cells in enumerate(rows[:HEADER_WITHIN]) if not lacking(cells, required)])
    }
    if not headers:
        raise no_header(path, [cells for rows in sheets.values() for cells in rows[:HEADER_WITHIN]], required)
    if len(headers) > 1:
        raise HicuError(f"{path}: the sheets {some(headers)} each hold such a table. Save one sheet to a file.")
    ((name, at),) = headers.items()
    rows = ((f"{path}, row {number}", cells) for number, cells in enumerate(sheets[name][at + 1 :], at + 2))
    yield from under_header(f"{path}, row {at + 1}", sheets[name][at], rows)


def _check_workbook(path: Path, file: IO[bytes]) -> None:
    """A sheet is loaded as a full grid, so one far cell can ask for all of memory. An error value loads as empty."""
    packed, area, errors = file.seek(0, io.SEEK_END), 0, list[str]()
    with zipfile.ZipFile(file) as book:
        unpacked = sum(part.file_size for part in book.infolist())
        check_growth(path, packed, unpacked)
        check_held(path, unpacked)
        for part in book.infolist():
            height, columns = 0, set[bytes]()
            with book.open(part) as xml:
                for cell in _cells(xml):
                    height = max(height, int(cell[2]))
                    columns.add(cell[1].upper())
                    if b't="e"' in cell[0]:
                        errors.append((cell[1] + cell[2]).decode())
            area += height * max((reduce(lambda n, letter: n * 26 + letter - 64, c, 0) for c in columns), default=0)
    if area > MOST_CELLS:
        raise HicuError(
            f"{path}: its sheets span over {MOST_CELLS:,} cells, which is past the limit. "
            "Delete stray cells far from the table, or save it as CSV."
        )
    if errors:
        message = "%s: read %s with an error such as #NAME? as empty: %s."
        logger.warning(message, path, counted(len(errors), "cell"), some(errors))


def _cells(xml: IO[bytes]) -> Iterator[re.Match[bytes]]:
    """The opening tag of each cell that has content."""
    rest = b""
    while block := xml.read(2**20):
        whole, bracket, rest = (rest[-500:] + block).rpartition(b">")
        yield from _CELL.finditer(whole + bracket)
