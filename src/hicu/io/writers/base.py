"""What every writer does, and what they share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hicu.io.storage import replacing_file

Record = Mapping[str, Any]

# Arrow's names for types.
TEXT = "string"
INTEGER = "int64"
NUMBER = "double"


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


def cells_of(record: Record, columns: Sequence[Column]) -> list[Any]:
    """Strings in the columns of text, and numbers or None in the others."""
    cells = []
    for column in columns:
        value = record.get(column.name)
        cells.append(encodable("" if value is None else str(value)) if column.kind == TEXT else value)
    return cells


def json_lines(values: Iterable[Any]) -> bytes:
    encode = json.JSONEncoder(default=str, check_circular=False).encode
    return "".join(f"{encode(value)}\n" for value in values).encode()


def json_rows(chunks: Iterable[bytes]) -> Iterator[list[Any]]:
    return (json.loads(line) for chunk in chunks for line in chunk.splitlines())


def encodable(value: Any) -> Any:
    """JSON can hold half an emoji, which UTF-8 cannot."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {key: encodable(item) for key, item in value.items()}
    return list(map(encodable, value)) if isinstance(value, list) else value
