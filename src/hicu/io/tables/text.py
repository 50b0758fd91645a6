"""Tables that are text: CSV, TSV and JSON Lines."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

from hicu.errors import HicuError
from hicu.io.tables.files import BAD_BYTE, has_bad_byte, table_format
from hicu.io.tables.header import (
    FENCE,
    HEADER_WITHIN,
    Cells,
    Unreadable,
    filled,
    lacking,
    no_header,
    record_row,
    under_header,
)
from hicu.io.tables.rows import Row, column_key

LONGEST_ROW = 64 * 10**6  # characters: room for the longest note, with every character escaped

_SEPARATORS = ",\t;|"
_LONGEST_CELL = 2**31 - 1
_LONGEST_HEAD = 10**6  # characters in which to look for the header
_JSON_PAIR = re.compile(r'"([^"\\]{1,80})"\s*:\s*"?([^",}\\]{1,200})')
_UNCLOSED = 'a cell opens with a quote and does not end with one. Quote the whole cell, with "" for each " in it.'


class _TooLong(Exception):
    """A row has passed the limit."""


def _too_long() -> str:
    return f"the row has over {LONGEST_ROW:,} characters, which is past the limit. Shorten it, or close its quote."


def _lines(file: IO[str]) -> Iterator[str]:
    """Lines, with one that is too long in pieces."""
    return iter(lambda: file.readline(LONGEST_ROW), "")


def _pass_over(piece: str, lines: Iterator[str]) -> int:
    """Read to the end of a line that is too long, and count its quotes."""
    quotes = piece.count('"')
    while piece and not piece.endswith(("\n", "\r")):
        piece = next(lines, "")
        quotes += piece.count('"')
    return quotes


def delimited_rows(path: Path, file: IO[str], required: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(_LONGEST_CELL)
    lines = _lines(file)
    head: list[str] = []
    for line in islice(lines, HEADER_WITHIN + 10):  # a header's cell may hold line ends
        head.append(line)
        if sum(map(len, head)) > _LONGEST_HEAD:
            break
    header = _find_header(path, head, required)
    place = f"{path}, line {header.line}"
    if any(map(has_bad_byte, header.names)):
        raise HicuError(f"{place}: {BAD_BYTE}")
    records = _cells(path, chain(head[header.last_line :], lines), header)
    for row in under_header(place, header.names, records):
        is_undecoded = any(map(has_bad_byte, filter(None, row.cells.values())))
        yield _undecoded(row) if is_undecoded else row


class _Header(NamedTuple):
    names: list[str]
    separator: str
    is_spaced: bool  # a space follows each separator
    line: int
    last_line: int


def _find_header(path: Path, head: list[str], required: Sequence[str]) -> _Header:
    """The first line that, split at some separator, has the required columns."""
    separators = dict.fromkeys(("\t" if table_format(path) in (".tsv", ".tab") else ",") + _SEPARATORS)
    tried: list[list[str]] = []
    for above, line in enumerate(head[:HEADER_WITHIN]):
        if len(line) > _LONGEST_HEAD:
            break
        fitting = []
        for separator in separators:
            reader = csv.reader(head[above:], delimiter=separator, skipinitialspace=True)
            names = next(reader)
            tried.append(names)
            if not lacking(names, required):
                fitting.append(_Header(names, separator, f"{separator} " in line, above + 1, above + reader.line_num))
        if fitting:
            return max(fitting, key=lambda header: len(header.names))
    if head and _is_other_encoding(head[0]):
        raise UnicodeError
    raise no_header(path, tried or [["?"] if head else []], required)


def _is_other_encoding(first_line: str) -> bool:
    return "\0" in first_line or has_bad_byte(first_line)  # UTF-16 with no BOM is valid UTF-8


def _undecoded(row: Row) -> Row:
    """The row with a problem. It keeps its sound cells, so that its error line has its id."""
    sound = {key: cell for key, cell in row.cells.items() if not (isinstance(cell, str) and has_bad_byte(cell))}
    return replace(row, cells=sound, problem=BAD_BYTE)


def _cells(path: Path, source: Iterator[str], header: _Header) -> Iterator[tuple[str, Cells]]:
    separator = header.separator
    width = len(header.names)
    above = header.last_line
    lines: list[str] = []  # those of the row being read

    def remembered() -> Iterator[str]:
        size = 0
        for line in source:
            size = len(line) + (size if lines else 0)
            lines.append(line)
            if size >= LONGEST_ROW:
                raise _TooLong
            yield line

    def unreadable(problem: str) -> Unreadable:
        """An open quote takes in the rows after it, which are the lines that have enough cells."""
        split = ([cell.strip(' "\r\n') for cell in line[:_LONGEST_HEAD].split(separator)] for line in lines)
        return Unreadable(problem, [cells for number, cells in enumerate(split) if not number or len(cells) >= width])

    reader = None
    while True:
        above += len(lines)
        lines.clear()
        reader = reader or csv.reader(remembered(), delimiter=separator, strict=True, skipinitialspace=header.is_spaced)
        place = f"{path}, line {above + 1}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        except _TooLong:
            yield place, unreadable(_too_long())
            if len(lines) > 1 or _pass_over(lines[0], source) % 2:  # where the next row starts cannot be told
                raise HicuError(f"{place}: {_too_long()}") from None
            reader = None
            continue
        # Many programs write TSV without quoting, and there a quote is only a character of the text.
        is_doubtful = separator == "\t" and (cells is None or len(lines) > 1)
        plain = [line.rstrip("\r\n").split(separator) for line in lines] if is_doubtful else []
        if plain and all(len(split) == width or not filled(split) for split in plain):
            yield from ((f"{path}, line {number}", split) for number, split in enumerate(plain, above + 1))
        elif cells is None:
            yield place + (f" to {above + len(lines)}" if len(lines) > 1 else ""), unreadable(_UNCLOSED)
        else:
            yield place, cells


def json_rows(path: Path, file: IO[str], required: Sequence[str]) -> Iterator[Row]:
    first, lines = True, _lines(file)
    for number, line in enumerate(lines, 1):
        place = f"{path}, line {number}"
        if len(line) >= LONGEST_ROW:
            yield _broken_json(place, line, _too_long())
            _pass_over(line, lines)
            continue
        if line.isspace() or FENCE.fullmatch(line):
            continue
        try:
            record = json.loads(line.removeprefix("\ufeff"))  # files laid end to end keep their BOMs
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict):
            first = False
            row = record_row(place, record, required)
            yield _undecoded(row) if has_bad_byte(line) else row
            continue
        problem = "this is not a JSON object. JSON Lines has one whole object on each line."
        if number == 1 and "\0" in line:
            raise UnicodeError
        if first and line.lstrip().startswith("["):
            raise HicuError(f"{place}: {problem}")
        yield _broken_json(place, line, problem)


def _broken_json(place: str, line: str, problem: str) -> Row:
    pairs = _JSON_PAIR.findall(line[:_LONGEST_HEAD])
    return Row(place, {}, problem, scraps=[([column_key(key)], [cell]) for key, cell in pairs])
