"""The rows of a Parquet file."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from hicu.errors import HicuError, import_extra
from hicu.io.tables.files import check_growth, open_bytes, reading
from hicu.io.tables.header import lacking, no_header, under_header
from hicu.io.tables.rows import Row

_BATCH_ROWS = 256
_BATCH_BYTES = 2**30
_BUFFER_BYTES = 2**20  # without a buffer, a row group is read whole, and one may hold a million notes


@contextmanager
def _opened(path: Path, file: IO[bytes], required: Sequence[str]) -> Iterator[Any]:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        table = parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        if lacking(table.schema_arrow.names, required):
            raise no_header(path, [table.schema_arrow.names], required)
        yield table
    except HicuError:
        raise
    except (arrow.ArrowException, ValueError, OverflowError):
        raise HicuError(f"{path}: this is not a whole Parquet file. Export it again.") from None


def parquet_schema(path: Path) -> Any:
    """The Arrow schema, for which only the file's footer is read."""
    with reading(path), open_bytes(path) as file, _opened(path, file, ()) as table:
        return table.schema_arrow


def parquet_rows(path: Path, file: IO[bytes], required: Sequence[str]) -> Iterator[Row]:
    packed = file.seek(0, io.SEEK_END)
    with _opened(path, file, required) as table:
        sizes = [table.metadata.row_group(group).total_byte_size for group in range(table.num_row_groups)]
        check_growth(path, packed, sum(sizes))
        # One value, stored once, may fill its group and stand in every row.
        batch_rows = min(_BATCH_ROWS, 1 + _BATCH_BYTES // max([1, *sizes]))
        records = (
            record
            for group in range(table.num_row_groups)
            for batch in table.iter_batches(batch_rows, row_groups=[group], use_threads=False)
            for record in zip(*map(column_values, batch.columns), strict=True)
        )
        rows = ((f"{path}, row {number}", record) for number, record in enumerate(records, 1))
        yield from under_header(str(path), table.schema_arrow.names, rows)


def column_values(column: Any) -> list[Any]:
    """The values of an Arrow array. Spark stores any bytes as a string, and those that are not UTF-8 stay bytes."""
    try:
        return column.to_pylist()
    except UnicodeDecodeError:
        return [_text_or_bytes(value) for value in column.cast("large_binary").to_pylist()]


def _text_or_bytes(value: bytes | None) -> str | bytes | None:
    try:
        return None if value is None else value.decode()
    except UnicodeDecodeError:
        return value
