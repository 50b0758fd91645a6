"""Notes laid end to end, so that no work goes into padding.

Shapes: B notes, T tokens in all, P positions (the tokens, and a short gap after each note), C channels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from hicu.scorers.network.convolution import convolve
from hicu.scorers.network.hardware import to_device
from hicu.scorers.network.padded import Grid, cells_of, rounded_columns, rounded_up

_POSITION_STEP = 64  # convolution kernels are compiled and cached for each length, so lengths are rounded up
Indices = TypeVar("Indices", np.ndarray, Tensor)


@dataclass(frozen=True)
class Packed:
    """The tokens of a batch. The gap is as wide as the widest filter reaches, so notes never see each other."""

    words: Tensor  # (T,)
    lengths: list[int]  # B, each at least 1. Empty for a `RoundedBatch`.
    places: Tensor  # (T,) each token's position
    positions: int

    @classmethod
    def of(cls, notes: Sequence[np.ndarray], gap: int, device: torch.device) -> "Packed":
        lengths = [len(note) for note in notes]
        places = _places(lengths, gap)
        positions = (int(places[-1]) // _POSITION_STEP + 1) * _POSITION_STEP
        words = np.concatenate(notes).astype(np.int64)
        return cls(to_device(words, device), lengths, to_device(places, device), positions)

    def spread(self, tokens: Tensor) -> Tensor:
        """(T, C) to (P, C), with zeros in the gaps."""
        return tokens.new_zeros(self.positions, tokens.shape[1]).index_copy_(0, self.places, tokens)

    def convolve(self, layer: nn.Conv1d, spread: Tensor) -> Tensor:
        """(P, C) to (T, C'): one output for each token, whether the filter's width is odd or even."""
        return self.tokens(convolve(spread, layer.weight, layer.bias))

    def tokens(self, spread: Tensor) -> Tensor:
        """(P, C) to (T, C)."""
        return spread.index_select(0, self.places)

    def maxima(self, tokens: Tensor) -> Tensor:
        """(T, C) to (B, C): the largest value in each note."""
        notes = to_device(np.repeat(np.arange(len(self.lengths)), self.lengths), tokens.device)
        empty = tokens.new_zeros(len(self.lengths), tokens.shape[1])
        return empty.scatter_reduce(0, notes[:, None].expand_as(tokens), tokens, "amax", include_self=False)


class RoundedBatch(NamedTuple, Generic[Indices]):
    """A packed batch whose sizes are rounded up, so that a GPU meets few shapes.

    A filler note makes up the number of tokens. No code reads it. It repeats the batch's first words, so that batch
    norm's statistics are still those of real text.
    """

    indices: Indices  # (3, T): each token's word, position and cell of the grid
    rows: int
    columns: int


def round_batch(notes: Sequence[np.ndarray], gap: int, rows: int) -> RoundedBatch[np.ndarray]:
    """`rows` is at least the number of notes."""
    lengths = [len(note) for note in notes]
    tokens = rounded_up(sum(lengths), steps=8, least=256)
    columns = rounded_columns(lengths)
    filler = tokens - sum(lengths)
    words = np.resize(np.concatenate(notes), tokens)
    cells = np.append(cells_of(lengths, columns), np.full(filler, rows * columns))
    return RoundedBatch(np.stack([words, _places([*lengths, filler], gap), cells], dtype=np.int64), rows, columns)


def unpack(batch: RoundedBatch[Tensor], gap: int) -> tuple[Packed, Grid]:
    words, places, cells = batch.indices
    return Packed(words, [], places, len(words) + gap * batch.rows), Grid(cells, batch.rows, batch.columns)


def _places(lengths: Sequence[int], gap: int) -> np.ndarray:
    return np.arange(sum(lengths)) + gap * np.repeat(np.arange(len(lengths)), lengths)
