"""What a search maximises, C(s) = f(s) + m * w(s), from counts that add up over the nodes of a cut.

A cut is an array of nodes of the label tree.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from hicu.hierarchy.label_tree import LabelTree
from hicu.metrics.flat import Counts, ratio
from hicu.utils.sparse import Matrix

Measure = Literal["f1", "precision", "g"]
MEASURES: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "f1": lambda hits, given, due: ratio(2 * hits, given + due),
    "precision": lambda hits, given, due: ratio(hits, given),
    "g": lambda hits, given, due: ratio(hits, np.sqrt(given * due)),
}
HITS, GIVEN, DUE, DEPTH, LEAVES = range(5)


def depth_shares(tree: LabelTree, level_weights: Sequence[float] = ()) -> np.ndarray:
    """Each node's weighted depth, as a share of the sum over all labels. The last weight serves any deeper level."""
    weights = list(level_weights) or [1.0]
    depths = np.cumsum(weights + weights[-1:] * int(tree.depth.max()))[tree.depth - 1]
    return ratio(depths, depths[tree.leaf].sum())


class Answers(NamedTuple):
    """Held-out gold codes and answers, with a column for each label."""

    truth: Matrix
    given: Matrix
    outside: int = 0  # answers that are no label of the corpus, which count as wrong on every surface

    def score(self, measure: Measure) -> float:
        hits = self.truth.multiply(self.given).sum()
        return float(MEASURES[measure](hits, self.given.sum() + self.outside, self.truth.sum()))


class Objective:
    """Held-out answers at the leaves, lifted to every ancestor and counted there.

    `terms` has a row for each node and the columns HITS, GIVEN, DUE, DEPTH and LEAVES.
    """

    def __init__(
        self, tree: LabelTree, answers: Answers, measure: Measure, level_weights: Sequence[float] = ()
    ) -> None:
        self.tree, self._measure = tree, MEASURES[measure]
        lifted = ((matrix @ tree.lineage[tree.leaf]).sign() for matrix in (answers.truth, answers.given))
        self._always = np.array([0, answers.outside, 0, 0, 0])
        self.terms = np.stack([*Counts.of(*lifted), depth_shares(tree, level_weights), tree.is_leaf], axis=1)
        below = tree.parent >= 0
        self.expansions = -self.terms * ~tree.is_leaf[:, None]  # how the totals change when a node gives way
        np.add.at(self.expansions, tree.parent[below], self.terms[below])

    @property
    def is_additive(self) -> bool:
        """With one code due and one given for each text, the score is a plain sum over the cut: accuracy."""
        return not self.expansions[:, [GIVEN, DUE]].any()

    def totals(self, cut: np.ndarray) -> np.ndarray:
        return self.terms[cut].sum(axis=0) + self._always

    def score(self, totals: np.ndarray) -> np.ndarray:
        return self._measure(totals[..., HITS], totals[..., GIVEN], totals[..., DUE])

    def value(self, totals: np.ndarray, depth_weight: float) -> np.ndarray:
        return self.score(totals) + depth_weight * totals[..., DEPTH]

    def gains(self, totals: np.ndarray) -> np.ndarray:
        """What each node adds to the score, to first order near these totals. Exact if the score is additive."""
        steps = 1e-3 * np.eye(len(totals))
        near = np.maximum(totals, 0.5)
        if self.is_additive:
            return self.terms[:, HITS] * self.score(np.append(1.0, near[1:]))
        return self.terms @ ((self.score(near + steps) - self.score(near - steps)) / 2e-3)
