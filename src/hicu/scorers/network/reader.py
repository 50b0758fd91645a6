"""Encoded notes in, keys and values for each token out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
import torch
from torch import Tensor, nn

from hicu.scorers.network import hardware
from hicu.scorers.network.attention import PackedTokens
from hicu.scorers.network.encoders import encoder_kind
from hicu.scorers.network.encoders.base import Sizes
from hicu.scorers.network.long_notes import WindowedTokens
from hicu.scorers.network.packing import Packed, RoundedBatch, round_batch, unpack
from hicu.scorers.network.padded import Grid, PaddedTokens
from hicu.scorers.network.projection import Projection
from hicu.scorers.network.tokens import Tokens

WINDOW = 2**15  # tokens. In prediction, a longer note is encoded in windows of this size.
_OVERLAP = 256  # tokens of context on each side of a window: beyond the reach of every convolutional encoder

Notes: TypeAlias = Sequence[np.ndarray] | RoundedBatch[Tensor]


class Reader(nn.Module):
    projection: Projection

    @property
    def word_vectors(self) -> Tensor:
        """A row for each of the tokeniser's numbers."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return self.word_vectors.device

    @property
    def rounds_batches(self) -> bool:
        """Whether it reads a `RoundedBatch`, as a CUDA graph needs."""
        return False

    def round(self, notes: Sequence[np.ndarray], rows: int) -> RoundedBatch[np.ndarray]:
        raise NotImplementedError

    def states(self, notes: Sequence[np.ndarray]) -> Tensor:
        """One for each token, the notes end to end."""
        raise NotImplementedError

    def states_in_windows(self, note: np.ndarray) -> Iterator[Tensor]:
        for start in range(0, len(note), WINDOW):
            before = min(start, _OVERLAP)
            yield self.states([note[start - before : start + WINDOW + _OVERLAP]])[before : before + WINDOW]

    def store(self, folder: Path) -> dict[str, Any]:
        """Write any files of its own, and give what else it takes to build it again as JSON."""
        raise NotImplementedError

    def forward(self, notes: Sequence[np.ndarray], *, dense: bool = False) -> Tokens:
        """`dense` says that the loss gives every logit a gradient."""
        states = self.states(notes)
        lengths = [len(note) for note in notes]
        if hardware.pads_batches(self.device):
            return self._padded(states, Grid.of(lengths, self.device))
        with torch.autocast(self.device.type, enabled=False):  # on a CPU, attention is in the weights' precision
            keys, values = self.projection(states.to(self.word_vectors.dtype))
        return PackedTokens(keys, values, lengths, normalised=self.projection.normalised, dense=dense)

    def windowed(self, note: np.ndarray) -> Tokens:
        """For a note longer than a window."""
        return WindowedTokens(lambda: map(self.projection, self.states_in_windows(note)), self.projection.normalised)

    def _padded(self, states: Tensor, grid: Grid) -> Tokens:
        keys, values = self.projection(states)
        return PaddedTokens.of(keys, values, grid, normalised=self.projection.normalised)


class WordReader(Reader):
    """A table of word vectors, and one of the encoders."""

    def __init__(
        self,
        vectors: np.ndarray,
        encoder: str,
        *,
        hidden: int | None = None,
        attention: str | None = None,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        kind = encoder_kind(encoder)
        hidden, attention = hidden or kind.hidden, attention or kind.attention
        self._stored = {"encoder": encoder, "hidden": hidden, "attention": attention}
        self.words = nn.Embedding.from_pretrained(torch.tensor(vectors), freeze=False)
        self.dropout = nn.Dropout(dropout)
        self.encoder = kind.build(Sizes(vectors.shape[1], hidden, dropout))
        self.projection = Projection(attention, self.encoder.width, min(hidden, self.encoder.width))

    @property
    def word_vectors(self) -> Tensor:
        return self.words.weight

    @property
    def rounds_batches(self) -> bool:
        return hardware.pads_batches(self.device) and not self.encoder.needs_lengths

    def round(self, notes: Sequence[np.ndarray], rows: int) -> RoundedBatch[np.ndarray]:
        return round_batch(notes, self.encoder.gap, rows)

    def states(self, notes: Sequence[np.ndarray]) -> Tensor:
        return self._encode(Packed.of(notes, self.encoder.gap, self.device))

    def store(self, folder: Path) -> dict[str, Any]:
        return self._stored

    def forward(self, notes: Notes, *, dense: bool = False) -> Tokens:
        if isinstance(notes, RoundedBatch):
            return self._read_rounded(cast("RoundedBatch[Tensor]", notes))
        if not self.rounds_batches:
            return super().forward(notes, dense=dense)
        indices, rows, columns = self.round(notes, len(notes))
        return self._read_rounded(RoundedBatch(hardware.to_device(indices, self.device), rows, columns))

    def _read_rounded(self, rounded: RoundedBatch[Tensor]) -> Tokens:
        batch, grid = unpack(rounded, self.encoder.gap)
        return self._padded(self._encode(batch), grid)

    def _encode(self, batch: Packed) -> Tensor:
        return self.encoder(self.dropout(self.words(batch.words)), batch)
