"""Encoders from other packages. A model folder holds such an encoder's name and weights, and never its code."""

from importlib.metadata import EntryPoint

import torch
from torch import Tensor, nn

from hicu.errors import HicuError
from hicu.scorers.network.encoders.base import PackedEncoder, Sizes
from hicu.scorers.network.packing import Packed


class PlugIn(PackedEncoder):
    """Calls the encoder once for each note, so that no note can depend on the others in its batch."""

    def __init__(self, point: EntryPoint, sizes: Sizes) -> None:
        super().__init__()
        self.name = point.name
        try:
            make = point.load()
        except (ImportError, AttributeError) as error:
            raise HicuError(f'The encoder "{self.name}" cannot be loaded ({error}). Install it again.') from None
        self.inner = make(**sizes._asdict())
        if not isinstance(self.inner, nn.Module) or not isinstance(width := getattr(self.inner, "width", None), int):
            raise HicuError(f'The encoder "{self.name}" must be a torch.nn.Module whose `width` is a whole number.')
        self.width = width

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        states = [self.inner(note) for note in vectors.split(batch.lengths)]
        for length, note in zip(batch.lengths, states, strict=True):
            if note.shape != (length, self.width):
                raise HicuError(
                    f'The encoder "{self.name}" gave {tuple(note.shape)} for {length} tokens. It must give one state '
                    f"of its width for each: ({length}, {self.width})."
                )
        return torch.cat(states)
