"""Whether a phrase is, or holds, a term of the codes that a model ranks best for it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from hicu.coder.model import FittedModel
from hicu.hierarchy.system import Node
from hicu.scorers.base import ScoredBatch, batches
from hicu.text.spelling import skeleton, uninflector
from hicu.text.tokens import WORD

_CANDIDATES = 5  # the best codes of a phrase, whose terms it is held against
Bag = tuple[str, ...]  # a phrase's words, whatever their order, number and spelling


class Match(NamedTuple):
    """How well a phrase names a single code."""

    label: int = -1
    score: float = 0.0
    is_known: bool = False  # it is a term of the code, or was always given the code
    terms: Sequence[frozenset[Bag]] = ()  # of each of its best codes


def match(fitted: FittedModel, phrase: str, batch: ScoredBatch, row: int) -> Match:
    ranking = fitted.rule.ranking(batch.scores, row, _CANDIDATES)
    if not ranking:
        return Match()
    remembered = sum((row, choice.label) in batch.remembered for choice in ranking)
    terms = [_bags_of(fitted.hierarchy[fitted.scorer.labels[choice.label]], fitted.language) for choice in ranking]
    words = bag_of_words(phrase, fitted.language)
    is_known = remembered == 1 if remembered else any(words in bags for bags in terms)
    return Match(ranking[0].label, ranking[0].probability, is_known, terms)


def match_all(fitted: FittedModel, phrases: set[str]) -> dict[str, Match]:
    matches: dict[str, Match] = {}
    for texts in batches(sorted(phrases), len):
        batch = fitted.read(texts)
        matches |= {phrase: match(fitted, phrase, batch, row) for row, phrase in enumerate(texts)}
    return matches


def holds_two_terms(whole: Match, words: Bag) -> bool:
    """Whether terms of two codes stand on different words, as in "nausea vomiting", and no one term has them all."""
    present = set(words)
    found = [{frozenset(bag) for bag in bags if bag and present.issuperset(bag)} for bags in whole.terms]
    pairs = (
        first | second
        for of_one, of_other in combinations(found, 2)
        for first in of_one
        for second in of_other
        if first.isdisjoint(second)
    )
    return any(not any(both.issubset(bag) for bags in whole.terms for bag in bags) for both in pairs)


def bag_of_words(phrase: str, language: str) -> Bag:
    uninflected = uninflector(language)
    return tuple(sorted(skeleton(uninflected(word)) for word in WORD.findall(phrase)))


@lru_cache(maxsize=20_000)
def _bags_of(node: Node, language: str) -> frozenset[Bag]:
    return frozenset(bag_of_words(term, language) for term in (node.title, *node.synonyms))
