"""One convolution beside a skip connection, so that a state keeps its own word and adds its neighbours."""

import torch
from torch import Tensor, nn

from hicu.scorers.network.encoders.base import Encoder
from hicu.scorers.network.packing import Packed


class Cnn(Encoder):
    def __init__(self, dimensions: int, dropout: float, kernel: int = 5) -> None:
        super().__init__()
        self.width, self.gap, self.reach = dimensions, kernel // 2, kernel // 2
        self.convolution = nn.Conv1d(dimensions, dimensions, kernel)

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        return vectors + torch.tanh(batch.convolve(self.convolution, batch.spread(vectors)))
