"""What the decoder needs of an encoder."""

from torch import Tensor, nn

from hicu.scorers.network.packing import Packed


class Encoder(nn.Module):
    """Word vectors (T, E) in, states (T, `width`) out."""

    width: int
    gap: int  # how far any one layer looks to either side
    reach: int  # how far all the layers together look

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        raise NotImplementedError
