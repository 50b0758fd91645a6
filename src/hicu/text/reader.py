"""Read a note once, for every code system: its words, statements and sections, and the context of each word."""

import re
from bisect import bisect_left
from functools import cache
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hicu.io.storage import read_json, write_json
from hicu.text.contexts import Contexts
from hicu.text.cues import Cues
from hicu.text.headings import Headings
from hicu.text.languages import language_of
from hicu.text.layout import LONGEST_STATEMENT, Layout, Sentence, cut_long
from hicu.text.lists import Lists, built_in_lists, read_lists
from hicu.text.reading import Context, Reading, Role, Scope, ShortForm, Statement
from hicu.text.shorthand import Shorthand
from hicu.text.words import Words, split_words

_SAVED = "reading.json"
# It starts with one class of characters, which makes the search fast. "1,000", "10:30" and "x-ray" end no clause.
_CLAUSE_END = re.compile(
    r"[-,:.()\[\]=|\t\u2014☐☒☑?](?:(?<![-,:.])|(?<=[,:])(?!\d)|(?<=\D[,:])|(?<=[ -]-)|(?<=-) |(?<=\.)\.\.)"
)
_RULED_OUT = Context.RULED_OUT.value
_ALL_BUT_UNCERTAIN = (~Context.UNCERTAIN).value
_HEADING = Role.HEADING.value
_CUE = Role.CUE.value
_WRITTEN_OUT = Role.WRITTEN_OUT.value


class _Tables(NamedTuple):
    headings: Headings
    shorthand: Shorthand
    cues: Cues


class Reader:
    def __init__(self, language: str, lists: str | Path | Lists | None = None) -> None:
        """`lists` is a folder with a site's own abbreviations, cues or headings, or what such a folder held."""
        self.language = language
        self._additions: Lists = {}
        if lists:
            self._additions = lists if isinstance(lists, dict) else read_lists(Path(lists))
        self._tables = _build(language, self._additions) if self._additions else _built_in(language)

    def __reduce__(self) -> tuple[type[Self], tuple[str, Lists]]:
        """Worker processes build their own tables."""
        return type(self), (self.language, self._additions)

    def save(self, folder: Path) -> None:
        if self._additions:
            write_json(folder / _SAVED, self._additions)

    @classmethod
    def load(cls, folder: Path, language: str) -> Self:
        return cls(language, read_json(folder / _SAVED) if (folder / _SAVED).exists() else None)

    def senses(self, abbreviation: str) -> list[str]:
        """Every meaning that is listed for an abbreviation."""
        return self._tables.shorthand.senses(abbreviation)

    def read(self, text: str) -> Reading:
        language = language_of(self.language)
        words = split_words(text)
        sentences = Layout(words, language, self._tables.headings).sentences
        words, sentences = _without_markers(words, sentences)
        words, short_forms = self._tables.shorthand.write_out(words, sentences)

        firsts = [bisect_left(words.starts, sentence.start) for sentence in sentences]
        lasts = [*firsts[1:], len(words.forms)] if firsts else []
        bodies = [
            range(first if sentence.body == sentence.start else bisect_left(words.starts, sentence.body), end)
            for sentence, first, end in zip(sentences, firsts, lasts, strict=True)
        ]
        starts = np.array(words.starts, np.int64)
        statement = np.arange(len(sentences)).repeat([end - first for first, end in zip(firsts, lasts, strict=True)])
        clause = statement + _clause_ends(words.text, sentences).searchsorted(starts)
        contexts = Contexts(words, sentences, bodies, clause.tolist(), cues=self._tables.cues, language=language)

        role = self._roles(words, short_forms, contexts.cue_words)
        for first, body in zip(firsts, bodies, strict=True):
            for word in range(first, body.start):
                role[word] |= _HEADING
        return Reading(
            text=text,
            forms=words.forms,
            folded=words.folded,
            starts=starts,
            ends=np.array(words.ends, np.int64),
            statement=statement,
            clause=clause,
            section=np.frombuffer(bytes([sentence.section for sentence in sentences]), np.uint8)[statement],
            context=_flags(len(starts), contexts.scopes),
            role=np.frombuffer(role, np.uint8),
            statements=[
                Statement(first, end, sentence.section, sentence.item, sentence.is_title)
                for sentence, first, end in zip(sentences, firsts, lasts, strict=True)
            ],
            short_forms=short_forms,
            scopes=contexts.scopes,
        )

    def _roles(self, words: Words, short_forms: list[ShortForm], cue_words: list[int]) -> bytearray:
        roles = bytearray(map(language_of(self.language).fillers.__contains__, words.folded))  # Role.FILLER is 1
        for acronym in _fillers_in_capitals(self.language).intersection(words.forms):  # "AS" among small letters
            for word in compress(range(len(roles)), map(acronym.__eq__, words.forms)):
                roles[word] = len(roles) > 1 and "".join(words.forms[max(word - 1, 0) : word + 2]).isupper()
        for short in short_forms:
            for word in range(short.first, short.end):
                roles[word] |= _WRITTEN_OUT
        for word in cue_words:
            roles[word] |= _CUE
        return roles


def _clause_ends(text: str, sentences: list[Sentence]) -> np.ndarray:
    """Offsets of the punctuation and of the ends of inline headings."""
    ends = [match.start() for match in _CLAUSE_END.finditer(text)]
    ends += [sentence.body - 1 for sentence in sentences if sentence.body > sentence.start]
    return np.array(sorted(ends), np.int64)


def _flags(size: int, scopes: dict[int, list[Scope]]) -> np.ndarray:
    context = np.zeros(size, np.uint16)
    for scope in chain.from_iterable(scopes.values()):
        context[scope.first : scope.end] |= scope.context
    for scope in chain.from_iterable(scopes.values()):
        if scope.context & _RULED_OUT:  # "suspected sepsis, ruled out" is no longer uncertain
            context[scope.first : scope.end] &= _ALL_BUT_UNCERTAIN
    return context


@cache
def _fillers_in_capitals(language: str) -> frozenset[str]:
    return frozenset(word.upper() for word in language_of(language).fillers if len(word) > 1)


def _without_markers(words: Words, sentences: list[Sentence]) -> tuple[Words, list[Sentence]]:
    """Only the words that are in a sentence, and only the sentences that have words, cut to a length."""
    kept: list[Sentence] = []
    stretches: list[list[int]] = [[0, 0]]
    for sentence in sentences:
        first = bisect_left(words.starts, sentence.start, stretches[-1][1])
        end = bisect_left(words.starts, sentence.end, first)
        if first == end:
            continue
        kept += cut_long(sentence, words.starts) if end - first > LONGEST_STATEMENT else [sentence]
        if first == stretches[-1][1]:
            stretches[-1][1] = end
        else:
            stretches.append([first, end])
    if stretches != [[0, len(words.forms)]]:
        words = words.only(stretches)
    return words, kept


def _build(language: str, additions: Lists) -> _Tables:
    grammar = language_of(language)
    common_words = grammar.fillers | grammar.prose | grammar.auxiliaries
    sources = (built_in_lists(language), additions)
    return _Tables(
        Headings(entry for lists in sources for entry in lists.get("headings", ())),
        Shorthand([lists.get("abbreviations", ()) for lists in sources], is_english=language == "english"),
        Cues((entry for lists in sources for entry in lists.get("cues", ())), common_words),
    )


@cache
def _built_in(language: str) -> _Tables:
    return _build(language, {})
