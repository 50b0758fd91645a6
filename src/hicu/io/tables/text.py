"""Tables that are text: CSV, TSV and JSON Lines."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO

from hicu.errors import HicuError
from hicu.io.tables.files import table_format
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
    marks = dict.fromkeys(("\t" if table_format(path) in (".tsv", ".tab") else ",") + _SEPARATORS)
    lines, head, tried = _lines(file), list[str](), list[list[str]]()
    for line in islice(lines, HEADER_WITHIN + 10):  # a header's cell may hold line ends
        head.append(line)
        if sum(map(len, head)) > _LONGEST_HEAD:
            break
    for at, line in enumerate(head[:HEADER_WITHIN]):
        if len(line) > _LONGEST_HEAD:
            break
        readers = {mark: csv.reader(head[at:], delimiter=mark, skipinitialspace=True) for mark in marks}
        splits = {mark: next(reader) for mark, reader in readers.items()}
        tried += splits.values()
        if fitting := [mark for mark, cells in splits.items() if not lacking(cells, required)]:
            mark = max(fitting, key=lambda mark: len(splits[mark]))
            above = at + readers[mark].line_num
            rows = _cells(path, chain(head[above:], lines), mark, len(splits[mark]), above, spaced=f"{mark} " in line)
            yield from under_header(f"{path}, line {at + 1}", splits[mark], rows)
            return
    if head and "\0" in head[0]:  # UTF-16 with no BOM is valid UTF-8
        raise UnicodeError
    raise no_header(path, tried or [["?"] if head else []], required)


def _cells(
    path: Path, source: Iterator[str], mark: str, width: int, above: int, spaced: bool
) -> Iterator[tuple[str, Cells]]:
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
        split = ([cell.strip(' "\r\n') for cell in line[:_LONGEST_HEAD].split(mark)] for line in lines)
        return Unreadable(problem, [cells for at, cells in enumerate(split) if not at or len(cells) >= width])

    reader = None
    while True:
        above += len(lines)
        lines.clear()
        reader = reader or csv.reader(remembered(), delimiter=mark, strict=True, skipinitialspace=spaced)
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
        is_doubtful = mark == "\t" and (cells is None or len(lines) > 1)
        plain = [line.rstrip("\r\n").split(mark) for line in lines] if is_doubtful else []
        if plain and all(len(own) == width or not filled(own) for own in plain):
            yield from ((f"{path}, line {number}", own) for number, own in enumerate(plain, above + 1))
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
            yield record_row(place, record, required)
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
