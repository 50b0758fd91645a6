"""The search on lifted counts, which needs no refit.

It is exact when the score is additive (accuracy). Otherwise the score is a ratio of sums: the search then sweeps the
ratio's multiplier, finishes with greedy steps on the counts, and is near-optimal.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from hicu.collapse.cuts import highest, moved, moves, top_cut
from hicu.collapse.knapsack import Knapsack
from hicu.collapse.objective import DEPTH, DUE, GIVEN, HITS, LEAVES, Objective

_TINY = 1e-12
_TIE = 1e-9  # a depth weight that only breaks ties, for the deeper cut


class ExactSearch:
    def __init__(self, objective: Objective) -> None:
        self.objective, self.tree = objective, objective.tree
        steps = self.tree.depth + self.tree.is_copy
        self._rows = [np.flatnonzero(steps == step) for step in range(steps.max(), 0, -1)]

    def at_weight(self, depth_weight: float) -> np.ndarray:
        """The cut with the highest score + depth_weight * specificity."""

        def value(totals: np.ndarray) -> np.ndarray:
            return self.objective.value(totals, depth_weight + _TIE)

        worth = (depth_weight + _TIE) * self.objective.terms[:, DEPTH]
        cuts = self._linearised(lambda gains: self._best_sum(gains + worth), self._anchors)
        return self._climb(self._best_of(cuts, value), value)

    def with_leaves(self, leaves: int) -> np.ndarray:
        """The best score that keeps this many labels as they are. There must be that many."""
        terms = self.objective.terms

        def solve(gains: np.ndarray) -> np.ndarray:
            cut = Knapsack(self.tree, gains + _TIE * terms[:, DEPTH], terms[:, LEAVES]).best(leaves)
            assert cut is not None, "the cut at the labels keeps them all"
            return cut

        def value(totals: np.ndarray) -> np.ndarray:
            return np.where(totals[..., LEAVES] >= leaves, self.objective.value(totals, _TIE), -np.inf)

        near = min(self.frontier, key=lambda cut: abs(self.objective.totals(cut)[LEAVES] - leaves))
        cuts = self._linearised(solve, [self.objective.totals(near)])
        return self._climb(self._best_of([*cuts, *self.frontier], value), value)

    def with_score(self, score: float, leaves: int = 0) -> np.ndarray | None:
        """The deepest cut that reaches a score and keeps the leaves, or None if the search finds none."""
        objective = self.objective

        def value(totals: np.ndarray) -> np.ndarray:
            allowed = (objective.score(totals) >= score - _TINY) & (totals[..., LEAVES] >= leaves)
            return np.where(allowed, totals[..., DEPTH], -np.inf)

        cuts = [*self.frontier, *([self.with_leaves(leaves)] if leaves else [])]
        if objective.is_additive:
            one_hit = float(objective.score(np.append(1.0, objective.totals(self.tree.leaf)[1:])))
            knapsack = Knapsack(self.tree, objective.terms[:, DEPTH], objective.terms[:, HITS])
            if one_hit and (cut := knapsack.best(math.ceil(score / one_hit - 1e-6))) is not None:
                cuts.append(cut)
        start = self._best_of(cuts, value)
        return self._climb(start, value) if np.isfinite(value(objective.totals(start))) else None

    @cached_property
    def frontier(self) -> list[np.ndarray]:
        """Up to a dozen corners of the convex hull of score against specificity, from the best score to the labels."""
        cuts = [self.at_weight(0.0), np.sort(self.tree.leaf)]
        if np.array_equal(cuts[0], cuts[1]):
            return cuts[:1]
        straight: set[bytes] = set()
        while len(cuts) < 12:
            totals = np.array([self.objective.totals(cut) for cut in cuts])
            widths = np.diff(totals[:, DEPTH]) * [cut.tobytes() not in straight for cut in cuts[:-1]]
            widest = int(widths.argmax())
            if widths[widest] <= _TINY:
                break
            slope = max(-np.diff(self.objective.score(totals))[widest] / widths[widest], 0.0)
            between = self.at_weight(slope * (1 - 1e-6))
            if (
                totals[widest, DEPTH] + _TINY
                < self.objective.totals(between)[DEPTH]
                < totals[widest + 1, DEPTH] - _TINY
            ):
                cuts.insert(widest + 1, between)
            else:
                straight.add(cuts[widest].tobytes())
        return cuts

    @cached_property
    def _anchors(self) -> list[np.ndarray]:
        """Totals to linearise the score at: the two extreme cuts, with scores from low to high."""
        ends = [self.objective.totals(cut) for cut in (top_cut(self.tree), self.tree.leaf)]
        if self.objective.is_additive:
            return ends[:1]
        swept = (np.append(share * min(end[GIVEN], end[DUE]), end[1:]) for end in ends for share in (0.2, 0.5, 0.8, 1))
        return [*ends, *swept]

    def _linearised(self, solve: Callable[[np.ndarray], np.ndarray], anchors: list[np.ndarray]) -> list[np.ndarray]:
        """Solve for the score's tangent at each anchor, then at each solution, until the solutions repeat."""
        found: dict[bytes, np.ndarray] = {}
        for totals in anchors:
            for _ in range(1 if self.objective.is_additive else 5):
                cut = solve(self.objective.gains(totals))
                if cut.tobytes() in found:
                    break
                found[cut.tobytes()], totals = cut, self.objective.totals(cut)
        return list(found.values())

    def _best_sum(self, gains: np.ndarray) -> np.ndarray:
        """One pass up the tree: a node stays if it is worth more than the best that its children offer."""
        tree = self.tree
        offered, stays = np.zeros(len(tree) + 1), np.zeros(len(tree), bool)
        for nodes in self._rows:
            stays[nodes] = tree.is_leaf[nodes] | ((gains[nodes] > offered[nodes]) & (nodes != tree.sole_root))
            np.add.at(offered, tree.parent[nodes], np.where(stays[nodes], gains[nodes], offered[nodes]))
        return highest(tree, stays)

    def _best_of(self, cuts: list[np.ndarray], value: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return max(cuts, key=lambda cut: float(value(self.objective.totals(cut))))

    def _climb(self, cut: np.ndarray, value: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Greedy steps, with all the neighbours valued at once from the counts."""
        while True:
            totals, (expand, collapse) = self.objective.totals(cut), moves(self.tree, cut)
            values = value(
                totals + np.vstack([self.objective.expansions[expand], -self.objective.expansions[collapse]])
            )
            if not len(values) or values.max() <= value(totals) + _TINY:
                return cut
            cut = moved(self.tree, cut, int(np.append(expand, collapse)[values.argmax()]))
