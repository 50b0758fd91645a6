"""Stream the codes of each note from tables that need have no text, and check them."""

import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from hicu.corpus.joining import order_key
from hicu.corpus.layout import Layout, listed
from hicu.corpus.sources import source_rows
from hicu.errors import HicuError, counted
from hicu.guidelines import Problem
from hicu.tasks.check import Checker

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _CodedRow:
    id: str
    codes: tuple[str, ...] = ()
    order: list[Any] = field(default_factory=list)
    error: str = ""


def check_files(paths: Sequence[Path], checker: Checker, layout: Layout) -> Iterator[tuple[str, list[Problem]]]:
    """Each note's id and problems. Neighbouring rows of one id are one note, and with `layout.join` all its rows."""
    for rows in _notes(paths, layout):
        problems = [Problem("unreadable_row", "error", (), row.error) for row in rows if row.error]
        if len(rows) > 1 and layout.order_column:
            rows.sort(key=lambda row: row.order)
        yield rows[0].id, problems + checker.problems([code for row in rows for code in row.codes])


def _notes(paths: Sequence[Path], layout: Layout) -> Iterator[list[_CodedRow]]:
    """Memory holds a hash of each id, and with `join` the rows of those ids whose rows lie apart."""
    if not layout.join:
        hashes = array("q")
        for rows in _neighbours(paths, layout):
            hashes.append(hash(rows[0].id))
            yield rows
        if scattered := _repeated(hashes):
            number = counted(len(scattered), "id")
            logger.warning("The rows of %s lie apart, and were checked apart. Add --join notes to join them.", number)
        return
    can_read_twice = all(path.is_file() for path in paths)
    scattered = _repeated(hash(rows[0].id) for rows in _neighbours(paths, layout)) if can_read_twice else set()
    held: dict[str, list[_CodedRow]] = {}
    for rows in _neighbours(paths, layout):
        if can_read_twice and hash(rows[0].id) not in scattered:
            yield rows
        else:
            held.setdefault(rows[0].id, []).extend(rows)
    yield from held.values()


def _repeated(hashes: Iterable[int]) -> set[int]:
    ordered = np.fromiter(hashes, np.int64)
    ordered.sort()
    return set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())


def _neighbours(paths: Sequence[Path], layout: Layout) -> Iterator[list[_CodedRow]]:
    rows = (row for path in paths for row in _rows(path, layout))
    return (list(group) for _, group in groupby(rows, lambda row: row.id))


def _rows(path: Path, layout: Layout) -> Iterator[_CodedRow]:
    order_columns = listed(layout.order_column)
    id_columns = [layout.id] if layout.id_column or layout.join else []
    is_empty = True
    for row in source_rows(path, None, [*id_columns, *order_columns, *layout.code_columns], layout):
        is_empty = False
        name = row.place
        try:
            name = layout.id_of(row, path)
            yield _CodedRow(name, layout.codes(row), [order_key(row, column) for column in order_columns])
        except HicuError as error:
            yield _CodedRow(name, error=str(error))
    if is_empty:
        raise HicuError(f"{path}: the table has no rows. Give each note a row, with its codes.")
