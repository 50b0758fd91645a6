"""MultiResCNN (Li and Yu 2020): six filter widths, each followed by a residual block.

Batch norm sees tokens only, never the gaps between notes.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hicu.scorers.network.encoders.base import Encoder
from hicu.scorers.network.packing import Packed

KERNELS = (3, 5, 9, 15, 19, 25)
CHANNELS = 50


class TokenNorm(nn.BatchNorm1d):
    """Batch norm over (T, C) that also takes a batch of one token, which has no variance of its own."""

    def forward(self, tokens: Tensor) -> Tensor:
        if len(tokens) > 1:
            return super().forward(tokens)
        return functional.batch_norm(tokens, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps)


class Branch(nn.Module):
    def __init__(self, dimensions: int, kernel: int) -> None:
        super().__init__()
        self.entry = nn.Conv1d(dimensions, dimensions, kernel)
        self.first = nn.Conv1d(dimensions, CHANNELS, kernel, bias=False)
        self.second = nn.Conv1d(CHANNELS, CHANNELS, kernel, bias=False)
        self.shortcut = nn.Linear(dimensions, CHANNELS, bias=False)
        self.first_norm, self.second_norm, self.shortcut_norm = (TokenNorm(CHANNELS) for _ in range(3))
        nn.init.xavier_uniform_(self.entry.weight)

    def forward(self, spread: Tensor, batch: Packed) -> Tensor:
        entered = torch.tanh(batch.convolve(self.entry, spread))
        inner = torch.tanh(self.first_norm(batch.convolve(self.first, batch.spread(entered))))
        residual = self.second_norm(batch.convolve(self.second, batch.spread(inner)))
        return torch.tanh(residual + self.shortcut_norm(self.shortcut(entered)))


class MultiResCnn(Encoder):
    def __init__(self, dimensions: int, dropout: float) -> None:
        super().__init__()
        self.width, self.gap = CHANNELS * len(KERNELS), max(KERNELS) // 2
        self.reach = 3 * self.gap
        self.branches = nn.ModuleList(Branch(dimensions, kernel) for kernel in KERNELS)
        self.dropout = nn.Dropout(dropout)

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        spread = batch.spread(vectors)
        return self.dropout(torch.cat([branch(spread, batch) for branch in self.branches], dim=1))
