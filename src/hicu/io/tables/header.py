"""Find a table's header, and put the cells beneath it under their names."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from hicu.errors import HicuError, quoted, some
from hicu.io.tables.rows import Row, column_key, known_key

HEADER_WITHIN = 30  # rows
RENAME = "Rename the column in the header; for notes, --id-column, --text-column and --codes-column name others."
FENCE = re.compile(r"\s*(?:`{3,9}|~{3,9}) ?\w{0,20}\s*")  # Markdown's, around a table that was pasted

_RULE = re.compile(r"\s*:?-{2,}:?\s*")
_PRINTED = re.compile(r"\s*(?:\(\d+ rows?(?: affected)?\)|\+?-+(?:\+-+)+\+?)\s*")  # by a database, across the table


@dataclass(frozen=True)
class Unreadable:
    """Why a row has no cells, and what each of its lines seems to hold."""

    problem: str
    lines: Sequence[Sequence[str]]


Cells = Sequence[Any] | Unreadable


class Columns(str):
    """A name that may stand for several columns: `*` is any characters, and `#` is a number."""

    def among(self, keys: Iterable[str]) -> list[str]:
        """The column of just this name, or else all that fit, in the order of their numbers."""
        present = list(keys)
        wanted = known_key(self)
        fitting = [wanted] if wanted in present else filter(_pattern(wanted).fullmatch, filter(None, present))
        return sorted(fitting, key=lambda key: (len(key), key))


@cache
def _pattern(key: str) -> re.Pattern[str]:
    return re.compile(re.escape(key).replace(r"\*", ".*").replace(r"\#", r"_?\d+"))


def lacking(header: Iterable[Any], required: Sequence[str]) -> list[str]:
    return _absent(set(map(column_key, header)), required)


def _absent(keys: Collection[str], required: Sequence[str]) -> list[str]:
    return [
        name for name in required if not (name.among(keys) if isinstance(name, Columns) else known_key(name) in keys)
    ]


def no_header(path: Path | str, candidates: Sequence[Sequence[Any]], required: Sequence[str]) -> HicuError:
    if not any(map(filled, candidates)):
        return HicuError(f"{path}: the file is empty. It needs a header with the columns {some(required)}.")
    nearest = min(candidates, key=lambda cells: len(lacking(cells, required)))
    absent = lacking(nearest, required)
    # A row that holds none of the names may be a note, not a header, so it is not shown.
    found = f" Its columns are {column_names(nearest)}." if len(absent) < len(required) else ""
    remedy = RENAME
    if absent == ["codes"]:
        remedy = "Name its column with --codes-column (dx# for dx1, dx2, ...), or another table with --codes-table."
    return HicuError(f"{path}: no column named {' or '.join(column_names([n]) for n in absent)}.{found} {remedy}")


def column_names(names: Iterable[Any]) -> str:
    return some((quoted(str(name), is_name=True) for name in names), 12)


def filled(cells: Iterable[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 (every row of every table comes here, and `any` takes four times as long)
        if cell is not None and str(cell).strip():
            return True
    return False


def _keys(place: str, header: Iterable[Any]) -> list[str]:
    keys = list(map(known_key, header))
    seen: set[str] = set()
    for key in filter(None, keys):
        if key in seen:
            raise HicuError(f"{place}: two columns are named {quoted(key)}. Rename or remove one.")
        seen.add(key)
    return keys


def _is_furniture(cells: Sequence[Any], keys: list[str]) -> bool:
    """A code fence, a rule, a database's count of rows, or the header again, as pages laid end to end have it."""
    if not isinstance(first := cells[0], str):
        return False
    if first[:1].isalnum() and not keys[0].startswith(first[0].casefold()):  # as most rows are
        return False
    if FENCE.fullmatch(first) or (len(keys) > 1 and _PRINTED.fullmatch(first)):
        return not filled(cells[1:])
    if len(first) >= 200 or not (_RULE.fullmatch(first) or column_key(first) == keys[0]):
        return False
    if len(cells) < len(keys) or filled(cells[len(keys) :]) or not all(isinstance(cell, str) for cell in cells):
        return False
    pairs = list(zip(cells, keys, strict=False))
    is_rule = len(keys) > 1 and all(_RULE.fullmatch(cell) or not (key or cell.strip()) for cell, key in pairs)
    return is_rule or all(len(cell) < 200 and column_key(cell) == key for cell, key in pairs)


def under_header(header_place: str, header: Sequence[Any], rows: Iterable[tuple[str, Cells]]) -> Iterator[Row]:
    keys = _keys(header_place, header)
    width = max(number for number, key in enumerate(keys, 1) if key)
    for place, cells in rows:
        if isinstance(cells, Unreadable):
            yield Row(place, {}, cells.problem, scraps=[(keys, line) for line in cells.lines])
        elif not filled(cells) or _is_furniture(cells, keys):
            continue
        elif filled(cells[width:]):
            problem = f"{len(cells)} cells under {width} columns. Put quotes around a cell that holds the separator."
            yield Row(place, {}, problem, scraps=[(keys, cells)])
        else:
            named = dict(zip(keys, chain(cells, [None] * width), strict=False))
            yield Row(place, named, unreached=tuple(keys[len(cells) :]), header=header)


def record_row(place: str, record: Mapping[Any, Any], required: Sequence[str]) -> Row:
    """A row that names its own cells."""
    try:
        cells = dict(zip(_keys(place, record), record.values(), strict=True))
    except HicuError as error:
        scraps = [(list(map(column_key, record)), list(record.values()))]
        return Row(place, {}, str(error).removeprefix(f"{place}: "), scraps=scraps)
    if absent := _absent(cells, required):
        return Row(place, cells, f'no column named "{absent[0]}", only {column_names(record)}. Add or rename it.')
    return Row(place, cells, header=record.keys())
