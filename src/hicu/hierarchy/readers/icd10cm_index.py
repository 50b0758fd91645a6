"""ICD-10-CM's alphabetic indexes (diseases, external causes, drugs, neoplasms) as further synonyms of its codes."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from hicu.errors import HicuError, counted, some
from hicu.hierarchy.limits import check_depth
from hicu.hierarchy.readers.assembly import distinct
from hicu.hierarchy.readers.parsing import words, xml_root
from hicu.hierarchy.system import CodeSystem

logger = logging.getLogger(__name__)


def with_indexes(system: CodeSystem, paths: Iterable[Path]) -> CodeSystem:
    terms: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        entries, unknown = list(index_entries(path)), []
        if not entries:
            raise HicuError(f"{path}: no term of the index has a code. Download the file again.")
        for spelling, term in entries:
            if len(found := system.matches(spelling)) == 1:
                terms[found[0]].append(term)
            else:
                unknown.append(spelling)
        if unknown:
            left_out, codes = counted(len(unknown), "term"), some(distinct(unknown))
            logger.warning("%s: left out %s of codes that this release lacks: %s.", path, left_out, codes)
    nodes = (
        node._replace(synonyms=distinct([*node.synonyms, *terms[code]])) if code in terms else node
        for code, node in system.nodes.items()
    )
    return CodeSystem(system.name, system.release, nodes)


def index_entries(path: Path) -> Iterator[tuple[str, str]]:
    """Each code that the index gives, with the titles that lead to it and, in a table, its column's heading."""
    root = xml_root(path, "term")
    headings = {head.get("col"): words(head) for head in root.iterfind("indexHeading/head")}
    waiting = [(term, "", 1) for term in reversed(root.findall("letter/mainTerm"))]
    while waiting:
        term, above, depth = waiting.pop()
        check_depth(path, depth)
        phrase = ", ".join(filter(None, [above, _without_variants(words(term.find("title"), without=("nemod",)))]))
        for entry in term:
            # A dash marks a code that needs more characters, or a cell with none.
            if entry.tag in ("code", "cell", "subcat", "seecat") and (code := words(entry).rstrip("-.")):
                yield code, ", ".join(filter(None, [phrase, headings.get(entry.get("col", ""))]))
        waiting += [(inner, phrase, depth + 1) for inner in reversed(term.findall("term"))]


def _without_variants(title: str) -> str:
    """A text has one form of "Diabetes, diabetic", but both words of "Fracture, traumatic"."""
    first, *others = (part.strip() for part in title.split(", "))
    return ", ".join([first, *(part for part in others if " " in part or part[:4].lower() != first[:4].lower())])
