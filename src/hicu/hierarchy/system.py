"""One code system: its nodes, and the ways in which people spell its codes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from hicu.errors import HicuError, quoted
from hicu.hierarchy.limits import check_depth, check_size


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
        key = spelling.upper().removesuffix(".")
        own, other = self._spellings
        return own.get(key) or other.get(key, [])

    def aliased(self, code: str) -> list[str]:
        """The other codes that may also be written as this one is."""
        return [other for other in self._spellings[1].get(code.upper(), ()) if other != code]

    @cached_property
    def _spellings(self) -> tuple[Mapping[str, list[str]], Mapping[str, list[str]]]:
        own: dict[str, list[str]] = defaultdict(list)
        other: dict[str, list[str]] = defaultdict(list)
        for code, node in self.nodes.items():
            own[code.upper()].append(code)
            forms = {form.upper() for form in (code, code.partition(":")[2], *node.aliases) if form}
            # Among digits alone the dot carries meaning (25.0 is not 250), so only a letter makes it optional.
            for form in forms | {form.replace(".", "") for form in forms if form[0].isalpha()}:
                other[form].append(code)
        return own, other

    def to_json(self) -> dict[str, Any]:
        columns = {
            field: {node.code: node[at] for node in self.nodes.values() if node[at] != Node._field_defaults[field]}
            for at, field in enumerate(Node._fields)
            if field not in ("code", "title", "parents")
        }
        rows = [(node.code, node.title, *node.parents) for node in self.nodes.values()]
        return {"name": self.name, "release": self.release, "nodes": rows, "fields": columns, "annexes": self.annexes}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "CodeSystem":
        extras: dict[str, dict[str, Any]] = defaultdict(dict)
        for field, values in stored["fields"].items():
            for code, value in values.items():
                extras[code][field] = tuple(value) if isinstance(value, list) else value
        nodes = (Node(row[0], row[1], tuple(row[2:]), **extras.get(row[0], {})) for row in stored["nodes"])
        return cls(stored["name"], stored["release"], nodes, stored.get("annexes"))
