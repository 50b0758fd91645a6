"""The fixed cuts, the neighbours of a cut, and the paper's greedy search among them."""

from collections.abc import Callable

import numpy as np

from hicu.hierarchy.label_tree import LabelTree
from hicu.utils.sparse import Matrix


def highest(tree: LabelTree, stops: np.ndarray) -> np.ndarray:
    """The cut that ends each path at its first node marked in `stops`, or else at its leaf."""
    stops = stops | tree.is_leaf
    return np.flatnonzero(stops & (tree.lineage @ stops.astype(np.float32) == 1))


def top_cut(tree: LabelTree) -> np.ndarray:
    """The coarsest cut that says anything: a sole root alone would score perfectly and tell nothing."""
    return highest(tree, np.arange(len(tree)) != tree.sole_root)


def min_count_cut(tree: LabelTree, truth: Matrix, least: int) -> np.ndarray:
    """A parent with fewer than `least` examples beneath it replaces its leaves."""
    examples = (truth @ tree.lineage[tree.leaf]).sign().sum(axis=0)
    return highest(tree, np.isin(np.arange(len(tree)), tree.parent[tree.leaf]) & (examples < least))


def moves(tree: LabelTree, cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that can expand into their children, and those whose children can all collapse into them."""
    on_cut, every = (np.bincount(above + 1, minlength=len(tree) + 1)[1:] for above in (tree.parent[cut], tree.parent))
    whole = np.flatnonzero((on_cut == every) & (every > 0))
    return cut[~tree.is_leaf[cut]], whole[whole != tree.sole_root]


def moved(tree: LabelTree, cut: np.ndarray, node: int) -> np.ndarray:
    """The neighbour in which a node has expanded, if it was on the cut, or else collapsed."""
    return np.setxor1d(cut, [node, *tree.children[node]], assume_unique=True)


def greedy(tree: LabelTree, start: np.ndarray, value: Callable[[np.ndarray], float], tolerance: float) -> np.ndarray:
    """Take the best neighbour until none gains more than the tolerance. No cut is valued twice."""
    cut, current = np.sort(start), value(start)
    seen = {cut.tobytes()}  # a cut that was passed over was no better than the one taken, so it cannot win later
    while True:
        best, best_value = cut, current
        for node in np.concatenate(moves(tree, cut)).tolist():
            neighbour = moved(tree, cut, node)
            if neighbour.tobytes() not in seen:
                seen.add(neighbour.tobytes())
                if (worth := value(neighbour)) > best_value:
                    best, best_value = neighbour, worth
        if best_value - current <= tolerance:
            return cut
        cut, current = best, best_value
