"""Walk an index: every path whose essential words are in a phrase, through "see" references and tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from hicu.scorers.terms.lexicon import Fit, Place
from hicu.scorers.terms.lookup.candidate import INEXACT_COST, Candidate
from hicu.scorers.terms.lookup.entries import Entry, IndexTree
from hicu.scorers.terms.lookup.phrases import Phrase, positions, stretch
from hicu.scorers.terms.lookup.references import (
    BEHAVIOURS,
    LEADS_NOWHERE,
    MOST_REFERENCES,
    SECONDARY,
    References,
    Route,
)
from hicu.scorers.terms.lookup.titles import Words

# What a path costs its candidate's merit. Chosen on the dev sets.
_DEPTH_GAIN = 0.01  # the deepest of equal paths wins
_EVERYDAY_GAIN = 0.13  # everyday wordings are there to correct the index
_RESIDUAL_COST = 0.15
_EXCLUSION_GAIN = 0.05  # the note denies what the entry excludes: "migraine without aura"
_PASSING_COST = 0.3  # a step whose words the phrase lacks, but which changes no code
_SEE_ALSO_COST = 0.06
_UNFINISHED_COST = 0.3  # a reference whose last words were not found
_FARTHEST = 14  # tokens from the main term
_EXACT, _SYNONYM, _IMPLIED = Fit.EXACT, Fit.SYNONYM, Fit.IMPLIED  # an enum is slow to give its members


@dataclass(slots=True, eq=False)
class _Trail:
    """How far a walk has come."""

    head: int
    cost: float
    column: int
    tokens: int = 0
    exact: int = 0
    synonymous: int = 0
    linked: int = 0
    optional: tuple[frozenset[str], ...] = ()
    is_linking: bool = False
    references: int = 0
    owed: Words = ()  # words of a reference, which count as said
    needs_more: int = -1  # the tokens at a step that leads to a code only with further ones
    has_code: bool = False
    implied: tuple[int, ...] = ()  # for each word that several tokens imply, those tokens: a later step may choose
    is_causal: bool = False

    def copy(self) -> "_Trail":
        """Spelt out, since `dataclasses.replace` takes ten times as long."""
        return _Trail(
            self.head, self.cost, self.column, self.tokens, self.exact, self.synonymous, self.linked, self.optional,
            self.is_linking, self.references, self.owed, self.needs_more, self.has_code, self.implied, self.is_causal,
        )  # fmt: skip


class _Start(NamedTuple):
    """A main term, by one of its title's alternatives."""

    top: Entry  # of its index
    line: int
    words: list[str]
    cost: float


class _Starts(NamedTuple):
    """The main terms that start with one word."""

    alone: list[_Start]
    by_last_word: dict[str, list[_Start]]


class Walker:
    """`tree` is where references lead, and `neoplasms` the table that some of them name."""

    def __init__(self, tree: IndexTree, everyday: IndexTree, neoplasms: IndexTree | None = None) -> None:
        self._tops = ((tree.top, 0.0), (everyday.top, -_EVERYDAY_GAIN))
        self._references = References(tree, neoplasms)
        self._first_words = {word for top, _ in self._tops for word in top.subterms.by_first_word}
        self._starts = cache(self._find_starts)

    def _find_starts(self, word: str) -> _Starts:
        starts = _Starts([], {})
        for top, cost in self._tops:
            for line, words in top.starting_with(word):
                if len(words) > 1:
                    starts.by_last_word.setdefault(words[-1], []).append(_Start(top, line, words, cost))
                elif self._references.outlook(top.subterm(line)) != LEADS_NOWHERE:
                    starts.alone.append(_Start(top, line, words, cost))
        return starts

    def candidates(self, phrase: Phrase, column: int = 0) -> list[Candidate]:
        places, present = phrase.places, phrase.places.keys()
        fitting = []
        for order, word in enumerate(filter(self._first_words.__contains__, places)):
            starts, by_last_word = self._starts(word)
            fit = places[word][0].fit
            if fit == _IMPLIED and len(places[word]) == 1:
                starts = []
            if by_last_word and not present.isdisjoint(by_last_word.keys()):
                longer = (start for last in present & by_last_word.keys() for start in by_last_word[last])
                starts = [*starts, *(start for start in longer if start.words[1] in places)]
            for start in starts:  # the index goes before everyday wordings, and an exact word before a variant
                fitting.append(((-start.cost, fit, order, start.line, start.words), start))
        walk = _Walk(phrase, self._references)
        for _, (top, line, words, cost) in sorted(fitting, key=itemgetter(0)):
            walk.start(top.subterm(line), words, cost, column)
        return walk.candidates


class _Walk:
    """Through one phrase."""

    def __init__(self, phrase: Phrase, references: References) -> None:
        self.candidates: list[Candidate] = []
        self._phrase = phrase
        self._places = phrase.places
        self._references = references
        self._least_costs: dict[tuple[Entry, int, Words, int, bool], float] = {}  # at which it has been where

    def start(self, entry: Entry, words: Sequence[str], cost: float, column: int) -> None:
        """Walk from each token that can be a main term's first word."""
        phrase, is_single = self._phrase, len(words) == 1
        for tokens, fit in self._places[words[0]]:
            if is_single and fit == _IMPLIED:
                continue
            outlook = self._references.outlook(entry)
            needs_more = not outlook.may_give_a_code or (is_single and tokens & phrase.idle)
            if needs_more and outlook.words.isdisjoint(self._places):
                continue
            written = phrase.senses[tokens.bit_length() - 1].form
            gain = _DEPTH_GAIN * entry.printed.title.lower().startswith(written)  # scabies, not scabs
            self._enter(entry, words, _Trail(tokens, cost - gain, column))

    def _leads_on(self, entry: Entry) -> bool:
        return not self._references.outlook(entry).words.isdisjoint(self._places)

    def _enter(self, entry: Entry, words: Sequence[str], trail: _Trail) -> None:
        """Step to an entry, if the phrase has its words. The trail becomes this step's."""
        places, before = self._places, trail.tokens
        tokens = 0
        for word in words:
            if word in trail.owed:
                continue
            options = places.get(word)
            if not options:
                return
            so_far = before | tokens or trail.head
            taken, fit = options[0] if len(options) == 1 else _nearest(options, so_far)
            if stretch(taken | so_far).bit_count() > _FARTHEST:
                return
            if fit == _EXACT:
                trail.exact |= taken
            elif fit == _SYNONYM:
                trail.synonymous |= taken
            elif fit == _IMPLIED and len(options) > 1 and before:
                trail.implied += (sum({option.tokens for option in options}),)
                continue
            tokens |= taken
        title = entry.title
        if title.excluded and all(map(places.__contains__, title.excluded)):
            return
        if trail.is_linking or title.is_link:
            if tokens and not tokens & ~before and not trail.linked and not trail.references:
                return
            trail.is_linking = True
            trail.linked |= tokens & ~before
            trail.is_causal |= title.is_causal
        trail.cost -= _DEPTH_GAIN
        if title.is_residual and words:
            trail.cost += _RESIDUAL_COST
        if title.excluded and self._phrase.denied.issuperset(title.excluded):
            trail.cost -= _EXCLUSION_GAIN
        elif not words:
            trail.cost += _RESIDUAL_COST if title.is_residual else _DEPTH_GAIN * 2 * (not title.is_link)
            if trail.has_code or not title.is_default:
                trail.needs_more = before
        trail.tokens |= tokens
        if title.optional:
            trail.optional += (title.optional,)
        if trail.owed:
            trail.owed = tuple(word for word in trail.owed if word not in words)
        if entry.printed.codes:
            trail.has_code = True
        self._visit(entry, trail)

    def _visit(self, entry: Entry, trail: _Trail) -> None:
        tokens = trail.tokens
        is_unfinished = tokens == trail.needs_more
        key = (entry, tokens, trail.owed, trail.column, is_unfinished)
        cost = trail.cost + INEXACT_COST * (tokens & ~trail.exact).bit_count()
        if self._least_costs.get(key, math.inf) <= cost:
            return
        self._least_costs[key] = cost
        printed = entry.printed
        if printed.codes and not is_unfinished and not tokens & self._phrase.idle == tokens == trail.head:
            code = printed.codes[min(trail.column, len(printed.codes) - 1)]
            if code:
                self.candidates.append(_candidate(code, entry, trail, self._phrase))
        if entry.has_subterms:
            self._descend(entry, trail)
        if (printed.see or printed.see_also) and trail.references < MOST_REFERENCES:
            if route := self._references.see(printed.see):
                self._follow(route, trail.copy())
            route = self._references.see_also(printed.see_also)
            if route and route.qualifiers <= self._places.keys():
                further = trail.copy()
                further.cost += _SEE_ALSO_COST
                if printed.codes:
                    further.needs_more = tokens
                self._follow(route, further)

    def _descend(self, entry: Entry, trail: _Trail) -> None:
        places, owed = self._places, trail.owed
        by_first_word, wordless, passable = entry.subterms
        if owed or not by_first_word.keys().isdisjoint(places.keys()):
            for word in filter(by_first_word.__contains__, (*places, *owed)):
                for line, words in entry.starting_with(word):
                    if len(words) == 1 or words[1] in places or words[1] in owed:
                        self._enter(entry.subterm(line), words, trail.copy())
        for subterm in map(entry.subterm, wordless):
            if owed or subterm.title.is_default or self._leads_on(subterm):
                self._enter(subterm, (), trail.copy())
        for subterm in map(entry.subterm, passable):
            if self._leads_on(subterm):
                passed = trail.copy()
                passed.needs_more = trail.tokens
                passed.cost += _PASSING_COST
                self._visit(subterm, passed)

    def _follow(self, route: Route, trail: _Trail) -> None:
        """The trail becomes the reference's."""
        if route.column is not None:
            trail.column = self._behaviour(route.column, trail)
        trail.references += 1
        trail.owed = route.words
        trail.cost += _DEPTH_GAIN / 2
        if route.entry.all_optional:
            trail.optional += (route.entry.all_optional,)
        self._visit(route.entry, trail)

    def _behaviour(self, column: int, trail: _Trail) -> int:
        """The column of the table of neoplasms: the one that the phrase states, or else the reference's (I.C.2)."""
        for word, stated in BEHAVIOURS.items():
            for place in self._places.get(word, ()):
                is_stated = place.fit != _IMPLIED and (word != "malignant" or column != SECONDARY)
                if is_stated and (word == "situ" or place.tokens & self._phrase.segments_of(trail.tokens)):
                    trail.tokens |= place.tokens
                    trail.exact |= place.tokens
                    return stated
        return column


def _nearest(options: Sequence[Place], tokens: int) -> Place:
    distances = [stretch(taken | tokens).bit_count() + fit for taken, fit in options]
    return options[distances.index(min(distances))]


def _candidate(code: str, entry: Entry, trail: _Trail, phrase: Phrase) -> Candidate:
    tokens = trail.tokens
    for options in trail.implied:
        if not options & tokens:
            tokens |= min(
                (1 << place for place in positions(options)), key=lambda one: stretch(one | tokens).bit_count()
            )
    optional = 0
    for words in trail.optional:
        optional |= phrase.having(words) & ~tokens
    inexact = tokens & ~trail.exact
    return Candidate(
        code=code,
        head=trail.head,
        tokens=tokens,
        covered=tokens | optional & phrase.segments_of(tokens) if optional else tokens,
        is_causal=trail.is_causal,
        source=entry,
        inexact=inexact,
        doubtful=inexact & ~trail.synonymous,
        linked=trail.linked,
        cost=trail.cost + (_UNFINISHED_COST if trail.owed else 0),
        manifestation=entry.printed.manifestation,
    ).weigh(phrase)
