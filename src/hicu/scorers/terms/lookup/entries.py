"""An alphabetic index as a tree. An entry is parsed when a statement first reaches it, so loading is quick."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from hicu.hierarchy.alphabetic_index import IndexEntry
from hicu.scorers.terms.lookup.titles import Title, Words, folded, read_title
from hicu.scorers.terms.related import data_lines

_PLACEHOLDER = re.compile(r"\bby (?:site|type|region|drug|substance|agent|cause|degree|animal)\b(?: and type| as .*)?")
_TELLING_LETTERS = 13
_CODE = re.compile(r"[A-Z]\d\w(?:\.\w+)?")
_ASIDE = re.compile(r"\s*\((?:[^()]|\([^()]*\))*\)")


class Entry:
    """A main term or subterm. `lines[start:end]` are the entries beneath it."""

    def __init__(self, printed: IndexEntry, parent: "Entry | None", lines: Sequence[str], start: int, end: int) -> None:
        self.printed = printed
        self.parent = parent
        self._lines = lines
        self._beneath = range(start, end)
        follows_link = parent is not None and parent.title.is_link and parent.title.alternatives == ((),)
        self.title: Title = read_title(printed.title, is_main_term=parent is None, follows_link=follows_link)

    @cached_property
    def subterms(self) -> "Subterms":
        level = f"{self.printed.level + 1}\t"
        starts = [number for number in self._beneath if self._lines[number].startswith(level)]
        ends = [*starts[1:], self._beneath.stop]
        parent = self if self.printed.level >= 0 else None
        return Subterms(
            Entry(IndexEntry.from_line(self._lines[start]), parent, self._lines, start + 1, end)
            for start, end in zip(starts, ends, strict=False)
        )

    @cached_property
    def passable(self) -> list["Entry"]:
        """Subterms with subterms that have its own code, as "skin" under "Melanoma" has. A note may leave them out."""
        code = self.printed.codes[0] if len(self.printed.codes) == 1 else ""
        subterms = dict.fromkeys(entry for entries in self.subterms.by_word.values() for entry, _ in entries)
        return [
            entry
            for entry in subterms
            if entry.has_subterms
            and entry.printed.codes
            and code.startswith(entry.printed.codes[0])
            and not entry.title.is_link
        ]

    @cached_property
    def words(self) -> frozenset[str]:
        """Those that its path needs, whichever of a title's alternatives is said."""
        needed = frozenset.intersection(*map(frozenset, self.title.alternatives))
        return needed | self.parent.words if self.parent else needed

    @property
    def has_subterms(self) -> bool:
        return bool(self._beneath)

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
    """The entries directly beneath one, by the first word that each needs."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.by_word: dict[str, list[tuple[Entry, Words]]] = defaultdict(list)
        self.wordless: list[Entry] = []  # "with", "specified NEC"
        for entry in entries:
            for words in entry.title.alternatives:
                if words:
                    self.by_word[words[0]].append((entry, words))
                else:
                    self.wordless.append(entry)

    def named(self, words: Words) -> Entry | None:
        """The entry that a part of a reference names: the closest of those with no word that the part lacks."""
        fitting = [
            (len(needed), entry.has_subterms, entry)
            for word in words
            for entry, needed in self.by_word.get(word, ())
            if set(needed) <= set(words)
        ]
        return max(fitting, key=lambda option: option[:2])[2] if fitting else None


class Reference(NamedTuple):
    """Where a "see" leads: an entry, and the words of the reference that are left to find beneath it."""

    entry: Entry
    words: Words


class IndexTree:
    def __init__(self, lines: Sequence[str]) -> None:
        self._top = Entry(IndexEntry(-1, ""), None, lines, 0, len(lines))
        self._references: dict[str, Reference | None] = {}

    @cached_property
    def main_terms(self) -> Subterms:
        """A long word that is a main term only with a qualifier ("Hypertriglyceridemia, essential") is one alone."""
        terms = self._top.subterms
        for word, entries in terms.by_word.items():
            entry, words = entries[0]
            if len(entries) == 1 and len(word) >= _TELLING_LETTERS and len(words) == 2 and ", " in entry.printed.title:
                entries.append((entry, (word,)))
        return terms

    def follow(self, reference: str) -> Reference | None:
        if reference not in self._references:
            self._references[reference] = self._resolve(_ASIDE.sub("", folded(reference)))
        return self._references[reference]

    def _resolve(self, reference: str) -> Reference | None:
        parts = [_PLACEHOLDER.sub("", part).strip() for part in reference.split(",")]
        words = [read_title(part, is_main_term=True).alternatives[0] for part in parts]
        has_qualifier = len(words) > 1 and parts[1] in ("chronic", "pathological")  # "Gout, chronic" is a main term
        entry = self.main_terms.named(words[0] + words[1] if has_qualifier else words[0])
        if entry is None or parts[0] == "condition":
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


def everyday_lines(name: str, columns: int = 0) -> list[str]:
    """The wordings of a file in `data/` as main terms. A line is `target = wording; wording`.

    In a table, the number of each of the `columns` ends its code.
    """
    return [entry.to_line() for entry in _everyday_entries(name, columns)]


def _everyday_entries(name: str, columns: int) -> Iterator[IndexEntry]:
    for line in data_lines(name):
        target, _, wordings = line.partition(" = ")
        first, _, rest = target.partition(" ")
        has_code = bool(_CODE.fullmatch(first))
        for wording in (choice for listed in wordings.split(";") for choice in _choices(listed.split())):
            if has_code:
                codes = tuple(f"{first}{column}" for column in range(1, columns + 1)) or (first,)
                yield IndexEntry(0, wording, codes, see_also=rest.removeprefix("see "))
            else:
                yield IndexEntry(0, wording, see=rest)


def _choices(words: list[str]) -> list[str]:
    """ "hip/knee pain" is two wordings."""
    wordings = [""]
    for word in words:
        wordings = [f"{start} {choice}".strip() for start in wordings for choice in word.split("/")]
    return wordings


def vocabulary(lines: Iterable[str]) -> set[str]:
    """Every word of the titles, as written."""
    titles = {line.split("\t", 2)[1] for line in lines}
    return set(re.findall(r"[a-z]{3,}", " ".join(titles).lower()))
