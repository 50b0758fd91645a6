"""The rows of whatever holds notes: tables, a folder, a FHIR export, PubMed XML or a table in memory."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hicu.corpus.encounter import encounter_of, ignored_values
from hicu.corpus.fhir import document_row, is_document_reference
from hicu.corpus.folders import brat_rows, folder_rows
from hicu.corpus.lake import NoteFiles, partitions_of
from hicu.corpus.layout import Layout, listed
from hicu.corpus.pubmed import pubmed_rows
from hicu.corpus.sdtm import TextOrVerbatim, with_verbatim
from hicu.errors import HicuError, counted
from hicu.io.tables import Row, column_key, read_rows, table_format
from hicu.io.tables.header import Columns, lacking
from hicu.io.tables.memory import memory_rows
from hicu.io.tables.parquet import is_parquet, parquet_schema

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Iterable[Any]

_SPREADSHEET_CELL = 32_767  # in UTF-16 units


def named(sources: Iterable[Source], noun: str) -> Iterator[tuple[Path | str, Any]]:
    """Each source with what messages call it: its path, or its position."""
    for number, source in enumerate(sources, 1):
        yield (Path(source), None) if isinstance(source, str | os.PathLike) else (f"{noun} {number}", source)


def source_rows(name: Path | str, held: Any, required: Sequence[str], layout: Layout) -> Iterator[Row]:
    """The rows of a path, or of the table `held`, which `name` then describes."""
    if isinstance(name, Path):
        return file_rows(NoteFiles.find(name), required, layout)
    return _completed(memory_rows(name, held, _or_verbatim(required)), required, layout)


def file_rows(source: NoteFiles, required: Sequence[str], layout: Layout) -> Iterator[Row]:
    if len(source.files) > 1 and source.can_be_read_twice:
        for path in filter(is_parquet, source.files):  # so that a damaged file is not found only hours into a run
            parquet_schema(path, _stored_columns(path, required))
    rows = (row for path in source.files for row in _rows_of_file(path, required, layout))
    return _completed(rows, required, layout)


def _rows_of_file(path: Path, required: Sequence[str], layout: Layout) -> Iterator[Row]:
    is_coded = any(isinstance(column, Columns) for column in required)
    if path.is_dir():
        rows = folder_rows(path, layout.encoding)
        if absent := lacking(["id", "text"], _single(required)):
            raise HicuError(f'{path}: a folder of notes has no column "{absent[0]}". Leave out that option.')
        return brat_rows(path, rows, listed(layout.codes_column), layout.encoding) if is_coded else rows
    if table_format(path) == ".xml":
        return pubmed_rows(path, required, indexed_only=is_coded)
    partitions = {column_key(name): value for name, value in partitions_of(path).items()}
    rows = read_rows(path, _stored_columns(path, required), encoding=layout.encoding)
    return (replace(row, cells=partitions | row.cells) for row in rows) if partitions else rows


def _stored_columns(path: Path, required: Sequence[str]) -> list[str]:
    """Those that the file itself must have, since no partition gives them."""
    partitions = set(map(column_key, partitions_of(path)))
    return [column for column in _or_verbatim(required) if column_key(column) not in partitions]


def _or_verbatim(required: Sequence[str]) -> list[str]:
    return [TextOrVerbatim(column) if column == "text" else column for column in required]


def _single(required: Sequence[str]) -> list[str]:
    """The columns that are not those of codes."""
    return [column for column in required if not isinstance(column, Columns)]


def _completed(rows: Iterable[Row], required: Sequence[str], layout: Layout) -> Iterator[Row]:
    """FHIR's and SDTM's rows get a column of text, and a row that stops short gets a problem."""
    single = _single(required)
    for row in rows:
        if is_document_reference(row, layout.text_column):
            yield document_row(row, required)
        else:
            yield layout.reaching(with_verbatim(row), *single)


def warning_of_damage(rows: Iterable[Row], layout: Layout) -> Iterator[Row]:
    """The same rows, and after them warnings of notes that a spreadsheet has harmed and of values ignored."""
    found: dict[str, tuple[int, str]] = {}
    ignored: dict[str, str] = {}  # the first place for each column
    rows_with_ignored = 0
    for row in rows:
        _, columns = encounter_of(row)
        rows_with_ignored += bool(columns)
        for column in columns:
            ignored.setdefault(column, row.place)
        text = None if row.problem else row.value(layout.text_column)
        if isinstance(text, str) and (harm := spreadsheet_harm(text, is_piece=layout.join == "pieces")):
            number, first = found.get(harm, (0, row.place))
            found[harm] = number + 1, first
        yield row
    for harm, (number, first) in found.items():
        logger.warning("%s: %s (%s in all). Export them again from their source.", first, harm, counted(number, "note"))
    if ignored:
        first = next(iter(ignored.values()))
        logger.warning("%s: %s (%s in all).", first, ignored_values(ignored), counted(rows_with_ignored, "row"))


def spreadsheet_harm(text: str, *, is_piece: bool = False) -> str:
    """What a spreadsheet seems to have done to a note, or nothing. A piece of a note may have any length."""
    if text in ("#NAME?", "#VALUE!"):
        return "a spreadsheet took the note for a formula, and left only an error"
    if not is_piece and _SPREADSHEET_CELL // 2 < len(text) <= _SPREADSHEET_CELL:
        units = len(text.encode("utf-16-le", "surrogatepass")) // 2
        if _SPREADSHEET_CELL in (len(text), units):
            return f"the note has just {_SPREADSHEET_CELL:,} characters, so a spreadsheet has probably cut off its end"
    return ""
