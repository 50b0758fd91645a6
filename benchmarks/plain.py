"""MultiResCNN as it is usually written: padded notes, and one attention tensor for the batch."""

import numpy as np
import torch
from torch import Tensor, nn

from hicu.scorers.network.encoders.multirescnn import KERNELS

DIMENSIONS, CHANNELS = 100, 50


class PlainBranch(nn.Module):
    def __init__(self, kernel: int) -> None:
        super().__init__()
        self.entry = nn.Conv1d(DIMENSIONS, DIMENSIONS, kernel, padding=kernel // 2)
        self.residual = nn.Sequential(
            nn.Conv1d(DIMENSIONS, CHANNELS, kernel, padding=kernel // 2, bias=False),
            nn.BatchNorm1d(CHANNELS),
            nn.Tanh(),
            nn.Conv1d(CHANNELS, CHANNELS, kernel, padding=kernel // 2, bias=False),
            nn.BatchNorm1d(CHANNELS),
        )
        self.shortcut = nn.Sequential(nn.Conv1d(DIMENSIONS, CHANNELS, 1, bias=False), nn.BatchNorm1d(CHANNELS))

    def forward(self, vectors: Tensor) -> Tensor:
        entered = self.entry(vectors).tanh()
        return (self.residual(entered) + self.shortcut(entered)).tanh()


class Plain(nn.Module):
    def __init__(self, vectors: np.ndarray, shares: np.ndarray) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(torch.tensor(vectors), freeze=False)
        self.branches, self.dropout = nn.ModuleList(map(PlainBranch, KERNELS)), nn.Dropout(0.2)
        self.queries, self.outputs = (nn.Linear(CHANNELS * len(KERNELS), len(shares)) for _ in range(2))
        self.outputs.bias.data = torch.tensor(shares).float().logit()

    def forward(self, notes: list[np.ndarray]) -> Tensor:
        words = nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, notes)), batch_first=True)
        vectors = self.dropout(self.words(words.to(self.words.weight.device, non_blocking=True))).mT
        states = self.dropout(torch.cat([branch(vectors) for branch in self.branches], dim=1))
        summaries = (self.queries.weight @ states).softmax(dim=2) @ states.mT
        return (summaries * self.outputs.weight).sum(dim=2) + self.outputs.bias
