"""An alphabetic index as a tree. An entry is parsed when a statement first reaches it, so loading is quick."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from hicu.hierarchy.alphabetic_index import IndexEntry
from hicu.scorers.terms.lookup.prepared import NO_RECORDS, Records
from hicu.scorers.terms.lookup.titles import Title, Words, folded, read_title

_PLACEHOLDER = re.compile(r"\bby (?:site|type|region|drug|substance|agent|cause|degree|animal)\b(?: and type| as .*)?")
_TELLING_LETTERS = 13
_TOP = -1  # the line, and the level, above the main terms
_ASIDE = re.compile(r"\s*\((?:[^()]|\([^()]*\))*\)")


class Subterms(NamedTuple):
    """The entries directly beneath one, by their lines in the index."""

    by_first_word: dict[str, str]  # "12 renal failur,40 renal" is a line and its words, for each alternative of a title
    wordless: list[int]  # "with", "specified NEC"
    passable: list[int]  # with subterms, and the code of the entry above: "skin" under "Melanoma"


_NO_SUBTERMS = Subterms({}, [], [])


class Entry:
    """A main term or subterm."""

    def __init__(self, tree: "IndexTree", line: int, parent: "Entry | None") -> None:
        self._tree = tree
        self._line = line
        self._beneath: dict[int, Entry] = {}
        self._starting_with: dict[str, list[tuple[int, list[str]]]] = {}
        self.parent = parent
        self.printed = IndexEntry(_TOP, "") if line == _TOP else IndexEntry.from_line(tree.lines[line])
        self.has_subterms = line + 1 < len(tree.lines) and _level(tree.lines[line + 1]) > self.printed.level

    @cached_property
    def title(self) -> Title:
        above = self.parent and self.parent.title
        follows_link = bool(above and above.is_link and above.alternatives == ((),))
        return read_title(self.printed.title, is_main_term=above is None, follows_link=follows_link)

    def subterm(self, line: int) -> "Entry":
        if line not in self._beneath:
            self._beneath[line] = Entry(self._tree, line, None if self._line == _TOP else self)
        return self._beneath[line]

    @cached_property
    def subterms(self) -> Subterms:
        if not self.has_subterms:
            return _NO_SUBTERMS
        stored = self._tree.stored.get(self._key)
        return Subterms(*stored) if stored else self._parse_subterms()

    def starting_with(self, word: str) -> list[tuple[int, list[str]]]:
        """The line and the words of each alternative of a subterm's title that starts with a word."""
        if word not in self._starting_with:
            listed = map(str.split, filter(None, self.subterms.by_first_word.get(word, "").split(",")))
            self._starting_with[word] = [(int(line), words) for line, *words in listed]
        return self._starting_with[word]

    def named(self, words: Words) -> "Entry | None":
        """The subterm that a part of a reference names: the closest of those with no word that the part lacks."""
        fitting = [
            (len(needed), self.subterm(line))
            for word in words
            for line, needed in self.starting_with(word)
            if set(needed) <= set(words)
        ]
        return max(fitting, key=lambda option: (option[0], option[1].has_subterms))[1] if fitting else None

    def records(self) -> Iterator[tuple[str, Subterms]]:
        """What to store of this entry and of all beneath it."""
        if self.has_subterms:
            yield self._key, self.subterms
            for line in self._lines_beneath():
                yield from self.subterm(line).records()

    @property
    def _key(self) -> str:
        return f"{self._tree.checksum}:{self._line}"

    def _lines_beneath(self) -> list[int]:
        lines, level = self._tree.lines, self.printed.level
        found = []
        for line in range(self._line + 1, len(lines)):
            depth = _level(lines[line]) - level
            if depth < 1:
                break
            if depth == 1:
                found.append(line)
        return found

    def _parse_subterms(self) -> Subterms:
        subterms = Subterms({}, [], [])
        by_first_word: dict[str, list[tuple[int, Words]]] = {}
        code_above = self.printed.codes[0] if len(self.printed.codes) == 1 else ""
        for line in self._lines_beneath():
            entry = self.subterm(line)
            for words in filter(None, entry.title.alternatives):
                by_first_word.setdefault(words[0], []).append((line, words))
            has_code_above = len(entry.printed.codes) == 1 and code_above.startswith(entry.printed.codes[0])
            if () in entry.title.alternatives:
                subterms.wordless.append(line)
            elif has_code_above and entry.has_subterms and not entry.title.is_link:
                subterms.passable.append(line)
        for word, listed in by_first_word.items():
            line, needed = listed[0]
            if self._line == _TOP and len(listed) == 1 and _stands_alone(self.subterm(line), needed):
                listed.append((line, (word,)))
            subterms.by_first_word[word] = ",".join(f"{line} {' '.join(words)}" for line, words in listed)
        return subterms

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


def _level(line: str) -> int:
    return int(line[: line.index("\t")])


def _stands_alone(entry: Entry, words: Words) -> bool:
    """A long word that is a main term only with a qualifier ("Hypertriglyceridemia, essential") is one without."""
    return len(words) == 2 and len(words[0]) >= _TELLING_LETTERS and ", " in entry.printed.title


class Reference(NamedTuple):
    """Where a "see" leads: an entry, and the words of the reference that are left to find beneath it."""

    entry: Entry
    words: Words


class IndexTree:
    def __init__(self, lines: Sequence[str], stored: Records = NO_RECORDS) -> None:
        """`stored` may hold the `records` of these lines, and only saves time."""
        self.lines = lines
        self.stored = stored
        self.checksum = zlib.crc32("".join(lines).encode())
        self.top = Entry(self, _TOP, None)  # the main terms are its subterms
        self._references: dict[str, Reference | None] = {}

    def follow(self, reference: str) -> Reference | None:
        if reference not in self._references:
            self._references[reference] = self._resolve(_ASIDE.sub("", folded(reference)))
        return self._references[reference]

    def _resolve(self, reference: str) -> Reference | None:
        parts = [_PLACEHOLDER.sub("", part).strip() for part in reference.split(",")]
        words = [read_title(part, is_main_term=True).alternatives[0] for part in parts]
        has_qualifier = len(words) > 1 and parts[1] in ("chronic", "pathological")  # "Gout, chronic" is a main term
        entry = None if has_qualifier else self.top.named(words[0])
        entry = entry or self.top.named(tuple(chain.from_iterable(words[:2])))  # and so is "Wound, open"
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
        return entry.named(words)
    wanted = read_title(part)
    for subterm in map(entry.subterm, entry.subterms.wordless) if wanted.is_residual or wanted.is_link else ():
        if subterm.title.is_residual if wanted.is_residual else subterm.printed.title.startswith(part):
            return subterm
    return None


def vocabulary(lines: Iterable[str]) -> set[str]:
    """Every word of the titles, as written."""
    titles = {line.split("\t", 2)[1] for line in lines}
    return set(re.findall(r"[a-z]{3,}", " ".join(titles).lower()))
