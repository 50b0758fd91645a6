"""The words of the label tree's titles and synonyms.

Shapes: N nodes, V words.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.network.vocabulary import Tokeniser
from hicu.text.tokens import has_words
from hicu.utils.sparse import Matrix, from_rows

_LONGEST_TITLE = 36  # words, as in RAC
_TITLE_BONUS = 0.5  # for a word of the title, beside at most 1 for being in every term


def terms_of(tree: LabelTree, hierarchy: Hierarchy) -> list[list[str]]:
    """For each node, its title and then its synonyms."""
    nodes = (hierarchy[code] for code in tree.codes)
    return [[term for term in (node.title, *node.synonyms) if has_words(term)] for node in nodes]


class Titles:
    def __init__(self, terms: list[list[str]], tokeniser: Tokeniser, notes: Sequence[np.ndarray]) -> None:
        self.terms = [[tokeniser.encode(term) for term in node_terms] for node_terms in terms]
        self.glossary = [np.concatenate(node_terms) for node_terms in self.terms if node_terms]
        self._notes, self._size = notes, len(tokeniser)

    def of(self, nodes: np.ndarray) -> list[np.ndarray]:
        """Each node's title, or one unknown word."""
        return [self.terms[node][0][:_LONGEST_TITLE] if self.terms[node] else np.zeros(1, np.int32) for node in nodes]

    @cached_property
    def idf(self) -> np.ndarray:
        counts = np.ones(self._size)
        for text in (*self._notes, *self.glossary):
            counts[text] += 1
        return np.log((len(self._notes) + len(self.glossary) + 1) / counts)

    @cached_property
    def weights(self) -> Matrix:
        """(N, V): how much each word says about each node: most if it is in the title, and less the commoner it is."""
        return from_rows(list(map(self._weights_of, self.terms)), self._size)

    def _weights_of(self, terms: list[np.ndarray]) -> dict[int, float]:
        terms_with = Counter(word for term in terms for word in set(term.tolist()))
        title = set(terms[0].tolist()) if terms else set()
        return {
            word: self.idf[word] * (_TITLE_BONUS * (word in title) + math.sqrt(count / len(terms)))
            for word, count in terms_with.items()
        }
