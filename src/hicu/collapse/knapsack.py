"""The cut with the most value among those whose whole-number sizes reach a total: a knapsack over the tree."""

import numpy as np

from hicu.hierarchy.label_tree import LabelTree


class Knapsack:
    """Each subtree has a table of its best value at each size, counted from the least size that it can have."""

    def __init__(self, tree: LabelTree, values: np.ndarray, sizes: np.ndarray) -> None:
        self._tree, self._sizes = tree, sizes.astype(np.int64).tolist()
        self._least = [*self._sizes, 0]  # the last entry, here and below, is the forest above the top nodes
        self._least_expanded = [0] * (len(tree) + 1)
        self._stops = [False] * (len(tree) + 1)  # whether the node itself beats its children at its own size
        self._shares: list[np.ndarray | None] = [None] * len(tree)  # a child's part of each size of a merged table
        tables: dict[int, np.ndarray] = {}
        for node in [*range(len(tree) - 1, -1, -1), -1]:
            if node >= 0 and tree.is_leaf[node]:
                tables[node] = values[node : node + 1].astype(np.float64)
                continue
            table = np.zeros(1)
            for child in tree.children[node]:
                table, self._shares[child] = _merged(table, tables.pop(child))
            least = self._least_expanded[node] = sum(self._least[child] for child in tree.children[node])
            if node not in (-1, tree.sole_root):
                node_sizes = self._sizes[node]
                room = (max(least - node_sizes, 0), max(node_sizes - least - len(table) + 1, 0))
                table, least = np.pad(table, room, constant_values=-np.inf), min(least, node_sizes)
                self._stops[node] = values[node] > table[node_sizes - least]
                table[node_sizes - least] = max(values[node], table[node_sizes - least])
            tables[node], self._least[node] = table, least
        self._table = tables[-1]

    def best(self, total: int) -> np.ndarray | None:
        """None if no cut is large enough."""
        first = max(total - self._least[-1], 0)
        if not np.isfinite(self._table[first:]).any():
            return None
        cut, waiting = [], [(-1, self._least[-1] + first + int(self._table[first:].argmax()))]
        while waiting:
            node, size = waiting.pop()
            if node >= 0 and (self._tree.is_leaf[node] or (self._stops[node] and size == self._sizes[node])):
                cut.append(node)
                continue
            spare = size - self._least_expanded[node]
            for child in reversed(self._tree.children[node]):
                shares = self._shares[child]
                share = 0 if shares is None else int(shares[spare])
                waiting.append((child, self._least[child] + share))
                spare -= share
        return np.sort(cut)


def _merged(table: np.ndarray, child: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The best sum at each size, and the child's part of that size."""
    if len(child) == 1:
        return table + child[0], None
    best = np.full(len(table) + len(child) - 1, -np.inf)
    shares = np.zeros(len(best), np.int32)
    short, long = (child, table) if len(child) <= len(table) else (table, child)
    for position in np.flatnonzero(np.isfinite(short)).tolist():
        better = np.flatnonzero(long + short[position] > best[position : position + len(long)])
        best[position + better] = long[better] + short[position]
        shares[position + better] = position if short is child else better
    return best, shares
