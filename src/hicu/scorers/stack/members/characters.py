"""The terms that look most like a whole phrase: by character trigrams, and by initials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from hicu.scorers.stack.candidates import Candidates, Columns, best_keys
from hicu.scorers.stack.kinds import PHRASES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.similarity import LabelSimilarity
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.terms.index import TermIndex, packed_letters
from hicu.scorers.terms.tokens import Tokens
from hicu.text.abbreviations import singular_acronym
from hicu.text.spelling import skeleton, uninflector
from hicu.text.tokens import character_runs
from hicu.utils.sparse import Matrix, count_pairs, from_rows, kept, row_of_entries, runs, unit_rows, with_data

_LEAST_COSINE = 0.15
_BY_TRIGRAMS, _BY_INITIALS, _BY_USED_INITIALS = 25, 30, 20  # candidates


class CharNgramIndex:
    def __init__(self, index: TermIndex) -> None:
        self._uninflect = uninflector(index.language)
        trigrams = sorted({trigram for word in index.words for trigram in _trigrams(word)})
        self._numbers = {trigram: number for number, trigram in enumerate(trigrams)}
        terms = index.words_of_terms() @ self._of_words(index.words)
        frequency = np.bincount(terms.indices, minlength=len(trigrams) + 1)
        self._idf = (1 + np.log((1 + terms.shape[0]) / (1 + frequency))).astype(np.float32)
        self._terms = self._weighted(terms).T.tocsr()
        self._by_initials = np.argsort(index.initials, kind="stable")
        self._initials = index.initials[self._by_initials]

    def _of_words(self, words: Sequence[str]) -> Matrix:
        """The last column stands for any trigram that no term has."""
        unknown = len(self._numbers)
        rows = [{self._numbers.get(trigram, unknown): 1.0 for trigram in _trigrams(word)} for word in words]
        return from_rows(rows, unknown + 1)

    def _weighted(self, counts: Matrix) -> Matrix:
        counts.sort_indices()
        return unit_rows(with_data(counts, np.sqrt(counts.data) * self._idf[counts.indices]))

    def cosines(self, tokens: Tokens) -> Matrix:
        """Texts by terms, without the lowest."""
        words = count_pairs(tokens.text, tokens.form, (len(tokens.lengths), max(len(tokens.forms), 1))).sign()
        counts = words @ self._of_words(list(map(self._uninflect, tokens.forms)) or [""])
        cosines = self._weighted(counts) @ self._terms
        cosines = kept(cosines, cosines.data >= _LEAST_COSINE)
        cosines.sort_indices()
        return cosines

    def initials(self, tokens: Tokens) -> Matrix:
        """Texts by terms: where a word may be a term's initials, 1 over the number of words in the text."""
        letters = [packed_letters(singular_acronym(form)) or -1 for form in tokens.forms]
        low, high = (np.searchsorted(self._initials, letters, side)[tokens.form] for side in ("left", "right"))
        token, position = runs(low, high - low)
        shape = (len(tokens.lengths), len(self._initials))
        found = count_pairs(tokens.text[token], self._by_initials[position], shape)
        return with_data(found, (1 / tokens.lengths[row_of_entries(found)]).astype(np.float32))


@dataclass(frozen=True, kw_only=True)
class Characters(Proposer):
    title = "character likeness"

    index: CharNgramIndex

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is PHRASES

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, index=training.once(_index))

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        resources = self.resources
        trigrams = LabelSimilarity("characters", self.index.cosines(seen.tokens), resources)
        initials = LabelSimilarity("initials", self.index.initials(seen.tokens), resources)

        def columns(candidates: Candidates) -> Columns:
            found, priors = trigrams.columns(candidates) | initials.columns(candidates), candidates.columns
            # Of the codes that an acronym fits, the one in most use. Its family's use, then its terms, break ties.
            use = priors["examples"] + priors["parent_examples"] / 10 + 1e-5 * priors["terms"]
            return found | {"initials_use_lead": candidates.lead(np.sign(found["initials"]) * use)}

        proposals = [
            best_keys(trigrams.of_any_term, _BY_TRIGRAMS),
            best_keys(initials.of_any_term, _BY_INITIALS),
            best_keys(initials.of_used_terms, _BY_USED_INITIALS),
            resources.ancestry.parents_of(best_keys(trigrams.of_any_term, resources.kind.parents_proposed)),
        ]
        return Opinion(columns=columns, proposals=proposals)

    def save(self, folder: Path) -> None:
        """It is made again from the terms."""

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        return cls(resources=resources, index=CharNgramIndex(resources.matcher.index))


def _index(training: TrainingSet) -> CharNgramIndex:
    return CharNgramIndex(training.resources.matcher.index)


@lru_cache(maxsize=100_000)
def _trigrams(word: str) -> list[str]:
    return character_runs(skeleton(word), (3,))
