"""Rows of a table with their line numbers: CSV, TSV, JSON Lines, Parquet, xlsx or SAS transport, gzipped or not.

Every table that the product reads comes through here. Column names match in any letter case, the separator is the one
that reveals the header, and title rows and empty rows are passed over.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from hicu.errors import HicuError
from hicu.io.tables.files import JSON_LINES, decoded, open_bytes, open_text, reading, table_format
from hicu.io.tables.header import HEADER_WITHIN
from hicu.io.tables.parquet import is_parquet, parquet_rows
from hicu.io.tables.rows import Row, as_cell, column_key, from_cell, is_empty
from hicu.io.tables.sas import transport_rows
from hicu.io.tables.text import delimited_rows, json_rows

__all__ = [
    "HEADER_WITHIN",
    "Row",
    "as_cell",
    "column_key",
    "from_cell",
    "is_empty",
    "open_bytes",
    "open_text",
    "read_rows",
    "reading",
    "table_format",
]


def read_rows(
    path: Path, required: Sequence[str], *, encoding: str | None = None, content: bytes | IO[bytes] | None = None
) -> Iterator[Row]:
    """Stream the rows of a table that has the required columns.

    With `content`, which is bytes or an open file that is left open, `path` only names the table.
    """
    kind = table_format(path)
    if content is None and path.is_dir():
        raise HicuError(f"{path}: this is a folder. Give a CSV, TSV, JSON Lines, Parquet or xlsx file.")
    if kind in (".xls", ".xlsb", ".ods", ".numbers"):
        raise HicuError(f"{path}: this kind of workbook is not read. Save it as xlsx or CSV.")
    if kind in (".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"):
        raise HicuError(f"{path}: a table is read plain or gzipped. Unpack this file first.")
    if kind == ".sas7bdat":
        raise HicuError(f"{path}: a SAS dataset is read as a transport file. Export it as .xpt or CSV.")
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    with reading(path), open_bytes(path) if source is None else nullcontext(source) as file:
        if kind == ".parquet" or (content is None and is_parquet(path)):
            yield from parquet_rows(path, file, required)
        elif kind == ".xpt":
            yield from transport_rows(path, file, required, encoding)
        elif kind in (".xlsx", ".xlsm"):
            from hicu.io.tables.workbook import workbook_rows  # with its XML parsers, which few commands need

            yield from workbook_rows(path, file, required)
        else:
            lines = decoded(file, encoding, "surrogateescape")  # so that a bad byte spoils its row alone
            try:
                yield from (json_rows if kind in JSON_LINES else delimited_rows)(path, lines, required)
            finally:
                if not file.closed:
                    lines.detach()
