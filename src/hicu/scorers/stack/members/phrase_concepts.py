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
from hicu.utils.sparse import Matrix, count_pairs, kept, row_of_entries, with_data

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
            of_text = texts[candidates.text]
            found = similarity.columns(candidates)
            for name, of_labels in self._of_labels.items():
                of_label = of_labels[candidates.label]
                explained = of_text.power(2).multiply(of_label).sum(axis=1)
                found[f"concepts_in_{name}"] = explained
                found[f"concepts_in_{name}_lead"] = candidates.lead(explained)
                weights = with_data(of_label, of_label.data**2 * self.index.idf[of_label.indices])
                said = weights.multiply(of_text.sign()).sum(axis=1)
                found[f"concepts_unsaid_of_{name}"] = weights.sum(axis=1) - said
                found[f"concepts_said_of_{name}"] = said / np.maximum(weights.sum(axis=1), 1e-6)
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

    def save(self, folder: Path) -> None:
        self.index.save(folder)

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        return cls(resources=resources, index=ConceptIndex.load(folder))
