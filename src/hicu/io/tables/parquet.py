"""The rows of a Parquet file."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from hicu.errors import HicuError, import_extra, quoted
from hicu.io.tables.files import check_growth, open_bytes, reading, table_format
from hicu.io.tables.header import lacking, no_header, under_header
from hicu.io.tables.rows import Row, StoredTime

_EXTENSIONS = (".parquet", ".parq", ".pq")
_SIGNATURE = b"PAR1"
_BATCH_ROWS = 256
_BATCH_BYTES = 2**30
_BUFFER_BYTES = 2**20  # without a buffer, a row group is read whole, and one may hold a million notes


@contextmanager
def _opened(path: Path, file: IO[bytes], required: Sequence[str]) -> Iterator[Any]:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        # Spark and Hive store times as INT96. As nanoseconds, the year 9999 would wrap round to 1816.
        table = parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us")
        if lacking(table.schema_arrow.names, required):
            raise no_header(path, [table.schema_arrow.names], required)
        yield table
    except HicuError:
        raise
    except (arrow.ArrowException, ValueError, OverflowError):
        raise HicuError(f"{path}: this is not a whole Parquet file. Export it again.") from None


def is_parquet(path: Path) -> bool:
    """Hive, Trino and Athena give their files no extension."""
    if path.suffix or not path.is_file():
        return table_format(path) in _EXTENSIONS
    with reading(path), path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def parquet_schema(path: Path, required: Sequence[str] = ()) -> Any:
    """The Arrow schema, for which only the file's footer is read."""
    with reading(path), open_bytes(path) as file, _opened(path, file, required) as table:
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
            for record in _records(path, batch)
        )
        rows = ((f"{path}, row {number}", record) for number, record in enumerate(records, 1))
        yield from under_header(str(path), table.schema_arrow.names, rows)


def _records(path: Path, batch: Any) -> Iterator[tuple[Any, ...]]:
    columns = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            columns.append(column_values(column))
        except (ValueError, OverflowError, NotImplementedError):
            raise HicuError(
                f"{path}, column {quoted(name, is_name=True)}: a value cannot be read, such as a time past the year "
                "9999 within a list or struct. Export the file without this column."
            ) from None
    return zip(*columns, strict=True)


def column_values(column: Any) -> list[Any]:
    """The values of an Arrow array. Spark stores any bytes as a string, and those that are not UTF-8 stay bytes."""
    try:
        return column.to_pylist()
    except UnicodeDecodeError:
        return [_text_or_bytes(value) for value in column.cast("large_binary").to_pylist()]
    except (ValueError, OverflowError):
        stored = column.cast(f"int{column.type.bit_width}").to_pylist()
        return list(map(_time, column, column.cast("string").to_pylist(), stored))


def _time(scalar: Any, written: str, stored: int) -> Any:
    try:
        return scalar.as_py()
    except (ValueError, OverflowError):
        time = StoredTime(written)
        time.stored = stored
        return time


def _text_or_bytes(value: bytes | None) -> str | bytes | None:
    try:
        return None if value is None else value.decode()
    except UnicodeDecodeError:
        return value
