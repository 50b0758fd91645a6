"""What a reader needs of an encoder."""

from typing import NamedTuple

from torch import Tensor, nn

from hicu.scorers.network.packing import Packed


class Sizes(NamedTuple):
    dimensions: int  # of the word vectors
    hidden: int
    dropout: float


class PackedEncoder(nn.Module):
    """Word vectors (T, E) in, states (T, `width`) out."""

    width: int
    gap = 0  # how far any one convolution looks to either side
    needs_lengths = True  # without the notes' lengths, an encoder's work depends on a batch's shape alone

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        raise NotImplementedError
