"""Write a SAS transport file."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hicu.errors import HicuError, import_extra, quoted
from hicu.io.tables.sas import read_transport
from hicu.io.writers.base import TEXT, Record, Writer, cells_of, json_lines, json_rows


@dataclass(frozen=True)
class TransportWriter(Writer):
    """SAS transport of version 5, which regulators ask for. The table is held in memory."""

    dataset: str
    label: str = ""

    LONGEST_VALUE = 200  # bytes
    LONGEST_LABEL = 40

    def __post_init__(self) -> None:
        for column in self.columns:
            if not re.fullmatch(r"[A-Za-z_]\w{0,7}", column.name, re.ASCII):
                raise HicuError(
                    f"A SAS transport file cannot have the variable {quoted(column.name, is_name=True)}: a name is at "
                    "most 8 letters, digits or underscores. Rename it, or write .csv."
                )
            if len(column.label.encode()) > self.LONGEST_LABEL:
                raise HicuError(f"The label of {column.name} has over {self.LONGEST_LABEL} bytes. Shorten it.")

    def problem(self, record: Record) -> str:
        """Why a record does not fit, or nothing."""
        for name, cell in zip(self.names, cells_of(record, self.columns), strict=True):
            if isinstance(cell, str) and len(cell.encode()) > self.LONGEST_VALUE:
                return f"{name} has over {self.LONGEST_VALUE} bytes, the most for .xpt. Shorten it, or write .csv."
        return ""

    def encode(self, records: Sequence[Record]) -> bytes:
        if problem := next(filter(None, map(self.problem, records)), ""):
            raise HicuError(problem)
        return json_lines(cells_of(record, self.columns) for record in records)

    def _write(self, chunks: Iterable[bytes], path: Path) -> None:
        pandas = import_extra("pandas", "sas")
        readstat = import_extra("pyreadstat", "sas")
        frame = pandas.DataFrame(json_rows(chunks), columns=self.names)
        frame = frame.astype({column.name: float for column in self.columns if column.kind != TEXT})
        with tempfile.TemporaryDirectory() as private:
            copy = Path(private, "table.xpt")
            try:
                readstat.write_xport(
                    frame,
                    copy,
                    file_format_version=5,
                    table_name=self.dataset,
                    file_label=self.label,
                    column_labels={column.name: column.label for column in self.columns if column.label},
                    variable_format={column.name: column.sas_format for column in self.columns if column.sas_format},
                )
                # pyreadstat does not report a full disk, so what it wrote is read back.
                with copy.open("rb") as file:
                    is_whole = read_transport(copy, file, None)[1].number_rows == len(frame)
            except (readstat.ReadstatError, readstat.PyreadstatError) as error:
                raise OSError(str(error)) from None
            except HicuError:
                is_whole = False
            if not is_whole:
                raise OSError(f"the disk of {tempfile.gettempdir()} seems to be full")
            path.write_bytes(copy.read_bytes())
