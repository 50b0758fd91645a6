"""Whether a phrase is, or holds, a term of the codes that a model ranks best for it."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from hicu.decisions.rule import Choice
from hicu.hierarchy.tree import Hierarchy
from hicu.text.spelling import skeleton, uninflector
from hicu.text.tokens import find_words

CANDIDATES = 5  # the best codes of a phrase, whose terms it is held against
_REMEMBERED = 100_000  # words, and labels
Bag = tuple[str, ...]  # a phrase's words, whatever their order, number and spelling


class Match(NamedTuple):
    """How well a phrase names a single code."""

    best: Choice
    is_known: bool = False  # it is a term of the code, or was always given the code
    terms: Sequence[frozenset[Bag]] = ()  # of each of its best codes


_NO_MATCH = Match(Choice(label=-1, score=0.0, probability=0.0))


class KnownTerms:
    """The titles and synonyms of a model's labels, as bags of words."""

    def __init__(self, labels: Sequence[str], hierarchy: Hierarchy, language: str) -> None:
        @lru_cache(maxsize=_REMEMBERED)
        def bags_of(label: int) -> frozenset[Bag]:
            node = hierarchy[labels[label]]
            return frozenset(bag_of_words(term, language) for term in (node.title, *node.synonyms))

        self._bags_of = bags_of
        self._language = language

    def match(self, phrase: str, ranking: Sequence[Choice], row: int, remembered: Collection[tuple[int, int]]) -> Match:
        """`ranking` and `remembered` are from the batch in which the phrase has this row."""
        if not ranking:
            return _NO_MATCH
        labels = [choice.label for choice in ranking[:CANDIDATES]]
        terms = list(map(self._bags_of, labels))
        if remembered_labels := [label for label in labels if (row, label) in remembered]:
            return Match(ranking[0], len(remembered_labels) == 1, terms)
        words = bag_of_words(phrase, self._language)
        return Match(ranking[0], any(words in bags for bags in terms), terms)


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
    return tuple(sorted(map(_plain_speller(language), find_words(phrase))))


@cache
def _plain_speller(language: str) -> Callable[[str], str]:
    uninflected = uninflector(language)
    return lru_cache(maxsize=_REMEMBERED)(lambda word: skeleton(uninflected(word)))
