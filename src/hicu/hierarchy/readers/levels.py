"""A table with a column for each level and a path on each row, as ATC, WHODrug and in-house lists are kept."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from hicu.errors import counted, some
from hicu.hierarchy.limits import check_depth
from hicu.hierarchy.readers.assembly import add_node, distinct
from hicu.hierarchy.readers.columns import DETAILS, TITLES, Listing, title_in, words_in
from hicu.hierarchy.system import Node
from hicu.io.tables import Row, is_empty
from hicu.io.tables.header import column_names

logger = logging.getLogger(__name__)

_CODE, _TITLE = "code|cd|id", "name|title|text|term|label|description|desc"
_NUMBERED = re.compile(r"(?:\w*level|lvl|l|atc|tier|class|category|group|)(\d{1,5})")
_NAMED = re.compile(r"(?:sub)*(?:chapter|section|block|class|group|category|type)|item|drug|soc|hlgt|hlt|pt|llt")
_TITLE_AND_CODE = re.compile(r"(.*\S) \(([^\s()]+)\)")


class Level(NamedTuple):
    """The columns of one level. Where it has just one, that holds the code."""

    code: str
    title: str = ""
    numbered: bool = False


def levels_of(columns: Iterable[str]) -> list[Level]:
    """Numbered levels in their order, then named ones from left to right, then `code`. None, or at least two."""
    stems: dict[str, dict[str, str]] = defaultdict(dict)
    for column in columns:
        stem, role = _stem_and_role(column)
        if stem or role:
            stems[stem].setdefault(role, column)
    if any("parent" in stem for stem in stems):  # a table of parents, with a column misnamed
        return []
    ranked = []
    for stem, roles in stems.items():
        numbered = _NUMBERED.fullmatch(stem)
        is_pair = "code" in roles and (not stem or "title" in roles)
        if numbered or is_pair or _NAMED.fullmatch(stem):
            code, title, *_ = [*(roles[role] for role in ("code", "", "title") if role in roles), ""]
            rank = (0, int(numbered[1])) if numbered else (1 if stem else 2, 0)
            ranked.append((rank, Level(code, title, bool(numbered))))
    return [level for _, level in sorted(ranked, key=lambda pair: pair[0])] if len(ranked) > 1 else []


@lru_cache(2**15)
def _stem_and_role(column: str) -> tuple[str, str]:
    """`atc1code`, `atccode1` and `codeatc1` are each the code of the level `atc1`."""
    name = re.sub(r"[\W_]+", "", column.casefold()[:80])
    for role, words in (("code", _CODE), ("title", _TITLE)):
        if match := re.fullmatch(rf"(.*?)(?:{words})(\d*)", name) or re.fullmatch(rf"(?:{words})()(.*)", name):
            return match[1] + match[2], role
    return ("" if name.isdigit() else name), ""


class _Step(NamedTuple):
    code: str
    title: str
    is_name: bool  # words, which two parents may each use for a thing of their own


_RowPath = tuple[Row, list[_Step]]  # a row, with its steps from the top


def level_nodes(path: Path, levels: list[Level], rows: list[Row], listing: Listing) -> list[Node]:
    check_depth(path, len(levels))
    if not levels[0].numbered:
        levels = _broadest_first(path, levels, rows)
    paths = _with_codes_split_off(list(_paths(path, levels, rows)))
    shared_names = _names_in_several_places(paths)
    titles: dict[str, list[str]] = defaultdict(list)
    has_title_column = not any(column in TITLES for level in levels for column in (level.code, level.title))
    for row, steps in paths:
        parent = ""
        for code, title, is_name in steps:
            node = Node(code, title, distinct([parent]))
            if is_name and parent and code in shared_names:
                node = node._replace(code=f"{parent} > {code}", aliases=(code,))
            add_node(listing.nodes, node, row.place)
            parent = node.code
        former = distinct(code for code in row.codes("history", ";|,") if not is_empty(code))
        listing.add(Node(parent, aliases=former), row)
        if has_title_column and (title := title_in(row)):
            titles[parent] += [title] if steps[-1].is_name else [steps[-1].title, title]
    return [_titled(node, titles[node.code]) if node.code in titles else node for node in listing.resolved()]


def _with_codes_split_off(paths: list[_RowPath]) -> list[_RowPath]:
    """In OncoTree's table, every cell is like `Title (CODE)`."""
    split = {}
    for step in {step for _, steps in paths for step in steps}:
        if not (match := _TITLE_AND_CODE.fullmatch(step.code)):
            return paths
        split[step] = _Step(code=match[2], title=match[1], is_name=False)
    return [(row, [split[step] for step in steps]) for row, steps in paths]


def _names_in_several_places(paths: list[_RowPath]) -> set[str]:
    """A place in the tree is a code, or a name beneath another place."""
    place_numbers: dict[tuple[int, str], int] = {}
    places: dict[str, set[int]] = defaultdict(set)
    for _, steps in paths:
        place = -1
        for step in steps:
            place = place_numbers.setdefault((place if step.is_name else -1, step.code), len(place_numbers))
            places[step.code].add(place)
    return {name for name, found in places.items() if len(found) > 1}


def _titled(node: Node, titles: list[str]) -> Node:
    """The first title is the code's, and any other is a synonym."""
    first, *others = distinct([*titles, node.title])
    return node._replace(title=first, synonyms=distinct([*node.synonyms, *others]))


def _paths(path: Path, levels: list[Level], rows: Iterable[Row]) -> Iterator[_RowPath]:
    above: list[_Step | None] = []
    gaps: list[str] = []
    marks: set[str] = set()
    names: dict[str, _Step] = {}  # as each was first typed
    for row in rows:
        cells = [_step(row, level) for level in levels]
        marks.update(row.code(level.code) for level, cell in zip(levels, cells, strict=True) if not cell)
        cells = [names.setdefault(normalize("NFKC", c.code).casefold(), c) if c and c.is_name else c for c in cells]
        if not (filled := [depth for depth, cell in enumerate(cells) if cell]):
            raise row.error(levels[0].code, "every level is empty. Fill one in, or remove the row.")
        if filled[0] and not above:
            raise row.error(levels[0].code, "the cell is empty, with no row above to take it from. Fill it in.")
        cells[: filled[0]] = above[: filled[0]]
        above = cells
        if None in cells[: filled[-1]]:
            gaps.append(row.place.rpartition(", ")[2])
        # A short path is often padded by repeating its end.
        repeats = groupby(filter(None, cells), key=lambda step: (step.code, step.title))
        yield row, [next(steps) for _, steps in repeats]
    if marks := marks - {""}:
        logger.warning("%s: read %s as an empty level. If it is a code, give it a title.", path, some(sorted(marks)))
    if gaps:
        logger.warning("%s: a level is skipped on %s: %s.", path, counted(len(gaps), "row"), some(gaps))


def _broadest_first(path: Path, levels: list[Level], rows: list[Row]) -> list[Level]:
    """Named levels may run from right to left, and one may hide among the columns that are not read."""
    named = [level for level in levels if _stem_and_role(level.code)[0]]
    ends = {(_code(row, named[0]), _code(row, named[-1])) for row in rows}
    firsts, lasts = map(set, zip(*ends, strict=True))
    if "" not in firsts | lasts and len(ends) == len(firsts) > len(lasts):
        levels = [*reversed(named), *levels[len(named) :]]
    read = {"", "history", *DETAILS, *(column for level in levels for column in level[:2])}
    if others := [name for name in rows[0].cells if name not in read]:
        order = " > ".join(level.code for level in levels)
        logger.warning("%s: read as the levels %s, without the columns %s.", path, order, column_names(others))
    return levels


def _code(row: Row, level: Level) -> str:
    """A mark for an empty cell, such as NA, is a code only where it has a title."""
    code = row.code(level.code)
    return "" if is_empty(code, is_words=True) and not (level.title and words_in(row, level.title)) else code


def _step(row: Row, level: Level) -> _Step | None:
    code, title = _code(row, level), words_in(row, level.title) if level.title else ""
    if title and not code:
        raise row.error(level.code, "the code is empty, but it has a title. Fill it in.")
    if not code:
        return None
    is_code = bool(level.title) or _stem_and_role(level.code)[1] == "code"
    is_name = not is_code and (" " in code or not any(map(str.isdigit, code)))
    return _Step(code, code if is_name else title, is_name)
