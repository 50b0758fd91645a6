"""Which words stand for which, learnt from different wordings of one code: renal for kidney, fiebre for fever."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from hicu.scorers.terms.index import TermIndex
from hicu.scorers.terms.wording import Trait
from hicu.utils.sparse import Matrix, kept, row_of_entries, with_data

# Chosen on the dev sets of CodiEsp and BC5CDR.
_MOST_WORDS = 5  # by which a wording may differ from its title
_STRONGEST = 0.9
_WEAKEST = 0.45
_SHARE_POWER = 0.25  # a word with several counterparts loses little for each
_DOUBT = 0.7  # codes' worth of support at which a link has half its strength
_ROUNDS = 5
_UNALIGNED = 0.02  # the weight of a word's standing for nothing
_SMOOTHING = 0.5


def word_links(index: TermIndex, usable: np.ndarray) -> Matrix:
    """(V, V): how well the row's word stands for the column's, from the terms marked usable.

    Each wording is set beside its code's title, the words that they share are removed, and the rest are aligned by
    expectation maximisation (IBM Model 1) in both directions.
    """
    size = len(index.words)
    label, source, target, sources, targets = _cells(_differences(index, usable))
    if not len(label):
        return Matrix((size, size), dtype=np.float32)
    keys, link = np.unique(source * size + target, return_inverse=True)
    rows, columns = np.divmod(keys, size)
    aligned = np.sqrt(_aligned(link, rows, targets) * _aligned(link, columns, sources))
    # A code counts once for a pair of words, however many of its wordings show it.
    of_code, which = np.unique(label * len(keys) + link, return_inverse=True)
    support = np.zeros(len(of_code))
    np.maximum.at(support, which, aligned)
    counts = Matrix((np.bincount(of_code % len(keys), support), (rows, columns)), shape=(size, size))
    counts = (counts + counts.T).tocsr()
    share = counts.data / (counts.sum(axis=1)[row_of_entries(counts)] + 1e-9)
    strength = _STRONGEST * share**_SHARE_POWER * counts.data / (counts.data + _DOUBT)
    return kept(with_data(counts, strength.astype(np.float32)), strength >= _WEAKEST)


def _differences(index: TermIndex, usable: np.ndarray) -> Iterable[tuple[int, list[int], list[int]]]:
    every = np.arange(len(index.label))
    words = index.terms.indices.tolist()
    starts = index.terms.indptr.tolist()
    labels = index.label.tolist()
    titles: dict[int, list[set[int]]] = defaultdict(list)
    others = np.flatnonzero(usable & ~index.has(Trait.TITLE | Trait.INHERITED | Trait.LOOSE, every))
    for term in np.flatnonzero(index.has(Trait.TITLE, every) & np.isin(index.label, index.label[others])).tolist():
        titles[labels[term]].append(set(words[starts[term] : starts[term + 1]]))
    for term in others.tolist():
        wording = set(words[starts[term] : starts[term + 1]])
        title = min(titles[labels[term]], key=lambda title: len(title ^ wording), default=wording)
        if 0 < len(wording - title) <= _MOST_WORDS and 0 < len(title - wording) <= _MOST_WORDS:
            yield labels[term], sorted(wording - title), sorted(title - wording)


def _cells(differences: Iterable[tuple[int, list[int], list[int]]]) -> np.ndarray:
    """For each pair of words that might align: the label, the two words, and a number for each word's occurrence."""
    cells = [
        (label, source, target, pair * _MOST_WORDS + row, pair * _MOST_WORDS + column)
        for pair, (label, sources, targets) in enumerate(differences)
        for row, source in enumerate(sources)
        for column, target in enumerate(targets)
    ]
    return np.array(cells, np.int64).reshape(-1, 5).T


def _aligned(link: np.ndarray, giver: np.ndarray, occurrence: np.ndarray) -> np.ndarray:
    """For each cell, the chance that its occurrence of a word comes from the other word of its link."""
    chance = np.ones(len(giver))
    for _ in range(_ROUNDS):
        posterior = chance[link] / (np.bincount(occurrence, chance[link])[occurrence] + _UNALIGNED)
        counts = np.bincount(link, posterior)
        chance = counts / (np.bincount(giver, counts)[giver] + _SMOOTHING)
    return posterior
