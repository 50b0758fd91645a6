"""Write JSON Lines and CSV."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hicu.io.tables import as_cell
from hicu.io.writers.base import Record, Writer, json_lines

_PLAIN_NUMBER = re.compile(r"[-+]?[\d.]*")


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
        return json_lines(records)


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
