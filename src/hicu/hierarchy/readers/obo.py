"""An ontology in OBO format, such as HPO or Mondo: terms under their `is_a` links."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hicu.errors import HicuError
from hicu.hierarchy.readers.assembly import add_node, checked, distinct, file_name, relinked
from hicu.hierarchy.readers.parsing import lines
from hicu.hierarchy.system import CodeSystem, Node

_STANZA = re.compile(r"\[(\w+)\]\s*(?:!.*)?")
_UNCOMMENTED = re.compile(r"(?:[^\\\s]|\\.|\s(?!!|\{[\w:]+=))*+")  # up to a comment or a list of modifiers
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*+)"([^\[]*)')
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_CONDITION = re.compile(r"[{,\s]gci_(?:relation|predicate|filler) ?=")
_SYNONYM_TAGS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")


def read_obo(path: Path) -> CodeSystem:
    stanzas = _stanzas(path)
    _, _, header = next(stanzas)
    nodes: dict[str, Node] = {}
    withdrawn: dict[str, tuple[str, ...]] = {}
    for place, kind, tags in stanzas:
        if kind == "term":
            code = _first(tags["id"])
            parents = distinct(_plain(link) for link in tags["is_a"] if not _is_conditional(link))
            aliases = distinct(map(_plain, tags["alt_id"]))
            successors = distinct(map(_plain, tags["replaced_by"]))
            add_node(nodes, Node(code, _first(tags["name"]), parents, _synonyms(place, tags), aliases=aliases), place)
            if _first(tags["is_obsolete"]).lower() == "true":
                withdrawn[code] = (*successors, *withdrawn.get(code, ()))
                withdrawn |= {alias: (code,) for alias in aliases if alias not in nodes}
    # Plain "hp" would make the HP: of an id read as the system's name, and the rest could match another prefix's id.
    name = (_first(header["ontology"]).rpartition("/")[2].split(".")[0] or file_name(path)) + ".obo"
    return checked(path, name, _first(header["data-version"]), relinked(path, nodes, withdrawn))


def _stanzas(path: Path) -> Iterator[tuple[str, str, dict[str, list[str]]]]:
    """The place, kind and tags of the header, and then of each stanza."""
    start = str(path)
    kind = ""
    tags: dict[str, list[str]] = defaultdict(list)
    for place, line in lines(path):
        line = line.strip()
        if opening := _STANZA.fullmatch(line):
            yield start, kind, tags
            start = place
            kind = opening[1].lower()
            tags = defaultdict(list)
        elif not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise HicuError(f'{place}: this is neither "tag: value" nor the start of a stanza. Correct the line.')
            tags[tag.strip().lower()].append(value.strip())
    yield start, kind, tags


def _is_conditional(link: str) -> bool:
    """`is_a: X {gci_relation=..., gci_filler=...}` holds only for some of a term's cases, so X is not its parent."""
    qualifiers = _QUOTED.sub("", link).partition("!")[0]
    return bool(_CONDITION.search(qualifiers))


def _synonyms(place: str, tags: dict[str, list[str]]) -> tuple[str, ...]:
    found = []
    for value in (value for tag in _SYNONYM_TAGS for value in tags[tag]):
        if not (match := _SYNONYM.match(value)):
            raise HicuError(f"{place}: a synonym of this term is not in quotes. Put quotes around it.")
        if "obsolete_synonym" not in match[2]:
            found.append(_unescaped(match[1]))
    return tuple(filter(None, found))


def _first(values: list[str]) -> str:
    return _plain(values[0]) if values else ""


def _plain(value: str) -> str:
    return _unescaped(_UNCOMMENTED.findall(value)[0])


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "ntW" else escape[1], text).strip()
