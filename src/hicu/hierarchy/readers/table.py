"""Read a code system from a table: of codes and parents, with a column for each level, ATC's list, or a flat list."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from hicu.errors import HicuError, quoted, some
from hicu.hierarchy.limits import check_size
from hicu.hierarchy.readers.assembly import checked, file_name
from hicu.hierarchy.readers.atc import ATC_CODE, atc_nodes
from hicu.hierarchy.readers.columns import DETAILS, TITLES, Listing, title_in
from hicu.hierarchy.readers.levels import level_nodes, levels_of
from hicu.hierarchy.readers.parsing import check_length
from hicu.hierarchy.standards import PROCEDURES
from hicu.hierarchy.system import CodeSystem, Node
from hicu.io.tables import HEADER_WITHIN, Row, column_key, read_rows, table_format
from hicu.io.tables.files import BINARY, JSON_LINES
from hicu.io.tables.header import RENAME, Columns, column_names

logger = logging.getLogger(__name__)

_NO_COLUMN = "no column named"
_CODE_NAMES = ["code", "child", "child_code"]


class _Code(Columns):
    def among(self, keys: Iterable[str]) -> list[str]:
        present = set(keys)
        return [name for name in _CODE_NAMES if name in present][:1]


class _Parent(Columns):
    def among(self, keys: Iterable[str]) -> list[str]:
        return sorted({"parent", "parent_code", "parents"}.intersection(keys))[:1]


_CODE = _Code("code")
_PARENT = _Parent("parent")


class _Levels(Columns):
    """Whichever columns name levels."""

    def among(self, keys: Iterable[str]) -> list[str]:
        return [level.code for level in levels_of(keys)]


def read_table(path: Path) -> CodeSystem:
    if table_format(path) not in BINARY:
        check_length(path)
    listing = Listing()
    system = checked(path, file_name(path), "", _nodes(path, listing))
    if listing.procedures:
        system.annexes[PROCEDURES] = listing.procedures
    _warn_of_remarks(path, system)
    return system


def has_header(first_lines: list[str]) -> bool:
    """Whether a text file starts as any kind of table."""
    for line in first_lines[:HEADER_WITHIN]:
        keys = [column_key(cell.strip(' "{')) for cell in re.split(r"[,\t;|:]", line)]
        if (_CODE.among(keys) and _PARENT.among(keys)) or levels_of(keys) or ATC_CODE in keys:
            return True
    return False


def _nodes(path: Path, listing: Listing) -> list[Node]:
    try:
        parent_rows = _started(path, [_CODE, _PARENT])
    except HicuError as error:
        if _NO_COLUMN not in str(error):
            raise
        refusal = str(error).removesuffix(f" {RENAME}")
    else:
        return _by_parents(path, parent_rows, listing)
    # JSON Lines has no header, and a row may leave out the levels that its path does not reach.
    rows = _all_rows(path, [] if table_format(path) in JSON_LINES else [_Levels("level_1")])
    if levels := levels_of(_columns(rows)):
        return level_nodes(path, levels, rows, listing)
    rows = _all_rows(path, [ATC_CODE])
    if rows and not any("parent" in column for column in _columns(rows)):
        return atc_nodes(rows, listing)
    rows = _all_rows(path, ["code"])
    if not rows or _columns(rows).keys() - {"", "code", *DETAILS}:  # another column could hold a parent or a level
        raise HicuError(
            f"{refusal}\nA hierarchy's table has the columns code and parent, or level_1, level_2 and so on. "
            "Rename its columns. For a flat list, add an empty column named parent."
        )
    logger.warning("%s: no column of parents or levels, so the codes are read as a flat list.", path)
    return _by_parents(path, rows, listing)


def _started(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows, once it is known that the table has the columns asked for."""
    rows = read_rows(path, required)
    if (first := next(rows, None)) is None:
        raise HicuError(f"{path}: the file has no codes. Give the whole file, with a row for each code.")
    first.value("")  # JSON Lines has no header, so there each row says what it lacks
    return chain([first], rows)


def _all_rows(path: Path, required: Sequence[str]) -> list[Row]:
    """No rows if the table lacks the columns."""
    rows: list[Row] = []
    try:
        for row in _started(path, required):
            rows.append(row)
            check_size(path, len(rows), "rows")
    except HicuError as error:
        if _NO_COLUMN not in str(error):
            raise
    return rows


def _columns(rows: Iterable[Row]) -> dict[str, None]:
    return {key: None for row in rows for key in row.cells}


def _warn_of_remarks(path: Path, system: CodeSystem) -> None:
    """A line of words beneath a table, such as a total, reads as a code with no title, parent or child."""
    worded = [node for node in system.nodes.values() if " " in node.code]
    parents = {parent for node in system.nodes.values() for parent in node.parents}
    is_usual = any(node.parents or node.code in parents or node.title not in ("", node.code) for node in worded)
    if not is_usual and 0 < len(worded) < len(system.nodes) / 2:
        codes = some(quoted(node.code, is_name=True) for node in worded)
        logger.warning("%s: read %s as a code. If it is a remark or a total, remove its row.", path, codes)


def _by_parents(path: Path, rows: Iterable[Row], listing: Listing) -> list[Node]:
    """A code may have one row, or one row for each parent."""
    columns: dict[str, object] = {}
    for row in rows:
        code_column = next(iter(_CODE.among(row.cells)), "code")
        if not (code := row.code(code_column)):
            raise row.error(code_column, "the code is empty. Fill it in, or remove the row.")
        parents = tuple(parent for column in _PARENT.among(row.cells) for parent in row.codes(column))
        listing.add(Node(code, title_in(row), parents), row)
        columns |= row.cells
    known = ("", *_CODE.among(columns), *_PARENT.among(columns), *DETAILS)
    others = [name for name in columns if name not in known]
    if others and columns.keys().isdisjoint(TITLES):
        logger.warning("%s: the codes have no titles. If they are in %s, name it title.", path, column_names(others))
    if tops := listing.add_implied_tops():
        message = "%s: read as top nodes, since they are parents with no row: %s. Give each a row for its title."
        logger.warning(message, path, some(quoted(top, is_name=True) for top in tops))
    return listing.resolved()
