"""The terms that say what a phrase says in other words: "joint pain" for arthralgia, "renal" for kidney."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from hicu.scorers.stack.candidates import Candidates, Columns, best_keys
from hicu.scorers.stack.concepts import ConceptIndex
from hicu.scorers.stack.kinds import PHRASES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.similarity import LabelSimilarity
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.terms.wording import Trait
from hicu.utils.sparse import Matrix, count_pairs, kept, row_of_entries, runs, values_at, with_data

_LEAST_COSINE = 0.2
_PROPOSED = 15


@dataclass(frozen=True, kw_only=True)
class PhraseConcepts(Proposer):
    title = "word parts"

    index: ConceptIndex

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is PHRASES

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, index=training.once(ConceptIndex.build))

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        texts = self.index.weighted(self.index.of_texts(seen.tokens))
        cosines = texts @ self.index.unit_terms
        cosines = kept(cosines, cosines.data >= _LEAST_COSINE)
        cosines.sort_indices()
        similarity = LabelSimilarity("concepts", cosines, self.resources)

        def columns(candidates: Candidates) -> Columns:
            size, starts = len(candidates), texts.indptr[candidates.text]
            candidate, entry = runs(starts, texts.indptr[candidates.text + 1] - starts)
            concept = texts.indices[entry]
            found = similarity.columns(candidates)
            for name, of_labels in self._of_labels.items():
                in_label = values_at(of_labels, candidates.label[candidate], concept)
                explained = np.bincount(candidate, texts.data[entry] ** 2 * in_label, size).astype(np.float32)
                said = np.bincount(candidate, in_label**2 * self.index.idf[concept], size)
                whole = self._label_weights[name][candidates.label]
                found[f"concepts_in_{name}"] = explained
                found[f"concepts_in_{name}_lead"] = candidates.lead(explained)
                found[f"concepts_unsaid_of_{name}"] = whole - said
                found[f"concepts_said_of_{name}"] = said / np.maximum(whole, 1e-6)
            return found

        return Opinion(columns=columns, proposals=[best_keys(similarity.of_any_term, _PROPOSED)])

    @cached_property
    def _of_labels(self) -> dict[str, Matrix]:
        """Labels by concepts: the root of the share of a label's terms that have each."""
        index, size = self.resources.matcher.index, len(self.resources.labels)

        def shares(chosen: np.ndarray) -> Matrix:
            terms = np.flatnonzero(chosen)
            members = count_pairs(index.label[terms], terms, (size, len(index.label)))
            counts = members @ self.index.terms
            counts.sort_indices()
            return with_data(counts, np.sqrt(counts.data / members.sum(axis=1)[row_of_entries(counts)]))

        return {
            "terms": shares(self.resources.is_usable),
            "title": shares(index.has(Trait.TITLE, np.arange(len(index.label)))),
        }

    @cached_property
    def _label_weights(self) -> dict[str, np.ndarray]:
        weights = {}
        for name, shares in self._of_labels.items():
            of_concepts = shares.data**2 * self.index.idf[shares.indices]
            weights[name] = np.bincount(row_of_entries(shares), of_concepts, shares.shape[0])
        return weights

    def save(self, folder: Path) -> None:
        self.index.save(folder)

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        return cls(resources=resources, index=ConceptIndex.load(folder))
