"""Write an Excel workbook."""

import io
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hicu.errors import HicuError, import_extra
from hicu.io.writers.base import Record, Writer, cells_of, json_lines, json_rows

_WIDE_COLUMN = 40  # characters


@dataclass(frozen=True)
class WorkbookWriter(Writer):
    sheet: str = "predictions"
    wide: Sequence[str] = ()  # columns

    def encode(self, records: Sequence[Record]) -> bytes:
        return json_lines(cells_of(record, self.columns) for record in records)

    def _write(self, chunks: Iterable[bytes], path: Path) -> None:
        xlsx = import_extra("xlsxwriter", "excel")
        packed = io.BytesIO()  # XlsxWriter leaves a file open if it cannot be written
        with tempfile.TemporaryDirectory() as rows_so_far:
            book = xlsx.Workbook(packed, {"constant_memory": True, "tmpdir": rows_so_far})
            sheet = book.add_worksheet(self.sheet)
            as_text = book.add_format({"num_format": "@"})  # so that a cell is still text after it has been edited
            sheet.freeze_panes(1, 1)
            for position, name in enumerate(self.names):
                if name in self.wide:
                    sheet.set_column(position, position, _WIDE_COLUMN)
            _write_row(sheet, 0, self.names, as_text)
            for number, cells in enumerate(json_rows(chunks), 1):
                _write_row(sheet, number, cells, as_text)
            try:
                book.close()
            except xlsx.exceptions.FileCreateError as error:
                raise error.args[0] from None  # the OSError
        path.write_bytes(packed.getbuffer())


def _write_row(sheet: Any, row: int, cells: Sequence[Any], as_text: Any) -> None:
    for column, cell in enumerate(cells):
        if not isinstance(cell, str):
            failed = sheet.write(row, column, cell)
        elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter 3.1 writes this unescaped, as markup
            failed = sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], as_text)
        else:
            failed = sheet.write_string(row, column, cell, as_text)
        if failed:
            raise HicuError(f"Row {row + 1:,} does not fit a worksheet's limits. Write .csv or .jsonl instead.")
