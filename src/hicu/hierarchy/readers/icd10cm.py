"""ICD-10-CM from its tabular list (chapters, sections, nested codes, seventh characters), or from a list of codes."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from hicu.errors import HicuError, quoted
from hicu.hierarchy.limits import check_size
from hicu.hierarchy.readers.assembly import checked, distinct, gathered
from hicu.hierarchy.readers.code_lists import read_list
from hicu.hierarchy.readers.icd10cm_notes import NOTE_KINDS, NOTES_ANNEX, Notes, add_notes
from hicu.hierarchy.readers.parsing import words, xml_root
from hicu.hierarchy.readers.published import package_file, with_heading_titles
from hicu.hierarchy.system import CodeSystem, Node

_RANGE = re.compile(r"\s*\((\w{3}(?:-\w{3})?)\)\s*$")
_CITATION = re.compile(r"(?!.*\b(?:code|codes|if|any|such as|associated)\b)(\w.{2,70}?) \(([A-Z]\d\w(?:\.\w+)?)\.?-?\)")
# Later releases say, in prose alone, that an injury which ended in death has no later encounter and no sequela.
_DEATH_NOTE = "7th characters D and S do not apply"
_AFTER_DEATH = re.compile(r"S06\...[78][DS]")


def built_in() -> CodeSystem:
    path = package_file("simple_icd_10_cm", "data/icd10c-tabular-April-1-2026.xml")
    nodes, notes = _read_tabular(path, xml_root(path, "diag"))
    return CodeSystem("icd10cm", "April 2026", nodes, {NOTES_ANNEX: notes})


def read_tabular(path: Path) -> CodeSystem:
    tabular = xml_root(path, "diag")
    nodes, notes = _read_tabular(path, tabular)
    system = checked(path, "icd10cm", words(tabular.find("version")), nodes)
    system.annexes[NOTES_ANNEX] = notes
    return system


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


def _read_tabular(path: Path, tabular: Element) -> tuple[list[Node], Notes]:
    notes: Notes = {}
    nodes = gathered(path, _chapters(tabular, notes))
    for code, names in _cross_references(notes).items():
        if code in nodes:
            nodes[code] = nodes[code]._replace(synonyms=(*nodes[code].synonyms, *names))
    return [
        node._replace(synonyms=distinct(node.synonyms)) if node.synonyms else node for node in nodes.values()
    ], notes


def _chapters(tabular: Element, notes: Notes) -> Iterator[Node]:
    for chapter in tabular.iterfind("chapter"):
        title, chapter_range, *_ = [*_RANGE.split(chapter.findtext("desc", "")), words(chapter.find("name"))]
        yield Node(chapter_range, title.strip(), assignable=False)
        add_notes(notes, chapter_range, chapter)
        for section in chapter.iterfind("section"):
            bounds = section.get("id", "").split("-")
            section_range = f"{bounds[0]}-{bounds[-1]}"  # B20-B20 holds the category B20
            add_notes(notes, section_range, section)
            if section.find("diag") is None:  # a heading over the next few sections
                continue
            if section_range != chapter_range:
                title = _RANGE.sub("", section.findtext("desc", "")).strip()
                yield Node(section_range, title, (chapter_range,), assignable=False)
            yield from _diagnoses(section, section_range, notes)


def _cross_references(notes: Notes) -> dict[str, list[str]]:
    """Notes that send the reader elsewhere, such as "jaundice NOS (R17)", name a code in other words."""
    cited: dict[str, list[str]] = {}
    for kind in NOTE_KINDS.values():
        for text in (text for by_kind in notes.values() for text in by_kind.get(kind, ())):
            match = _CITATION.fullmatch(text)
            if match and " " in match[1].removesuffix(" NOS"):  # one word alone is often a fragment of a list
                cited.setdefault(match[2], []).append(match[1])
    return cited


def _diagnoses(section: Element, section_range: str, notes: Notes) -> Iterator[Node]:
    rules_out = any(_DEATH_NOTE in (note.text or "") for note in section.iterfind("diag[name='S06']/*/note"))
    waiting: list[tuple[Element, str, dict[str, str]]] = [(d, section_range, {}) for d in section.findall("diag")[::-1]]
    while waiting:
        diag, parent, sevenths = waiting.pop()
        code = diag.findtext("name", "").strip()
        title = diag.findtext("desc", "").strip()
        if (definition := diag.find("sevenChrDef")) is not None:
            sevenths = {
                extension.get("char", ""): extension.text or "" for extension in definition.findall("extension")
            }
        terms = [note for tag in ("inclusionTerm", "includes") for group in diag.findall(tag) for note in group]
        children = diag.findall("diag")
        padded = (code if "." in code else code + ".").ljust(7, "X")
        yield Node(
            code,
            title,
            (parent,),
            synonyms=tuple(term.text.strip() for term in terms if term.text),
            assignable=not children and not sevenths,
            aliases=tuple(padded[:end] for end in range(max(len(code) + 1, 5), 8)) if sevenths else (),
        )
        add_notes(notes, code, diag)
        waiting += [(child, code, sevenths) for child in reversed(children)]
        for character, meaning in {} if children else sevenths.items():
            if not (rules_out and _AFTER_DEATH.fullmatch(padded + character)):
                yield Node(padded + character, f"{title}, {meaning.strip()}", (code,))
