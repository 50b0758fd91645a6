"""The clinical knowledge that the rules need, from the tables in `knowledge/`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hicu.guidelines.icd10cm.code_sets import CodeSet, code_set
from hicu.io.tables import read_rows

TableRow = dict[str, str]


@cache
def table(name: str) -> list[TableRow]:
    rows = read_rows(Path(__file__).parent / "knowledge" / f"{name}.tsv", ())
    return [{column: row.text(column).strip() for column in row.cells} for row in rows]


@cache
def _by_category(name: str) -> dict[str, list[tuple[CodeSet, TableRow]]]:
    rows: dict[str, list[tuple[CodeSet, TableRow]]] = {}
    for row in table(name):
        codes = code_set(row["codes"])
        for category in codes.ranges:
            rows.setdefault(category, []).append((codes, row))
    return rows


def rows_for(name: str, code: str) -> Iterator[TableRow]:
    """The rows of a table whose `codes` hold this one, in the table's order."""
    return (row for codes, row in _by_category(name).get(code[:3], ()) if code in codes)


def filled(template: str, code: str) -> str:
    """The code that a table gives. A `*` in it repeats the character that `code` has in that place."""
    return "".join(code[place : place + 1] if mark == "*" else mark for place, mark in enumerate(template))
