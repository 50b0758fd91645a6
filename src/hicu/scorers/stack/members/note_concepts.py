"""The terms that a note has in other words: "bleeding in the retina" for retinal hemorrhage.

A term is tried wherever its two rarest concepts stand near each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hicu.io.storage import read_arrays, write_arrays
from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.concepts import ConceptIndex
from hicu.scorers.stack.kinds import NOTES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.terms.tokens import Tokens
from hicu.scorers.terms.wording import Trait
from hicu.text.tokens import Span
from hicu.utils.sparse import (
    Matrix,
    count_pairs,
    group_max,
    order_within,
    positions,
    ranks_within,
    row_of_entries,
    runs,
    values_at,
)

_MOST_CONCEPTS = 5  # of a term that is looked for
_WINDOW = 6  # concepts
_LEAST_SHARE = 0.6
_GAP_DISCOUNT = 0.15  # for each word between a key's two concepts
_PROPOSED = 40
_REASON = "Words of this text mean much the same as a term of this code."


class _Pairs(NamedTuple):
    """Terms in the rising order of their keys. A term of one concept has it twice in its key."""

    keys: np.ndarray
    terms: np.ndarray


class _Stream(NamedTuple):
    """The concepts of a batch's tokens, end to end."""

    concept: np.ndarray
    token: np.ndarray
    sentence: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens, index: ConceptIndex) -> "_Stream":
        of_forms = index.of_words(tokens.forms)
        token, entry = runs(of_forms.indptr[tokens.form], np.diff(of_forms.indptr)[tokens.form])
        return cls(of_forms.indices[entry], token, tokens.sentence[token])


class _Mentions(NamedTuple):
    term: np.ndarray
    first: np.ndarray  # the tokens of its key's two concepts
    second: np.ndarray
    weight: np.ndarray  # the summed idf of the term's concepts
    found: np.ndarray  # and of those that are in the sentence


@dataclass(frozen=True, kw_only=True)
class NoteConcepts(Proposer):
    title = "word parts"

    index: ConceptIndex
    pairs: _Pairs

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is NOTES

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, index=training.once(ConceptIndex.build), pairs=training.once(_pairs))

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        stream = _Stream.of(seen.tokens, self.index)
        mentions = self._find(stream)
        keys, best, of_codes = self._describe(seen, mentions)
        promise = of_codes["concept_merit"] * of_codes["concept_dominance"] ** 2
        ranks = ranks_within(keys // seen.shape[1], promise)

        def columns(candidates: Candidates) -> Columns:
            found = candidates.values_by_key(keys, of_codes)
            found |= candidates.standing("concept", found["concept_merit"])
            return found | self._title_coverage(seen, stream, candidates)

        def evidence(row: int, labels: Sequence[int]) -> list[list[Span]]:
            starts, ends = seen.tokens.starts, seen.tokens.ends
            return [
                [Span(int(starts[mentions.first[best[place]]]), int(ends[mentions.second[best[place]]]))]
                if place >= 0
                else []
                for place in positions(keys, row * seen.shape[1] + np.array(labels, np.int64)).tolist()
            ]

        def reasons(row: int, labels: Sequence[int]) -> list[list[str]]:
            return [[_REASON] if spans else [] for spans in evidence(row, labels)]

        return Opinion(columns=columns, proposals=[keys[ranks < _PROPOSED]], evidence=evidence, reasons=reasons)

    def _find(self, stream: _Stream) -> _Mentions:
        terms, idf, sentence = self.index.terms, self.index.idf, stream.sentence
        ahead = np.searchsorted(sentence, sentence, "right") - np.arange(len(sentence))
        first, second = runs(np.arange(len(sentence)), np.minimum(ahead, _WINDOW + 1))
        keys, pair = np.unique(_key(stream.concept[first], stream.concept[second], len(idf)), return_inverse=True)
        low, high = (self.pairs.keys.searchsorted(keys, side)[pair] for side in ("left", "right"))
        pair, place = runs(low, high - low)
        usable = self.resources.is_usable[self.pairs.terms[place]]
        term, first, second = self.pairs.terms[place[usable]], first[pair[usable]], second[pair[usable]]

        mention, entry = runs(terms.indptr[term], terms.indptr[term + 1] - terms.indptr[term])
        wanted = terms.indices[entry]
        present = np.sort(sentence * len(idf) + stream.concept)
        is_there = positions(present, sentence[first[mention]] * len(idf) + wanted) >= 0
        weight = np.bincount(mention, idf[wanted], len(term))
        found = np.bincount(mention, idf[wanted] * is_there, len(term))
        mentions = _Mentions(term, stream.token[first], stream.token[second], weight, found)
        return _Mentions(*(array[found >= _LEAST_SHARE * weight] for array in mentions))

    def _describe(self, seen: Observation, mentions: _Mentions) -> tuple[np.ndarray, np.ndarray, Columns]:
        """The rising keys of the codes that are mentioned, their best mentions, and their features."""
        term, first, second, weight, found = mentions
        index, size = self.resources.matcher.index, len(seen.tokens)
        share, gap = found / weight, second - first
        merit = share**3 * found / (1 + _GAP_DISCOUNT * np.maximum(gap - 1, 0))
        strongest = np.maximum(group_max(first, merit, size), group_max(second, merit, size))
        dominance = merit / np.minimum(strongest[first], strongest[second])
        keys = seen.tokens.text[first] * seen.shape[1] + index.label[term]
        order = order_within(keys, merit)
        keys, firsts, group = np.unique(keys[order], return_index=True, return_inverse=True)
        best = order[firsts]
        columns = {
            "concept_merit": merit[best],
            "concept_share": share[best],
            "concept_unsaid": weight[best] - found[best],
            "concept_gap": gap[best],
            "concept_dominance": group_max(group, dominance[order], len(keys)),
            "concept_wholes": np.bincount(group, (found == weight)[order], len(keys)),
            "concept_count": self.index.terms.indptr[term[best] + 1] - self.index.terms.indptr[term[best]],
            "concept_title": index.has(Trait.TITLE, term[best]),
            "concept_used": self.resources.term_uses[term[best]],
            "concept_context": seen.tokens.context[second[best]],
        }
        return keys, best, columns

    def _title_coverage(self, seen: Observation, stream: _Stream, candidates: Candidates) -> Columns:
        """How much of each candidate's title is anywhere in the note."""
        titles, size = self._titles, len(candidates)
        starts = titles.indptr[candidates.label]
        candidate, entry = runs(starts, titles.indptr[candidates.label + 1] - starts)
        counts = count_pairs(seen.tokens.text[stream.token], stream.concept, (len(seen.texts), titles.shape[1]))
        times = values_at(counts, candidates.text[candidate], titles.indices[entry])
        idf = titles.data[entry]
        total = np.maximum(np.bincount(candidate, idf, size), 1e-6)
        return {
            "title_in_note": np.bincount(candidate, idf * (times > 0), size) / total,
            "title_repeated": np.bincount(candidate, idf * np.log1p(times), size) / total,
            "title_unsaid": group_max(candidate, idf * (times == 0), size),
        }

    @cached_property
    def _titles(self) -> Matrix:
        """Labels by concepts: the idf of each in the label's first title."""
        index = self.resources.matcher.index
        titles = np.flatnonzero(index.has(Trait.TITLE, np.arange(len(index.label))))
        labels, firsts = np.unique(index.label[titles], return_index=True)
        chosen = self.index.terms[titles[firsts]]
        starts = chosen.indptr[labels.searchsorted(np.arange(len(self.resources.labels) + 1))]
        return Matrix(
            (self.index.idf[chosen.indices], chosen.indices, starts), shape=(len(starts) - 1, chosen.shape[1])
        )

    def save(self, folder: Path) -> None:
        self.index.save(folder)
        write_arrays(folder / "pairs.safetensors", self.pairs._asdict())

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        pairs = _Pairs(**read_arrays(folder / "pairs.safetensors"))
        return cls(resources=resources, index=ConceptIndex.load(folder), pairs=pairs)


def _key(first: np.ndarray, second: np.ndarray, width: int) -> np.ndarray:
    return np.minimum(first, second).astype(np.int64) * width + np.maximum(first, second)


def _pairs(training: TrainingSet) -> _Pairs:
    index = training.once(ConceptIndex.build)
    terms, sizes = index.terms, np.diff(index.terms.indptr)
    rarest_first = terms.indices[order_within(row_of_entries(terms), index.idf[terms.indices])]
    short = np.flatnonzero((sizes > 0) & (sizes <= _MOST_CONCEPTS))
    starts = terms.indptr[short]
    keys = _key(rarest_first[starts], rarest_first[starts + (sizes[short] > 1)], len(index.idf))
    order = np.argsort(keys, kind="stable")
    return _Pairs(keys[order], short[order])
