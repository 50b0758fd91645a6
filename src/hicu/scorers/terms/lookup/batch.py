"""Look a batch up. The matcher's whole terms and the index's paths are candidates in one competition."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from hicu.decisions.findings import Finding
from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.note import NoteLookup
from hicu.scorers.terms.lookup.phrases import Phrase, Phraser, positions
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
_WIDEST = 62  # tokens from a term's first word to its last, as the bits of an integer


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
    guesses = _Terms(mentions, guessed[np.argsort(-fit[guessed], kind="stable")], matcher)

    word_of = tokens.word.tolist()
    statement_of = tokens.sentence_in_text.tolist()
    is_background = tokens.has(Context.PAST | Context.FAMILY).tolist()
    phraser = Phraser(tokens, matcher.lexicon)
    notes = [NoteLookup(reading, word_of, matcher.codebook) for reading in tokens.readings]

    def look_up(statement: list[int], note: NoteLookup) -> None:
        phrases = phraser.phrases(statement)
        note.add(phrases, list(map(whole.within, phrases)), list(map(guesses.within, phrases)))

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


class _Terms:
    """Some mentions, to be had as candidates, in the order given. Each has a bit for each token from its first."""

    def __init__(self, mentions: Mentions, chosen: np.ndarray, matcher: Matcher) -> None:
        self._matcher = matcher
        index = matcher.index
        terms = mentions.term[chosen]
        is_fragment = index.has(Trait.LOOSE, terms) & (index.terms.indptr[terms + 1] - index.terms.indptr[terms] == 1)
        chosen, terms = chosen[~is_fragment], terms[~is_fragment]
        costs = _TERM_COST + np.sum([cost * index.has(trait, terms) for trait, cost in _TRAIT_COSTS.items()], axis=0)
        starts, ends = (np.searchsorted(mentions.of_mention, chosen, side) for side in ("left", "right"))
        owner, entries = runs(starts, ends - starts)
        token = mentions.of_token[entries]
        first = mentions.of_token[starts]
        np.minimum.at(first, owner, token)
        bits = 1 << np.minimum(token - first[owner], _WIDEST)
        tokens, exact = np.zeros((2, len(chosen)), np.int64)
        np.bitwise_or.at(tokens, owner, bits)
        np.bitwise_or.at(exact, owner, bits * (mentions.of_strength[entries] == 1))
        anchors = mentions.of_token[starts]
        columns = (np.arange(len(terms)), terms, index.label[terms], costs, anchors, first, tokens, tokens & ~exact)
        by_first = np.argsort(first, kind="stable")
        self._firsts = first[by_first].tolist()
        self._terms = list(zip(*(column[by_first].tolist() for column in columns), strict=True))

    def within(self, phrase: Phrase) -> list[Candidate]:
        members = phrase.members
        nearby = self._terms[bisect_left(self._firsts, members[0]) : bisect_right(self._firsts, members[-1])]
        if not nearby:
            return []
        held = phrase.everything if members[-1] - members[0] < len(members) else _as_bits(members)
        found = []
        for _, number, label, cost, anchor, first, tokens, inexact in sorted(nearby):
            head = 1 << anchor - members[0]
            tokens <<= first - members[0]
            inexact <<= first - members[0]
            if tokens & ~held:
                continue
            if held != phrase.everything:
                head, tokens, inexact = (_closed_up(bits, held) for bits in (head, tokens, inexact))
            is_loose_talk = cost > _TERM_COST and not tokens & ~phrase.ordinary
            if tokens == head & phrase.idle or is_loose_talk:
                continue
            code = self._matcher.labels[label].rpartition(":")[2]
            if "-" not in code:  # a chapter or a section is too broad to complete
                candidate = Candidate(
                    code=code,
                    head=head,
                    tokens=tokens,
                    covered=tokens,
                    source=partial(self._matcher.wording, number),
                    inexact=inexact,
                    doubtful=inexact,
                    cost=cost,
                )
                found.append(candidate.weigh(phrase))
        return found


def _as_bits(members: list[int]) -> int:
    return sum(1 << member - members[0] for member in members)


def _closed_up(bits: int, held: int) -> int:
    """The same tokens, counted among those that a phrase holds."""
    return sum(1 << (held & (1 << position) - 1).bit_count() for position in positions(bits))
