"""From the nodes that a reader finds to a checked code system."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from hicu.errors import HicuError, counted, quoted, some
from hicu.hierarchy.limits import check_size
from hicu.hierarchy.system import CodeSystem, Node

logger = logging.getLogger(__name__)


def file_name(path: Path) -> str:
    """The name of a system whose file gives it none."""
    return path.name.split(".")[0]


def loosely(words: str) -> str:
    """Without what differs when the same words are typed twice."""
    return normalize("NFKC", words).casefold().removesuffix(".")


def add_node(nodes: dict[str, Node], node: Node, place: object) -> None:
    """A code may come again, with other parents or synonyms."""
    if not node.code:
        raise HicuError(f"{place}: an entry has no code. Fill it in, or remove the entry.")
    if first := nodes.get(node.code):
        if first == node:
            return
        if first.title and node.title and loosely(first.title) != loosely(node.title):
            name = quoted(node.code, is_name=True)
            raise HicuError(f"{place}: {name} is repeated with another title. Give each code one title.")
        node = first._replace(
            title=first.title or node.title,
            parents=distinct(first.parents + node.parents),
            synonyms=distinct(first.synonyms + node.synonyms),
            assignable=first.assignable and node.assignable,
            replaced_by=distinct(first.replaced_by + node.replaced_by),
            aliases=distinct(first.aliases + node.aliases),
        )
    nodes[node.code] = node
    check_size(place, len(nodes))


def gathered(source: object, found: Iterable[Node]) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for node in found:
        add_node(nodes, node, source)
    return nodes


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys(names)))


def checked(source: object, name: str, release: str, nodes: Iterable[Node]) -> CodeSystem:
    system = CodeSystem(name, release, nodes)
    if not system.nodes:
        raise HicuError(f"{source}: the file has no codes. Give the whole file, with an entry for each code.")
    if "" in system.nodes:
        raise HicuError(f"{source}: an entry has no code. Fill it in, or remove the entry.")
    system.check(str(source))
    return system


def relinked(source: Path, nodes: Mapping[str, Node], withdrawn: Mapping[str, Sequence[str]]) -> list[Node]:
    """The current codes. `withdrawn` gives each id that is out of use, with the ids that replaced it.

    Such an id becomes an alias of each current code that its replacements lead to, and so is ambiguous if it was split.
    """
    predecessors: dict[str, list[str]] = defaultdict(list)
    for old, replacements in withdrawn.items():
        for new in replacements:
            predecessors[new].append(old)
    current = {code: node for code, node in nodes.items() if code not in withdrawn}
    successors: dict[str, list[str]] = defaultdict(list)
    for code, node in current.items():
        former = dict.fromkeys(node.aliases)
        waiting = [code, *node.aliases]
        while waiting:
            new_found = [old for old in predecessors.get(waiting.pop(), ()) if old not in former]
            former |= dict.fromkeys(new_found)
            waiting += new_found
        current[code] = node._replace(aliases=tuple(old for old in former if old not in current))
        for old in current[code].aliases:
            successors[old].append(code)
    if lost := [old for old in withdrawn if old not in successors]:
        logger.warning("%s: left out %s with no successor: %s.", source, counted(len(lost), "obsolete id"), some(lost))
    links = distinct(parent for node in current.values() for parent in node.parents)
    if absent := [parent for parent in links if parent not in current and parent not in successors]:
        parents = counted(len(absent), "parent")
        logger.warning("%s: left out the links to %s that the file lacks: %s.", source, parents, some(absent))

    def standing(parent: str, child: str) -> list[str]:
        return [parent] if parent in current else [code for code in successors.get(parent, ()) if code != child]

    return [
        node._replace(parents=distinct(up for parent in node.parents for up in standing(parent, code)))
        for code, node in current.items()
    ]
