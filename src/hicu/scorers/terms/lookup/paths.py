"""Walk an index: every path whose essential words are in a phrase, through "see" references and tables."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from hicu.hierarchy.alphabetic_index import TABLE_COLUMNS
from hicu.scorers.terms.lexicon import Fit, Place
from hicu.scorers.terms.lookup.entries import Entry, IndexTree
from hicu.scorers.terms.lookup.phrases import Phrase, positions, stretch
from hicu.scorers.terms.lookup.titles import Words, essential_words, folded
from hicu.scorers.terms.related import plain_words, word_set

# A candidate's merit is the weight of its tokens, each from 0.6 to 1, less these costs. Chosen on the dev sets.
_OPTIONAL_SHARE = 0.9
_INEXACT_COST = 0.12  # for a token that is only a variant of the entry's word, or implies it
_GAP_COST = 0.3  # for each token between a candidate's words that it does not account for
_LINKED_GAP_COST = 0.15
_JOINT_COST = 0.05
_DEPTH_GAIN = 0.01  # the deepest of equal paths wins
_EVERYDAY_GAIN = 0.13  # everyday wordings are there to correct the index
_RESIDUAL_COST = 0.15
_EXCLUSION_GAIN = 0.05  # the note denies what the entry excludes: "migraine without aura"
_PASSING_COST = 0.3  # a step whose words the phrase lacks, but which changes no code
_SEE_ALSO_COST = 0.06
_UNFINISHED_COST = 0.3  # a reference whose last words were not found
_MOST_REFERENCES = 3
_FARTHEST = 14  # tokens from the main term
_EXACT, _SYNONYM, _IMPLIED = Fit.EXACT, Fit.SYNONYM, Fit.IMPLIED  # an enum is slow to give its members

_BEHAVIOURS = dict(zip(plain_words("situ secondary benign uncertain malignant"), (2, 1, 3, 4, 0), strict=True))
_UNSPECIFIED_BEHAVIOUR = TABLE_COLUMNS["neoplasms"].index("unspecified")


@dataclass(slots=True, kw_only=True, eq=False)
class Candidate:
    """A code that some tokens of a phrase may name."""

    code: str
    head: int  # the token of the main term
    tokens: int  # those that it needs
    source: str | Entry
    optional: int = 0  # those that it accounts for too
    inexact: int = 0
    doubtful: int = 0  # those of the inexact that are not listed synonyms either
    linked: int = 0  # those that name a second condition, after "with" or "due to"
    shared: int = 0  # those that belong to a neighbour as well, as "ulcers" in "gastric and duodenal ulcers"
    is_causal: bool = False  # its link is "due to", which the note must state
    cost: float = 0.0
    gaps: int = 0
    merit: float = 0.0
    manifestation: str = ""

    @property
    def covered(self) -> int:
        return self.tokens | self.optional

    def weigh(self, phrase: Phrase) -> "Candidate":
        if not self.optional and self.tokens & self.tokens - 1 == 0:  # a single token
            self.merit = phrase.weights[self.tokens.bit_length() - 1] - _INEXACT_COST * bool(self.inexact) - self.cost
            return self
        between = stretch(self.tokens) & ~self.covered & ~phrase.cues
        self.gaps = (between & ~phrase.modifiers).bit_count()
        self.merit = (
            phrase.weight(self.tokens)
            + _OPTIONAL_SHARE * phrase.weight(self.optional)
            - _INEXACT_COST * self.inexact.bit_count()
            - (_LINKED_GAP_COST if self.linked else _GAP_COST) * self.gaps
            - _JOINT_COST * len(phrase.joints_within(self.tokens))
            - self.cost
        )
        return self


class _Trail(NamedTuple):
    """How far a walk has come."""

    head: int
    tokens: int = 0
    exact: int = 0
    synonymous: int = 0
    linked: int = 0
    optional: frozenset[str] = frozenset()
    cost: float = 0.0
    is_linking: bool = False
    references: int = 0
    owed: Words = ()  # words of a reference, which count as said
    column: int = 0
    needs_more: int = -1  # the tokens at a step that leads to a code only with further ones
    has_code: bool = False
    implied: tuple[int, ...] = ()  # for each word that several tokens imply, those tokens: a later step may choose
    is_causal: bool = False


class _Found:
    """What the walks through one phrase have found, and the least cost at which each has been where."""

    def __init__(self) -> None:
        self.candidates: list[Candidate] = []
        self._costs: dict[tuple[Entry, int, Words, int, bool], float] = {}

    def is_new(self, entry: Entry, trail: _Trail) -> bool:
        key = (entry, trail.tokens, trail.owed, trail.column, trail.tokens == trail.needs_more)
        cost = trail.cost + _INEXACT_COST * (trail.tokens & ~trail.exact).bit_count()
        if self._costs.get(key, math.inf) <= cost:
            return False
        self._costs[key] = cost
        return True


class Walker:
    """`tree` is where references lead, and `neoplasms` the table that some of them name."""

    def __init__(self, tree: IndexTree, everyday: IndexTree, neoplasms: IndexTree | None = None) -> None:
        self._tree = tree
        self._starts = ((tree, 0.0), (everyday, -_EVERYDAY_GAIN))
        self._neoplasms = neoplasms
        self._onward: dict[Entry, frozenset[str]] = {}

    def candidates(self, phrase: Phrase, column: int = 0) -> list[Candidate]:
        found = _Found()
        places = phrase.places
        best_first = sorted(places, key=lambda word: places[word][0].fit)
        for tree, cost in self._starts:
            main_terms = tree.main_terms
            start = _Trail(head=0, cost=cost, column=column)
            for word in filter(main_terms.words.__contains__, best_first):
                for entry, words in main_terms.starting_with(word):
                    if len(words) == 1 or (words[1] in places and all(map(places.__contains__, words))):
                        self._start(entry, words, phrase, start, found)
        return found.candidates

    def _start(self, entry: Entry, words: Words, phrase: Phrase, start: _Trail, found: _Found) -> None:
        """Walk from each token that can be a main term's first word."""
        is_single = len(words) == 1
        for place in phrase.places[words[0]]:
            if is_single and (place.fit == _IMPLIED or (place.tokens & phrase.idle and self._ends(entry, phrase))):
                continue
            written = phrase.senses[place.tokens.bit_length() - 1].form
            gain = _DEPTH_GAIN * entry.printed.title.lower().startswith(written)  # scabies, not scabs
            self._enter(
                entry, words, _Trail(head=place.tokens, cost=start.cost - gain, column=start.column), phrase, found
            )

    def _ends(self, entry: Entry, phrase: Phrase) -> bool:
        """Whether no word of the phrase leads on from an entry. This spares most walks."""
        if entry not in self._onward:
            self._onward[entry] = frozenset().union(*self._words_beyond(entry, _MOST_REFERENCES))
        return phrase.places.keys().isdisjoint(self._onward[entry])

    def _words_beyond(self, entry: Entry, references: int) -> Iterator[Iterable[str]]:
        yield entry.subterms.words
        for subterm in (*entry.subterms.wordless, *entry.subterms.passable):
            yield from self._words_beyond(subterm, references)
        for reference in filter(None, (entry.printed.see, entry.printed.see_also) if references else ()):
            target = self._tree_of(reference).follow(reference.removeprefix("Table of "))
            if target:
                yield from self._words_beyond(target.entry, references - 1)

    def _tree_of(self, reference: str) -> IndexTree:
        names_table = reference.startswith(("Neoplasm", "Table of Neoplasm"))
        return self._neoplasms if self._neoplasms and names_table else self._tree

    def _enter(self, entry: Entry, words: Words, trail: _Trail, phrase: Phrase, found: _Found) -> None:
        """Step to an entry, if the phrase has its words."""
        tokens = exact = synonymous = 0
        implied = trail.implied
        for word in words:
            if word in trail.owed:
                continue
            place = _nearest(phrase.places, word, trail.tokens | tokens or trail.head)
            if place is None:
                return
            if place.fit == _IMPLIED and len(phrase.places[word]) > 1 and trail.tokens:
                implied += (sum({option.tokens for option in phrase.places[word]}),)
                continue
            tokens |= place.tokens
            exact |= place.tokens if place.fit == _EXACT else 0
            synonymous |= place.tokens if place.fit == _SYNONYM else 0
        title = entry.title
        if title.excluded and all(word in phrase.places for word in title.excluded):
            return
        is_linking = trail.is_linking or title.is_link
        if is_linking and tokens and not tokens & ~trail.tokens and not trail.linked and not trail.references:
            return
        cost = trail.cost - _DEPTH_GAIN + (_RESIDUAL_COST if title.is_residual and words else 0)
        needs_more = trail.needs_more
        if title.excluded and all(word in phrase.denied for word in title.excluded):
            cost -= _EXCLUSION_GAIN
        elif not words:
            cost += _RESIDUAL_COST if title.is_residual else _DEPTH_GAIN * 2 * (not title.is_link)
            needs_more = needs_more if title.is_default and not trail.has_code else trail.tokens
        stepped = _Trail(
            head=trail.head,
            tokens=trail.tokens | tokens,
            exact=trail.exact | exact,
            synonymous=trail.synonymous | synonymous,
            linked=trail.linked | (tokens & ~trail.tokens if is_linking else 0),
            optional=trail.optional | title.optional if title.optional else trail.optional,
            cost=cost,
            is_linking=is_linking,
            references=trail.references,
            owed=tuple(word for word in trail.owed if word not in words) if trail.owed else (),
            column=trail.column,
            needs_more=needs_more,
            has_code=trail.has_code or bool(entry.printed.codes),
            implied=implied,
            is_causal=trail.is_causal or title.is_causal,
        )
        self._visit(entry, stepped, phrase, found)

    def _visit(self, entry: Entry, trail: _Trail, phrase: Phrase, found: _Found) -> None:
        if not found.is_new(entry, trail):
            return
        printed = entry.printed
        is_idle = trail.tokens & phrase.idle == trail.tokens == trail.head
        if printed.codes and trail.tokens != trail.needs_more and not is_idle:
            code = printed.codes[min(trail.column, len(printed.codes) - 1)]
            if code:
                found.candidates.append(_candidate(code, entry, trail, phrase))
        if entry.has_subterms:
            subterms = entry.subterms
            for word in filter(subterms.words.__contains__, (*phrase.places, *trail.owed)):
                for subterm, words in subterms.starting_with(word):
                    if len(words) == 1 or words[1] in phrase.places or trail.owed:
                        self._enter(subterm, words, trail, phrase, found)
            for subterm in subterms.wordless:
                if trail.owed or subterm.title.is_default or not self._ends(subterm, phrase):
                    self._enter(subterm, (), trail, phrase, found)
            for subterm in subterms.passable:
                if not self._ends(subterm, phrase):
                    passed = trail._replace(needs_more=trail.tokens, cost=trail.cost + _PASSING_COST)
                    self._visit(subterm, passed, phrase, found)
        if trail.references < _MOST_REFERENCES:
            if printed.see:
                self._follow(printed.see, trail, phrase, found)
            if printed.see_also and _may_see_also(printed.see_also, phrase):
                needs_more = trail.tokens if printed.codes else trail.needs_more
                further = trail._replace(needs_more=needs_more, cost=trail.cost + _SEE_ALSO_COST)
                self._follow(printed.see_also, further, phrase, found)

    def _follow(self, reference: str, trail: _Trail, phrase: Phrase, found: _Found) -> None:
        tree = self._tree_of(reference)
        column = trail.column
        if tree is self._neoplasms:
            reference = reference.removeprefix("Table of ")
            trail, column = _behaviour(reference, trail, phrase)
        target = tree.follow(reference)
        if target is None:
            return
        owed = target.words if tree is self._tree else tuple(w for w in target.words if w not in word_set("behaviour"))
        followed = trail._replace(
            references=trail.references + 1,
            owed=owed,
            column=column,
            cost=trail.cost + _DEPTH_GAIN / 2,
            optional=trail.optional | target.entry.all_optional,
        )
        self._visit(target.entry, followed, phrase, found)


def _may_see_also(reference: str, phrase: Phrase) -> bool:
    """A gout is not chronic, nor a fracture pathological, just because the index says to look there too."""
    if reference.endswith(" elsewhere"):  # it only names the entry's manifestation code
        return False
    return reference.startswith("Neoplasm") or _qualifiers(reference) <= phrase.places.keys()


@cache
def _qualifiers(reference: str) -> frozenset[str]:
    return word_set("qualifier").intersection(essential_words(folded(reference)))


def _behaviour(reference: str, trail: _Trail, phrase: Phrase) -> tuple[_Trail, int]:
    """The column of the table of neoplasms: the one that the phrase states, or else the reference's (I.C.2)."""
    column = _column_named(reference)
    nearby = phrase.segments_of(trail.tokens)
    for word, stated in _BEHAVIOURS.items():
        for place in phrase.places.get(word, ()):
            is_stated = place.fit != _IMPLIED and (word != "malignant" or column != _BEHAVIOURS["secondar"])
            if is_stated and (place.tokens & nearby or word == "situ"):
                return trail._replace(tokens=trail.tokens | place.tokens, exact=trail.exact | place.tokens), stated
    return trail, column


@cache
def _column_named(reference: str) -> int:
    named = plain_words(reference.lower().replace(",", " "))
    return next((column for word, column in _BEHAVIOURS.items() if word in named), _UNSPECIFIED_BEHAVIOUR)


def _nearest(places: Mapping[str, Sequence[Place]], word: str, tokens: int) -> Place | None:
    options = places.get(word)
    if not options:
        return None
    place = options[0]
    if len(options) > 1:
        place = min(options, key=lambda place: stretch(place.tokens | tokens).bit_count() + place.fit)
    return place if stretch(place.tokens | tokens).bit_count() <= _FARTHEST else None


def _candidate(code: str, entry: Entry, trail: _Trail, phrase: Phrase) -> Candidate:
    tokens = trail.tokens
    for options in trail.implied:
        if not options & tokens:
            tokens |= min(
                (1 << place for place in positions(options)), key=lambda one: stretch(one | tokens).bit_count()
            )
    optional = phrase.having(trail.optional) & ~tokens if trail.optional else 0
    return Candidate(
        code=code,
        head=trail.head,
        tokens=tokens,
        is_causal=trail.is_causal,
        source=entry,
        optional=optional and optional & phrase.segments_of(tokens),
        inexact=tokens & ~trail.exact,
        doubtful=tokens & ~trail.exact & ~trail.synonymous,
        linked=trail.linked,
        cost=trail.cost + (_UNFINISHED_COST if trail.owed else 0),
        manifestation=entry.printed.manifestation,
    ).weigh(phrase)
