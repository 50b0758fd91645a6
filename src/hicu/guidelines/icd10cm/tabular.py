"""One release's tabular list: its codes, and the notes that each inherits from its category, section and chapter."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from hicu.guidelines.icd10cm.code_sets import CODE, CodeSet, code_set, parse_codes
from hicu.hierarchy.readers.icd10cm_notes import NOTE_KINDS, NOTES_ANNEX, Notes
from hicu.hierarchy.system import CodeSystem

_BRACKETED = re.compile(rf"\( ?({CODE}[^(){{}}]*)[)}}]?( with [^()]*$)?")
_BARE = re.compile(rf"(?<![\w.])(?<!vitamin )(?<!for codes ){CODE}")
_IN_ANOTHER_DISEASE = re.compile(r"\b(?:in|due to)\b.* (?:diseases?|conditions) classified elsewhere", re.IGNORECASE)
# These describe another disease too, and so cannot stand alone, though their titles do not say so.
_NEED_A_CAUSE = code_set("J12.82, R65.2")


class TabularNote(NamedTuple):
    """An instruction that names codes."""

    place: str  # the code, section or chapter at which it stands
    words: str  # what it says before the codes, such as "jaundice NOS"
    codes: CodeSet
    text: str
    list_number: int  # the items under a heading such as "code to identify:" share one
    is_conditional: bool  # it, or its heading, says "if applicable"


class Instructions(NamedTuple):
    """All the notes of one kind that apply to a code, nearest first."""

    notes: tuple[TabularNote, ...]
    codes: CodeSet  # that any of them names

    def naming(self, code: str) -> TabularNote:
        return next(note for note in self.notes if code in note.codes)


class Entry(NamedTuple):
    """What the tabular list says of a code."""

    excludes1: Instructions
    excludes2: Instructions
    code_first: Instructions
    use_additional: Instructions
    code_also: Instructions
    is_manifestation: bool  # it is only ever reported after its cause

    def asks_for(self, other: str) -> bool:
        """Whether a note asks for the other code beside this one."""
        return other in self.code_first.codes or other in self.use_additional.codes or other in self.code_also.codes


class Tabular:
    """Notes are parsed when a code first needs them."""

    def __init__(self, system: CodeSystem) -> None:
        self.nodes = system.nodes
        self._texts: Notes = system.annexes.get(NOTES_ANNEX, {})
        self._entries: dict[str, Entry] = {}

    @property
    def has_notes(self) -> bool:
        return bool(self._texts)

    def is_billable(self, code: str) -> bool:
        return code in self.nodes and self.nodes[code].assignable

    def title(self, code: str) -> str:
        return self.nodes[code].title

    def names(self, code: str) -> str:
        """The titles and inclusion terms of a code and of the headings in its category, in lower case."""
        headings = (self.nodes[code[:end]] for end in range(3, len(code) + 1) if code[:end] in self.nodes)
        return " ".join(term for node in headings for term in (node.title, *node.synonyms)).lower()

    def section(self, category: str) -> str:
        """The block of categories that holds one, or else the category itself."""
        node = self.nodes.get(category)
        return node.parents[0] if node and node.parents else category

    def __getitem__(self, code: str) -> Entry:
        if (entry := self._entries.get(code)) is None:
            entry = self._entries[code] = self._entry(code)
        return entry

    def _entry(self, code: str) -> Entry:
        node = self.nodes[code]
        above = self[node.parents[0]] if node.parents else _NO_ENTRY
        is_manifestation = above.is_manifestation or code in _NEED_A_CAUSE
        is_manifestation |= _IN_ANOTHER_DISEASE.search(node.title) is not None
        places = [code, *self._wider_sections(code)] if "-" in code else [code]
        if is_manifestation == above.is_manifestation and self._texts.keys().isdisjoint(places):
            return above
        inherited = {}
        for kind in NOTE_KINDS.values():
            inherited[kind] = earlier = getattr(above, kind)
            if notes := [note for place in places for note in self._notes(place, kind)]:
                codes = CodeSet([*(note.codes for note in notes), earlier.codes])
                inherited[kind] = Instructions((*notes, *earlier.notes), codes)
        return Entry(**inherited, is_manifestation=is_manifestation)

    def _wider_sections(self, section: str) -> list[str]:
        wider = self._outside_the_tree.items()
        return [place for place, codes in wider if codes and section[:3] in codes and section[4:] in codes]

    @cached_property
    def _outside_the_tree(self) -> dict[str, CodeSet | None]:
        """Some sections, such as T20-T32, only head other sections."""
        return {place: parse_codes(place) for place in self._texts if "-" in place and place not in self.nodes}

    def _notes(self, place: str, kind: str) -> Iterator[TabularNote]:
        list_number = 0
        heading = ""
        for text in self._texts.get(place, {}).get(kind, ()):
            if not heading or text.startswith("code") or text.endswith(":"):
                list_number += 1
                heading = text if text.endswith(":") else ""
            if codes := codes_of_note(text):
                words = _BRACKETED.sub("", text).strip(" ,")
                yield TabularNote(place, words, codes, text, list_number, "if applicable" in heading + text)

    def note_counts(self) -> Counter[str]:
        """How many notes are `parsed`, are `prose` that names no code, and name codes in a way that is `unparsed`."""
        parsed = (codes_of_note(text) for kinds in self._texts.values() for texts in kinds.values() for text in texts)
        return Counter("unparsed" if codes is None else "parsed" if codes else "prose" for codes in parsed)


_NO_NOTES = Instructions((), CodeSet())
_NO_ENTRY = Entry(**dict.fromkeys(NOTE_KINDS.values(), _NO_NOTES), is_manifestation=False)


def codes_of_note(text: str) -> CodeSet | None:
    """The codes that a note names, which may be none. None if it names some in a way that is not understood."""
    if bracketed := _BRACKETED.findall(text):
        parts = [parse_codes(inside + condition) for inside, condition in bracketed]
    elif bare := _BARE.search(text):
        parts = [parse_codes(text[bare.start() :], then_prose=True)]
    else:
        parts = []
    return None if None in parts else CodeSet(filter(None, parts))
