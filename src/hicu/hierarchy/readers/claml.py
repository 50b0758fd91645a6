"""ClaML, the XML of WHO's ICD-10, ICD-O and national editions: classes, and the codes that modifiers add to them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hicu.errors import HicuError, quoted
from hicu.hierarchy.readers.assembly import add_node, checked, distinct, file_name, gathered, relinked
from hicu.hierarchy.readers.parsing import words, xml_root
from hicu.hierarchy.system import CodeSystem, Node

MOST_MODIFIERS = 10  # on one class


class _Value(NamedTuple):
    """What a modifier can add to a code."""

    code: str
    title: str
    synonyms: tuple[str, ...]
    barred_after: frozenset[str]  # the values of other modifiers, each as "modifier value"


class _Modifier(NamedTuple):
    """A modifier as it holds for one class."""

    name: str
    position: str
    values: list[_Value] | None  # None where the file lacks them
    brings_dot: bool
    is_optional: bool  # the code above it is whole without it


def read_claml(path: Path) -> CodeSystem:
    root = xml_root(path, "Class")
    classes = {_code(element): element for element in root.iterfind("Class")}
    nodes = gathered(path, map(_class, root.iterfind("Class")))
    for code, element in classes.items():
        for child in _codes(element, "SubClass"):
            if child in nodes:
                add_node(nodes, Node(child, parents=(code,)), path)
    nodes = checked(path, "", "", relinked(path, nodes, {})).nodes
    headings = {parent for node in nodes.values() for parent in node.parents}
    headings |= {code for code, element in classes.items() if _codes(element, "SubClass")}  # as in an excerpt
    modified = _modifiers(path, root, nodes, classes)
    leaves = [(nodes[code], modifiers) for code, modifiers in modified if code not in headings]
    for leaf, modifiers in leaves:
        for node, is_optional in _modified(path, leaf, modifiers):
            if node.code not in classes:
                add_node(nodes, node, path)
                headings.update(() if is_optional else node.parents)
    title = next(root.iterfind("Title"), root.makeelement("Title", {}))
    marked = (node._replace(assignable=code not in headings) for code, node in nodes.items())
    return checked(path, title.get("name") or file_name(path), title.get("version", ""), marked)


def _code(element: Element) -> str:
    return element.get("code", "").strip()


def _codes(element: Element, tag: str) -> tuple[str, ...]:
    return distinct(map(_code, element.iterfind(tag)))


def _class(element: Element) -> Node:
    code = _code(element)
    long, short, included = (
        [_label(label) for label in element.iterfind(f"Rubric[@kind='{kind}']/Label")]
        for kind in ("preferredLong", "preferred", "inclusion")
    )
    # Where there is a long title, the short one needs its parent's to make sense: "Upper lobe".
    title, *synonyms = distinct([*(long or short or [""]), *included]) or [""]
    aliases = (code.replace(":", "/"),) if re.fullmatch(r"\d{4}:\d", code) else ()  # ICD-O's 8140/3
    return Node(code, title, _codes(element, "SuperClass"), tuple(synonyms), aliases=aliases)


def _label(label: Element) -> str:
    """The words, without the codes that they refer to."""
    blocks = [child for child in label if child.tag in ("Fragment", "Para")]
    parts = (words(part, ("Reference", "Fragment", "Para")).rstrip(": ") for part in (label, *blocks))
    return " ".join(filter(None, parts))


def _values(root: Element) -> dict[str, list[_Value]]:
    """The values of each modifier."""
    values: dict[str, list[_Value]] = defaultdict(list)
    for element in root.iterfind("ModifierClass"):
        metas = element.iterfind("Meta[@name='excludeOnPrecedingModifier']")
        barred = frozenset(" ".join(meta.get("value", "").split()) for meta in metas)
        value = _class(element)
        values[element.get("modifier", "").strip()].append(_Value(value.code, value.title, value.synonyms, barred))
    return values


def _says_optional(element: Element) -> bool:
    """WHO says it in prose alone: "The following subdivisions are provided for optional use"."""
    if element.find("Meta[@name='usage'][@value='optional']") is not None:
        return True
    return any("optional use" in words(rubric).lower() for rubric in element.iterfind("Rubric"))


def _modifiers(
    path: Path, root: Element, nodes: dict[str, Node], classes: dict[str, Element]
) -> Iterator[tuple[str, list[_Modifier]]]:
    """Each class with the modifiers that hold for it, in order. They pass down primary links until excluded."""
    values = _values(root)
    always_optional = {_code(element) for element in root.iterfind("Modifier") if _says_optional(element)}

    def modifier(modified_by: Element, is_beneath_optional_note: bool) -> _Modifier:
        name = _code(modified_by)
        valid = _codes(modified_by, "ValidModifierClass")
        offered = [value for value in values.get(name, ()) if value.code and (value.code in valid or not valid)]
        brings_dot = name in values and values[name][0].code.startswith(".")
        # A class's note speaks of supplementary characters, and never of the fourth, which brings the dot.
        is_optional = name in always_optional or _says_optional(modified_by)
        is_optional |= is_beneath_optional_note and not brings_dot
        return _Modifier(
            name=name,
            position=modified_by.get("position", ""),
            values=offered if name in values else None,
            brings_dot=brings_dot,
            is_optional=is_optional,
        )

    children = defaultdict(list)
    for code, node in nodes.items():
        children[next(iter(node.parents), "")].append(code)
    waiting: list[tuple[str, dict[str, _Modifier], bool]] = [(code, {}, False) for code in reversed(children[""])]
    while waiting:
        code, inherited, has_optional_note = waiting.pop()
        element = classes[code]
        has_optional_note |= _says_optional(element)
        excluded = _codes(element, "ExcludeModifier")
        holding = {name: held for name, held in inherited.items() if name not in excluded}
        holding |= {_code(link): modifier(link, has_optional_note) for link in element.iterfind("ModifiedBy")}
        if len(holding) > MOST_MODIFIERS:
            raise HicuError(f"{path}: {quoted(code)} has more than {MOST_MODIFIERS} modifiers, which is the limit.")
        ordered = list(holding.values())
        if all(held.position for held in ordered):
            ordered.sort(key=lambda held: held.position.zfill(3))
        yield code, ordered
        waiting += [(child, holding, has_optional_note) for child in reversed(children[code])]


def _modified(path: Path, leaf: Node, modifiers: list[_Modifier]) -> Iterator[tuple[Node, bool]]:
    """A level of codes for each modifier, each with whether the code above it is whole without it."""
    ends: list[tuple[Node, tuple[str, ...]]] = [(leaf, ())]
    # A code has one dot, so the modifier that brings it comes first, and passes by a code that has one.
    for modifier in sorted(modifiers, key=lambda modifier: not modifier.brings_dot):
        if modifier.values is None:
            raise HicuError(f"{path}: the modifier {quoted(modifier.name)} has no ModifierClass. Give the whole file.")
        above = ends
        ends = []
        for node, taken in above:
            allowed = [value for value in modifier.values if value.barred_after.isdisjoint(taken)]
            allowed = [value for value in allowed if not ("." in node.code and value.code.startswith("."))]
            if not allowed:
                ends.append((node, taken))
            for value in allowed:
                dot = "." if re.fullmatch(r"[A-Z]\d\d", node.code) and value.code[0].isdigit() else ""
                title, *synonyms = (f"{node.title}: {term}" for term in (value.title, *value.synonyms))
                child = Node(node.code + dot + value.code, title, (node.code,), tuple(synonyms))
                ends.append((child, (*taken, f"{modifier.name} {value.code}")))
                yield child, modifier.is_optional
