"""The words, pairs of words and matched codes that go with each code in training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Self

import numpy as np

from hicu.scorers.stack.candidates import Candidates, Columns, best_keys
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.vocabulary import Vectors
from hicu.text.tokens import Span
from hicu.utils.sparse import Matrix, best, kept, order_within, positions, row_of_entries, runs, with_data

_FEATURES_KEPT = 60  # for each label
_WEAKEST = 0.05
_PRECISION_WEIGHT = 0.75  # against recall, in a geometric mean: a code has many wordings, each of them rare
_NEARLY_MAXIMUM = 6  # the power at which a sum behaves as a maximum
_PROPOSED = 60
_REASON = "Words of this text went with this code in training."


@dataclass(frozen=True, kw_only=True)
class Associations(Proposer):
    title = "word associations"

    strength: Matrix  # features by labels: how surely a feature alone gives a label

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        """From how often a feature brings the label, beyond chance, and how often the label brings the feature."""
        present, truth = training.vectors.present, training.truth
        frequency = np.bincount(present.indices, minlength=present.shape[1])
        together = (truth.T @ present).tocsr()
        together.sort_indices()
        examples = truth.sum(axis=0)[row_of_entries(together)]
        precision = together.data / (frequency[together.indices] + 2) - examples / truth.shape[0]
        recall = together.data / (examples + 1)
        strength = np.maximum(precision, 0) ** _PRECISION_WEIGHT * recall ** (1 - _PRECISION_WEIGHT)
        strong = kept(with_data(together, strength.astype(np.float32)), strength > _WEAKEST)
        return cls(resources=training.resources, strength=best(strong, _FEATURES_KEPT).T.tocsr())

    @cached_property
    def _powers(self) -> tuple[Matrix, Matrix]:
        return self.strength.power(_NEARLY_MAXIMUM), self.strength.power(2)

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        strongest = (vectors.present @ self._powers[0]).power(1 / _NEARLY_MAXIMUM)
        summed = vectors.present @ self._powers[1]
        strongest.sort_indices()
        summed.sort_indices()

        def columns(candidates: Candidates) -> Columns:
            found = {"association": candidates.values(strongest), "associations": candidates.values(summed)}
            return found | candidates.standing("association", found["association"])

        strongest_features = cache(partial(self._strongest_features, seen))

        def evidence(row: int, labels: Sequence[int]) -> list[list[Span]]:
            """The words that went with each code most in training."""
            keys, features = strongest_features()
            wanted = [row * seen.shape[1] + label for label in labels]
            places = zip(keys.searchsorted(wanted).tolist(), wanted, strict=True)
            return [[seen.span_of(features[place])] if keys[place] == key else [] for place, key in places]

        def reasons(row: int, labels: Sequence[int]) -> list[list[str]]:
            return [[_REASON] if spans else [] for spans in evidence(row, labels)]

        proposals = [best_keys(strongest, _PROPOSED), best_keys(summed, _PROPOSED)]
        return Opinion(columns=columns, proposals=proposals, evidence=evidence, reasons=reasons)

    def _strongest_features(self, seen: Observation) -> tuple[np.ndarray, np.ndarray]:
        """The rising keys of texts and labels, closed by one above all, and the strongest feature for each."""
        numbers = positions(self.resources.vocabulary.hashes, seen.features)
        known = np.flatnonzero(numbers >= 0)
        starts = self.strength.indptr
        owner, entry = runs(starts[numbers[known]], np.diff(starts)[numbers[known]])
        keys = seen.feature_text[known[owner]] * seen.shape[1] + self.strength.indices[entry]
        order = order_within(keys, self.strength.data[entry])
        firsts = order[np.diff(keys[order], prepend=-1) != 0]
        return np.append(keys[firsts], seen.shape[0] * seen.shape[1]), known[owner[firsts]]
