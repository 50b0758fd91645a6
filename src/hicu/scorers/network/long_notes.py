"""Label attention over one note that is too long to hold: it is encoded a window at a time, whenever it is read.

A softmax over the note is the windows' softmaxes, each weighted by its share of the total. Memory does not grow with
the note. For prediction only.

Shapes: L codes, K and D the widths of keys and values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from hicu.scorers.network.tokens import Tokens, unit_scale

_CODES_AT_ONCE = 256


@dataclass(frozen=True)
class WindowedTokens(Tokens):
    windows: Callable[[], Iterator[tuple[Tensor, Tensor]]]  # the keys and values of each, in order
    normalised: bool = False

    def attend(self, queries: Tensor, outputs: Tensor) -> Tensor:
        summaries = self._summaries(queries)
        return torch.linalg.vecdot(summaries * unit_scale(summaries) if self.normalised else summaries, outputs)[None]

    def attend_chosen(self, queries: Tensor, outputs: Tensor, chosen: Sequence[Tensor]) -> Tensor:
        (codes,) = chosen
        return self.attend(queries[codes], outputs[codes])[0]

    def projected_summaries(self, queries: Tensor, projection: Tensor) -> Tensor:
        return (self._summaries(queries) @ projection)[None]

    def keys_of(self, row: int) -> Iterator[Tensor]:
        return (keys for keys, _ in self.windows())

    def _summaries(self, queries: Tensor) -> Tensor:
        """(L, D)"""
        log_total = queries.new_full((len(queries), 1), -torch.inf)
        so_far = queries.new_zeros(())
        for keys, values in self.windows():
            blocks = [_read(block, keys, values) for block in queries.split(_CODES_AT_ONCE)]
            summaries, log_weight = (torch.cat(parts) for parts in zip(*blocks, strict=True))
            log_total = torch.logaddexp(log_total, log_weight)
            so_far = so_far + (summaries - so_far) * (log_weight - log_total).exp()
        return so_far


def _read(queries: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Each query's summary of one window, and the logarithm of the window's weight."""
    matches = queries @ keys.T
    best = matches.amax(dim=1, keepdim=True)
    weights = matches.sub_(best).exp_()
    total = weights.sum(dim=1, keepdim=True)
    return weights @ values / total, best + total.log()
