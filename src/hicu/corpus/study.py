"""An SDTM table read whole, so that it can be written again with its dictionary variables filled."""

import logging
import re
from dataclasses import dataclass
from datetime import date, time
from pathlib import Path
from typing import Any

from hicu.corpus.encounter import encounter_of
from hicu.corpus.layout import Layout
from hicu.corpus.notes import Note, plain_value
from hicu.corpus.sdtm import DOMAINS, TextOrVerbatim, domain_of, verbatim_of
from hicu.errors import HicuError, some
from hicu.io.tables import Row, column_key, is_empty, open_bytes, read_rows, reading, table_format
from hicu.io.tables.sas import read_transport
from hicu.io.writers import NUMBER, TEXT, Column

logger = logging.getLogger(__name__)

_LARGEST_EXACT = 2**53  # of whole numbers, in a float
# The variables that SDTM defines as numeric, which a CSV file cannot say.
_NUMERIC = re.compile(r"(ae|mh|ce)(seq|dy|stdy|endy|lltcd|ptcd|hltcd|hlgtcd|bdsycd|soccd)|visitnum|visitdy|taetord")
_NUMBER = re.compile(r"[-+]?(\d{1,15}\.?\d*|\.\d+)(e[-+]?\d\d?)?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class StudyTable:
    domain: str
    label: str
    columns: list[Column]
    notes: list[Note]  # one for each row, carrying all its cells


def read_study_table(path: Path, layout: Layout, *, as_numbers: bool) -> StudyTable:
    """A row that cannot be read is refused, since the table could not be written with all its rows.

    `as_numbers` turns the text in SDTM's numeric variables into numbers, for an output that has types.
    """
    verbatim = TextOrVerbatim("AETERM") if layout.text_column == "text" else layout.text_column
    rows = list(read_rows(path, [verbatim], encoding=layout.encoding))
    if not rows:
        raise HicuError(f"{path}: the table has no rows, so there is nothing to code.")
    names = {column_key(name): str(name).strip() for row in rows for name in row.header}
    if not any(row.cells.get("") not in (None, "") for row in rows):
        names.pop("", None)  # the unnamed and empty columns of a spreadsheet
    domain = domain_of([column_key(layout.text_column), *names]) or rows[0].text("domain").strip().upper()
    if domain not in DOMAINS:
        raise HicuError(
            f"{path}: --format sdtm needs a table of {some(DOMAINS)}. Name the column of verbatims AETERM or the like."
        )
    values = {key: [_cell(row, key) for row in rows] for key in names}
    described, label = _described_by_sas(path, layout.encoding)
    columns = []
    for key, name in names.items():
        is_numeric = _are_numbers(values[key])
        if as_numbers and not described and _NUMERIC.fullmatch(key):
            is_numeric = _can_be_numbers(name, values[key], rows)
        column = described.get(name) or Column(name, NUMBER if is_numeric else TEXT)
        if column.kind == NUMBER:
            values[key] = [None if is_blank(value) else plain_value(float(value)) for value in values[key]]
        columns.append(column)
    records = [dict(zip(names.values(), cells, strict=True)) for cells in zip(*values.values(), strict=True)]
    notes = [_note(row, domain, layout, record) for row, record in zip(rows, records, strict=True)]
    return StudyTable(domain, label, columns, notes)


def _note(row: Row, domain: str, layout: Layout, record: dict[str, Any]) -> Note:
    row = row.reaching(f"{domain}term", layout.text_column)
    text = row.text(layout.text_column)
    if layout.text_column == "text" and row.has(f"{domain}term"):
        text = Row(row.place, {"text": verbatim_of(row, domain)}).text("text")
    return Note(row.place, "" if is_blank(text) else text, carried=record, encounter=encounter_of(row)[0])


def _cell(row: Row, key: str) -> Any:
    value = plain_value(row.value(key))
    return value.isoformat() if isinstance(value, date | time) else value


def is_blank(value: Any) -> bool:
    """R writes a missing value as NA, and SAS as a stop."""
    return value is None or (isinstance(value, str) and is_empty(value.strip(), is_words=True))


def _are_numbers(values: list[Any]) -> bool:
    given = [value for value in values if value not in (None, "")]
    return bool(given) and all(type(value) in (int, float) and abs(value) < _LARGEST_EXACT for value in given)


def _can_be_numbers(name: str, values: list[Any], rows: list[Row]) -> bool:
    for value, row in zip(values, rows, strict=True):
        if not (is_blank(value) or _NUMBER.fullmatch(str(value).strip())):
            logger.warning("%s: %s is not a number, as SDTM defines it. The variable stays text.", row.place, name)
            return False
    return True


def _described_by_sas(path: Path, encoding: str | None) -> tuple[dict[str, Column], str]:
    """The type, label and format of each variable of a transport file, and the dataset's label."""
    if table_format(path) != ".xpt":
        return {}, ""
    with reading(path), open_bytes(path) as file:
        _, described = read_transport(path, file, encoding)
    columns = {
        name: Column(
            name,
            TEXT if described.readstat_variable_types[name] == "string" else NUMBER,
            label=described.column_names_to_labels[name] or "",
            sas_format=described.original_variable_types[name] or "",
        )
        for name in described.column_names
    }
    return columns, described.file_label or ""
