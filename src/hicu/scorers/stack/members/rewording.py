"""What a phrase's title would say, learnt from coded phrases: "events" is dropped, and "elevations" brings "blood".

Ridge regression goes from a phrase's concepts to how those of its code's title differ from them. It is shared by all
codes, so it also serves those with no example.

Shapes: C concepts, L labels.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from hicu.io.storage import read_arrays, write_arrays
from hicu.scorers.stack.candidates import Candidates, Columns, best_keys
from hicu.scorers.stack.concepts import ConceptIndex
from hicu.scorers.stack.kinds import PHRASES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.vocabulary import Vectors
from hicu.utils.sparse import Matrix, count_pairs, group_max, kept, runs, unit_rows, values_at, with_data

_MOST_CONCEPTS = 2000  # the commonest of the coded phrases, whose changes are learnt
_PENALTY = 1.5
_SYNONYM_WEIGHT = 0.02  # of one of the terminology's own terms, beside a coded phrase
_SMALLEST_CHANGE = 0.01
_LEAST_EXPECTED = 0.05
_LEAST_COSINE = 0.3
_PROPOSED = 8


@dataclass(frozen=True, kw_only=True)
class Rewording(Proposer):
    title = "learnt rewording"

    titles: ConceptIndex  # with one term for each label
    changes: Matrix  # (C, C) what the row's concept in a phrase adds to the chance of the column's in the title

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is PHRASES

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        resources, index = training.resources, training.once(ConceptIndex.build)
        titles, label = training.once(_titles), resources.matcher.index.label
        is_coded = resources.term_uses > 0
        terms = np.flatnonzero(resources.is_usable & (np.diff(titles.terms.indptr)[label] > 0))
        frequency = index.terms[np.flatnonzero(is_coded)].sum(axis=0)
        learnt = np.argsort(-frequency, kind="stable")[: min(_MOST_CONCEPTS, np.count_nonzero(frequency))]
        phrases = index.terms[terms]
        weights = np.where(is_coded[terms], 1, _SYNONYM_WEIGHT)
        solution = _ridge(phrases[:, learnt], titles.terms[label[terms]] - phrases, weights)
        in_rows = count_pairs(learnt, np.arange(len(learnt)), (len(frequency), len(learnt)))
        return cls(resources=resources, titles=titles, changes=in_rows @ solution)

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        idf, titles = self.titles.idf, self.titles.terms
        said = self.titles.of_texts(seen.tokens)
        expected = said + said @ self.changes
        expected = kept(with_data(expected, np.minimum(expected.data, 1)), expected.data >= _LEAST_EXPECTED)
        expected.sort_indices()
        weighted = with_data(expected, expected.data * np.sqrt(idf[expected.indices]))
        expected_weight = weighted.power(2).sum(axis=1)
        cosines = unit_rows(weighted) @ self.titles.unit_terms
        cosines = kept(cosines, cosines.data >= _LEAST_COSINE)
        cosines.sort_indices()

        def columns(candidates: Candidates) -> Columns:
            size, starts = len(candidates), titles.indptr[candidates.label]
            candidate, entry = runs(starts, titles.indptr[candidates.label + 1] - starts)
            concept = titles.indices[entry]
            chance = values_at(expected, candidates.text[candidate], concept)
            shared = np.bincount(candidate, chance * idf[concept], size)
            of_title = np.maximum(np.bincount(candidate, idf[concept], size), 1e-6)
            of_text = np.maximum(expected_weight[candidates.text], 1e-6)
            found = {
                "reworded": shared / np.sqrt(of_title * of_text),
                "reworded_share": shared / of_title,
                "reworded_left_over": of_text - np.bincount(candidate, chance**2 * idf[concept], size),
                "reworded_gap": group_max(candidate, (1 - chance) * idf[concept], size),
                "reworded_gaps": np.bincount(candidate, 1 - chance, size),
            }
            return found | candidates.standing("reworded", found["reworded"])

        return Opinion(columns=columns, proposals=[best_keys(cosines, _PROPOSED)])

    def save(self, folder: Path) -> None:
        self.titles.save(folder)
        write_arrays(folder / "changes.safetensors", {"changes": self.changes})

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        changes = read_arrays(folder / "changes.safetensors")["changes"]
        return cls(resources=resources, titles=ConceptIndex.load(folder), changes=changes)


def _titles(training: TrainingSet) -> ConceptIndex:
    index = training.once(ConceptIndex.build)
    return ConceptIndex(index.parts, index.names, index.of_titles(training.resources), index.idf)


def _ridge(inputs: Matrix, outputs: Matrix, weights: np.ndarray) -> Matrix:
    """The weighted least-squares map from inputs to outputs, without its smallest entries."""
    weighted = inputs.multiply(weights[:, None].astype(np.float32)).T.tocsr()
    gram = (weighted @ inputs).toarray() + _PENALTY * np.eye(inputs.shape[1], dtype=np.float32)
    solution = ((weighted @ outputs).T @ np.linalg.inv(gram)).T
    return Matrix(np.where(np.abs(solution) >= _SMALLEST_CHANGE, solution, 0), dtype=np.float32)
