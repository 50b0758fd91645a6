"""One linear function for each of L labels, over F features."""

from typing import NamedTuple

import numpy as np

from hicu.utils.sparse import Matrix


class Weights(NamedTuple):
    """margin = features @ (per_label + shared[:, None] + per_mass) + bias, with only `per_label` as large as (F, L)."""

    per_label: Matrix
    bias: np.ndarray
    shared: np.ndarray
    per_mass: np.ndarray

    def margins(self, features: Matrix) -> np.ndarray:
        dense = (features @ self.per_label).toarray() + self.bias
        return dense + (features @ self.shared)[:, None] + features.sum(axis=1)[:, None] * self.per_mass
