"""Run LightGBM's trees with NumPy, which spares a model that only predicts the second that LightGBM takes to import.

The method is QuickScorer's (Lucchese et al., 2015). A tree's leaves are the bits of a word, from left to right. A split
that sends a row to the right clears the bits of its left side, and the row ends in the first leaf that is left. So each
feature has a table, from how many of its thresholds a value exceeds to the bits that are left of each tree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MOST_LEAVES = 32
_ALL_LEAVES = np.uint32(2**MOST_LEAVES - 1)
_CELLS_AT_ONCE = 60_000  # rows x trees: few enough to stay in the processor's cache


class Tree(NamedTuple):
    """Each split's feature, threshold and the leaves of its left side; then the leaves' values, from left to right."""

    features: list[int]
    thresholds: list[float]
    left_leaves: list[int]
    values: list[float]


def parse_trees(text: str) -> list[Tree]:
    """From LightGBM's text of a model that was trained with no missing values and no categories."""
    blocks = text.partition("end of trees")[0].split("\nTree=")[1:]
    return [_parse_tree(dict(line.split("=") for line in block.splitlines()[1:] if line)) for block in blocks]


def _parse_tree(fields: dict[str, str]) -> Tree:
    features, lefts, rights = (
        list(map(int, fields[name].split())) for name in ("split_feature", "left_child", "right_child")
    )
    leaf_values = list(map(float, fields["leaf_value"].split()))
    left_leaves = [0] * len(features)
    values: list[float] = []

    def leaves_under(node: int) -> int:
        if node < 0:  # the complement of a leaf's number
            values.append(leaf_values[~node])
            return 1 << len(values) - 1
        left_leaves[node] = leaves_under(lefts[node])
        return left_leaves[node] | leaves_under(rights[node])

    leaves_under(0 if features else ~0)
    return Tree(features, list(map(float, fields["threshold"].split())), left_leaves, values)


class Forest:
    def __init__(self, trees: Sequence[Tree]) -> None:
        tree = np.repeat(np.arange(len(trees)), [len(one.features) for one in trees])
        feature = np.array([number for one in trees for number in one.features], np.int64)
        threshold = _rounded_down(np.array([value for one in trees for value in one.thresholds]))
        survivors = ~np.array([leaves for one in trees for leaves in one.left_leaves], np.uint32)
        self._tables = []
        for number in np.unique(feature).tolist():
            splits = np.flatnonzero(feature == number)
            thresholds, place = np.unique(threshold[splits], return_inverse=True)
            table = np.full((len(thresholds) + 1, len(trees)), _ALL_LEAVES)
            np.bitwise_and.at(table, (place + 1, tree[splits]), survivors[splits])
            self._tables.append((number, thresholds, np.bitwise_and.accumulate(table)))
        self._values = np.array([one.values + [0.0] * (MOST_LEAVES - len(one.values)) for one in trees]).ravel()
        self._first_leaf = MOST_LEAVES * np.arange(len(trees))

    def margins(self, features: np.ndarray) -> np.ndarray:
        """The sum of the trees for each column of `features`, which is 32-bit floats of features by candidates."""
        size, trees = features.shape[1], len(self._first_leaf)
        exceeded = [thresholds.searchsorted(features[number]) for number, thresholds, _ in self._tables]
        margins = np.empty(size)
        step = _CELLS_AT_ONCE // trees + 1
        for start in range(0, size, step):
            left = np.full((min(step, size - start), trees), _ALL_LEAVES)
            for places, (_, _, table) in zip(exceeded, self._tables, strict=True):
                left &= table.take(places[start : start + step], axis=0)
            leaf = np.bitwise_count((left - 1) & ~left)  # the zeros below the lowest bit
            margins[start : start + step] = self._values.take(self._first_leaf + leaf).sum(axis=1)
        return margins


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """As 32-bit floats that any 32-bit value compares with in the same way."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
