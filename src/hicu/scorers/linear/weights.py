"""One linear function for each of L labels, over F features."""

from typing import NamedTuple

import numpy as np

from hicu.utils.sparse import Matrix


class Weights(NamedTuple):
    """margin = features @ (own + shared[:, None] + per_mass) + bias, with only `own` as large as (F, L)."""

    own: Matrix
    bias: np.ndarray
    shared: np.ndarray
    per_mass: np.ndarray

    def margins(self, features: Matrix) -> np.ndarray:
        dense = (features @ self.own).toarray() + self.bias
        return dense + (features @ self.shared)[:, None] + features.sum(axis=1)[:, None] * self.per_mass
