"""Write Parquet, and the Arrow batches that it is made of."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from hicu.errors import import_extra
from hicu.io.tables.rows import StoredTime
from hicu.io.writers.base import TEXT, Column, Record, Writer, encodable

_ROW_GROUP_BYTES = 2**24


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
        elif arrow.types.is_floating(kind):  # Arrow refuses a large whole number here
            values = [None if value is None else float(value) for value in values]
        elif arrow.types.is_temporal(kind):
            values = [value.stored if isinstance(value, StoredTime) else value for value in values]
        try:
            arrays.append(arrow.array(values, kind))
        except UnicodeError:
            arrays.append(arrow.array(encodable(values), kind))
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
