"""What another package offers, to add an encoder."""

from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from torch import Tensor


class Encoder(Protocol):
    """A `torch.nn.Module` that an entry point in the group `hicu.encoders` names. Its name is then an `encoder`."""

    width: int

    def __init__(self, *, dimensions: int, hidden: int, dropout: float) -> None:
        """The settings of these names."""

    def forward(self, vectors: "Tensor") -> "Tensor":
        """The word vectors of one note, (tokens, dimensions), to its states, (tokens, width). There is no padding."""


def installed_encoders() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="hicu.encoders")}
