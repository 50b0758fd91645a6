"""A team's own list of phrases and their codes, which takes effect with no training."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hicu.errors import HicuError, some
from hicu.hierarchy.synonym_table import Synonym, read_synonym_table
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import digest_of
from hicu.text.tokens import WORD, Span, fold, phrase_key

SynonymSource = str | os.PathLike[str] | Mapping[str, str | Sequence[str]]


def verbatim_key(text: str) -> str:
    """Equal for two verbatims that are the same phrase, even if one has a space before its last stop."""
    return phrase_key(text).rstrip(". ")


@dataclass(frozen=True, eq=False)
class SynonymList:
    entries: Mapping[str, tuple[str, ...]]  # the codes of each verbatim key

    @classmethod
    def of(cls, phrases: Mapping[str, str | Sequence[str]], hierarchy: Hierarchy) -> "SynonymList":
        listed = ((phrase, [codes] if isinstance(codes, str) else codes) for phrase, codes in phrases.items())
        entries = (
            Synonym(f"entry {number}", phrase, tuple(map(hierarchy.resolve, codes)))
            for number, (phrase, codes) in enumerate(listed, 1)
        )
        return cls._from_entries(entries, hierarchy)

    @classmethod
    def read(cls, path: Path, hierarchy: Hierarchy) -> "SynonymList":
        return cls._from_entries(read_synonym_table(path, hierarchy), hierarchy)

    @classmethod
    def from_source(cls, source: SynonymSource, hierarchy: Hierarchy) -> "SynonymList":
        return cls.of(source, hierarchy) if isinstance(source, Mapping) else cls.read(Path(source), hierarchy)

    @classmethod
    def _from_entries(cls, entries: Iterable[Synonym], hierarchy: Hierarchy) -> "SynonymList":
        """A phrase is note text, so no message quotes it."""
        listed: dict[str, tuple[str, tuple[str, ...]]] = {}
        for place, phrase, codes in entries:
            codes = tuple(dict.fromkeys(codes))
            if retired := next((code for code in codes if hierarchy[code].retired), None):
                raise HicuError(
                    f"{place}: {retired} is no longer current. Give {hierarchy.current(retired)} or another."
                )
            first_place, first_codes = listed.setdefault(verbatim_key(phrase), (place, codes))
            if set(codes) != set(first_codes):
                raise HicuError(
                    f"{place}: this synonym is given {some(codes)}, but {some(first_codes)} at {first_place}. "
                    'Keep one of them, or join the codes with ";" in one row.'
                )
        return cls({key: codes for key, (_, codes) in listed.items() if key and codes})

    def __or__(self, later: "SynonymList") -> "SynonymList":
        return SynonymList({**self.entries, **later.entries})

    @cached_property
    def digest(self) -> str:
        return digest_of(sorted(self.entries.items()))

    def codes_of(self, text: str) -> tuple[str, ...]:
        """Those of the entry that is the whole text, if there is one."""
        return self.entries.get(verbatim_key(text), ())

    def mentions(self, text: str) -> Iterator[tuple[Span, tuple[str, ...]]]:
        """Where entries stand within a note, with their codes. Of two that overlap, the first and longest counts."""
        words = list(WORD.finditer(text))
        covered = 0
        for first, word in enumerate(words):
            if word.start() < covered:
                continue
            for length, tail in self._shapes.get(fold(word[0]), ()):
                end = words[min(first + length, len(words)) - 1].end() + tail
                if codes := self.codes_of(text[word.start() : end]):
                    covered = min(end, len(text))
                    yield Span(word.start(), covered), codes
                    break

    @cached_property
    def _shapes(self) -> dict[str, list[tuple[int, int]]]:
        """By first word, longest first: how many words an entry has, and how many signs follow the last."""
        shapes: dict[str, set[tuple[int, int]]] = {}
        for key in self.entries:
            if words := list(WORD.finditer(key)):
                shapes.setdefault(words[0][0], set()).add((len(words), len(key) - words[-1].end()))
        return {word: sorted(found, reverse=True) for word, found in shapes.items()}
