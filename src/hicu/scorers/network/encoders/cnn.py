"""Encoders of one convolution."""

import torch
from torch import Tensor, nn

from hicu.scorers.network.encoders.base import PackedEncoder, Sizes
from hicu.scorers.network.packing import Packed


class Cnn(PackedEncoder):
    """The convolution stands beside a skip connection, so that a state keeps its own word and adds its neighbours."""

    gap = 2
    needs_lengths = False

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width = sizes.dimensions
        self.convolution = nn.Conv1d(sizes.dimensions, sizes.dimensions, 5)

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        return vectors + torch.tanh(batch.convolve(self.convolution, batch.spread(vectors)))


class Caml(PackedEncoder):
    """Mullenbach et al. 2018."""

    gap = 5
    needs_lengths = False

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width = sizes.hidden
        self.convolution = nn.Conv1d(sizes.dimensions, sizes.hidden, 10)
        nn.init.xavier_uniform_(self.convolution.weight)

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        return torch.tanh(batch.convolve(self.convolution, batch.spread(vectors)))
