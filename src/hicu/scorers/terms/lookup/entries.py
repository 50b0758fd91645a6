"""An alphabetic index as a tree. An entry is parsed when a statement first reaches it, so loading is quick."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from hicu.hierarchy.alphabetic_index import IndexEntry
from hicu.scorers.terms.lookup.titles import (
    Title,
    Words,
    folded,
    may_need_no_word,
    may_start_with,
    read_title,
    title_words,
)

_PLACEHOLDER = re.compile(r"\bby (?:site|type|region|drug|substance|agent|cause|degree|animal)\b(?: and type| as .*)?")
_TELLING_LETTERS = 13
_ASIDE = re.compile(r"\s*\((?:[^()]|\([^()]*\))*\)")


class Entry:
    """A main term or subterm. `lines[start:end]` are the entries beneath it."""

    def __init__(self, printed: IndexEntry, parent: "Entry | None", lines: Sequence[str], start: int, end: int) -> None:
        self.printed = printed
        self.parent = parent
        self._lines = lines
        self._beneath = range(start, end)
        self.has_subterms = end > start
        follows_link = parent is not None and parent.title.is_link and parent.title.alternatives == ((),)
        self.title: Title = read_title(printed.title, is_main_term=parent is None, follows_link=follows_link)

    @cached_property
    def subterms(self) -> "Subterms":
        return Subterms(self, self._lines, self._beneath, known={})

    @cached_property
    def words(self) -> frozenset[str]:
        """Those that its path needs, whichever of a title's alternatives is said."""
        needed = frozenset.intersection(*map(frozenset, self.title.alternatives))
        return needed | self.parent.words if self.parent else needed

    @cached_property
    def all_optional(self) -> frozenset[str]:
        """The optional words of its path, which hold for every subterm."""
        return self.title.optional | self.parent.all_optional if self.parent else self.title.optional

    @cached_property
    def path(self) -> str:
        """The titles from the main term down, without their optional words."""
        title = _ASIDE.sub("", self.printed.title)
        return f"{self.parent.path} > {title}" if self.parent else title


class Subterms:
    """The entries directly beneath one. Each is parsed when a phrase first has a word of its title."""

    def __init__(self, above: Entry, lines: Sequence[str], beneath: range, known: Mapping[str, str]) -> None:
        """`known` has the words of some titles, with spaces between."""
        self._parent = above if above.printed.level >= 0 else None
        self._lines = lines
        level = f"{above.printed.level + 1}\t"
        starts = [number for number in beneath if lines[number].startswith(level)]
        self._ends = dict(pairwise([*starts, beneath.stop]))
        self._parsed: dict[int, Entry] = {}
        self._by_first_word: dict[str, list[tuple[Entry, Words]]] = {}
        self._lines_with: dict[str, list[tuple[int, str, Sequence[str]]]] = {}  # each with its title and words
        self.wordless: list[Entry] = []  # "with", "specified NEC"
        self.passable: list[Entry] = []  # with subterms, and the code of the entry above: "skin" under "Melanoma"
        code_above = above.printed.codes[0] if len(above.printed.codes) == 1 else ""
        for start in starts:
            _, title, code, _ = lines[start].split("\t", 3)
            words = known[title].split() if title in known else title_words(title)
            line = (start, title, words)
            for word in words:
                self._lines_with.setdefault(word, []).append(line)
            if may_need_no_word(words) and () in self._entry(start).title.alternatives:
                self.wordless.append(self._entry(start))
            elif code and code_above.startswith(code) and self._ends[start] > start + 1:
                self.passable += [] if self._entry(start).title.is_link else [self._entry(start)]
        self.words = self._lines_with.keys()

    def starting_with(self, word: str) -> list[tuple[Entry, Words]]:
        """Each entry with an alternative whose first word this is, and that alternative."""
        if word not in self._by_first_word:
            lines = self._lines_with.get(word, ())
            entries = (self._entry(start) for start, title, words in lines if may_start_with(word, title, words))
            found = [(entry, words) for entry in entries for words in entry.title.alternatives if words[:1] == (word,)]
            if self._parent is None and len(found) == 1 and _stands_alone(*found[0]):
                found.append((found[0][0], (word,)))
            self._by_first_word[word] = found
        return self._by_first_word[word]

    def _entry(self, start: int) -> Entry:
        if start not in self._parsed:
            printed = IndexEntry.from_line(self._lines[start])
            self._parsed[start] = Entry(printed, self._parent, self._lines, start + 1, self._ends[start])
        return self._parsed[start]

    def named(self, words: Words) -> Entry | None:
        """The entry that a part of a reference names: the closest of those with no word that the part lacks."""
        fitting = [
            (len(needed), entry.has_subterms, entry)
            for word in words
            for entry, needed in self.starting_with(word)
            if set(needed) <= set(words)
        ]
        return max(fitting, key=lambda option: option[:2])[2] if fitting else None


def _stands_alone(entry: Entry, words: Words) -> bool:
    """A long word that is a main term only with a qualifier ("Hypertriglyceridemia, essential") is one without."""
    return len(words) == 2 and len(words[0]) >= _TELLING_LETTERS and ", " in entry.printed.title


class Reference(NamedTuple):
    """Where a "see" leads: an entry, and the words of the reference that are left to find beneath it."""

    entry: Entry
    words: Words


class IndexTree:
    def __init__(self, lines: Sequence[str], known: Mapping[str, str] | None = None) -> None:
        """`known` is what `main_term_words` gave, and only saves time."""
        self._lines = lines
        self._known = known or {}
        self._references: dict[str, Reference | None] = {}

    @cached_property
    def main_terms(self) -> Subterms:
        top = Entry(IndexEntry(-1, ""), None, self._lines, 0, len(self._lines))
        return Subterms(top, self._lines, range(len(self._lines)), self._known)

    def follow(self, reference: str) -> Reference | None:
        if reference not in self._references:
            self._references[reference] = self._resolve(_ASIDE.sub("", folded(reference)))
        return self._references[reference]

    def _resolve(self, reference: str) -> Reference | None:
        parts = [_PLACEHOLDER.sub("", part).strip() for part in reference.split(",")]
        words = [read_title(part, is_main_term=True).alternatives[0] for part in parts]
        has_qualifier = len(words) > 1 and parts[1] in ("chronic", "pathological")  # "Gout, chronic" is a main term
        entry = self.main_terms.named(words[0] + words[1] if has_qualifier else words[0])
        if entry is None or parts[0].startswith(("condition", "index to")):
            return None
        left: list[str] = []
        for part, needed in zip(parts[1:], words[1:], strict=True):
            if any(set(needed) <= set(other) for other in entry.title.alternatives) and needed:
                continue
            if subterm := _subterm(entry, part, needed):
                entry = subterm
            left += [word for word in needed if not subterm or word not in subterm.title.alternatives[0]]
        return Reference(entry, tuple(left))


def _subterm(entry: Entry, part: str, words: Words) -> Entry | None:
    if words:
        return entry.subterms.named(words)
    wanted = read_title(part)
    for subterm in entry.subterms.wordless if wanted.is_residual or wanted.is_link else ():
        if subterm.title.is_residual if wanted.is_residual else subterm.printed.title.startswith(part):
            return subterm
    return None


def main_term_words(lines: Iterable[str]) -> dict[str, str]:
    """The words of each main term's title, with spaces between."""
    titles = (line.split("\t", 2)[1] for line in lines if line.startswith("0\t"))
    return {title: " ".join(title_words(title)) for title in titles}


def vocabulary(lines: Iterable[str]) -> set[str]:
    """Every word of the titles, as written."""
    titles = {line.split("\t", 2)[1] for line in lines}
    return set(re.findall(r"[a-z]{3,}", " ".join(titles).lower()))
