"""Label attention for a GPU: the whole batch in two matrix products, and nothing that the host has to wait for.

Shapes: B notes, C columns (the longest note, rounded up), T tokens in all, L codes, K and D features.
    keys    (B, C, K')  K' and D' are multiples of 8, which the matrix units need
    values  (B, C, D')

Padding is masked inside the first product: keys have one more feature, which is 0 for a token and far below 0 for
padding, and every query has a 1 there.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from hicu.scorers.network.hardware import ALIGNMENT, to_device
from hicu.scorers.network.tokens import Tokens, unit_scale

_MASKED = -1e9
_BLOCK = 2**28  # notes x codes x columns held at once. Beyond it, the backward pass works each block out again.


class Grid(NamedTuple):
    """Where the tokens stand when each note is a row."""

    cells: Tensor  # (T,) row x `columns` + column. A token of no note has the cell after the last.
    rows: int
    columns: int

    @classmethod
    def of(cls, lengths: Sequence[int], device: torch.device) -> "Grid":
        columns = rounded_columns(lengths)
        return cls(to_device(cells_of(lengths, columns), device), len(lengths), columns)

    def arrange(self, tokens: Tensor, *, masked: bool) -> Tensor:
        """(T, features) to (B, C, more features)."""
        features = tokens.shape[1]
        width = features + masked
        width += -width % ALIGNMENT
        cells = tokens.new_zeros(self.rows * self.columns + 1, width)
        if masked:
            cells[:, features].fill_(_MASKED)
        cells.index_copy_(0, self.cells, functional.pad(tokens, (0, width - features)))
        return cells[:-1].view(self.rows, self.columns, width)


def cells_of(lengths: Sequence[int], columns: int) -> np.ndarray:
    """For notes laid end to end."""
    return np.flatnonzero(np.arange(columns) < np.array(lengths)[:, None])


def rounded_columns(lengths: Sequence[int]) -> int:
    return rounded_up(max(lengths), steps=4, least=64)


def rounded_up(size: int, *, steps: int, least: int = 1) -> int:
    """To one of `steps` sizes between two powers of 2, and to a multiple of `least`."""
    step = max(least, 2 ** (size.bit_length() - 1) // steps)
    return size + -size % step


@dataclass(frozen=True)
class PaddedTokens(Tokens):
    keys: Tensor
    values: Tensor
    key_width: int
    value_width: int
    normalised: bool = False

    @classmethod
    def of(cls, keys: Tensor, values: Tensor, grid: Grid, *, normalised: bool) -> "PaddedTokens":
        """From (T, K) and (T, D). Under autocast, attention is in its precision."""
        device = keys.device.type
        precision = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else keys.dtype
        padded_keys = grid.arrange(keys.to(precision), masked=True)
        padded_values = padded_keys if values is keys else grid.arrange(values.to(precision), masked=False)
        return cls(padded_keys, padded_values, keys.shape[1], values.shape[1], normalised)

    def attend(self, queries: Tensor, outputs: Tensor) -> Tensor:
        return self._in_blocks(self._logits, queries, outputs)

    def projected_summaries(self, queries: Tensor, projection: Tensor) -> Tensor:
        return self._in_blocks(lambda block: self._summaries(block).to(projection.dtype) @ projection, queries)

    def keys_of(self, row: int) -> Iterator[Tensor]:
        yield self.keys[row, :, : self.key_width]

    def _logits(self, queries: Tensor, outputs: Tensor) -> Tensor:
        summaries = self._summaries(queries)
        logits = (summaries * outputs.to(summaries.dtype)).sum(dim=2, dtype=outputs.dtype)
        return logits * unit_scale(summaries.to(outputs.dtype))[..., 0] if self.normalised else logits

    def _summaries(self, queries: Tensor) -> Tensor:
        """(B, L, D)"""
        # Keys are 0 in the features after the mask, so the ones there add nothing.
        queries = functional.pad(queries.to(self.keys.dtype), (0, self.keys.shape[2] - self.key_width), value=1.0)
        weights = torch.bmm(queries.expand(len(self.keys), -1, -1), self.keys.mT).softmax(dim=2)
        return torch.bmm(weights, self.values)[..., : self.value_width]

    def _in_blocks(self, function: Callable[..., Tensor], *by_code: Tensor) -> Tensor:
        """`function` of some codes' rows gives (B, those codes, ...)."""
        codes = max(ALIGNMENT, _BLOCK // (self.keys.shape[0] * self.keys.shape[1]))
        if len(by_code[0]) <= codes:
            return function(*by_code)
        blocks = zip(*(tensor.split(codes) for tensor in by_code), strict=True)
        results = [checkpoint(function, *block, use_reentrant=False, preserve_rng_state=False) for block in blocks]
        return torch.cat(results, dim=1)
