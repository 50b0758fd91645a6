"""MeSH descriptors, from NLM's XML or from a table of id, name, entry terms and tree numbers."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import NamedTuple

from hicu.errors import HicuError, counted, quoted, some
from hicu.hierarchy.limits import check_size
from hicu.hierarchy.readers.assembly import add_node, checked, distinct
from hicu.hierarchy.readers.parsing import check_length, line_cells, lines, words, xml_events
from hicu.hierarchy.system import CodeSystem, Node

logger = logging.getLogger(__name__)

_ID = re.compile(r"D\d{6,9}", re.IGNORECASE)
_NUMBER = re.compile(r"[A-Z]\d\d[\d.]*", re.IGNORECASE)
_MOST_CYCLES = 20  # MeSH has one. With many, the file is not MeSH, and the next is refused.


class Descriptor(NamedTuple):
    code: str
    title: str
    terms: tuple[str, ...]
    numbers: tuple[str, ...]


def descriptor_in(line: str) -> Descriptor | None:
    cells = line_cells(line, "\t")
    if len(cells) < 4 or not _ID.fullmatch(cells[0]):
        return None
    terms, numbers = (tuple(filter(None, map(str.strip, cell.split("|")))) for cell in (cells[2], cells[3].upper()))
    return Descriptor(cells[0].upper(), cells[1], terms, numbers) if all(map(_NUMBER.fullmatch, numbers)) else None


def table_descriptors(path: Path) -> Iterator[Descriptor]:
    """A title or a header may stand above the first descriptor."""
    check_length(path)
    for place, line in dropwhile(lambda placed: not _ID.search(placed[1]), lines(path)):
        if not (descriptor := descriptor_in(line)):
            raise HicuError(f"{place}: expected an id, a name, entry terms and tree numbers, with tabs between them.")
        yield descriptor


def xml_descriptors(path: Path) -> Iterator[Descriptor]:
    """The file is hundreds of megabytes, so each record is dropped once it is read."""
    for _, record in xml_events(path, "end"):
        if record.tag == "DescriptorRecord":
            title = words(record.find("DescriptorName/String"))
            terms = map(words, record.iterfind("ConceptList/Concept/TermList/Term/String"))
            numbers = distinct(map(words, record.iterfind("TreeNumberList/TreeNumber")))
            yield Descriptor(
                words(record.find("DescriptorUI")), title, distinct(t for t in terms if t != title), numbers
            )
            record.clear()


def above(number: str) -> str:
    """The tree number above another, or "" above a top one."""
    return number.rpartition(".")[0]


def read_mesh(path: Path, descriptors: Iterable[Descriptor]) -> CodeSystem:
    """A descriptor's parents own the numbers above its own, and the lowest number gives the primary one."""
    nodes: dict[str, Node] = {}
    owners: dict[str, str] = {}
    for code, title, terms, numbers in descriptors:
        add_node(nodes, Node(code, title, synonyms=terms), path)
        for number in numbers:
            if owners.setdefault(number, code) != code:
                raise HicuError(f"{path}: two descriptors have the tree number {quoted(number)}. Use one year's file.")
        check_size(path, len(owners), "tree numbers")
    links: dict[str, dict[str, str]] = {code: {} for code in nodes}  # to each parent, by the lowest number that does
    for number, code in sorted(owners.items()):
        if owners.get(above(number), code) != code:
            links[code].setdefault(owners[above(number)], number)
    if absent := distinct(above(number) for number in owners if above(number) not in owners):
        lacking = counted(len(absent), "tree number")
        logger.warning("%s: left out the links to %s that the file lacks: %s.", path, lacking, some(absent))
    system = CodeSystem("mesh", "", (node._replace(parents=tuple(links[code])) for code, node in nodes.items()))
    for _ in range(_MOST_CYCLES):
        if not (cycle := system.cycle(str(path))):
            break
        _, child, parent = max((links[child][parent], child, parent) for child, parent in pairwise(cycle))
        number = links[child].pop(parent)
        system.nodes[child] = nodes[child]._replace(parents=tuple(links[child]))
        logger.warning(
            "%s: %s are each other's ancestors. Left out the link by the highest tree number, %s: %s is not under %s.",
            path,
            " and ".join(f"{code} ({nodes[code].title})" for code in sorted(set(cycle))),
            number,
            child,
            parent,
        )
    return checked(path, system.name, "", system.nodes.values())
