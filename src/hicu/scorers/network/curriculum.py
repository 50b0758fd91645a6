"""The levels that HiCu trains through: nested cuts of the label tree that end on the labels."""

from dataclasses import dataclass

import numpy as np

from hicu.hierarchy.label_tree import LabelTree
from hicu.utils.sparse import Matrix, with_data

_LEAST_GROWTH = 1.1


@dataclass(frozen=True)
class Level:
    """The nodes of one cut, which are the network's outputs while it trains there."""

    nodes: np.ndarray
    parents: np.ndarray | None  # each node's position in the level before
    cover: Matrix  # (labels, nodes): 1 at the node that stands for each label

    def relabel(self, truth: Matrix) -> Matrix:
        lifted = (truth @ self.cover).tocsr()
        return with_data(lifted, np.ones_like(lifted.data))


def plan_levels(tree: LabelTree, most: int) -> list[Level]:
    """At most `most` levels. One is skipped if the next is hardly larger, and of too many, the least distinct go."""
    cuts = [tree.leaf]
    for depth in range(tree.depth.max(), 0, -1):
        cut = tree.level(depth)
        if len(cut) > 1 and len(cuts[0]) >= _LEAST_GROWTH * len(cut):
            cuts.insert(0, cut)
    while len(cuts) > most:
        sizes = np.array([len(cut) for cut in cuts])
        del cuts[int((sizes[1:] / sizes[:-1]).argmin())]
    return [
        Level(cut, tree.placed(cut, cuts[number - 1]) if number else None, tree.lineage[tree.leaf][:, cut])
        for number, cut in enumerate(cuts)
    ]
