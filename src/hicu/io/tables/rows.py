"""A row of any table, and how its cells become text and codes."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

from hicu.errors import HicuError, quoted

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LIST_LITERAL = re.compile(r"""\[\s*((["'])[^"']*\2[\s,]*)*\]""")
_KEPT_AS_TEXT = re.compile(r"""="([^"]*)"|'(\d[^']*)""")  # the two ways in which people guard a code's zeros
_EMPTY = {"", "null", "\\n", "na", "n/a", "#n/a", "<na>", "nan", "none", "-", "."}
_INEXACT = 1e15  # a spreadsheet keeps 15 digits
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"  # in just this case: SEP-01 may be a code
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_DATE = re.compile(
    rf"\d\d?-{_MONTH}(-\d\d|-\d{{4}})?|{_MONTH}-\d\d|(\d\d?/\d\d?/\d{{4}}|\d{{4}}-\d\d-\d\d)([ T]\d\d?:[\d:]+)?"
)
_AS_TEXT = "Format the column as text and export it again from its source (in pandas, read it with dtype=str)."


class StoredTime(str):
    """A time of a Parquet file that Python's types cannot hold: one past the year 9999, or with nanoseconds."""

    stored: int  # in its column's unit


def as_cell(text: str) -> str:
    """Text for a CSV cell, with an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def from_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def is_empty(cell: str, *, is_words: bool = False) -> bool:
    """Whether a cell is one of the ways in which programs and people leave it empty. `None` and `Na` are also words."""
    return cell.casefold() in _EMPTY and not (is_words and cell.isalpha() and cell.istitle())


def column_key(name: object) -> str:
    """`Replaced by`, `replaced_by` and ` REPLACED-BY ` name one column."""
    return re.sub(r"[\s_-]+", "_", str(name).replace("\ufeff", "").strip().casefold())


known_key = lru_cache(1024)(column_key)  # for the few names that every row has, and never for a cell


@dataclass(frozen=True, slots=True)
class Row:
    """One record. A row that could not be parsed has a `problem`, which reading any of its cells raises."""

    place: str
    cells: dict[str, Any]
    problem: str = ""
    unreached: tuple[str, ...] = ()  # the columns after the row's last cell, which read as empty
    # What can be made out of a row with a problem: for each of its lines, the columns and the cells.
    scraps: Sequence[tuple[Sequence[str], Sequence[Any]]] = field(default=(), repr=False, compare=False)
    header: Collection[Any] = field(default=(), repr=False, compare=False)  # the columns' names as written

    def reaching(self, *columns: str) -> "Row":
        """The row, with a problem if it stops short of any of these columns: a line end may have cut a note in two."""
        if short := [column for column in columns if known_key(column) in self.unreached]:
            problem = f'the row ends before the column "{short[0]}". Put quotes around a cell that holds a line end.'
            reached = [cell for key, cell in self.cells.items() if key not in self.unreached]
            return Row(self.place, {}, problem, scraps=[(list(self.cells), reached)])
        return self

    def guesses(self, column: str, prose: str) -> Iterator[str]:
        """The names that a row with a problem may have. Columns after that of `prose` are counted from the end."""
        for keys, cells in self.scraps:
            if (key := known_key(column)) in keys:
                position = keys.index(key)
                if known_key(prose) in keys[:position]:
                    position += len(cells) - len(keys)
                if 0 <= position < len(cells):
                    with suppress(HicuError):
                        yield Row(self.place, {key: cells[position]}).name(column)

    def error(self, column: str, cause: str) -> HicuError:
        return HicuError(f'{self.place}, column "{column}": {cause}')

    def has(self, column: str) -> bool:
        return known_key(column) in self.cells

    def value(self, column: str) -> Any:
        if self.problem:
            raise HicuError(f"{self.place}: {self.problem}")
        return self.cells.get(known_key(column))

    def text(self, column: str) -> str:
        """The cell as it was typed. A whole number from a spreadsheet has no `.0`."""
        value = self.value(column)
        if isinstance(value, str):
            return str(value)
        if isinstance(value, bytes):
            with suppress(UnicodeDecodeError):  # Impala and older Hive store strings as plain bytes
                return value.decode()
            raise self.error(column, "expected text, found bytes. Store this column as UTF-8 strings.")
        if isinstance(value, list | dict):
            raise self.error(column, f"expected text, found a {type(value).__name__}. Put one string in this column.")
        if value is None or value != value:  # the second is NaN, a data frame's empty cell
            return ""
        if isinstance(value, Decimal):  # a database's NUMBER, such as 7.0000000000
            return str(int(value) if value.is_finite() and value == int(value) else value)
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    def name(self, column: str) -> str:
        """An id, of a note or a patient."""
        if (value := self.value(column)) is None:
            return ""
        if isinstance(value, float) and abs(value) >= _INEXACT:
            raise self.error(column, f"an id is stored as a number, and has lost its digits past the 15th. {_AS_TEXT}")
        name = _unguarded(self.text(column).strip())
        if "+" in name and _ROUNDED.fullmatch(name):
            raise self.error(column, f"a spreadsheet has rounded an id to {quoted(name)}. {_AS_TEXT}")
        return "" if is_empty(name) else name

    def texts(self, column: str) -> list[str]:
        """A list, or a string joined by `|`."""
        value = self.value(column)
        items = value if isinstance(value, list) else self.text(column).split("|")
        return [text for item in items if item is not None and (text := str(item).strip())]

    def code(self, column: str) -> str:
        return self._as_code(column, self.value(column))

    def codes(self, column: str, separators: str = ";|") -> list[str]:
        """A list, a joined string or a printed list, as distinct strings in the order given."""
        value = self.value(column)
        if not isinstance(value, list):
            joined = self._as_code(column, value)
            if _LIST_LITERAL.fullmatch(joined):
                value = re.findall(r"""["']([^"']*)["']""", joined)
            else:
                value = re.split(f"[{re.escape(separators)}\r\n]", joined)
        return list(dict.fromkeys(filter(None, (self._as_code(column, item) for item in value))))

    def _as_code(self, column: str, value: Any) -> str:
        if isinstance(value, str) and value.replace(".", "").isalnum():  # as most are, and nothing below applies
            return str(value)
        if value is None or value != value:
            return ""
        if isinstance(value, date | time | timedelta):
            raise self.error(column, f"a spreadsheet has turned a code into a date or a time. {_AS_TEXT}")
        if not isinstance(value, str):
            cause = f"a code is stored as {type(value).__name__}, not as text, so zeros may be lost (0389 becomes 389)."
            raise self.error(column, f"{cause} {_AS_TEXT}")
        code = _unguarded(from_cell(value.strip()))
        if kind := "number" if _ROUNDED.fullmatch(code) else "date" if _DATE.fullmatch(code) else "":
            raise self.error(column, f"a spreadsheet has turned a code into the {kind} {quoted(code)}. {_AS_TEXT}")
        return code


def _unguarded(text: str) -> str:
    return (kept[1] or kept[2] or "").strip() if (kept := _KEPT_AS_TEXT.fullmatch(text)) else text
