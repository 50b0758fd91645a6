"""The HiCu network: an encoder, and label attention over the codes of the current level."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hicu.scorers.network.attention import attend
from hicu.scorers.network.codes import CodeVectors, Correction
from hicu.scorers.network.curriculum import Level
from hicu.scorers.network.encoders.base import Encoder
from hicu.scorers.network.packing import Packed


class Reader(nn.Module):
    """Encoded notes in, one state for each token out."""

    def __init__(self, vectors: np.ndarray, encoder: Encoder, dropout: float) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(torch.tensor(vectors), freeze=False)
        self.dropout = nn.Dropout(dropout)
        self.encoder = encoder

    def forward(self, notes: Sequence[np.ndarray]) -> tuple[Tensor, list[int]]:
        """The states of the notes end to end, (T, D), and each note's length."""
        batch = Packed.of(notes, self.encoder.gap, self.words.weight.device)
        return self.encoder(self.dropout(self.words(batch.words)), batch), batch.lengths


class HicuNetwork(nn.Module):
    def __init__(self, reader: Reader, codes: CodeVectors, correction: Correction | None) -> None:
        super().__init__()
        self.reader, self.codes, self.correction = reader, codes, correction
        self.bias = nn.Parameter(torch.empty(0))

    def enter(self, level: Level, counts: np.ndarray, notes: int) -> None:
        """Hand over to a level whose codes have these counts in training. Each bias starts at its log-odds."""
        device = self.bias.device
        self.codes.enter(level)
        if self.correction:
            self.correction.enter(level)
        self.bias = nn.Parameter(torch.from_numpy((counts + 0.5) / (notes + 1)).float().logit())
        self.to(device)

    def code_vectors(self) -> tuple[Tensor, Tensor]:
        with torch.autocast(self.bias.device.type, enabled=False):
            queries, outputs = self.codes(self.reader.words.weight)
            return self.correction(queries) if self.correction else queries, outputs

    def forward(self, notes: Sequence[np.ndarray]) -> Tensor:
        """The logits, (B, L)."""
        states, lengths = self.reader(notes)
        return attend(states, lengths, *self.code_vectors()) + self.bias
