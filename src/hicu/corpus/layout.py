"""How a user's tables are laid out, and the document that one row of them gives."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hicu.corpus.documents import CodedSpan, Document
from hicu.corpus.encounter import encounter_of
from hicu.corpus.joining import SEPARATORS, Part, order_key
from hicu.errors import HicuError, quoted
from hicu.io.tables import Row, column_key
from hicu.io.tables.header import Columns


class _UsualCodes(Columns):
    def among(self, keys: Iterable[str]) -> list[str]:
        present = set(keys)
        return ["codes"] if "codes" in present else ["code"] if "code" in present else []


def listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The options of `read_corpus`, which explains them."""

    id_column: str | None = None
    text_column: str = "text"
    codes_column: str | Sequence[str] | None = None
    patient_column: str | None = None
    date_column: str | None = None
    join: str | None = None
    order_column: str | Sequence[str] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.join not in (None, *SEPARATORS):
            raise HicuError(f"--join is one of {', '.join(SEPARATORS)}, not {quoted(str(self.join))}.")
        if self.order_column and not self.join:
            raise HicuError(f"--order-column orders the rows of an id. Add --join, with {', '.join(SEPARATORS)}.")
        if not all(map(column_key, [self.text_column, *self.note_columns, *self.code_columns])):
            raise HicuError("A column's name cannot be empty. Check the options that name columns.")

    @property
    def id(self) -> str:
        return self.id_column or "id"

    @property
    def patient(self) -> str:
        return self.patient_column or "patient"

    @property
    def date(self) -> str:
        return self.date_column or "date"

    @cached_property
    def note_columns(self) -> list[str]:
        """The columns that a table of notes must have."""
        names = (self.id if self.join else self.id_column, self.text_column, self.patient_column, self.date_column)
        return [*filter(None, names), *listed(self.order_column)]

    @cached_property
    def code_columns(self) -> list[Columns]:
        return list(map(Columns, listed(self.codes_column))) or [_UsualCodes("codes")]

    @cached_property
    def _other_keys(self) -> set[str]:
        return set(map(column_key, [self.id, *self.note_columns]))

    @cached_property
    def _code_keys(self) -> dict[tuple[str, ...], list[str]]:
        """The columns of codes in each header that has been met."""
        return {}

    def id_of(self, row: Row, source: Any) -> str:
        """A table with no id column identifies its rows by its name and their line."""
        if not row.has(self.id):
            return row.place.removeprefix(f"{source.parent}{os.sep}") if isinstance(source, Path) else row.place
        if not (name := row.name(self.id)):
            raise row.error(self.id, "the id is empty, or stands for an empty cell as NULL does. Give each row an id.")
        return name

    def reaching(self, row: Row, *columns: str) -> Row:
        """A row may stop after its first column of codes, since some programs leave empty cells out."""
        if not row.unreached:
            return row
        return row.reaching(*columns, *self._codes_in(row)[:1])

    def codes(self, row: Row) -> tuple[str, ...]:
        row.value(self.id)  # a row that could not be parsed has no columns, and must not pass as one with no codes
        return tuple(code for column in self._codes_in(row) for code in row.codes(column))

    def _codes_in(self, row: Row) -> list[str]:
        if (keys := tuple(row.cells)) not in self._code_keys:
            self._code_keys[keys] = [
                key
                for name in self.code_columns
                for key in name.among(keys)
                if key not in self._other_keys or key == column_key(name)
            ]
        return self._code_keys[keys]

    def part(self, row: Row, source: Any, codes: tuple[str, ...] | None) -> Part:
        """A row's document, and its place among the rows of its id. Without `codes`, only the text is read."""
        name = self.id_of(row, source)
        text = row.text(self.text_column)
        order = tuple(order_key(row, column) for column in listed(self.order_column))
        encounter, _ = encounter_of(row)
        if codes is None:
            return Part(Document(name, text, encounter=encounter, origin=row.place), order)
        document = Document(
            name,
            text,
            codes,
            patient=row.name(self.patient),
            date=row.name(self.date),
            spans=_spans(row, text, codes),
            encounter=encounter,
            cleaning=row.name("text_cleaning").casefold(),
            origin=row.place,
        )
        return Part(document, order)


def _spans(row: Row, text: str, codes: tuple[str, ...]) -> tuple[CodedSpan, ...]:
    if (given := row.value("spans")) is None:
        return ()
    try:
        given = json.loads(given.strip() or "[]") if isinstance(given, str) else given
        spans = [CodedSpan(span["code"].strip(), int(span["start"]), int(span["end"])) for span in given or ()]
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        raise row.error("spans", 'expected a list like [{"code": "I10", "start": 6, "end": 18}].') from None
    by_loose_spelling = {code.upper().replace(".", ""): code for code in codes}
    for position, (code, start, end) in enumerate(spans):
        if not 0 <= start < end <= len(text):
            raise row.error("spans", f"{start}-{end} is not inside a text of {len(text)} characters. Correct it.")
        if code not in codes:
            if (key := code.upper().replace(".", "")) not in by_loose_spelling:
                raise row.error("spans", f"{quoted(code)} is not among the row's codes. Add it, or remove the span.")
            spans[position] = CodedSpan(by_loose_spelling[key], start, end)
    return tuple(spans)
