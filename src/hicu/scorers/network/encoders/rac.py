"""The RAC reader (Kim and Ganapathi 2021), as the HiCu paper has it: two convolutions, then four transformer layers."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from hicu.scorers.network import hardware
from hicu.scorers.network.attention import summaries
from hicu.scorers.network.encoders.base import PackedEncoder, Sizes
from hicu.scorers.network.packing import Packed
from hicu.scorers.network.padded import Grid

_SPAN = 4096  # tokens that see each other. A longer note is read in equal parts, so that its cost stays linear.
_MOST_DROPOUT = 0.1  # the paper's


class Layer(nn.Module):
    """Post-norm, with one head and no positions."""

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.inputs, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, width))
        self.first_norm, self.second_norm, self.dropout = nn.LayerNorm(width), nn.LayerNorm(width), nn.Dropout(dropout)

    def forward(self, states: Tensor, spans: list[int] | Grid) -> Tensor:
        queries, keys, values = self.inputs(states).chunk(3, dim=1)
        read = _self_attention(queries * states.shape[1] ** -0.5, keys, values, spans)
        states = self.first_norm(states + self.dropout(self.output(read)))
        return self.second_norm(states + self.dropout(self.feed(states)))


def _self_attention(queries: Tensor, keys: Tensor, values: Tensor, spans: list[int] | Grid) -> Tensor:
    """Within each span: one at a time, or with a grid all at once."""
    if not isinstance(spans, Grid):
        parts = (tokens.split(spans) for tokens in (queries, keys, values))
        return torch.cat([summaries(*span) for span in zip(*parts, strict=True)])
    width = values.shape[1]
    # The queries' 1 meets the mask of the keys. The values' 0 only keeps the three equally wide.
    queries = spans.arrange(functional.pad(queries, (0, 1), value=1.0), masked=False)
    keys = spans.arrange(keys, masked=True)
    values = spans.arrange(functional.pad(values, (0, 1)), masked=False)
    read = functional.scaled_dot_product_attention(queries[:, None], keys[:, None], values[:, None], scale=1.0)
    return read.flatten(0, 2).index_select(0, spans.cells)[:, :width]


class Rac(PackedEncoder):
    gap = 4

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width = sizes.dimensions
        dropout = min(sizes.dropout, _MOST_DROPOUT)
        self.first, self.second = (nn.Conv1d(self.width, self.width, 9) for _ in range(2))
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(Layer(self.width, sizes.hidden, dropout) for _ in range(4))
        for layer in (self.first, self.second):
            nn.init.xavier_uniform_(layer.weight)

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        convolved = batch.convolve(self.second, batch.spread(batch.convolve(self.first, batch.spread(vectors))))
        states = self.dropout(convolved.tanh())
        counts = ((length, math.ceil(length / _SPAN)) for length in batch.lengths)
        spans = [(length + part) // parts for length, parts in counts for part in range(parts)]
        layout = Grid.of(spans, vectors.device) if hardware.pads_batches(vectors.device) else spans
        for layer in self.layers:
            states = layer(states, layout)
        return states
