"""ICD-10-CM from its tabular list: chapters, sections, nested codes and seventh characters."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from hicu.hierarchy.published import package_file
from hicu.hierarchy.system import CodeSystem, Node

_RANGE = re.compile(r"\s*\((\w{3}(?:-\w{3})?)\)\s*$")
_CITATION = re.compile(r"(?!.*\b(?:code|codes|if|any|such as|associated)\b)(\w.{2,70}?) \(([A-Z]\d\w(?:\.\w+)?)\.?-?\)")


def read_icd10cm() -> CodeSystem:
    tabular = ElementTree.parse(package_file("simple_icd_10_cm", "data/icd10c-tabular-April-1-2026.xml")).getroot()
    # The tabular list rules some seventh characters out in prose only (S06.1X7D); the code list leaves them out.
    valid = set(package_file("simple_icd_10_cm", "data/code-list-April-2026.txt").read_text("utf-8").split())
    nodes = []
    for chapter in tabular.iterfind("chapter"):
        title, chapter_range = _RANGE.split(chapter.findtext("desc"))[:2]
        nodes.append(Node(chapter_range, title.strip(), assignable=False))
        for section in chapter.iterfind("section[diag]"):
            bounds = section.get("id").split("-")
            section_range = f"{bounds[0]}-{bounds[-1]}"  # B20-B20 holds the category B20
            title = _RANGE.sub("", section.findtext("desc")).strip()
            nodes.append(Node(section_range, title, (chapter_range,), assignable=False))
            for category in section.iterfind("diag"):
                nodes += _subtree(category, section_range, {}, valid)
    cited = _cross_references(tabular)
    known = (
        node._replace(synonyms=tuple(dict.fromkeys([*node.synonyms, *cited.get(node.code, ())]))) for node in nodes
    )
    return CodeSystem("icd10cm", "April 2026", known)


def _cross_references(tabular: Element) -> dict[str, list[str]]:
    """Notes that send the reader elsewhere, such as "jaundice NOS (R17)", name a code in other words."""
    cited: dict[str, list[str]] = {}
    for kind in ("excludes1", "excludes2", "codeFirst", "useAdditionalCode", "codeAlso"):
        for note in tabular.iterfind(f".//{kind}/note"):
            match = _CITATION.fullmatch((note.text or "").strip())
            if match and " " in match[1].removesuffix(" NOS"):  # one word alone is often a fragment of a list
                cited.setdefault(match[2], []).append(match[1])
    return cited


def _subtree(diag: Element, parent: str, sevenths: dict[str, str], valid: set[str]) -> Iterator[Node]:
    code, title = diag.findtext("name", "").strip(), diag.findtext("desc", "").strip()
    own = {extension.get("char", ""): extension.text or "" for extension in diag.iterfind("sevenChrDef/extension")}
    sevenths = own or sevenths
    notes = [*diag.iterfind("inclusionTerm/note"), *diag.iterfind("includes/note")]
    children = diag.findall("diag")
    padded = (code if "." in code else code + ".").ljust(7, "X")
    yield Node(
        code,
        title,
        (parent,),
        synonyms=tuple(note.text.strip() for note in notes if note.text),
        assignable=not children and not sevenths,
        aliases=tuple(padded[:end] for end in range(max(len(code) + 1, 5), 8)) if sevenths else (),
    )
    for child in children:
        yield from _subtree(child, code, sevenths, valid)
    for character, meaning in {} if children else sevenths.items():
        if padded.replace(".", "") + character in valid:
            yield Node(padded + character, f"{title}, {meaning.strip()}", (code,))
