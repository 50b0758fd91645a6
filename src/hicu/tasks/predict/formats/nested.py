"""The prediction line itself: as JSON Lines, or as Parquet with real lists, structs and numbers."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hicu.corpus.notes import Note
from hicu.errors import import_extra
from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import column_key
from hicu.io.writers import TEXT, Column, Record
from hicu.tasks.predict.formats.base import CarriedNames, Format, Line


class Lines(Format):
    name = "lines"

    def __init__(self, carry: Sequence[str]) -> None:
        self.names = CarriedNames(carry)

    def records(self, note: Note, line: Line, hierarchy: Hierarchy, counts: Counter[str]) -> Iterable[Record]:
        return [self.names.line(note, line)]


class Nested(Lines):
    name = "nested"

    def __init__(self, carry: Sequence[str], types: Mapping[str, Any]) -> None:
        """A carried column is text, unless `types` has its Arrow type."""
        super().__init__(carry)
        self.columns = [
            *(column._replace(name=self.names.last.get(column.name, column.name)) for column in line_columns()),
            *(Column(written, types.get(column_key(name), TEXT)) for name, written in self.names.carried.items()),
        ]
        self._text_columns = [column.name for column in self.columns if column.kind == TEXT]

    def records(self, note: Note, line: Line, hierarchy: Hierarchy, counts: Counter[str]) -> Iterable[Record]:
        """A list or an object in a column of text, such as an element of a FHIR resource, is written as JSON."""
        record = dict(self.names.line(note, line))
        for name in self._text_columns:
            if isinstance(record.get(name), dict | list):
                record[name] = json.dumps(record[name], default=str, ensure_ascii=False)
        return [record]


def line_columns() -> list[Column]:
    """The type of each field of a prediction line. A field that a line lacks is null."""
    arrow = import_extra("pyarrow", "parquet")
    text = arrow.string()
    number = arrow.float64()
    boolean = arrow.bool_()
    texts = arrow.list_(text)
    term = arrow.struct({"code": text, "title": text})
    suggestion = {
        "code": text,
        "title": text,
        "path": texts,
        "score": number,
        "assignable": boolean,
        "backed_off": boolean,
        "evidence": arrow.list_(arrow.struct({"start": arrow.int64(), "end": arrow.int64()})),
        "reasons": texts,
        "system": text,
        "collapsed": boolean,
        "picked_by": text,
        "pt": term,
        "soc": term,
        "path_scores": arrow.list_(number),
    }
    return [
        Column("id"),
        Column("status"),
        Column("model"),
        Column("codes", texts),
        Column("suggestions", arrow.list_(arrow.struct(suggestion))),
        Column("code_systems", arrow.list_(arrow.struct({"name": text, "release": text}))),
        Column("flags", texts),
        Column("auto", boolean),
        Column("tiers", arrow.list_(arrow.struct({"min_confidence": number, "codes": texts}))),
        Column("error"),
    ]
