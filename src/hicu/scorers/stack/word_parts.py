"""The concepts that a medical word is made of: arthralgia is joint and pain, as "painful joints" is."""

import re
from collections import defaultdict
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from hicu.text.tokens import fold, stemmer

_SPELLINGS = re.compile(r"ph|[tcr]h|[ao]e|our|[ykz]")
_PLAIN = {"ph": "f", "th": "t", "ch": "c", "rh": "r", "ae": "e", "oe": "e", "our": "or", "y": "i", "k": "c", "z": "s"}
_DOUBLED = re.compile(r"(.)\1")
_ENDING = re.compile(r"[aeiou]?(?:al|ari?|ic|icali?|ia|ous|s[ie]s|tic|sm|um|us|ion|tion|ive|ed|ing)?[aeo]?s?")
_LINKS = ("", "o", "i")
_SHORTEST_REST = 4  # letters, of what is left of a word beside its known parts
_SHORT_PART = 3  # letters, up to which a part stands in many words by chance
_ROOT_LETTERS = 7  # of an unknown word, which then stand for all its forms
_LONGEST_WORD = 40
_RECENT_WORDS = 16


class _Analysis(NamedTuple):
    doubt: int  # the number of parts, with short ones counted twice
    concepts: list[str]


def built_in_table(language: str) -> str:
    """The English list, and after it the language's own if there is one."""
    lists = (files(__package__).joinpath(name) for name in ("word_parts.txt", f"word_parts_{language}.txt"))
    return "\n".join(file.read_text("utf-8") for file in lists if file.is_file())


def _plain(word: str) -> str:
    return _DOUBLED.sub(r"\1", _SPELLINGS.sub(lambda match: _PLAIN[match[0]], fold(word)))


def _inflections(word: str) -> list[str]:
    """A word with its plurals, and in Spanish its genders. Two letters are no word, and have none."""
    if len(word) < _SHORT_PART:
        return [word]
    genders = [word, word[:-1] + "a"] if word.endswith("o") and len(word) > _SHORT_PART else [word]
    return [form + ending for form in genders for ending in ("", "s", "es")]


class WordParts:
    def __init__(self, table: str) -> None:
        """`table` is in the form of word_parts.txt."""
        self.table = table
        self._stem = stemmer("english")
        self._words: dict[str, list[str]] = defaultdict(list)
        self._parts: dict[str, list[str]] = defaultdict(list)
        self._translations: dict[str, list[str]] = {}
        self._respellings: list[tuple[re.Pattern[str], str]] = []
        for line in table.splitlines():
            self._add_line(line.partition("#")[0].split())
        self._suffixes = {_plain(entry[1:]) for entry in table.split() if entry.startswith("-")}
        self._stems = {
            self._stem(form): concepts
            for word, concepts in reversed(self._words.items())
            for form in (self._respelt(word), word)
        }
        self._parts_by_start: dict[str, list[str]] = defaultdict(list)
        for part in sorted(self._parts, key=len, reverse=True):
            self._parts_by_start[part[:2]].append(part)
        self._tails = lru_cache(maxsize=_RECENT_WORDS)(self._find_tails)
        self.concepts = lru_cache(maxsize=200_000)(self._concepts)

    def _add_line(self, entries: list[str]) -> None:
        if entries[:1] == ["~"]:
            self._respellings.append((re.compile(entries[1]), "".join(entries[2:])))
            return
        for entry in entries:
            word, _, english = entry.partition("=")
            if english:
                self._translations |= dict.fromkeys(_inflections(word), english.split("+"))
            else:
                kind = self._parts if "-" in entry else self._words
                kind[_plain(entry.strip("-"))].append(entries[0])

    def _concepts(self, word: str) -> tuple[str, ...]:
        words = self._translations.get(fold(word), [word])
        return tuple(dict.fromkeys(concept for english in words for concept in self._of_word(english)))

    def _of_word(self, word: str) -> list[str]:
        word = _plain(word)
        if found := self._listed(word):
            return found
        if not word.isalpha() or len(word) > _LONGEST_WORD:
            return [self._root(word)]
        respelt = self._respelt(word)
        if respelt == word:
            return self._wholly(word) or self._partly(word) or [self._root(word)]
        whole = self._wholly(word) or self._wholly(respelt)
        return whole or self._partly(respelt) or self._partly(word) or [self._root(respelt)]

    def _respelt(self, word: str) -> str:
        for pattern, replacement in self._respellings if len(word) > _SHORT_PART else ():
            word = pattern.sub(replacement, word)
        return word

    def _listed(self, word: str) -> list[str]:
        return self._words.get(word) or self._words.get(word.removesuffix("s")) or []

    def _root(self, word: str) -> str:
        return "?" + self._stem(word)[:_ROOT_LETTERS]

    def _wholly(self, word: str) -> list[str]:
        """The parts that make up the word, or the concepts of a listed word with its stem."""
        tails = self._tails(word)
        return tails[0].concepts if 0 in tails else self._stems.get(self._stem(word), [])

    def _partly(self, word: str) -> list[str]:
        """The parts that begin or end the word, and the rest."""
        for end in range(len(word) - _SHORTEST_REST, _SHORT_PART, -1):
            if word[:end] in self._parts:
                return [*self._parts[word[:end]], *self._of_word(word[end:].removeprefix("o"))]
        tails = self._tails(word)
        for start in range(_SHORTEST_REST, len(word) - _SHORT_PART + 1):
            if start in tails and tails[start].doubt == 1:
                return [*self._of_word(word[:start].removesuffix("o")), *tails[start].concepts]
        return []

    def _find_tails(self, word: str) -> dict[int, _Analysis]:
        """The likeliest analysis from each place from which all of the word is known."""
        tails: dict[int, _Analysis] = {}
        last_whole = len(word) - _SHORTEST_REST - 1
        for start in range(len(word) - 2, -1, -1):
            options = []
            if 0 < start <= last_whole and (whole := self._listed(word[start:])):
                options.append(_Analysis(1, whole))
            for part in self._parts_by_start.get(word[start : start + 2], ()):
                if not word.startswith(part, start):
                    continue
                end = start + len(part)
                is_sure = len(part) > _SHORT_PART or part in self._suffixes
                if (is_sure or not start) and _ENDING.fullmatch(word, end):
                    options.append(_Analysis(1, self._parts[part]))
                nexts = [end + len(link) for link in _LINKS if word.startswith(link, end)]
                nexts += [end - 1] * is_sure  # doubled letters were made single, so two parts may share one
                options += [
                    _Analysis(tails[place].doubt + 2 - is_sure, self._parts[part] + tails[place].concepts)
                    for place in nexts
                    if place in tails
                ]
            if options:
                tails[start] = min(options, key=lambda option: option.doubt)
        return tails


@lru_cache(maxsize=2)
def word_parts(table: str) -> WordParts:
    """Members that have the same table share it, so that a word is analysed once."""
    return WordParts(table)
