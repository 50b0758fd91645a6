"""The rows of whatever holds notes: a table, a folder, PubMed XML or a table in memory."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from hicu.corpus.encounter import encounter_of, ignored_values
from hicu.corpus.folders import brat_rows, folder_rows
from hicu.corpus.layout import Layout, listed
from hicu.corpus.pubmed import pubmed_rows
from hicu.errors import HicuError, counted
from hicu.io.tables import Row, read_rows, table_format
from hicu.io.tables.header import Columns, lacking
from hicu.io.tables.memory import memory_rows

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Iterable[Any]

_SPREADSHEET_CELL = 32_767  # in UTF-16 units


def named(sources: Iterable[Source], noun: str) -> Iterator[tuple[Path | str, Any]]:
    """Each source with what messages call it: its path, or its position."""
    for number, source in enumerate(sources, 1):
        yield (Path(source), None) if isinstance(source, str | os.PathLike) else (f"{noun} {number}", source)


def source_rows(name: Path | str, held: Any, required: Sequence[str], layout: Layout) -> Iterator[Row]:
    plain = [column for column in required if not isinstance(column, Columns)]
    coded = len(plain) < len(required)
    if isinstance(name, str):
        rows = memory_rows(name, held, required)
    elif name.is_dir():
        if absent := lacking(["id", "text"], plain):
            raise HicuError(f'{name}: a folder of notes has no column "{absent[0]}". Leave out that option.')
        rows = folder_rows(name, layout.encoding)
        if coded:
            rows = brat_rows(name, rows, listed(layout.codes_column), layout.encoding)
    elif table_format(name) == ".xml":
        rows = pubmed_rows(name, required, indexed_only=coded)
    else:
        rows = read_rows(name, required, encoding=layout.encoding)
    return (layout.reaching(row, *plain) for row in rows)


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
