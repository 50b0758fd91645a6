"""The hashed features that training texts have, which several members count by."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hicu.scorers.stack.observation import is_pair
from hicu.utils.sparse import Matrix, kept, positions, unit_rows, with_data

_FEW_TEXTS = 50  # up to which a feature of a single text is kept


class Vectors(NamedTuple):
    """Texts by the vocabulary's features."""

    present: Matrix
    tf_idf: Matrix  # without the pairs of words, which would triple a linear model's cost


@dataclass(frozen=True)
class Vocabulary:
    hashes: np.ndarray  # in rising order
    idf: np.ndarray

    @classmethod
    def fit(cls, bag: Matrix) -> "Vocabulary":
        texts = bag.shape[0]
        hashes, frequency = np.unique(bag.indices, return_counts=True)
        frequent = frequency >= (2 if texts > _FEW_TEXTS else 1)
        idf = 1 + np.log((1 + texts) / (1 + frequency[frequent]))
        return cls(hashes[frequent], idf.astype(np.float32))

    def vectors(self, bag: Matrix) -> Vectors:
        columns = positions(self.hashes, bag.indices)
        known = kept(Matrix((bag.data, columns, bag.indptr), shape=bag.shape), columns >= 0)
        counts = Matrix((known.data, known.indices, known.indptr), shape=(bag.shape[0], len(self.hashes)))
        single = kept(counts, ~is_pair(self.hashes[counts.indices]))
        weights = (1 + np.log(single.data)) * self.idf[single.indices]
        return Vectors(counts.sign(), unit_rows(with_data(single, weights)))
