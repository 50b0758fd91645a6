"""The rows of a SAS transport file (.xpt), which is how a study's tables are exchanged."""

import codecs
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from hicu.errors import HicuError, import_extra
from hicu.io.tables.files import check_held
from hicu.io.tables.header import lacking, no_header, under_header
from hicu.io.tables.rows import Row

_RECORD_BYTES = 80
_DATASET_START = b"HEADER RECORD*******MEMB"
_ROWS_START = b"HEADER RECORD*******OBS"


def read_transport(path: Path, file: IO[bytes], encoding: str | None) -> tuple[dict[str, list[Any]], Any]:
    """The values of each variable, with dates as the numbers that SAS stores, and pyreadstat's metadata."""
    readstat = import_extra("pyreadstat", "sas")
    check_held(path, file.seek(0, io.SEEK_END))
    file.seek(0)
    content = file.read()
    damaged = HicuError(f"{path}: this is not a whole SAS transport file. Export it again, with the XPORT engine.")
    if len(content) % _RECORD_BYTES:
        raise damaged
    if content.count(_DATASET_START) > 1:
        raise HicuError(f"{path}: it holds several datasets. Export each to a file of its own.")
    try:
        variables, described = readstat.read_xport(
            io.BytesIO(content),
            encoding=encoding and codecs.lookup(encoding).name.removesuffix("-sig"),
            disable_datetime_conversion=True,
            output_format="dict",
        )
    except LookupError:
        raise HicuError(f'"{encoding}" is not an encoding. Try utf-8 or cp1252.') from None
    except (readstat.ReadstatError, readstat.PyreadstatError):
        raise damaged from None
    # The format has no count of rows. A file that was cut most likely ends in part of one, where blanks should be.
    rows_start = content.find(_ROWS_START) + _RECORD_BYTES
    rows_end = rows_start + described.number_rows * sum(described.variable_storage_width.values())
    if content[rows_end:].strip(b" \0"):
        raise damaged
    return variables, described


def transport_rows(path: Path, file: IO[bytes], required: Sequence[str], encoding: str | None) -> Iterator[Row]:
    variables, _ = read_transport(path, file, encoding)
    header = list(variables)
    if lacking(header, required):
        raise no_header(path, [header], required)
    records = zip(*variables.values(), strict=True)
    rows = ((f"{path}, row {number}", record) for number, record in enumerate(records, 1))
    return under_header(str(path), header, rows)
