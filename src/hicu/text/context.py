"""Read a text into its meaningful words, each with its sentence, and whether it is denied or said of a relative."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from hicu.text.abbreviations import definitions, occurrences
from hicu.text.languages import language_of
from hicu.text.tokens import WORD, fold

# A stop ends a sentence unless it follows an initial (E. coli).
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])\.\s|\.\s+(?=[A-Z])|[!?;]\s|[。•]")
_LINE = re.compile(r"([^\r\n]*)(\r\n?|\n)?")
_GOES_ON = re.compile(r"(?:[,:]|\b(?:and|or|of|y|o|de|ni))$")
_WRAPPED_FROM = 50  # characters
_CLAUSE_END = re.compile(r"[,:()\[\]]")
_LONGEST_SENTENCE = 100  # words; a longer one is read in pieces
_DENIAL_REACH, _FAMILY_REACH = 7, 10  # words
_fold = lru_cache(maxsize=200_000)(fold)


class Words(NamedTuple):
    """One entry for each word. An abbreviation that the text defines gives the words of its long form."""

    forms: list[str]
    starts: np.ndarray
    ends: np.ndarray
    sentence: np.ndarray
    clause: np.ndarray
    denied: np.ndarray
    family: np.ndarray


def read_words(text: str, language: str) -> Words:
    forms, starts, ends = _written_out(text)
    folded = list(map(_fold, forms))
    sentence = np.searchsorted(_sentence_ends(text), starts)
    clause = sentence + np.searchsorted([match.start() for match in _CLAUSE_END.finditer(text)], starts)
    scopes = _Scopes(folded, sentence.tolist(), clause.tolist(), language)
    new_sentence = (np.arange(len(forms)) - np.searchsorted(sentence, sentence)) % _LONGEST_SENTENCE == 0
    sentence = np.cumsum(new_sentence) - 1
    fillers, has_case = language_of(language).fillers, not text.isupper()
    keep = np.flatnonzero(
        [
            word not in fillers or (len(word) > 1 and form.isupper() and has_case)
            for word, form in zip(folded, forms, strict=True)
        ]
    )
    arrays = (
        np.array(starts, np.int64),
        np.array(ends, np.int64),
        sentence,
        clause + sentence,
        scopes.denied,
        scopes.family,
    )
    return Words([forms[at] for at in keep.tolist()], *(array[keep] for array in arrays))


def _sentence_ends(text: str) -> list[int]:
    """A line end ends a sentence, unless the line leads on to the next or was only wrapped."""
    ends = [match.start() for match in _SENTENCE_END.finditer(text)]
    for line in _LINE.finditer(text):
        is_wrapped = len(line[1]) >= _WRAPPED_FROM and text[line.end() : line.end() + 20].lstrip(" \t")[:1].islower()
        if not is_wrapped and not _GOES_ON.search(line[1].rstrip()[-5:]):
            ends.append(line.end(1))
    return sorted(ends)


def _written_out(text: str) -> tuple[list[str], list[int], list[int]]:
    matches = list(WORD.finditer(text))
    forms, starts, ends = [m[0] for m in matches], [m.start() for m in matches], [m.end() for m in matches]
    defined = definitions(text)
    for match in reversed(occurrences(text, defined)):
        long = WORD.findall(defined[match[1]])
        place = slice(bisect_left(starts, match.start()), bisect_left(starts, match.end()))
        forms[place], starts[place], ends[place] = long, [match.start()] * len(long), [match.end()] * len(long)
    return forms, starts, ends


@cache
def _cues(language: str) -> dict[str, list[tuple[list[str], set[str]]]]:
    """By first word: each cue's words and its roles, the longest cue first."""
    roles: dict[str, set[str]] = {}
    for role in (
        "denies_next",
        "denies_previous",
        "denies_briefly",
        "denies_nothing",
        "family",
        "turns",
        "resumes",
        "patient",
    ):
        for phrase in getattr(language_of(language), role):
            roles.setdefault(phrase, set()).add(role)
    cues: dict[str, list[tuple[list[str], set[str]]]] = {}
    for phrase in sorted(roles, key=len, reverse=True):
        cues.setdefault(phrase.split()[0], []).append((phrase.split(), roles[phrase]))
    return cues


class _Scopes:
    """What the cues of a text reach, after the manner of NegEx and ConText (Chapman et al.)."""

    def __init__(self, words: list[str], sentence: list[int], clause: list[int], language: str) -> None:
        self.words, self.sentence, self.clause, self.language = words, sentence, clause, language_of(language)
        self.denied, self.family = np.zeros(len(words), bool), np.zeros(len(words), bool)
        found = list(self._find(_cues(language)))
        self.turns, self.returns = (
            [start for start, _, roles in found if role in roles or (also in roles and self._is_edge(start))]
            + [len(words)]
            for role, also in (("turns", "resumes"), ("patient", ""))
        )
        for start, end, roles in found:
            is_reply = words[start] == "no" and self._is_edge(start) and self._is_edge(end)  # "Fever: no"
            if is_reply or "denies_previous" in roles:
                self._deny_before(start, end)
            elif "denies_next" in roles:
                turn = self.turns[min(bisect_right(self.turns, end), len(self.turns) - 1)]  # not "never diagnosed"
                self.denied[end : self._reach(end, turn, _DENIAL_REACH, "denies_briefly" in roles)] = True
            if "family" in roles and not (end - start == 1 and self._is_company(start)):
                self.family[
                    end : self._reach(end, self.returns[bisect_left(self.returns, end)], _FAMILY_REACH, False)
                ] = True

    def _find(self, cues: dict[str, list[tuple[list[str], set[str]]]]) -> Iterator[tuple[int, int, set[str]]]:
        words, end = self.words, 0
        for at in [at for at, word in enumerate(words) if word in cues]:
            for phrase, roles in cues[words[at]] if at >= end else ():
                if words[at : at + len(phrase)] == phrase and self.sentence[at] == self.sentence[at + len(phrase) - 1]:
                    end = at + len(phrase)
                    yield at, end, roles
                    break

    def _is_company(self, at: int) -> bool:
        """Whether a relative is only named, as in "lives with her daughter"."""
        first = max(at - 2, bisect_left(self.clause, self.clause[at]))
        return not self.language.beside.isdisjoint(self.words[first:at])

    def _is_edge(self, at: int) -> bool:
        """Whether a clause starts at this word."""
        return not 0 < at < len(self.words) or self.clause[at] != self.clause[at - 1]

    def _reach(self, start: int, turn: int, words: int, briefly: bool) -> int:
        """Where a cue's reach ends: after some words, or further while a list goes on, and at the latest at a turn."""
        stop = min(bisect_right(self.sentence, self.sentence[start - 1]), turn)
        stop, reach, item = min(stop, start + _LONGEST_SENTENCE), start + words, words // 2 + 1
        if briefly and self.language.last_item.isdisjoint(self.words[start:stop]):
            stop = min(stop, bisect_right(self.clause, self.clause[start - 1]))
        while reach < stop and self.clause[reach] > self.clause[reach - item]:
            reach += item
        return min(stop, reach)

    def _deny_before(self, start: int, end: int) -> None:
        before = self.words[start - 1] if start else ""
        if not start or (
            end - start == 1 and not self._is_edge(end) and before not in self.language.is_ | self.language.are
        ):
            return  # "with negative cultures" denies nothing before it
        is_list = before in self.language.are
        first = start - 20 if is_list else max(start - 6, bisect_left(self.clause, self.clause[start - 1]))
        turn = bisect_left(self.turns, start)
        first = max(first, bisect_left(self.sentence, self.sentence[start]), self.turns[turn - 1] if turn else 0)
        first = max([first, *(at for at in range(first, start) if self.words[at] in self.language.resumes)])
        self.denied[first:start] = True
