"""Look a batch up. The matcher's whole terms and the index's paths are candidates in one competition."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hicu.decisions.findings import Finding
from hicu.scorers.terms.lookup.note import NoteLookup
from hicu.scorers.terms.lookup.paths import Candidate
from hicu.scorers.terms.lookup.phrases import Phrase, Phraser
from hicu.scorers.terms.matcher import Matcher
from hicu.scorers.terms.mentions import Mentions
from hicu.scorers.terms.tokens import Tokens
from hicu.scorers.terms.wording import Trait

# Chosen on the dev sets. The costs are on the scale of a candidate's merit.
_TERM_COST = 0.1  # the index wins a tie, since it knows the default
_TRAIT_COSTS = {Trait.OTHER: 0.25, Trait.LOOSE: 0.25}
_LEAST_STRENGTH = 0.85  # of each word of a whole term
_LEAST_NEAR = 0.5
_LEAST_GUESS = 0.12  # the support that a partial term needs
_LONGEST_GUESSED = 6  # tokens of a phrase


def look_up_batch(
    tokens: Tokens, mentions: Mentions, fit: np.ndarray, matcher: Matcher, is_indexed: np.ndarray
) -> list[list[Finding]]:
    """The findings of each text. `fit` is each mention's support, and `is_indexed` marks the labels to consider."""
    assert matcher.codebook
    usable = (fit > 0) & is_indexed[matcher.index.label[mentions.term]]
    is_faint = np.bincount(mentions.of_mention, mentions.of_strength < _LEAST_STRENGTH, len(fit)) > 0
    is_whole = usable & (mentions.missing == 0) & ~is_faint & (mentions.near >= _LEAST_NEAR)
    whole = _Terms(mentions, np.flatnonzero(is_whole), matcher)
    guessed = np.flatnonzero(usable & ~is_whole & (fit >= _LEAST_GUESS))
    partial = _Terms(mentions, guessed[np.argsort(-fit[guessed], kind="stable")], matcher)

    word_of, text_of = tokens.word.tolist(), tokens.text.tolist()
    notes = [NoteLookup(reading, word_of, matcher.codebook) for reading in tokens.readings]
    for phrases in Phraser(tokens, matcher.lexicon).statements():
        terms = [whole.within(phrase) for phrase in phrases]
        is_short = sum(len(phrase.members) for phrase in phrases) <= _LONGEST_GUESSED
        guesses = [partial.within(phrase) if is_short else [] for phrase in phrases]
        notes[text_of[phrases[0].members[0]]].add(phrases, terms, guesses)
    hierarchy, system = matcher.hierarchy, matcher.codebook.system
    if len(hierarchy.systems) == 1:
        return [note.findings() for note in notes]
    return [[replace(one, code=hierarchy.name_of(system, one.code)) for one in note.findings()] for note in notes]


class _Terms:
    """Some mentions, to be had as candidates, in the order given."""

    def __init__(self, mentions: Mentions, chosen: np.ndarray, matcher: Matcher) -> None:
        self._matcher = matcher
        self._mentions = mentions
        lengths = np.diff(matcher.index.terms.indptr)[mentions.term[chosen]]
        is_fragment = matcher.index.has(Trait.LOOSE, mentions.term[chosen]) & (lengths == 1)
        chosen = chosen[~is_fragment]
        terms = mentions.term[chosen]
        costs = _TERM_COST + sum(cost * matcher.index.has(trait, terms) for trait, cost in _TRAIT_COSTS.items())
        starts, ends = (np.searchsorted(mentions.of_mention, chosen, side) for side in ("left", "right"))
        self._by_token: dict[int, list[tuple[int, int, int, int, float]]] = defaultdict(list)
        rows = zip(range(len(chosen)), terms.tolist(), starts.tolist(), ends.tolist(), costs.tolist(), strict=True)
        for token, row in zip(mentions.of_token[starts].tolist(), rows, strict=True):
            self._by_token[token].append(row)

    def within(self, phrase: Phrase) -> list[Candidate]:
        rows = sorted(row for token in phrase.members if token in self._by_token for row in self._by_token[token])
        if not rows:
            return []
        matcher = self._matcher
        bit_of = {token: 1 << position for position, token in enumerate(phrase.members)}
        found = []
        for _, term, start, end, cost in rows:
            bits = [bit_of.get(token, 0) for token in self._mentions.of_token[start:end].tolist()]
            code = matcher.labels[matcher.index.label[term]].rpartition(":")[2]
            if not all(bits) or "-" in code:  # a chapter or a section is too broad to complete
                continue
            strengths = self._mentions.of_strength[start:end].tolist()
            tokens = _union(bits)
            exact = _union(bit for bit, strength in zip(bits, strengths, strict=True) if strength == 1)
            candidate = Candidate(
                code=code,
                head=bits[0],
                tokens=tokens,
                source=matcher.wording(term),
                inexact=tokens & ~exact,
                doubtful=tokens & ~exact,
                cost=cost,
            )
            found.append(candidate.weigh(phrase))
        return found


def _union(bits: Iterable[int]) -> int:
    return sum(set(bits))
