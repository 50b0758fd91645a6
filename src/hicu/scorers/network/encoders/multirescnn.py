"""MultiResCNN (Li and Yu 2020): six filter widths, each followed by a residual block."""

import torch
from torch import Tensor, nn

from hicu.scorers.network.encoders.base import PackedEncoder, Sizes
from hicu.scorers.network.encoders.norm import TokenNorm
from hicu.scorers.network.packing import Packed

KERNELS = (3, 5, 9, 15, 19, 25)


class Branch(nn.Module):
    def __init__(self, dimensions: int, channels: int, kernel: int) -> None:
        super().__init__()
        self.entry = nn.Conv1d(dimensions, dimensions, kernel)
        self.first = nn.Conv1d(dimensions, channels, kernel, bias=False)
        self.second = nn.Conv1d(channels, channels, kernel, bias=False)
        self.shortcut = nn.Linear(dimensions, channels, bias=False)
        self.first_norm, self.second_norm, self.shortcut_norm = (TokenNorm(channels) for _ in range(3))
        nn.init.xavier_uniform_(self.entry.weight)

    def forward(self, spread: Tensor, batch: Packed) -> Tensor:
        entered = batch.convolve(self.entry, spread).tanh_()
        inner = self.first_norm.after_convolution(self.first, batch.spread(entered), batch).tanh_()
        residual = self.second_norm.after_convolution(self.second, batch.spread(inner), batch)
        return (residual + self.shortcut_norm.after_linear(self.shortcut, entered)).tanh_()


class MultiResCnn(PackedEncoder):
    gap = max(KERNELS) // 2
    needs_lengths = False

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width = sizes.hidden * len(KERNELS)
        self.branches = nn.ModuleList(Branch(sizes.dimensions, sizes.hidden, kernel) for kernel in KERNELS)
        self.dropout = nn.Dropout(sizes.dropout)

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        spread = batch.spread(vectors)
        return self.dropout(torch.cat([branch(spread, batch) for branch in self.branches], dim=1))
