"""Read a text into its meaningful words, each with its sentence, and whether it is denied or said of a relative."""

import re
from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from hicu.text.abbreviations import definitions, occurrences
from hicu.text.languages import language_of
from hicu.text.tokens import WORD, fold

# A stop ends a sentence unless it follows an initial (E. coli). A line end does, unless the line was only wrapped.
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])\.\s|\.\s+(?=[A-Z])|[!?;]\s|[。•]|\n(?![ \t]*[a-záéíóúñ])|\r(?![\na-z])")
_CLAUSE_END = re.compile(r"[,:()\[\]]")
_LONGEST_SENTENCE = 100  # words; a longer one is read in pieces
_REACH = {"denies_next": 7, "family": 10}  # words after the cue, or after each item of a list that follows it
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
    sentence, clause = (
        np.searchsorted([match.start() for match in pattern.finditer(text)], starts)
        for pattern in (_SENTENCE_END, _CLAUSE_END)
    )
    denied, family = _scopes(folded, sentence.tolist(), clause.tolist(), language)
    new_sentence = (np.arange(len(forms)) - np.searchsorted(sentence, sentence)) % _LONGEST_SENTENCE == 0
    sentence = np.cumsum(new_sentence) - 1
    fillers = language_of(language).fillers
    keep = np.flatnonzero(
        [
            word not in fillers or (len(word) > 1 and form.isupper() and not text.isupper())
            for word, form in zip(folded, forms, strict=True)
        ]
    )
    arrays = (np.array(starts, np.int64), np.array(ends, np.int64), sentence, clause + sentence, denied, family)
    return Words([forms[at] for at in keep.tolist()], *(array[keep] for array in arrays))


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
    for role in ("denies_next", "denies_previous", "denies_nothing", "family", "turns", "patient"):
        for phrase in getattr(language_of(language), role):
            roles.setdefault(phrase, set()).add(role)
    cues: dict[str, list[tuple[list[str], set[str]]]] = {}
    for phrase in sorted(roles, key=len, reverse=True):
        cues.setdefault(phrase.split()[0], []).append((phrase.split(), roles[phrase]))
    return cues


def _scopes(words: list[str], sentence: list[int], clause: list[int], language: str) -> tuple[np.ndarray, np.ndarray]:
    """Mark what the cues reach, after the manner of NegEx and ConText (Chapman et al.)."""
    cues, end = _cues(language), 0
    found: list[tuple[int, int, set[str]]] = []
    for at in [at for at, word in enumerate(words) if word in cues]:
        for phrase, roles in cues[words[at]] if at >= end else ():
            if words[at : at + len(phrase)] == phrase and sentence[at] == sentence[at + len(phrase) - 1]:
                end = at + len(phrase)
                found.append((at, end, roles))
                break
    denied, family = np.zeros(len(words), bool), np.zeros(len(words), bool)
    turns, returns = (
        [start for start, _, roles in found if role in roles] + [len(words)] for role in ("turns", "patient")
    )
    for start, end, roles in found:
        last = bisect_right(sentence, sentence[start])
        for role, marks, stops in (("denies_next", denied, turns), ("family", family, returns)):
            if role in roles:
                stop, reach = min(last, stops[bisect_left(stops, end)]), end + _REACH[role]
                while (
                    reach < min(stop, end + _LONGEST_SENTENCE) and clause[reach] > clause[reach - _REACH[role] // 2 - 1]
                ):
                    reach += _REACH[role] // 2 + 1
                marks[end : min(stop, reach)] = True
        if "denies_previous" in roles and start > 0:
            turn = bisect_left(turns, start) - 1
            first = max(bisect_left(sentence, sentence[start]), bisect_left(clause, clause[start - 1]), start - 6)
            denied[max(first, turns[turn] if turn >= 0 else 0) : start] = True
    return denied, family
