"""Where each code's query and output vector come from, and how a level hands them to the next.

Shapes: L codes at the current level, N nodes in the label tree, V words, E word dimensions, D features.
"""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from hicu.hierarchy.label_tree import LabelTree
from hicu.scorers.network.curriculum import Level

_OFFSET_GAIN = 0.3  # offsets learn more slowly than the shared weights, which keeps rare codes near their titles


class CodeVectors(nn.Module):
    """Gives the queries and output vectors, each (L, D), of the level that it last entered."""

    def enter(self, level: Level) -> None:
        raise NotImplementedError

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """`words` is the table of word vectors, (V, E)."""
        raise NotImplementedError


class FreeVectors(CodeVectors):
    """The paper's decoder: two free vectors for each code, which start as copies of its parent's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.empty(0, width))
        self.outputs = nn.Parameter(torch.empty(0, width))

    def enter(self, level: Level) -> None:
        def start(old: Tensor) -> nn.Parameter:
            if level.parents is None:
                return nn.Parameter(nn.init.xavier_uniform_(old.new_empty(len(level.nodes), old.shape[1])))
            return nn.Parameter(old.detach()[level.parents])

        self.queries, self.outputs = start(self.queries), start(self.outputs)

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        return self.queries, self.outputs


class Bags(nn.Module):
    """A fixed sparse matrix that sums rows of a table."""

    columns: Tensor
    starts: Tensor
    weights: Tensor

    def __init__(self, matrix: sparse.csr_array) -> None:
        super().__init__()
        self.register_buffer("columns", torch.from_numpy(matrix.indices.astype(np.int64)), persistent=False)
        self.register_buffer("starts", torch.from_numpy(matrix.indptr[:-1].astype(np.int64)), persistent=False)
        self.register_buffer("weights", torch.from_numpy(matrix.data.astype(np.float32)), persistent=False)

    def forward(self, table: Tensor) -> Tensor:
        return functional.embedding_bag(self.columns, table, self.starts, mode="sum", per_sample_weights=self.weights)


class TitleVectors(CodeVectors):
    """Each code's vectors are its title's words, projected, plus a small offset for each node on its path.

    The words' vectors are those that the encoder reads, so a code attends to its own words before it has any example.
    A child inherits through the offsets of its ancestors, and siblings stay tied by them.
    """

    def __init__(self, tree: LabelTree, titles: sparse.csr_array, dimensions: int, width: int, gain: float) -> None:
        """`titles` weighs the words of each node's title and synonyms, (N, V). `gain` scales their vector."""
        super().__init__()
        self._titles, self._paths, self._gain = titles, tree.lineage, gain
        self.project = nn.Linear(dimensions, 2 * width)
        self.offsets = nn.Parameter(torch.zeros(len(tree), 2 * width))
        with torch.no_grad():
            self.project.weight.copy_(torch.eye(width, dimensions).repeat(2, 1))
            self.project.bias.zero_()

    def enter(self, level: Level) -> None:
        self.title_words, self.path_nodes = Bags(self._titles[level.nodes]), Bags(self._paths[level.nodes])

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        titles = functional.normalize(self.title_words(words))
        both = self._gain * self.project(titles) + _OFFSET_GAIN * self.path_nodes(self.offsets)
        queries, outputs = both.chunk(2, dim=1)
        return queries, outputs


class Correction(nn.Module):
    """Mixes each code's Poincaré point into its query: HiCuA adds it, HiCuC concatenates and projects.

    It starts by changing nothing, and each level's projection starts from that of the level before.
    """

    points: Tensor

    def __init__(self, points: Tensor, width: int, *, concatenate: bool) -> None:
        """`points` has a row for each node of the label tree."""
        super().__init__()
        self._all_points, self.concatenate = points, concatenate
        self.project = nn.Linear(points.shape[1] + (width if concatenate else 0), width)
        with torch.no_grad():
            self.project.weight.copy_(torch.eye(*self.project.weight.shape) * concatenate)
            self.project.bias.zero_()

    def enter(self, level: Level) -> None:
        self.register_buffer("points", self._all_points[level.nodes], persistent=False)

    def forward(self, queries: Tensor) -> Tensor:
        if self.concatenate:
            return self.project(torch.cat([queries, self.points], dim=1))
        return queries + self.project(self.points)
