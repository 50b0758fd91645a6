"""Run LightGBM's trees with NumPy, which spares a model that only predicts the second that LightGBM takes to import.

Candidates go through the trees together, each as one bit of a row. A split is such a row, with the bits set of the
candidates that go right, and so is each node, with those that reach it. A level of all the trees is then two steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_LEAF_BITS = 5
MOST_LEAVES = 2**_LEAF_BITS
_WORD = 64  # bits
_AT_ONCE = 128 * _WORD  # candidates: few enough to stay in the processor's cache
_LEAVES_WITH_BIT = [np.flatnonzero(np.arange(MOST_LEAVES) >> bit & 1) for bit in range(_LEAF_BITS)]


class Tree(NamedTuple):
    """Each split's feature, threshold and children, then the leaves' values. A child is a split, or ~ a leaf."""

    features: list[int]
    thresholds: list[float]
    lefts: list[int]
    rights: list[int]
    values: list[float]


def parse_trees(text: str) -> list[Tree]:
    """From LightGBM's text of a model that was trained with no missing values and no categories."""
    blocks = text.partition("end of trees")[0].split("\nTree=")[1:]
    return [_parse_tree(dict(line.split("=") for line in block.splitlines()[1:] if line)) for block in blocks]


def _parse_tree(fields: dict[str, str]) -> Tree:
    features, lefts, rights = (
        list(map(int, fields[name].split())) for name in ("split_feature", "left_child", "right_child")
    )
    thresholds, values = (list(map(float, fields[name].split())) for name in ("threshold", "leaf_value"))
    return Tree(features, thresholds, lefts, rights, values)


class Forest:
    """Its nodes are numbered with every tree's leaves first, and then the splits."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._values = np.array([one.values + [0.0] * (MOST_LEAVES - len(one.values)) for one in trees]).ravel()
        self._first_leaf = MOST_LEAVES * np.arange(len(trees))
        splits = np.array([len(one.features) for one in trees])
        first_split = len(self._values) + np.cumsum(splits) - splits
        self._roots = np.where(splits > 0, first_split, self._first_leaf)
        self._nodes = len(self._values) + splits.sum()

        def numbered(children: list[int]) -> np.ndarray:
            child = np.array(children, np.int64)
            return np.where(child < 0, self._first_leaf.repeat(splits) + ~child, first_split.repeat(splits) + child)

        left = numbered([child for one in trees for child in one.lefts])
        right = numbered([child for one in trees for child in one.rights])
        feature = np.array([number for one in trees for number in one.features], np.int64)
        threshold = _rounded_down(np.array([value for one in trees for value in one.thresholds]))
        # Many splits ask the same question of a feature.
        _, asker, question = np.unique(feature << 32 | threshold.view(np.uint32), True, True)
        self._thresholds = threshold[asker, None]
        asked, starts, counts = np.unique(feature[asker], return_index=True, return_counts=True)
        self._questions = list(
            zip(asked.tolist(), map(slice, starts.tolist(), (starts + counts).tolist()), strict=True)
        )

        self._levels = []
        nodes = self._roots
        while len(nodes := nodes[nodes >= len(self._values)]):
            split = nodes - len(self._values)
            self._levels.append((nodes, question[split], left[split], right[split]))
            nodes = np.append(left[split], right[split])

    def margins(self, features: np.ndarray) -> np.ndarray:
        """The sum of the trees for each column of `features`, which is 32-bit floats of features by candidates."""
        margins = np.empty(features.shape[1])
        for start in range(0, len(margins), _AT_ONCE):
            part = features[:, start : start + _AT_ONCE]
            leaves = self._leaves(self._answers(part))[:, : part.shape[1]]
            margins[start : start + _AT_ONCE] = self._values.take(self._first_leaf[:, None] + leaves).sum(axis=0)
        return margins

    def _answers(self, features: np.ndarray) -> np.ndarray:
        """For each question, the candidates that go right."""
        size = features.shape[1]
        answers = np.zeros((len(self._thresholds), -(-size // _WORD)), np.uint64)
        as_bytes = answers.view(np.uint8)[:, : -(-size // 8)]
        for feature, questions in self._questions:
            as_bytes[questions] = np.packbits(features[feature] > self._thresholds[questions], axis=1)
        return answers

    def _leaves(self, answers: np.ndarray) -> np.ndarray:
        """Trees by candidates: the number of the leaf that each ends in."""
        reach = np.zeros((self._nodes, answers.shape[1]), np.uint64)
        reach[self._roots] = ~np.uint64(0)
        for nodes, questions, left, right in self._levels:
            here = reach.take(nodes, axis=0)
            going_right = here & answers.take(questions, axis=0)
            reach[right] = going_right
            reach[left] = here ^ going_right
        by_tree = reach[: len(self._values)].reshape(len(self._roots), MOST_LEAVES, -1)
        leaves = np.zeros((len(self._roots), answers.shape[1] * _WORD), np.uint8)
        for bit, with_bit in enumerate(_LEAVES_WITH_BIT):
            has_bit = np.bitwise_or.reduce(by_tree.take(with_bit, axis=1), axis=1)
            leaves |= np.unpackbits(has_bit.view(np.uint8), axis=1) * np.uint8(1 << bit)
        return leaves


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """As 32-bit floats that any 32-bit value compares with in the same way."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
