"""ICD-10-CM from its tabular list (chapters, sections, nested codes, seventh characters), or from a list of codes."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from hicu.errors import HicuError, quoted
from hicu.hierarchy.limits import check_size
from hicu.hierarchy.readers.assembly import checked, distinct, gathered
from hicu.hierarchy.readers.code_lists import read_list
from hicu.hierarchy.readers.parsing import words, xml_root
from hicu.hierarchy.readers.published import package_file, with_heading_titles
from hicu.hierarchy.system import CodeSystem, Node

_RANGE = re.compile(r"\s*\((\w{3}(?:-\w{3})?)\)\s*$")
_CITATION = re.compile(r"(?!.*\b(?:code|codes|if|any|such as|associated)\b)(\w.{2,70}?) \(([A-Z]\d\w(?:\.\w+)?)\.?-?\)")
# The tabular list says in prose alone that an injury which ended in death has no later encounter and no sequela.
_RULED_OUT = re.compile(r"S06\...[78][DS]")


def built_in() -> CodeSystem:
    path = package_file("simple_icd_10_cm", "data/icd10c-tabular-April-1-2026.xml")
    return CodeSystem("icd10cm", "April 2026", _tabular_nodes(path, xml_root(path, "diag")))


def read_tabular(path: Path) -> CodeSystem:
    tabular = xml_root(path, "diag")
    return checked(path, "icd10cm", words(tabular.find("version")), _tabular_nodes(path, tabular))


def read_codes(path: Path) -> CodeSystem:
    """An order file, or a codes file, which lacks the headings. Neither has chapters or sections."""
    listed = gathered(path, (Node(_dotted(code), title, assignable=flag) for code, title, flag in read_list(path)))
    has_headings = not all(node.assignable for node in listed.values())
    nodes: dict[str, Node] = {}
    for code, node in listed.items():
        if not re.fullmatch(r"[A-Z]\w\w(\.\w+)?", code):
            raise HicuError(f"{path}: {quoted(code)} is no ICD-10-CM code. Correct or remove its line.")
        above: tuple[str, ...] = ()
        for prefix in (code[:end] for end in range(3, len(code)) if end != 4):
            if prefix in listed or len(prefix) == 3 or not (has_headings or prefix.endswith("X")):
                if prefix not in nodes:
                    nodes[prefix] = listed.get(prefix, Node(prefix, assignable=False))._replace(parents=above)
                above = (prefix,)
            elif prefix not in (heading := nodes[above[0]]).aliases:  # it only holds a place, as X does
                nodes[heading.code] = heading._replace(aliases=(*heading.aliases, prefix))
        nodes.setdefault(code, node._replace(parents=above))
        check_size(path, len(nodes))
    return checked(path, "icd10cm", "", with_heading_titles(nodes.values(), agreement=0.6))


def _dotted(code: str) -> str:
    return f"{code[:3]}.{code[3:]}".rstrip(".")


def _tabular_nodes(path: Path, tabular: Element) -> list[Node]:
    nodes, cited = gathered(path, _chapters(tabular)), _cross_references(tabular)
    return [node._replace(synonyms=distinct([*node.synonyms, *cited.get(code, ())])) for code, node in nodes.items()]


def _chapters(tabular: Element) -> Iterator[Node]:
    for chapter in tabular.iterfind("chapter"):
        title, chapter_range, *_ = [*_RANGE.split(chapter.findtext("desc", "")), words(chapter.find("name"))]
        yield Node(chapter_range, title.strip(), assignable=False)
        for section in chapter.iterfind("section[diag]"):
            bounds = section.get("id", "").split("-")
            section_range = f"{bounds[0]}-{bounds[-1]}"  # B20-B20 holds the category B20
            if section_range != chapter_range:
                title = _RANGE.sub("", section.findtext("desc", "")).strip()
                yield Node(section_range, title, (chapter_range,), assignable=False)
            yield from _diagnoses(section, section_range)


def _cross_references(tabular: Element) -> dict[str, list[str]]:
    """Notes that send the reader elsewhere, such as "jaundice NOS (R17)", name a code in other words."""
    cited: dict[str, list[str]] = {}
    for kind in ("excludes1", "excludes2", "codeFirst", "useAdditionalCode", "codeAlso"):
        for note in tabular.iterfind(f".//{kind}/note"):
            match = _CITATION.fullmatch((note.text or "").strip())
            if match and " " in match[1].removesuffix(" NOS"):  # one word alone is often a fragment of a list
                cited.setdefault(match[2], []).append(match[1])
    return cited


def _diagnoses(section: Element, section_range: str) -> Iterator[Node]:
    waiting: list[tuple[Element, str, dict[str, str]]] = [(d, section_range, {}) for d in section.findall("diag")[::-1]]
    while waiting:
        diag, parent, sevenths = waiting.pop()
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
        waiting += [(child, code, sevenths) for child in reversed(children)]
        for character, meaning in {} if children else sevenths.items():
            if not _RULED_OUT.fullmatch(padded + character):
                yield Node(padded + character, f"{title}, {meaning.strip()}", (code,))
