"""Plain text for a terminal."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hicu.utils.processes import launched_place

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(line: str) -> None:
    """Progress, on standard error. Of several processes, one speaks."""
    if launched_place().leads:
        print(line, file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else _CONTROLS.sub(" ", str(value))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Columns of figures line up on the right, and others on the left. A table with no rows prints nothing."""
    body = [list(map(cell, row)) for row in rows]
    if not body:
        return
    lines = [list(header), *body] if header else body
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    figures = [all(re.fullmatch(r"[-+\d,.%]*", text) for text in column) for column in zip(*body, strict=True)]
    figures[0] = False
    print(title)
    for line in lines:
        cells = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(line, widths, figures, strict=True))
        print(f"  {'  '.join(cells)}".rstrip())
    print()


def print_records(title: str, columns: Mapping[str, str], records: Iterable[Mapping[str, Any]]) -> None:
    """`columns` maps the records' keys to headings."""
    print_table(title, list(columns.values()), ([record[key] for key in columns] for record in records))


def print_fields(title: str, names: Mapping[str, str], record: Mapping[str, Any]) -> None:
    print_table(title, (), ((name, record[key]) for key, name in names.items() if key in record))
