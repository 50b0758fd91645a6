"""Look a batch up. The matcher's whole terms and the index's paths are candidates in one competition."""

from collections import defaultdict
from dataclasses import replace
from itertools import compress, groupby, pairwise
from typing import NamedTuple

import numpy as np

from hicu.decisions.findings import Finding
from hicu.scorers.terms.lookup.note import NoteLookup
from hicu.scorers.terms.lookup.paths import Candidate
from hicu.scorers.terms.lookup.phrases import Phrase, Phraser
from hicu.scorers.terms.matcher import Matcher
from hicu.scorers.terms.mentions import Mentions
from hicu.scorers.terms.prominence import TALK, may_list_a_diagnosis
from hicu.scorers.terms.tokens import Tokens
from hicu.scorers.terms.wording import Trait
from hicu.text.reading import Context
from hicu.utils.sparse import runs

# Chosen on the dev sets. The costs are on the scale of a candidate's merit.
_TERM_COST = 0.1  # the index wins a tie, since it knows the default
_TRAIT_COSTS = {Trait.OTHER: 0.25, Trait.LOOSE: 0.25}
_LEAST_STRENGTH = 0.85  # of each word of a whole term
_LEAST_NEAR = 0.5
_LEAST_GUESS = 0.12  # the support that a partial term needs
_LONGEST_GUESSED = 6  # tokens of a statement


def look_up_batch(
    tokens: Tokens, mentions: Mentions, fit: np.ndarray, matcher: Matcher, is_indexed: np.ndarray
) -> list[list[Finding]]:
    """The findings of each text. `fit` is each mention's support, and `is_indexed` marks the labels to consider."""
    assert matcher.codebook
    usable = (fit > 0) & is_indexed[matcher.index.label[mentions.term]]
    is_faint = np.bincount(mentions.of_mention, mentions.of_strength < _LEAST_STRENGTH, len(fit)) > 0
    is_whole = usable & (mentions.missing == 0) & ~is_faint & (mentions.near >= _LEAST_NEAR)
    whole = _Terms(mentions, np.flatnonzero(is_whole), matcher)
    is_short = np.bincount(tokens.sentence)[tokens.sentence[mentions.first]] <= _LONGEST_GUESSED
    guessed = np.flatnonzero(usable & ~is_whole & is_short & (fit >= _LEAST_GUESS))
    partial = _Terms(mentions, guessed[np.argsort(-fit[guessed], kind="stable")], matcher)

    word_of = tokens.word.tolist()
    statement_of = tokens.sentence_in_text.tolist()
    is_background = tokens.has(Context.PAST | Context.FAMILY).tolist()
    phraser = Phraser(tokens, matcher.lexicon)
    notes = [NoteLookup(reading, word_of, matcher.codebook) for reading in tokens.readings]

    def look_up(statement: list[int], note: NoteLookup) -> None:
        phrases = phraser.phrases(statement)
        note.add(phrases, list(map(whole.within, phrases)), list(map(partial.within, phrases)))

    # The list of diagnoses comes first. Where there is one, talk that has no bearing on it is left to the terms alone.
    for text, statements in groupby(phraser.statements(), lambda statement: tokens.text[statement[0]]):
        note = notes[text]
        others = []
        for statement in statements:
            described = tokens.readings[text].statements[statement_of[statement[0]]]
            if may_list_a_diagnosis(described):
                look_up(statement, note)
            else:
                others.append((statement, described.section))
        topics = note.topics()
        for statement, section in others:
            is_talk = topics and section in TALK and not any(map(is_background.__getitem__, statement))
            if not is_talk or phraser.has_any(statement, topics):
                look_up(statement, note)
    hierarchy, system = matcher.hierarchy, matcher.codebook.system
    if len(hierarchy.systems) == 1:
        return [note.findings() for note in notes]
    return [[replace(one, code=hierarchy.name_of(system, one.code)) for one in note.findings()] for note in notes]


class _Term(NamedTuple):
    order: int
    number: int
    cost: float
    tokens: list[int]  # one for each of its words that was found, the rarest first
    is_exact: list[bool]


class _Terms:
    """Some mentions, to be had as candidates, in the order given."""

    def __init__(self, mentions: Mentions, chosen: np.ndarray, matcher: Matcher) -> None:
        self._matcher = matcher
        lengths = np.diff(matcher.index.terms.indptr)[mentions.term[chosen]]
        is_fragment = matcher.index.has(Trait.LOOSE, mentions.term[chosen]) & (lengths == 1)
        chosen = chosen[~is_fragment]
        terms = mentions.term[chosen]
        of_traits = [cost * matcher.index.has(trait, terms) for trait, cost in _TRAIT_COSTS.items()]
        costs = _TERM_COST + np.sum(of_traits, axis=0)
        starts, ends = (np.searchsorted(mentions.of_mention, chosen, side) for side in ("left", "right"))
        _, entries = runs(starts, ends - starts)
        tokens = mentions.of_token[entries].tolist()
        is_exact = (mentions.of_strength[entries] == 1).tolist()
        bounds = pairwise([0, *np.cumsum(ends - starts).tolist()])
        self._by_rarest: dict[int, list[_Term]] = defaultdict(list)
        for order, (term, cost, (start, end)) in enumerate(zip(terms.tolist(), costs.tolist(), bounds, strict=True)):
            self._by_rarest[tokens[start]].append(_Term(order, term, cost, tokens[start:end], is_exact[start:end]))

    def within(self, phrase: Phrase) -> list[Candidate]:
        anchors = self._by_rarest.keys() & phrase.members
        if not anchors:
            return []
        bit_of = {token: 1 << position for position, token in enumerate(phrase.members)}
        found = []
        for term in sorted(term for token in anchors for term in self._by_rarest[token]):
            bits = [bit_of.get(token, 0) for token in term.tokens]
            if not all(bits):
                continue
            tokens = sum(set(bits))
            is_loose_talk = term.cost > _TERM_COST and not tokens & ~phrase.ordinary
            if tokens == bits[0] & phrase.idle or is_loose_talk:
                continue
            code = self._matcher.labels[self._matcher.index.label[term.number]].rpartition(":")[2]
            if "-" not in code:  # a chapter or a section is too broad to complete
                inexact = tokens & ~sum(set(compress(bits, term.is_exact)))
                candidate = Candidate(
                    code=code,
                    head=bits[0],
                    tokens=tokens,
                    source=self._matcher.wording(term.number),
                    inexact=inexact,
                    doubtful=inexact,
                    cost=term.cost,
                )
                found.append(candidate.weigh(phrase))
        return found
