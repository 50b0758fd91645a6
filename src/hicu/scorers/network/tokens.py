"""A batch of encoded notes as the decoder sees it: a key and a value for each token, to attend to.

    logit[l] = outputs[l] . (softmax(keys @ queries[l]) @ values)

There are three layouts, with the same results: `attention.PackedTokens` for a CPU, `padded.PaddedTokens` for a GPU, and
`long_notes.WindowedTokens` for one note that is too long to hold.

Shapes: B notes, L codes, K and D the widths of keys and values.
    queries  (L, K)
    outputs  (L, D)
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

_EPSILON = 1e-5


class Tokens(ABC):
    @abstractmethod
    def attend(self, queries: Tensor, outputs: Tensor) -> Tensor:
        """The logits, (B, L)."""

    def attend_chosen(self, queries: Tensor, outputs: Tensor, chosen: Sequence[Tensor]) -> Tensor:
        """The logits of each note's chosen codes, end to end."""
        return torch.cat([logits[codes] for logits, codes in zip(self.attend(queries, outputs), chosen, strict=False)])

    @abstractmethod
    def projected_summaries(self, queries: Tensor, projection: Tensor) -> Tensor:
        """What each code reads in each note, times a matrix (D, P): (B, L, P)."""

    @abstractmethod
    def keys_of(self, row: int) -> Iterator[Tensor]:
        """The keys of one note, in one or more parts. Padding may follow the last token."""


def unit_scale(summaries: Tensor) -> Tensor:
    """The factor that gives each summary a mean square of 1."""
    return (summaries.square().mean(dim=-1, keepdim=True) + _EPSILON).rsqrt()
