"""Recognise the headings of a note."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from hicu.text.reading import Section
from hicu.text.words import phrase_words

# Besides sections: a label inside one ("Medical reasoning"), and a word that may stand in any heading ("pertinent").
KINDS = (*(section.name.lower() for section in Section), "subheading", "qualifier")

_LONGEST = 70  # characters
_LONGEST_INITIALS = 4
_ASIDE = re.compile(r"\([^()]*\)|(?<=[^\W\d]{3})\s+#?\d[\d/.-]*$")  # "(s)", "(reviewed)", a number or a date
_DECORATION = r"[*_=~\[\]<> \t]*+"
_AFTER_LABEL = re.compile(r"[:\u2014-](?:(?<!-)|(?<= -)(?= )|-)[*_ \t-]*")
_IN_CAPITALS = re.compile(rf"{_DECORATION}[A-Z][A-Z/& ]{{2,{_LONGEST}}}[A-Z]\s+(?=[A-Z][a-z]|\d\. )")
_WORD_START = re.compile(r"(?<=\s)[A-Z]")
_MAY_BE_HINTED_AT = {  # "Seasonal allergies:", "Memory problems:" and "Foot exam:" may be a note's problems
    Section.PRINCIPAL_DIAGNOSIS,
    Section.ASSESSMENT,
    Section.HOSPITAL_COURSE,
    Section.MEDICATIONS,
    Section.RESULTS,
    Section.INSTRUCTIONS,
    Section.DIFFERENTIAL,
}


class Heading(NamedTuple):
    section: Section | None  # None for a subheading
    end: int  # where what it introduces starts


class Headings:
    def __init__(self, entries: Iterable[Mapping[str, str]]) -> None:
        """A later entry replaces an earlier one."""
        self._known: dict[tuple[str, ...], tuple[Section | None, bool]] = {}
        self._qualifiers: set[str] = set()
        self._look_up = lru_cache(maxsize=10_000)(self._find)
        for entry in entries:
            key = _key(entry["heading"])
            if entry["section"] == "qualifier":
                self._qualifiers.update(key)
            else:
                self._known[key] = (Section.__members__.get(entry["section"].upper()), entry["needs_colon"] == "yes")

    def opening(self, text: str, start: int, end: int, *, may_stand_alone: bool) -> Heading | None:
        """The heading that opens this stretch of text. With no colon or dash, it must be all of it or in capitals."""
        mark = _AFTER_LABEL.search(text, start, min(end, start + _LONGEST))
        if mark and (found := self._look_up(text[start : mark.start()])) and (mark[0][0] == ":" or not found[1]):
            return Heading(found[0], mark.end())
        if may_stand_alone and end - start <= _LONGEST and (text[end - 1] != "." or text[start:end].isupper()):
            found = self._look_up(text[start:end])
            if found and (not found[1] or (end - start > _LONGEST_INITIALS and text[start:end].isupper())):
                return Heading(found[0], end)
        label = _IN_CAPITALS.match(text, start, end)
        if label and (found := self._look_up(label[0])) and not found[1]:
            return Heading(found[0], label.end())
        return None

    def hinted_at(self, line: str) -> Section | None:
        """The section of an unlisted heading that opens or ends with a listed one: "Diagnoses managed here"."""
        key = _key(line) if len(line) <= _LONGEST else ()
        for part in (key[:2], key[-2:], key[:1], key[-1:]):
            section, needs_colon = self._known.get(part, (None, True))
            if section in _MAY_BE_HINTED_AT and not needs_colon:
                return section
        return None

    def start_before(self, text: str, start: int, colon: int) -> int | None:
        """Where a heading starts that ends at this colon, in a note that has lost its line ends."""
        if colon - start <= _LONGEST and self._look_up(text[start:colon]):
            return None
        for word in _WORD_START.finditer(text, max(start + 1, colon - _LONGEST), colon):
            label = text[word.start() : colon]
            found = self._known.get(_key(label))
            stands_out = label.isupper() != text[start : start + _LONGEST].isupper() or " " in label
            is_set_apart = text[word.start() - 2].isspace() or text.find(":", start, start + _LONGEST) < word.start()
            if found and found[0] is not None and len(label) > 1 and (stands_out or is_set_apart):
                return word.start()
        return None

    def _find(self, label: str) -> tuple[Section | None, bool] | None:
        key = _key(label)
        if key in self._known or self._qualifiers.isdisjoint(key):
            return self._known.get(key)
        return self._known.get(tuple(word for word in key if word not in self._qualifiers))


@lru_cache(maxsize=10_000)
def _key(label: str) -> tuple[str, ...]:
    """The same for "Assessment & Plan", "ASSESSMENT/PLAN" and "Assessment and plan (12/03)"."""
    return tuple(word for word in phrase_words(_ASIDE.sub("", label)) if word != "and")
