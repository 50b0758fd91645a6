"""Where each code's query and output vector come from, and how a level hands them to the next.

Shapes: L codes at the current level, N nodes in the label tree, V words, E word dimensions.
Queries are as wide as the keys, K, and output vectors as the values, D.
"""

from typing import ClassVar

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from hicu.hierarchy.label_tree import LabelTree
from hicu.scorers.network.curriculum import Level

_OFFSET_GAIN = 0.3  # offsets learn more slowly than the shared weights, which keeps rare codes near their titles


class CodeVectors(nn.Module):
    """Gives the queries and output vectors, (L, K) and (L, D), of the level that it last entered."""

    uses_host: ClassVar[bool] = False  # in a step of training, which no CUDA graph can then hold

    def enter(self, level: Level) -> None:
        raise NotImplementedError

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """`words` is the table of word vectors, (V, E)."""
        raise NotImplementedError


def handed_over(old: Tensor, level: Level) -> nn.Parameter:
    """A free vector for each code of a level, which starts as a copy of its parent's."""
    if level.parents is None:
        return nn.Parameter(nn.init.xavier_uniform_(torch.empty(len(level.nodes), old.shape[1])))
    return nn.Parameter(old.detach()[level.parents])


class FreeVectors(CodeVectors):
    """The paper's decoder: two free vectors for each code. In PLM-CA, all codes share one output vector."""

    def __init__(self, keys: int, values: int, *, share_output: bool = False) -> None:
        super().__init__()
        self.share_output = share_output
        self.queries = nn.Parameter(torch.empty(0, keys))
        self.outputs = nn.Parameter(torch.randn(int(share_output), values) * values**-0.5)

    def enter(self, level: Level) -> None:
        self.queries = handed_over(self.queries, level)
        if not self.share_output:
            self.outputs = handed_over(self.outputs, level)

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        return self.queries, self.outputs.expand(len(self.queries), -1)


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

    def any_of(self, targets: Tensor) -> Tensor:
        """For a matrix of ones: which bags have one of each note's codes."""
        return self(targets.T.contiguous()).T.clamp(max=1)


class TitleVectors(CodeVectors):
    """Each code's vectors are its title's words, projected, plus a small offset for each node on its path.

    The words' vectors are those that the encoder reads, so a code attends to its own words before it has any example.
    A child inherits through the offsets of its ancestors, and siblings stay tied by them.
    """

    def __init__(
        self, tree: LabelTree, titles: sparse.csr_array, dimensions: int, keys: int, values: int, gain: float
    ) -> None:
        """`titles` weighs the words of each node's title and synonyms, (N, V). `gain` scales their vector."""
        super().__init__()
        self._titles, self._paths, self._gain, self._widths = titles, tree.lineage, gain, [keys, values]
        self.project = nn.Linear(dimensions, keys + values)
        self.offsets = nn.Parameter(torch.zeros(len(tree), keys + values))
        with torch.no_grad():
            self.project.weight.copy_(torch.cat([torch.eye(width, dimensions) for width in self._widths]))
            self.project.bias.zero_()

    def enter(self, level: Level) -> None:
        self.title_words, self.path_nodes = Bags(self._titles[level.nodes]), Bags(self._paths[level.nodes])

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        titles = functional.normalize(self.title_words(words))
        both = self._gain * self.project(titles) + _OFFSET_GAIN * self.path_nodes(self.offsets)
        queries, outputs = both.split(self._widths, dim=1)
        return queries, outputs


class Correction(nn.Module):
    """Mixes each code's Poincaré point into its query: HiCuA adds it, HiCuC concatenates and projects.

    It starts by changing nothing, and each level's projection starts from that of the level before.
    """

    points: Tensor
    all_points: Tensor

    def __init__(self, points: Tensor, width: int, *, concatenate: bool) -> None:
        """`points` has a row for each node of the label tree."""
        super().__init__()
        self.concatenate = concatenate
        self.register_buffer("all_points", points, persistent=False)
        self.project = nn.Linear(points.shape[1] + (width if concatenate else 0), width)
        with torch.no_grad():
            self.project.weight.copy_(torch.eye(*self.project.weight.shape) * concatenate)
            self.project.bias.zero_()

    def enter(self, level: Level) -> None:
        self.register_buffer("points", self.all_points[level.nodes], persistent=False)

    def forward(self, queries: Tensor) -> Tensor:
        if self.concatenate:
            return self.project(torch.cat([queries, self.points], dim=1))
        return queries + self.project(self.points)
