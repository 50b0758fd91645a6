"""Find the events in a verbatim such as "nausea and headache", of which one code would lose all but one.

A verbatim is cut at conjunctions and signs. It is one event after all if it is a known term ("head and neck cancer"),
or if all but one of its pieces only qualify ("oedema, peripheral"). A piece may borrow words from its neighbour: the
events of "gastric and duodenal ulcers" are "gastric ulcers" and "duodenal ulcers".
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hicu.coder.model import FittedModel
from hicu.coder.term_match import CANDIDATES, Match, bag_of_words, holds_two_terms
from hicu.scorers.base import batches
from hicu.text.reading import Reading
from hicu.text.tokens import WORD, Span, fold

_UNITS = r"[mdµuc]?l|kg|m ?2|mm ?3?|min|hr?|d|day|week|mol|hpf"
_LINKS = r"(?:accompanied|caused)\s+by|(?:associated\s+|along\s+)?with|w/(?!o\b)|(?:due|secondary|leading)\s+to|con"
_CONJUNCTIONS = r"and/or|and|or(?!\s+equal)|plus|as\s+well\s+as|followed\s+by|then|y"
_SEPARATOR = re.compile(
    rf"""\b(?:{_CONJUNCTIONS}|{_LINKS})(?![\w-])\s*
       | (?<!\d), | ,(?!\d{{3}}\b|\d\d?\b)                           # not within a number
       | (?<!\b[a-z])/(?!\s*(?:{_UNITS})\b|\d)                       # nor within a unit, a score
       | (?<=\b[a-z])/(?!\s*(?:{_UNITS}|[a-z])\b|\d)                 # or shorthand such as s/p
       | [;&\\\n] | \s[-+\u2013\u2014]\s | (?<=[a-z]{{4}})\+(?=[a-z]{{3}})
       | (?<=[a-z]{{3}})\.(?=\s*[a-z]{{3}}) | (?<!\S)\(?\d[).]\s     # a full stop, or a list's number
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LINK = re.compile(rf"\b(?:{_LINKS})(?![\w-])", re.IGNORECASE)
_PREPOSITIONS = {"in", "of", "on", "at", "de", "en"}
_MOST_BORROWED = 4  # words
_BORROWING_GAIN = 0.15  # in score: what a wording that is no known term must add to be preferred


class Event(NamedTuple):
    phrase: str  # to code: the verbatim's own words, and any that it borrows
    spans: tuple[Span, ...]  # where those stand, its own first
    is_denied: bool = False  # by a cue outside it, as the second of "denies headache or nausea" is


class Events(NamedTuple):
    parts: list[Event]
    may_be_one: bool  # flagged but not split: "pain with urination" says more than its parts, or has no separator


class Verbatim(NamedTuple):
    text: str
    reading: Reading
    match: Match


def find_events(fitted: FittedModel, verbatims: Mapping[int, Verbatim]) -> dict[int, Events]:
    """The events of those verbatims that have several, by row."""
    wholes = {row: match for row, (text, _, match) in verbatims.items() if not match.is_known and not text.isalnum()}
    texts = {row: verbatims[row].text for row in wholes}
    stretches = {row: found for row in wholes if len(found := _stretches(texts[row])) > 1}
    phrases = {texts[row][start:end] for row, found in stretches.items() for start, end in found}
    qualifiers = _match_all(fitted, set(filter(_only_qualifies, phrases)))
    no_events = {phrase for phrase, found in qualifiers.items() if not found.is_known}  # a team may code "fatal"
    pieces = {row: _pieces(texts[row], found, no_events) for row, found in stretches.items()}
    pieces = {row: found for row, found in pieces.items() if len(found) > 1}
    wordings = {event.phrase for row, found in pieces.items() for event in _every_wording(texts[row], found)}
    matches = _match_all(fitted, wordings)
    events = {row: _events(fitted, texts[row], found, wholes[row], matches) for row, found in pieces.items()}
    for row in wholes.keys() - events.keys():
        written_out = " ".join(verbatims[row].reading.folded)
        if holds_two_terms(wholes[row], bag_of_words(written_out, fitted.language)):
            events[row] = Events([], may_be_one=True)
    return events


def _match_all(fitted: FittedModel, phrases: set[str]) -> dict[str, Match]:
    matches = {}
    for texts in batches(sorted(phrases), len, fitted.batch_texts):
        batch = fitted.read(texts)
        for row, ranking in enumerate(fitted.rule.rankings(batch.scores, CANDIDATES)):
            matches[texts[row]] = fitted.known_terms.match(texts[row], ranking, row, batch.remembered)
    return matches


@cache
def _qualifiers() -> frozenset[str]:
    lines = Path(__file__).with_name("qualifiers.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def _only_qualifies(phrase: str) -> bool:
    return all(word in _qualifiers() or word.isdigit() for word in WORD.findall(fold(phrase)))


def _stretches(text: str) -> list[Span]:
    """What stands between the separators, without the spaces around it."""
    cuts = [0, *(edge for separator in _SEPARATOR.finditer(text) for edge in separator.span()), len(text)]
    between = ((start, end, text[start:end]) for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    return [
        Span(end - len(words.lstrip()), start + len(words.rstrip())) for start, end, words in between if words.strip()
    ]


def _pieces(text: str, stretches: Sequence[Span], no_events: set[str]) -> list[Span]:
    """A stretch that is no event is joined to the one before, or else to the next."""
    pieces: list[Span] = []
    for start, end in stretches:
        if text[start:end] not in no_events:
            pieces.append(Span(start if pieces else stretches[0].start, end))
        elif pieces:
            pieces[-1] = Span(pieces[-1].start, end)
    return pieces


def _event(text: str, piece: Span, borrowed: Span | None = None) -> Event:
    spans = (piece, borrowed) if borrowed else (piece,)
    return Event(" ".join(text[start:end] for start, end in sorted(spans)), spans)


def _borrowings(text: str, pieces: Sequence[Span], piece: Span) -> list[Event]:
    """The piece with the last words of the last piece, or with the first words of the first."""
    borrowed = []
    if piece != pieces[-1]:
        words = list(WORD.finditer(text, *pieces[-1]))
        borrowed += [Span(word.start(), pieces[-1].end) for word in words[1:][-_MOST_BORROWED:]]
    if piece != pieces[0]:
        words = list(WORD.finditer(text, *pieces[0]))
        borrowed += [Span(pieces[0].start, word.end()) for word in words[:-1][:_MOST_BORROWED]]
    return [_event(text, piece, span) for span in borrowed]


def _every_wording(text: str, pieces: Sequence[Span]) -> list[Event]:
    joined = [Span(first.start, second.end) for first, second in pairwise(pieces)] if len(pieces) > 2 else []
    borrowing = [event for piece in pieces for event in _borrowings(text, pieces, piece)]
    return [*(_event(text, piece) for piece in (*pieces, *joined)), *borrowing]


def _events(fitted: FittedModel, text: str, pieces: Sequence[Span], whole: Match, matches: dict[str, Match]) -> Events:
    parts = []
    waiting = list(pieces)
    while waiting:
        piece = waiting.pop(0)
        joined = _event(text, Span(piece.start, waiting[0].end)) if waiting else None
        if joined and len(pieces) > 2 and matches[joined.phrase].is_known:
            parts.append(joined)
            waiting.pop(0)
        else:
            parts.append(_best_wording(fitted, text, pieces, piece, matches))
    found = [matches[part.phrase].best for part in parts]
    is_linked = len(pieces) == 2 and bool(_LINK.search(text, pieces[0].end, pieces[1].start))
    is_another_code = all(whole.best.label != part.label for part in found)
    whole_says_more = is_another_code and fitted.strength(whole.best) > min(map(fitted.strength, found))
    return Events(parts, may_be_one=is_linked and whole_says_more)


def _best_wording(
    fitted: FittedModel, text: str, pieces: Sequence[Span], piece: Span, matches: dict[str, Match]
) -> Event:
    alone = _event(text, piece)
    plain = matches[alone.phrase]
    others = {matches[text[slice(*other)]].best.label for other in pieces if other != piece}

    def is_better(event: Event) -> bool:
        borrowing = matches[event.phrase]
        if borrowing.best.label in others:  # the borrowed words have taken it over
            return False
        if not plain.is_known:
            return borrowing.is_known or fitted.strength(borrowing.best) > fitted.strength(plain.best) + _BORROWING_GAIN
        return borrowing.is_known and _names_a_place(text, piece, event.spans[1])

    def merit(event: Event) -> tuple[bool, float]:
        return matches[event.phrase].is_known, fitted.strength(matches[event.phrase].best)

    return max(filter(is_better, _borrowings(text, pieces, piece)), key=merit, default=alone)


def _names_a_place(text: str, piece: Span, borrowed: Span) -> bool:
    """Whether words before a piece that is a term of its own still govern it: "injection site pain and swelling"."""
    words = WORD.findall(fold(text[slice(*borrowed)]))
    return borrowed.start < piece.start and (len(words) > 1 or words[-1] in _PREPOSITIONS)
