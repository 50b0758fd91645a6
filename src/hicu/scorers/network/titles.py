"""The words of the label tree's titles and synonyms.

Shapes: N nodes, V words.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.network.vocabulary import Tokeniser
from hicu.text.tokens import has_words
from hicu.utils.sparse import Matrix, from_rows

_LONGEST_TITLE = 36


def terms_of(tree: LabelTree, hierarchy: Hierarchy) -> list[list[str]]:
    """For each node, its title and then its synonyms."""
    nodes = (hierarchy[code] for code in tree.codes)
    return [[term for term in (node.title, *node.synonyms) if has_words(term)] for node in nodes]


class Titles:
    def __init__(self, terms: list[list[str]], tokeniser: Tokeniser, notes: Sequence[np.ndarray]) -> None:
        self.terms = [[tokeniser.encode(term) for term in own] for own in terms]
        self.glossary = [np.concatenate(own) for own in self.terms if own]
        self._notes, self._size = notes, len(tokeniser)

    def of(self, nodes: np.ndarray) -> list[np.ndarray]:
        """Each node's title, or one unknown word."""
        return [self.terms[at][0][:_LONGEST_TITLE] if self.terms[at] else np.zeros(1, np.int32) for at in nodes]

    @cached_property
    def rarity(self) -> np.ndarray:
        counts = np.ones(self._size)
        for text in (*self._notes, *self.glossary):
            counts[text] += 1
        return np.log((len(self._notes) + len(self.glossary) + 1) / counts)

    @cached_property
    def weights(self) -> Matrix:
        """(N, V): how much each word says about each node: most if it is in the title, and less the commoner it is."""
        rows = []
        for own in self.terms:
            in_terms = Counter(word for term in own for word in set(term.tolist()))
            in_title = set(own[0].tolist()) if own else set()
            rows.append(
                {w: self.rarity[w] * ((w in in_title) / 2 + (n / len(own)) ** 0.5) for w, n in in_terms.items()}
            )
        return from_rows(rows, self._size)
