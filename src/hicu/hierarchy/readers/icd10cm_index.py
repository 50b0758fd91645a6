"""ICD-10-CM's alphabetic indexes as CDC publishes them, in XML. One that is given replaces the built-in one."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from hicu.errors import HicuError, counted, some
from hicu.hierarchy.alphabetic_index import IndexEntry, IndexName, annex_name, with_paths
from hicu.hierarchy.limits import check_depth
from hicu.hierarchy.readers.assembly import distinct
from hicu.hierarchy.readers.parsing import words, xml_root
from hicu.hierarchy.system import CodeSystem
from hicu.text.tokens import stemmer

logger = logging.getLogger(__name__)

_OPTIONAL = re.compile(r"\((?:[^()]|\([^()]*\))*\)")
_ADJECTIVE_ENDING = re.compile(r"(?:[eo]?tic|ic|i?al|ar|ous|ive)$")
_SHORTEST_ROOT = 4


def with_indexes(system: CodeSystem, paths: Iterable[Path]) -> CodeSystem:
    """The system with each index as an annex, and its entries as synonyms of their codes."""
    terms: dict[str, list[str]] = defaultdict(list)
    annexes = dict(system.annexes)
    for path in paths:
        root = xml_root(path, "term")
        entries = list(read_entries(path, root))
        coded = list(_coded_phrases(entries, _column_headings(root)))
        if not coded:
            raise HicuError(f"{path}: no term of the index has a code. Download the file again.")
        annexes[annex_name(_index_name(root))] = [entry.to_line() for entry in entries]
        unknown = []
        for spelling, term in coded:
            if len(found := system.matches(spelling)) == 1:
                terms[found[0]].append(term)
            else:
                unknown.append(spelling)
        if unknown:
            left_out = counted(len(unknown), "term")
            logger.warning(
                "%s: left out %s of codes that this release lacks: %s.", path, left_out, some(distinct(unknown))
            )
    nodes = (
        node._replace(synonyms=distinct([*node.synonyms, *terms[code]])) if code in terms else node
        for code, node in system.nodes.items()
    )
    return CodeSystem(system.name, system.release, nodes, annexes)


def index_entries(path: Path) -> Iterator[tuple[str, str]]:
    """Each code that the index gives, with the titles that lead to it and, in a table, its column's heading."""
    root = xml_root(path, "term")
    return _coded_phrases(read_entries(path, root), _column_headings(root))


def read_entries(path: Path, root: Element) -> Iterator[IndexEntry]:
    columns = [head.get("col") for head in root.findall("indexHeading/head")[1:]]
    waiting = [(term, 0) for term in reversed(root.findall("letter/mainTerm"))]
    while waiting:
        term, level = waiting.pop()
        check_depth(path, level + 1)
        cells = {cell.get("col"): bare_code(words(cell)) for cell in term.iterfind("cell")}
        listed = [bare_code(words(child)) for child in term if child.tag in ("code", "subcat", "seecat")]
        codes = [cells.get(column, "") for column in columns] if cells else listed[:1]
        yield IndexEntry(
            level=level,
            title=_title(term.find("title")),
            codes=tuple(codes) if any(codes) else (),
            manifestation=bare_code(words(term.find("manif"))),
            see=words(term.find("see")),
            see_also=words(term.find("seeAlso")),
        )
        waiting += [(inner, level + 1) for inner in reversed(term.findall("term"))]


def bare_code(printed: str) -> str:
    """A dash marks a code that needs more characters, or a cell with none."""
    return printed.strip("[] ").partition(" ")[0].rstrip("-.")


def _title(title: Element | None) -> str:
    """The XML has no space on either side of the optional words."""
    return " ".join(" ".join(title.itertext()).split()).replace(" ,", ",") if title is not None else ""


def _column_headings(root: Element) -> list[str]:
    return [words(head) for head in root.findall("indexHeading/head")[1:]]


def _index_name(root: Element) -> IndexName:
    if first_heading := words(root.find("indexHeading/head")):
        return "neoplasms" if "neoplasm" in first_heading.lower() else "drugs"
    return "external_causes" if "external" in words(root.find("title")).lower() else "diseases"


def _coded_phrases(entries: Iterable[IndexEntry], headings: list[str]) -> Iterator[tuple[str, str]]:
    for titles, entry in with_paths(entry._replace(title=_one_form(entry.title)) for entry in entries):
        for code, heading in zip(entry.codes, headings or [""], strict=False):
            if code:
                yield code, ", ".join(filter(None, [*titles, heading]))


def _one_form(title: str) -> str:
    """A text has one form of "Diabetes, diabetic", but both words of "Fracture, traumatic"."""
    essential = " ".join(_OPTIONAL.sub(" ", title).split())
    first, *others = (part.strip() for part in essential.split(", "))
    return ", ".join([first, *(other for other in others if not _is_form_of(other.lower(), first.lower()))])


def _is_form_of(word: str, head: str) -> bool:
    """An inflection or an adjective of the head. "Tendonitis" is another word than "tendinitis"."""
    stem = stemmer("english")
    root = _ADJECTIVE_ENDING.sub("", word)
    shared = root[: max(len(root) - 2, _SHORTEST_ROOT)]  # its last letters may change: abdomen, abdominal
    is_adjective = root != word and len(root) >= _SHORTEST_ROOT and head.startswith(shared)
    return " " not in word and (stem(word) == stem(head) or is_adjective)
