"""The tree as a shortlist: a note is scored against some hundreds of codes, however many there are.

The codes are cut into groups along the tree, and a coarse head, trained beside the codes' own, scores each group. A
note's shortlist is the commonest codes, the codes whose terms it has most of, and those of its best groups.

Shapes: B notes, L codes, G groups, V words, R terms.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hicu.hierarchy.label_tree import LabelTree
from hicu.scorers.network.titles import Titles
from hicu.utils.sparse import Matrix, best, from_rows, ranked, runs

USUAL_SIZE = 1024
PAYS_ABOVE = 3  # times its size in codes
_TERMS_FOR_A_WORD = 200
_GROUP_DIVISOR = 2.3  # of the square root of the number of codes: 9,000 codes make about 300 groups of up to 41


class Shortlist(NamedTuple):
    """The first eighth of a shortlist is the commonest codes, up to a quarter is by terms, and the rest by groups."""

    size: np.ndarray  # one number
    commonest: np.ndarray
    groups: Matrix  # (G, L)
    cues: Matrix  # (V, R): each word's share of each term
    code_of_term: np.ndarray

    @classmethod
    def plan(cls, tree: LabelTree, nodes: np.ndarray, counts: np.ndarray, titles: Titles, size: int) -> "Shortlist":
        commonest = np.argsort(-counts, kind="stable")[: size // 8]
        rest = np.setdiff1d(np.arange(len(nodes)), commonest)
        largest = max(2, min(round(math.sqrt(len(nodes)) / _GROUP_DIVISOR), size // 8))
        members = (rest[group] for group in _groups(tree, nodes[rest], largest))
        groups = from_rows([dict.fromkeys(codes, 1.0) for codes in members], len(nodes))
        terms = [(code, words) for code in rest for words in {frozenset(t.tolist()) for t in titles.terms[nodes[code]]}]
        terms.sort(key=lambda term: (term[0], sorted(term[1])))
        idf = titles.idf + 1e-6
        shares = [_shares(list(words), idf) for _, words in terms]
        cues = best(from_rows(shares, len(idf)).T.tocsr(), _TERMS_FOR_A_WORD)
        return cls(np.array(size), commonest, groups, cues, np.array([code for code, _ in terms], np.int64))

    def choose(self, notes: Sequence[np.ndarray], group_logits: np.ndarray) -> list[np.ndarray]:
        """The codes of each note, in rising order."""
        words = [np.unique(note) for note in notes]
        starts = np.cumsum([0, *map(len, words)])
        has = Matrix((np.ones(starts[-1], np.float32), np.concatenate(words), starts), (len(notes), self.cues.shape[0]))
        found, sizes, size = (has @ self.cues).tocsr(), np.diff(self.groups.indptr), int(self.size)
        chosen = []
        for row, logits in enumerate(group_logits):
            cued = self.code_of_term[found.indices[ranked(found, row, size // 4)]]
            order = np.argsort(-logits, kind="stable")
            taken = order[: 1 + np.searchsorted(np.cumsum(sizes[order]), size - len(self.commonest) - len(cued))]
            members = self.groups.indices[runs(self.groups.indptr[taken], sizes[taken])[1]]
            chosen.append(np.unique(np.concatenate([self.commonest, cued, members])))
        return chosen


def _shares(words: list[int], idf: np.ndarray) -> dict[int, float]:
    """A long term that is half there says more than a short one, so the shares of a short one add up to less."""
    return dict(zip(words, idf[words] / (idf[words].sum() + 1), strict=True))


def _groups(tree: LabelTree, nodes: np.ndarray, largest: int) -> list[np.ndarray]:
    """Positions in `nodes`, in runs of half `largest` or more that end at the highest fork of the tree in reach."""
    order = np.argsort(np.where(tree.is_copy[nodes], tree.parent[nodes], nodes))  # nodes are numbered depth first
    paths = tree.lineage[nodes[order]]
    shared = paths[1:].multiply(paths[:-1]).sum(axis=1)
    cuts = [0]
    while len(nodes) - cuts[-1] > largest:
        window = shared[cuts[-1] + largest // 2 - 1 : cuts[-1] + largest][::-1]
        cuts.append(cuts[-1] + largest - int(window.argmin()))
    return np.split(order, cuts[1:])
