"""Find the terms that a note has in other words. A term is tried wherever its two rarest concepts stand together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hicu.scorers.stack.concepts import ConceptIndex
from hicu.scorers.terms.tokens import Tokens
from hicu.text.tokens import Span
from hicu.utils.sparse import group_max, order_within, positions, row_of_entries, runs

MOST_CONCEPTS = 5  # of a term that is looked for
_WINDOW = 6  # concepts
_LEAST_SHARE = 0.6
_GAP_DISCOUNT = 0.15  # for each word between a key's two concepts


class KeyPairs(NamedTuple):
    """Terms in the rising order of their keys. A term of one concept has it twice in its key."""

    keys: np.ndarray
    terms: np.ndarray

    @classmethod
    def of(cls, index: ConceptIndex) -> "KeyPairs":
        terms, sizes = index.terms, np.diff(index.terms.indptr)
        rarest_first = terms.indices[order_within(row_of_entries(terms), index.idf[terms.indices])]
        short = np.flatnonzero((sizes > 0) & (sizes <= MOST_CONCEPTS))
        starts = terms.indptr[short]
        keys = _key(rarest_first[starts], rarest_first[starts + (sizes[short] > 1)], len(index.idf))
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], short[order])


class ConceptStream(NamedTuple):
    """The concepts of a batch's tokens, end to end."""

    concept: np.ndarray
    token: np.ndarray
    sentence: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens, index: ConceptIndex) -> "ConceptStream":
        of_forms = index.of_words(tokens.forms)
        token, entry = runs(of_forms.indptr[tokens.form], np.diff(of_forms.indptr)[tokens.form])
        return cls(of_forms.indices[entry], token, tokens.sentence[token])


class ConceptMentions(NamedTuple):
    term: np.ndarray
    first: np.ndarray  # the tokens of its key's two concepts
    second: np.ndarray
    weight: np.ndarray  # the summed idf of the term's concepts
    found: np.ndarray  # and of those that are in the sentence


def find_concepts(stream: ConceptStream, index: ConceptIndex, pairs: KeyPairs, usable: np.ndarray) -> ConceptMentions:
    """The mentions of the terms that are marked `usable`."""
    terms, idf, sentence = index.terms, index.idf, stream.sentence
    ahead = np.searchsorted(sentence, sentence, "right") - np.arange(len(sentence))
    first, second = runs(np.arange(len(sentence)), np.minimum(ahead, _WINDOW + 1))
    keys, pair = np.unique(_key(stream.concept[first], stream.concept[second], len(idf)), return_inverse=True)
    low, high = (pairs.keys.searchsorted(keys, side)[pair] for side in ("left", "right"))
    pair, place = runs(low, high - low)
    is_usable = usable[pairs.terms[place]]
    term, first, second = pairs.terms[place[is_usable]], first[pair[is_usable]], second[pair[is_usable]]

    mention, entry = runs(terms.indptr[term], terms.indptr[term + 1] - terms.indptr[term])
    wanted = terms.indices[entry]
    present = np.sort(sentence * len(idf) + stream.concept)
    is_there = positions(present, sentence[first[mention]] * len(idf) + wanted) >= 0
    weight = np.bincount(mention, idf[wanted], len(term))
    found = np.bincount(mention, idf[wanted] * is_there, len(term))
    mentions = ConceptMentions(term, stream.token[first], stream.token[second], weight, found)
    return ConceptMentions(*(array[found >= _LEAST_SHARE * weight] for array in mentions))


class BestMentions:
    """Each code that a text mentions, with its best mention. `keys` rise, and other arrays have an entry for each."""

    def __init__(self, mentions: ConceptMentions, label: np.ndarray, tokens: Tokens, labels: int) -> None:
        """`label` is that of each mention, and `labels` how many there are."""
        term, first, second, weight, found = mentions
        share = found / weight
        gap = second - first
        merit = share**3 * found / (1 + _GAP_DISCOUNT * np.maximum(gap - 1, 0))
        strongest = np.maximum(group_max(first, merit, len(tokens)), group_max(second, merit, len(tokens)))
        dominance = merit / np.minimum(strongest[first], strongest[second])
        keys = tokens.text[first] * labels + label
        order = order_within(keys, merit)
        self.keys, firsts, group = np.unique(keys[order], return_index=True, return_inverse=True)
        best = order[firsts]
        self._tokens, self._labels = tokens, labels
        self.term, self.first, self.second = term[best], first[best], second[best]
        self.columns = {
            "merit": merit[best],
            "share": share[best],
            "unsaid": weight[best] - found[best],
            "gap": gap[best],
            "dominance": group_max(group, dominance[order], len(self.keys)),
            "wholes": np.bincount(group, (found == weight)[order], len(self.keys)),
            "context": tokens.context[self.second],
        }
        self.promise = self.columns["merit"] * self.columns["dominance"] ** 2

    def evidence(self, row: int, labels: Sequence[int]) -> list[list[Span]]:
        starts, ends = self._tokens.starts, self._tokens.ends
        places = positions(self.keys, row * self._labels + np.array(labels, np.int64)).tolist()
        return [
            [Span(int(starts[self.first[place]]), int(ends[self.second[place]]))] if place >= 0 else []
            for place in places
        ]


def _key(first: np.ndarray, second: np.ndarray, width: int) -> np.ndarray:
    return np.minimum(first, second).astype(np.int64) * width + np.maximum(first, second)
