"""The primary paths from the top of a hierarchy to the labels in use, as arrays.

Every label is a leaf: one that is also an ancestor gets a copy of itself as a child. Nodes are numbered with parents
first, and the numbering does not depend on the order of the hierarchy's file.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from hicu.hierarchy.surface import Entry, Surface
from hicu.hierarchy.tree import Hierarchy


class LabelTree:
    """N nodes above and including L labels.

    codes    (N,)  a code stands twice if it has a copy
    parent   (N,)  -1 for a top node
    depth    (N,)  1 for a top node; a copy has the depth of its original
    is_copy  (N,)
    leaf     (L,)  the node of each label
    """

    def __init__(self, hierarchy: Hierarchy, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self.codes: list[str] = []
        parents: list[int] = []
        depths: list[int] = []
        numbers: dict[tuple[int, str], int] = {}

        def child(parent: int, code: str, depth: int) -> int:
            if (parent, code) not in numbers:
                numbers[parent, code] = len(parents)
                self.codes.append(code)
                parents.append(parent)
                depths.append(depth)
            return numbers[parent, code]

        ends = {}
        for path in sorted(map(hierarchy.stand_ins, labels)):
            node = -1
            for depth, code in path:
                node = child(node, code, depth)
            ends[code] = node
        originals = len(parents)
        inner = set(parents)
        leaves = {label: child(node, label, depths[node]) if node in inner else node for label, node in ends.items()}
        self.leaf = np.array([leaves[label] for label in labels], dtype=np.int64)
        self.parent = np.array(parents, dtype=np.int64)
        self.depth = np.array(depths, dtype=np.int64)
        self.is_copy = np.arange(len(parents)) >= originals
        self.sole_root = numbers.get((-1, hierarchy.sole_root or ""), -1)  # -1 if the hierarchy has several tops

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def children(self) -> list[list[int]]:
        """The children of each node. The last entry, which -1 reaches, lists the top nodes."""
        children: list[list[int]] = [[] for _ in range(len(self) + 1)]
        for node, parent in enumerate(self.parent.tolist()):
            children[parent].append(node)
        return children

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return np.isin(np.arange(len(self)), self.leaf)

    @cached_property
    def lineage(self) -> sparse.csr_array:
        """(N, N): 1 where the column is the row or one of its ancestors."""
        rows = columns = np.arange(len(self))
        pairs = []
        while len(rows):
            pairs.append((rows, columns))
            above = self.parent[columns]
            rows, columns = rows[above >= 0], above[above >= 0]
        rows, columns = np.concatenate(pairs, axis=1)
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(len(self), len(self)))

    @cached_property
    def labels_beneath(self) -> np.ndarray:
        return self.lineage[self.leaf].sum(axis=0)

    def level(self, depth: int) -> np.ndarray:
        """The cut at one depth. A label that ends above it stands for itself."""
        above = np.append(self.depth, 0)[self.parent]
        return np.flatnonzero((above < depth) & ((self.depth >= depth) | self.is_leaf))

    def placed(self, nodes: np.ndarray, cut: np.ndarray) -> np.ndarray:
        """For each node, the position in `cut` of itself or its ancestor. The cut must lie at or above the nodes."""
        return self.lineage[nodes][:, cut].indices.astype(np.int64)

    def surface(self, cut: np.ndarray) -> Surface:
        """The surface made of these nodes."""
        nodes = sorted(cut.tolist(), key=lambda node: self.parent[node] if self.is_copy[node] else node)
        return Surface(Entry(self.codes[node], "self" if self.is_copy[node] else "subtree") for node in nodes)
