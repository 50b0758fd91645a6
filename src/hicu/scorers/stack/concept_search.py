"""Find the terms that a note has in other words. A term is tried wherever its two rarest concepts stand together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hicu.scorers.stack.concepts import ConceptIndex
from hicu.scorers.stack.observation import Observation, with_context
from hicu.scorers.terms.tokens import Tokens
from hicu.text.tokens import Span
from hicu.utils.sparse import group_max, order_within, positions, row_of_entries, runs

MOST_CONCEPTS = 5  # of a term that is looked for
_WINDOW = 6  # concepts
_LEAST_SHARE = 0.6
_GAP_DISCOUNT = 0.15  # for each word between a key's two concepts
_TIE_BREAK = 1e-3  # of merit: among equal mentions, one that the note asserts of the patient is best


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
    sentence = stream.sentence
    ahead = np.searchsorted(sentence, sentence, "right") - np.arange(len(sentence))
    first, second = runs(np.arange(len(sentence)), np.minimum(ahead, _WINDOW + 1))
    keys, key = np.unique(_key(stream.concept[first], stream.concept[second], len(index.idf)), return_inverse=True)
    low, high = (pairs.keys.searchsorted(keys, side) for side in ("left", "right"))
    first, second, key = (array[(high > low)[key]] for array in (first, second, key))

    # A key's terms are tried once in a sentence, however often it stands there.
    _, earliest, trial_of_pair = np.unique(sentence[first] * len(keys) + key, return_index=True, return_inverse=True)
    trial, place = runs(low[key[earliest]], (high - low)[key[earliest]])
    term = pairs.terms[place]
    weight, found = _weigh(stream, index, term, sentence[first[earliest[trial]]])
    passed = np.flatnonzero(usable[term] & (found >= _LEAST_SHARE * weight))

    counts = np.bincount(trial[passed], minlength=len(earliest))
    pair, place = runs((np.cumsum(counts) - counts)[trial_of_pair], counts[trial_of_pair])
    kept = passed[place]
    return ConceptMentions(term[kept], stream.token[first[pair]], stream.token[second[pair]], weight[kept], found[kept])


def _weigh(
    stream: ConceptStream, index: ConceptIndex, term: np.ndarray, sentence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The summed idf of each term's concepts, and of those that are in its sentence."""
    terms, idf = index.terms, index.idf
    owner, entry = runs(terms.indptr[term], terms.indptr[term + 1] - terms.indptr[term])
    wanted = terms.indices[entry]
    present = np.sort(stream.sentence * len(idf) + stream.concept)
    is_there = positions(present, sentence[owner] * len(idf) + wanted) >= 0
    return np.bincount(owner, idf[wanted], len(term)), np.bincount(owner, idf[wanted] * is_there, len(term))


class BestMentions:
    """Each code that a text mentions, with its best mention. `keys` rise, and other arrays have an entry for each."""

    def __init__(self, mentions: ConceptMentions, label: np.ndarray, seen: Observation) -> None:
        """`label` is that of each mention."""
        tokens, labels = seen.tokens, seen.shape[1]
        term, first, second, weight, found = mentions
        share = found / weight
        gap = second - first
        merit = share**3 * found / (1 + _GAP_DISCOUNT * np.maximum(gap - 1, 0))
        strongest = np.maximum(group_max(first, merit, len(tokens)), group_max(second, merit, len(tokens)))
        dominance = merit / np.minimum(strongest[first], strongest[second])
        keys = tokens.text[first] * labels + label
        order = order_within(keys, merit - _TIE_BREAK * (seen.denied_tokens | seen.family_tokens)[second])
        self.keys, firsts, group = np.unique(keys[order], return_index=True, return_inverse=True)
        best = order[firsts]
        self._seen = seen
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
        starts, ends = self._seen.tokens.starts, self._seen.tokens.ends
        return [
            [Span(int(starts[self.first[place]]), int(ends[self.second[place]]))] if place >= 0 else []
            for place in self._places(row, labels)
        ]

    def reasons(self, reason: str, row: int, labels: Sequence[int]) -> list[list[str]]:
        denied, family = self._seen.denied_tokens, self._seen.family_tokens
        return [
            with_context(reason, denied[self.second[place]], family[self.second[place]]) if place >= 0 else []
            for place in self._places(row, labels)
        ]

    def _places(self, row: int, labels: Sequence[int]) -> list[int]:
        """-1 for a code with no mention."""
        return positions(self.keys, row * self._seen.shape[1] + np.array(labels, np.int64)).tolist()


def _key(first: np.ndarray, second: np.ndarray, width: int) -> np.ndarray:
    return np.minimum(first, second).astype(np.int64) * width + np.maximum(first, second)
