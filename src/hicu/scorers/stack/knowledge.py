"""Everything that the stack learns from labels, apart from the ranker. It is fitted anew for each fold.

Shapes: N texts, F features, M terms, L labels, K labels that have an example.
"""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from hicu.io.storage import read_arrays, write_arrays
from hicu.scorers.linear.svc import fit_svc
from hicu.scorers.stack.observing import Summary, is_pair
from hicu.scorers.stack.plan import Plan
from hicu.utils.sparse import Matrix, best, kept, positions, row_of_entries, unit_rows, with_data

_ASSOCIATES = 60  # features kept for each label
_NEIGHBOUR_WORDS = 100  # the most telling words of a text, by which neighbours are found
_NEIGHBOURS = 80


@dataclass(frozen=True)
class Knowledge:
    texts: np.ndarray  # () how many the records below were counted on
    examples: np.ndarray  # (L,) the share of texts that have each label
    term_uses: np.ndarray  # (M,) how often coders wrote or marked each term
    term_record: np.ndarray  # (2, M) how often a term was there, and how often its code was then right
    label_record: np.ndarray  # (4, L) the same for a label's strong matches, then its weak ones
    features: np.ndarray  # (F,) the hashes that are known, in order
    rarity: np.ndarray  # (F,)
    association: Matrix  # (F, L) how surely a feature alone gives a label
    linear_labels: np.ndarray
    linear_weights: Matrix
    linear_bias: np.ndarray
    neighbour_words: Matrix  # (F, N)
    neighbour_labels: Matrix  # (N, L)

    @classmethod
    def fit(
        cls,
        seen: Summary,
        truth: Matrix,
        examples: np.ndarray,
        term_uses: np.ndarray,
        term_label: np.ndarray,
        plan: Plan,
    ) -> "Knowledge":
        texts, labels = truth.shape
        right = truth[row_of_entries(seen.terms), term_label[seen.terms.indices]] if seen.terms.nnz else np.zeros(0)
        term_record = [np.bincount(seen.terms.indices, weights, len(term_label)) for weights in (None, right)]
        label_record = [part.sum(axis=0) for own in (seen.strong, seen.weak) for part in (own, own.multiply(truth))]
        features, frequency = np.unique(seen.bag.indices, return_counts=True)
        features, frequency = (array[frequency >= 1 + (texts > 50)] for array in (features, frequency))
        rarity = (1 + np.log((1 + texts) / (1 + frequency))).astype(np.float32)
        bag = known_features(seen.bag, features)
        vectors = weighted(bag, features, rarity)
        counts = truth.sum(axis=0)
        common = np.sort(np.argsort(-counts, kind="stable")[: min(plan.linear_labels, np.count_nonzero(counts >= 3))])
        weights, bias = Matrix((len(features), len(common)), dtype=np.float32), np.zeros(len(common), np.float32)
        if len(common) and vectors.nnz:
            weights, bias = fit_svc(vectors, truth[:, common], 1.0, plan.seed)[:2]
        neighbours = slice(None if plan.neighbours else 0)
        return cls(
            np.array(texts),
            examples.astype(np.float32),
            term_uses.astype(np.float32),
            np.array(term_record, np.float32),
            np.array(label_record, np.float32).reshape(4, labels),
            features,
            rarity,
            _association(bag.sign(), truth, frequency),
            common,
            weights,
            bias,
            unit_rows(best(vectors[neighbours], _NEIGHBOUR_WORDS)).T.tocsr(),
            truth[neighbours],
        )

    def votes(self, bag: Matrix) -> dict[str, Matrix]:
        """Each learnt member's opinion of the labels, for a batch of texts."""
        bag = known_features(bag, self.features)
        present, vectors = bag.sign(), weighted(bag, self.features, self.rarity)
        # A high power makes a sum behave as a maximum.
        votes = {
            "association": (present @ self.association.power(6)).power(1 / 6),
            "associations": present @ self.association.power(2),
        }
        margins = (vectors @ self.linear_weights).toarray() + self.linear_bias
        columns = (np.tile(self.linear_labels, len(margins)), np.arange(len(margins) + 1) * len(self.linear_labels))
        votes["linear"] = Matrix((np.exp(margins).ravel(), *columns), shape=votes["association"].shape)
        likeness = unit_rows(best(vectors, _NEIGHBOUR_WORDS)) @ self.neighbour_words
        likeness.sort_indices()
        nearest = best(likeness, _NEIGHBOURS)
        votes["neighbours"] = unit_rows(best(nearest, _NEIGHBOURS // 4)).power(2) @ self.neighbour_labels
        votes["wider_neighbours"] = unit_rows(nearest).power(2) @ self.neighbour_labels
        for matrix in votes.values():
            matrix.sort_indices()
        return votes

    def pull(self, features: np.ndarray, labels: list[int]) -> np.ndarray:
        """(features, labels): how much each hashed feature speaks for each label."""
        at = positions(self.features, features)
        known = np.flatnonzero(at >= 0)
        pull = np.zeros((len(features), len(labels)), np.float32)
        pull[known] = self.association[at[known]][:, labels].toarray()
        return pull

    def save(self, folder: Path) -> None:
        write_arrays(
            folder / "knowledge.safetensors", {field.name: getattr(self, field.name) for field in fields(self)}
        )

    @classmethod
    def load(cls, folder: Path) -> "Knowledge":
        return cls(**read_arrays(folder / "knowledge.safetensors"))


def known_features(bag: Matrix, features: np.ndarray) -> Matrix:
    """A bag with a column for each of the features, in place of its hashes."""
    at = positions(features, bag.indices)
    known = kept(Matrix((bag.data, at, bag.indptr), shape=bag.shape), at >= 0)
    return Matrix((known.data, known.indices, known.indptr), shape=(bag.shape[0], len(features)))


def weighted(bag: Matrix, features: np.ndarray, rarity: np.ndarray) -> Matrix:
    """TF-IDF without the pairs of words, which would triple a linear model's cost."""
    single = kept(bag, ~is_pair(features[bag.indices]))
    return unit_rows(with_data(single, (1 + np.log(single.data)) * rarity[single.indices]))


def _association(present: Matrix, truth: Matrix, frequency: np.ndarray) -> Matrix:
    """The geometric mean of how often a feature brings the label, beyond chance, and the label the feature."""
    together = (truth.T @ present).tocsr()
    together.sort_indices()
    examples = truth.sum(axis=0)[row_of_entries(together)]
    precision = together.data / (frequency[together.indices] + 2) - examples / truth.shape[0]
    strength = np.maximum(precision, 0) ** 0.75 * (together.data / (examples + 1)) ** 0.25
    return best(kept(with_data(together, strength.astype(np.float32)), strength > 0.05), _ASSOCIATES).T.tocsr()
