"""Lift the probabilities of labels to their ancestors, and find the deepest nodes that reach a confidence.

Arrays have one entry for each pair of a text and a node that has a scored label beneath it, in order of text and node.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hicu.decisions.calibration import Curve, fit_logistic, log_odds
from hicu.hierarchy.label_tree import LabelTree
from hicu.utils.sparse import Matrix, row_of_entries, with_data


class Lifted:
    """For each pair: the sum and the maximum of the labels' probabilities beneath, and which label has that maximum."""

    def __init__(self, scores: Matrix, calibrated: np.ndarray, tree: LabelTree) -> None:
        """`calibrated` holds the probability of each entry of `scores`."""
        probabilities = with_data(scores, calibrated)
        self.tree, self.texts = tree, probabilities.shape[0]
        order = np.argsort(-probabilities.data, kind="stable")
        paths = tree.lineage[tree.leaf[probabilities.indices[order]]]
        source = order[row_of_entries(paths)]
        keys = row_of_entries(probabilities)[source].astype(np.int64) * len(tree) + paths.indices
        self.keys, first, pair = np.unique(keys, return_index=True, return_inverse=True)
        self.text, self.node = np.divmod(self.keys, len(tree))
        self.total = np.bincount(pair, probabilities.data[source])
        self.most, self.label = probabilities.data[source[first]], probabilities.indices[source[first]]
        self.score = scores.data[source[first]]  # of that label
        self.inner = ~tree.is_leaf[self.node]

    def features(self) -> np.ndarray:
        """Of the inner nodes. A node far above its best label, or above many, is right more often than that label."""
        node, tree = self.node[self.inner], self.tree
        height = np.log1p(tree.depth[tree.leaf[self.label[self.inner]]] - tree.depth[node])
        labels = np.log(tree.labels_beneath[node])
        total, most = (log_odds(np.minimum(values[self.inner], 0.999)) for values in (self.total, self.most))
        return np.stack([total, most, height, labels, height * total / 4, labels * total / 4], axis=1)


@dataclass(frozen=True)
class Ancestors:
    """The probability that an inner node is a gold code or an ancestor of one."""

    weights: list[float]
    curve: Curve

    @classmethod
    def fit(cls, lifted: Lifted, right_codes: Sequence[set[str]]) -> "Ancestors":
        """`right_codes` holds each text's gold codes with their ancestors."""
        pairs = zip(lifted.text[lifted.inner].tolist(), lifted.node[lifted.inner].tolist(), strict=True)
        right = np.array([lifted.tree.codes[node] in right_codes[text] for text, node in pairs], float)
        # A node above everything is always right, and would teach that breadth alone makes an answer sure.
        useful = lifted.node[lifted.inner] != lifted.tree.sole_root
        features, right = lifted.features()[useful], right[useful]
        weights = fit_logistic(features, right, np.eye(features.shape[1]))[:-1]
        return cls(weights.tolist(), Curve.fit(features @ weights, right))


class Confidences:
    """Each pair's probability, never below that of a descendant."""

    def __init__(self, lifted: Lifted, ancestors: Ancestors) -> None:
        self.lifted, tree = lifted, lifted.tree
        self.probability = lifted.most.astype(np.float64)
        self.probability[lifted.inner] = ancestors.curve(lifted.features() @ ancestors.weights)
        self._best_child = np.zeros(len(lifted.keys))
        parent = np.searchsorted(lifted.keys, lifted.text * len(tree) + tree.parent[lifted.node])
        steps = (tree.depth + tree.is_copy)[lifted.node]
        for step in range(steps.max(initial=0), 1, -1):
            here = steps == step
            np.maximum.at(self._best_child, parent[here], self.probability[here])
            np.maximum(self.probability, self._best_child, out=self.probability)

    def deepest(self, confidence: float) -> list[np.ndarray]:
        """For each text, best first, the pairs that reach the confidence while none of their children do."""
        lifted = self.lifted
        reached = (self.probability >= confidence) & (self._best_child < confidence)
        pairs = np.flatnonzero(reached & (lifted.node != lifted.tree.sole_root))
        pairs = pairs[np.lexsort((-self.probability[pairs], lifted.text[pairs]))]
        return np.split(pairs, np.searchsorted(lifted.text[pairs], np.arange(1, lifted.texts)))
