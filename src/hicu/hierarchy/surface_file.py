"""A surface as a table that a person can edit: `code` and `scope`. Other columns are only for the reader."""

import csv
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from hicu.errors import HicuError, quoted
from hicu.hierarchy.cells import code_in
from hicu.hierarchy.surface import Entry, Surface
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import replacing_file
from hicu.io.tables import Row, as_cell, read_rows, table_format


def read_surface(path: Path, hierarchy: Hierarchy) -> Surface:
    """An empty scope means `subtree`."""
    entries = [_entry(row, hierarchy) for row in read_rows(path, ["code"])]
    if not entries:
        raise HicuError(f"{path}: the surface has no rows. List a code on each, or make one with `hicu collapse`.")
    return Surface(entries, str(path))


def _entry(row: Row, hierarchy: Hierarchy) -> Entry:
    code = code_in(row, "code", hierarchy)
    scope = row.text("scope").strip().lower() or "subtree"
    if scope not in ("subtree", "self"):
        raise row.error("scope", f'{quoted(scope)} is not a scope. Write "subtree" or "self".')
    return Entry(code, "self" if scope == "self" else "subtree")


def check_surface_path(path: Path) -> None:
    if path.is_dir() or path.suffix.lower() in (".gz", ".xlsx", ".parquet", ".json", ".jsonl"):
        raise HicuError(f"{path}: a surface is written as a .tsv or .csv file. Choose such a name.")


def write_surface(surface: Surface, path: Path, hierarchy: Hierarchy, counts: Mapping[str, int]) -> None:
    """`counts` gives the examples of each original label."""
    check_surface_path(path)
    labels: Counter[Entry] = Counter()
    examples: Counter[Entry] = Counter()
    for code, count in counts.items():
        for entry in surface.meetings(code, hierarchy):
            labels[entry] += 1
            examples[entry] += count
    with replacing_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="," if table_format(path) == ".csv" else "\t", lineterminator="\n")
        table.writerow(["code", "scope", "title", "labels", "examples"])
        for entry in surface.entries:
            cells = [entry.code, entry.scope, hierarchy[entry.code].title, labels[entry], examples[entry]]
            table.writerow([as_cell(str(cell)) for cell in cells])
