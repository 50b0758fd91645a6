"""One code system: its nodes, and the ways in which people spell its codes."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

from hicu.errors import HicuError, quoted
from hicu.hierarchy.limits import check_depth, check_size
from hicu.utils.memory import collector_paused


class Node(NamedTuple):
    """A code and what its system says of it."""

    code: str
    title: str = ""
    parents: tuple[str, ...] = ()  # the first is primary
    synonyms: tuple[str, ...] = ()
    assignable: bool = True
    replaced_by: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()  # other spellings of the code, and the ids that it replaced
    path: tuple[str, ...] = ()  # the primary ancestors from the top, where first parents do not give them
    kind: str = ""  # a named level that answers report, such as MedDRA's "pt"
    retired: bool = False  # never an answer: its primary parent stands in for it


class CodeSystem:
    """Nodes with distinct codes, known parents and no cycle."""

    def __init__(
        self, name: str, release: str, nodes: Iterable[Node], annexes: Mapping[str, Any] | None = None
    ) -> None:
        """`annexes` holds, as JSON would, what else came with the release, such as an index. A model stores it."""
        self.name = name
        self.release = release
        self.nodes = {node.code: node for node in nodes}
        self.annexes = dict(annexes or {})

    def check(self, source: str) -> None:
        """Refuse a parent that is not a node, a cycle, and a system past the limits."""
        check_size(source, len(self.nodes))
        if cycle := self.cycle(source):
            shown = cycle if len(cycle) <= 12 else [*cycle[:10], "...", cycle[-1]]
            raise HicuError(f"{source}: the parents form a cycle ({' -> '.join(shown)}). Remove one of these links.")

    def cycle(self, source: str) -> list[str]:
        """Codes that each have the next as a parent, and end where they began. Empty if there are none."""
        depths: dict[str, int] = {}
        for start in self.nodes:
            trail = {} if start in depths else {start: iter(self.nodes[start].parents)}
            while trail:
                code = next(reversed(trail))
                parent = next(trail[code], None)
                if parent is None:
                    trail.popitem()
                    depths[code] = 1 + max(map(depths.__getitem__, self.nodes[code].parents), default=0)
                    check_depth(source, depths[code])
                elif parent not in self.nodes:
                    raise HicuError(f"{source}: {quoted(parent)}, the parent of {code}, is not listed. Add it.")
                elif parent in trail:
                    return [*list(trail)[list(trail).index(parent) :], parent]
                elif parent not in depths:
                    trail[parent] = iter(self.nodes[parent].parents)
        return []

    def matches(self, spelling: str) -> list[str]:
        """The codes that a spelling may mean. A code's own spelling means that code alone."""
        if spelling in self.nodes:
            return [spelling]
        spelling = spelling.upper().removesuffix(".")
        candidates = self._written_as(spelling)
        return [code for code in candidates if code.upper() == spelling] or candidates

    def aliased(self, code: str) -> list[str]:
        """The other codes that may also be written as this one is."""
        return [other for other in self._written_as(code.upper()) if other != code]

    def spelt_like(self, other: "CodeSystem") -> list[str]:
        """The codes of this system that are also a spelling of one of the other's."""
        shared = self._by_key.keys() & other._by_key.keys()
        return sorted({code for key in shared for code in self._by_key[key] if other.matches(code)})

    def _written_as(self, spelling: str) -> list[str]:
        candidates = dict.fromkeys(self._by_key.get(_key(spelling), ()))
        return [code for code in candidates if spelling in _spellings(self.nodes[code])]

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        """The codes that have a spelling with each key. It is much quicker to build than a table of all spellings."""
        by_key: dict[str, list[str]] = {}
        with collector_paused():
            for code, node in self.nodes.items():
                by_key.setdefault(_key(code), []).append(code)
                if node.aliases or ":" in code:
                    for form in (code.partition(":")[2], *node.aliases):
                        by_key.setdefault(_key(form), []).append(code)
        return by_key

    def to_json(self) -> dict[str, Any]:
        """A list of codes, one of titles and one of primary parents. Any other value is stored with its row."""
        nodes = list(self.nodes.values())
        rows = {code: row for row, code in enumerate(self.nodes)}
        primary = [rows.get(node.parents[0], -1) if len(node.parents) == 1 else -1 for node in nodes]
        fields = {}
        for field, default in Node._field_defaults.items():
            if field != "title":
                cells = {row: value for row, node in enumerate(nodes) if (value := getattr(node, field)) != default}
                if field == "parents":
                    cells = {row: value for row, value in cells.items() if primary[row] < 0}
                fields[field] = {"rows": list(cells), "values": list(cells.values())}
        return {
            "name": self.name,
            "release": self.release,
            "codes": list(self.nodes),
            "titles": [node.title for node in nodes],
            "parents": primary,
            "fields": fields,
            "annexes": self.annexes,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "CodeSystem":
        with collector_paused():
            columns = _format_1_columns(stored) if "nodes" in stored else _columns(stored)
            system = cls(stored["name"], stored["release"], (), stored.get("annexes"))
            # As Node._make would, with no Python call for each node.
            nodes = map(tuple.__new__, repeat(Node), zip(*(columns[field] for field in Node._fields), strict=True))
            system.nodes = dict(zip(columns["code"], nodes, strict=True))
        return system


def _key(spelling: str) -> str:
    return spelling.upper().replace(".", "")


def _spellings(node: Node) -> set[str]:
    """In upper case: the code, the code without its prefix, and the aliases."""
    forms = {form.upper() for form in (node.code, node.code.partition(":")[2], *node.aliases) if form}
    # Among digits alone the dot carries meaning (25.0 is not 250), so only a letter makes it optional.
    return forms | {form.replace(".", "") for form in forms if form[0].isalpha()}


def _columns(stored: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Each field of `Node`, with its value for every code."""
    codes = stored["codes"]
    columns = {field: [default] * len(codes) for field, default in Node._field_defaults.items()}
    as_parent = {row: (codes[row],) if row >= 0 else () for row in set(stored["parents"])}
    columns |= {"code": codes, "title": stored["titles"], "parents": [as_parent[row] for row in stored["parents"]]}
    for field, cells in stored["fields"].items():
        column = columns[field]
        for row, value in zip(cells["rows"], cells["values"], strict=True):
            column[row] = tuple(value) if isinstance(value, list) else value
    return columns


def _format_1_columns(stored: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Format 1 has a row of code, title and parents for each node, and any other value under its code."""
    rows = stored["nodes"]
    codes = [row[0] for row in rows]
    columns = {"code": codes, "title": [row[1] for row in rows], "parents": [tuple(row[2:]) for row in rows]}
    for field in Node._fields[len(columns) :]:
        cells = stored["fields"].get(field, {})
        values = {code: tuple(value) if isinstance(value, list) else value for code, value in cells.items()}
        columns[field] = list(map(values.get, codes, repeat(Node._field_defaults[field])))
    return columns
