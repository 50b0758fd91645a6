"""How much of a phrase a code's wordings account for together, where no one of them has all its words.

Shapes: L labels, V words.
"""

import numpy as np

from hicu.scorers.stack.observing import Observation
from hicu.scorers.terms.matcher import Matcher
from hicu.text.tokens import PHRASE_WORDS
from hicu.utils.sparse import Matrix, group_max, row_of_entries, runs, with_data

_MOST_WORDS = 3 * PHRASE_WORDS  # a longer text is no phrase, and its other words are left to the other features


class Coverage:
    def __init__(self, matcher: Matcher, usable: np.ndarray, parent: np.ndarray) -> None:
        """`usable` marks terms. `parent` has each label's, which is L or more where that is no label."""
        index, size = matcher.index, len(matcher.labels)
        terms, children = np.flatnonzero(usable), np.flatnonzero(parent < size)
        own = Matrix((np.ones(len(terms), np.float32), (index.label[terms], terms)), shape=(size, len(index.label)))
        above = Matrix((np.ones(len(children), np.float32), (children, parent[children])), shape=(size, size))
        words = own @ index.terms.sign()
        self._vocabularies = {  # each (L, V)
            "own": words.sign(),
            "usual": with_data(words, np.sqrt(words.data / own.sum(axis=1)[row_of_entries(words)])),
            "with_ancestors": (words + above @ (words + above @ words)).sign(),
            "with_children": (words + above.T @ words).sign().tocsr(),
        }

    def __call__(self, seen: Observation, text: np.ndarray, label: np.ndarray) -> dict[str, np.ndarray]:
        """For each candidate: the share of the text's weight that is covered, and which words are not."""
        tokens, size, columns = seen.tokens, len(text), dict[str, np.ndarray]()
        starts, lengths = np.cumsum(tokens.lengths) - tokens.lengths, np.minimum(tokens.lengths, _MOST_WORDS)
        candidate, token = runs(starts[text], lengths[text])
        meanings, rarity = seen.meanings.words[tokens.form[token]], seen.meanings.rarity[tokens.form[token]]
        is_first, is_last = np.diff(candidate, prepend=-1) != 0, np.diff(candidate, append=-1) != 0
        weight = np.maximum(np.bincount(candidate, rarity, size), 1e-6)
        for name, vocabulary in self._vocabularies.items():
            shared = meanings.multiply(vocabulary[label[candidate]]).tocsr()
            covered = group_max(row_of_entries(shared), shared.data, len(token))
            columns[f"{name}_coverage"] = np.bincount(candidate, covered * rarity, size) / weight
            if name in ("own", "usual"):
                columns[f"{name}_gap"] = group_max(candidate, (1 - covered) * rarity, size)
                columns[f"{name}_first"] = np.bincount(candidate, covered * is_first, size)
                columns[f"{name}_last"] = np.bincount(candidate, covered * is_last, size)
        return columns
