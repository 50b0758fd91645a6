"""From the code that the index gives to the billable one that the note supports (Official Guidelines I.B.2)."""

import re
import string
import zlib
from collections.abc import Iterator, Set
from functools import cache, cached_property
from itertools import chain, filterfalse
from typing import Any, NamedTuple

import numpy as np

from hicu.hierarchy.system import CodeSystem
from hicu.scorers.terms.lookup.prepared import Prepared
from hicu.scorers.terms.lookup.titles import essential_words, folded, taken_out
from hicu.scorers.terms.related import word_set

SEVEN_CHARACTERS = 8  # with the dot
_CATEGORY_LENGTH = 3
_PUNCTUATION = (string.punctuation + string.whitespace).encode()
_ASIDE = re.compile(r"\([^()]*\)|\[[^\]]*\]|with or without [^,]*|not elsewhere classified|not otherwise specified")
_EXCLUSION = re.compile(r"\b(?:without|not|except|other than)\b (.*?)(?= with | without | of |,|$)")
_VAGUE = re.compile(r"\bunspecified\b([^,]*?)(?= with | of |,|$)")
_OTHER = re.compile(r"\bother\b(?: specified)?|\bspecified\b")
_EITHER = re.compile(r"\b(\w+) (?:and|or) (\w+)")

# How well a code's title fits the note's words, counted in words. Chosen on the dev sets.
_OTHER_COST = 0.5
_ASSUMED_COST = 0.05  # a word that holds unless the note says otherwise: a fracture is displaced and closed
_DEFAULT_GAIN = 0.1
_WORD_GAIN = 0.6
_TIE_BREAK = 0.01


class Detail(NamedTuple):
    """What a code's title says."""

    stated: frozenset[str]
    vague: frozenset[str]  # "ear" in "unspecified ear"
    excluded: list[list[str]]
    either: dict[str, str]  # each of two words that "and" or "or" joins, with the other
    is_other: bool
    is_default: bool

    @property
    def named(self) -> frozenset[str]:
        """What it states, and the site of which only the side is unspecified."""
        return self.stated | self.vague & word_set("site") if self.vague else self.stated

    def to_record(self) -> list[Any]:
        return [" ".join(sorted(self.stated)), " ".join(sorted(self.vague)), *self[2:]]

    @classmethod
    def from_record(cls, record: list[Any]) -> "Detail":
        stated, vague, *rest = record
        return cls(frozenset(stated.split()), frozenset(vague.split()), *rest)


class Completed(NamedTuple):
    code: str
    words: frozenset[str] = frozenset()  # those of the note that chose it
    is_guess: bool = False  # its title says something that the note does not


def read_detail(title: str) -> Detail:
    text = _ASIDE.sub(" ", folded(title))
    may_exclude = "without" in text or "not " in text or "except" in text or "other than" in text
    text, exclusions = taken_out(_EXCLUSION, text) if may_exclude else (text, [])
    excluded = [essential_words(part) for words in exclusions for part in words.split(" or ")]
    is_default = "unspecified" in text or "uncomplicated" in text or bool(excluded)
    text = text.removeprefix("unspecified").replace("uncomplicated", " ")
    text, vague = taken_out(_VAGUE, text) if "unspecified" in text else (text, [])
    text, others = _OTHER.subn(" ", text) if "other" in text or "specified" in text else (text, 0)
    joined = _EITHER.findall(text) if " and " in text or " or " in text else []
    pairs = [essential_words(" ".join(pair)) for pair in joined if "acute" not in pair]
    return Detail(
        stated=frozenset(essential_words(text)),
        vague=frozenset(essential_words(" ".join(vague))),
        excluded=[list(words) for words in excluded if words],
        either={pair[side]: pair[1 - side] for pair in pairs if len(pair) == 2 for side in (0, 1)},
        is_other=bool(others),
        is_default=is_default,
    )


class TabularList:
    """A "stem" is a code that is billable, or lacks only its seventh character."""

    def __init__(self, system: CodeSystem, stored: Prepared | None = None) -> None:
        self.nodes = system.nodes
        self._stored = stored
        self.detail = cache(self._find_detail)
        self._details = cache(self._find_details)
        self._stems = cache(self._find_stems)
        self._refinements = cache(self._find_refinements)
        self._category_words = cache(self._find_category_words)
        self._completed: dict[tuple[str, frozenset[str]], Completed] = {}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for code, node in self.nodes.items():
            if node.parents and not node.retired:
                children.setdefault(node.parents[0], []).append(code)
        return children

    def titled(self, words: str) -> str | None:
        """The billable code with just this title, as a record system writes it into a list of problems."""
        letters = _letters(words)
        for row in np.flatnonzero(self.checksums == zlib.crc32(letters))[::-1].tolist():
            node = self.nodes[self._codes[row]]
            if node.assignable and _letters(node.title) == letters:
                return node.code
        return None

    @cached_property
    def checksums(self) -> np.ndarray:
        """Of each title without its case and punctuation, in the order of the sorted codes."""
        if self._stored:
            return self._stored.checksums
        return np.array([zlib.crc32(_letters(self.nodes[code].title)) for code in self._codes], np.uint32)

    @cached_property
    def _codes(self) -> list[str]:
        return sorted(self.nodes)

    def stem_of(self, code: str) -> str:
        return self.nodes[code].parents[0] if has_seventh_character(code) else code

    def extensions(self, stem: str) -> list[str]:
        """The stem with each seventh character that it takes."""
        return [code for code in self.children.get(stem, ()) if has_seventh_character(code)]

    def complete(self, code: str, words: Set[str]) -> Completed:
        """The stem beneath a code, or the more specific one beside it, that fits the words best."""
        key = (code, frozenset(words & self._category_words(code[:_CATEGORY_LENGTH])))
        if key not in self._completed:
            if len(self._completed) > 100_000:
                self._completed = {}
            self._completed[key] = self._complete(self.stem_of(code), key[1])
        return self._completed[key]

    def is_refinement(self, specific: str, general: str) -> bool:
        return specific in self._refinements(general)

    def _complete(self, code: str, words: frozenset[str]) -> Completed:
        known = self.detail(code).stated | self.detail(code).vague
        stems = self._stems(code)
        given = known | frozenset.intersection(*(detail.stated | detail.vague for detail in map(self.detail, stems)))
        best = self._fittest(stems, given, words)
        chosen = self.detail(best)
        is_guess = bool(_unsupported(chosen, given, words))
        if further := words - chosen.named - word_set("says nothing"):
            said = known | chosen.stated | chosen.vague
            supported = [
                other
                for other in self._refinements(best)
                if self.detail(other).named & further and not _unsupported(self.detail(other), said, words)
            ]
            best = self._fittest([best, *supported], given, words)
        return Completed(best, (self.detail(best).stated - known) & words, is_guess)

    def _fittest(self, stems: list[str], known: frozenset[str], words: frozenset[str]) -> str:
        if len(stems) == 1:
            return stems[0]
        return max(stems, key=lambda stem: _fit(self.detail(stem), known, words) + _TIE_BREAK * (stem[-1] in "09"))

    def _find_stems(self, code: str) -> list[str]:
        beneath = filterfalse(has_seventh_character, self.children.get(code, ()))
        return list(chain.from_iterable(map(self._stems, beneath))) or [code]

    def records(self) -> Iterator[tuple[str, dict[str, list[Any]]]]:
        """What to store: the details of each category's stems."""
        for category in (code for code in self._codes if len(code) == _CATEGORY_LENGTH):
            yield category, {stem: detail.to_record() for stem, detail in self._details(category).items()}

    def _find_details(self, category: str) -> dict[str, Detail]:
        """Of each stem of a category."""
        if self._stored and (records := self._stored.records.get(category)):
            return {stem: Detail.from_record(record) for stem, record in records.items()}
        return {stem: read_detail(self.nodes[stem].title) for stem in self._stems(category) if stem in self.nodes}

    def _find_detail(self, code: str) -> Detail:
        return self._details(code[:_CATEGORY_LENGTH]).get(code) or read_detail(self.nodes[code].title)

    def _find_category_words(self, category: str) -> frozenset[str]:
        details = self._details(category).values()
        return frozenset().union(*(words for detail in details for words in (detail.named, *detail.excluded)))

    def _find_refinements(self, stem: str) -> list[str]:
        """The stems of its category that say all that it says, and more."""
        general = self.detail(stem)
        needed = general.stated - word_set("assumed") - (word_set("says nothing") - word_set("site"))
        sites = general.vague & word_set("site") - word_set("says nothing")  # "unspecified forearm" is a forearm
        return [
            other
            for other, detail in self._details(stem[:_CATEGORY_LENGTH]).items()
            if needed <= detail.stated
            and other != stem
            and sites <= detail.stated | detail.vague
            and detail.is_other == general.is_other
            and (not general.is_other or other[:-1] == stem[:-1])
        ]


def _unsupported(detail: Detail, known: frozenset[str], words: frozenset[str]) -> int:
    """How many words of a title the note gives no ground for."""
    absent = detail.stated.difference(known, words, word_set("assumed"), word_set("says nothing"))
    if not detail.either:
        return len(absent)
    return sum(detail.either.get(word) not in words and detail.either.get(word) not in known for word in absent)


def _fit(detail: Detail, known: frozenset[str], words: frozenset[str]) -> float:
    empty = word_set("says nothing")
    added = detail.stated - known - empty
    return (
        _WORD_GAIN * len((detail.named & words) - known - empty)
        + _WORD_GAIN * ("bilateral" in added and "bilateral" in words) * 2  # it beats the two sides that make it up
        - _unsupported(detail, known, words)
        - _ASSUMED_COST * len((added - words) & word_set("assumed"))
        - sum(map(words.issuperset, detail.excluded))
        - _TIE_BREAK * len((detail.stated & known) - words)
        - _ASSUMED_COST * len(detail.vague - known - words - empty)
        - _OTHER_COST * detail.is_other
        + _DEFAULT_GAIN * detail.is_default
    )


def _letters(title: str) -> bytes:
    return title.lower().encode(errors="replace").translate(None, _PUNCTUATION)


def has_seventh_character(code: str) -> bool:
    return len(code) == SEVEN_CHARACTERS
