"""After MSATT-KG (Xie et al. 2019): densely connected convolutions, among which each token chooses."""

from typing import cast

import torch
from torch import Tensor, nn

from hicu.scorers.network.encoders.base import PackedEncoder, Sizes
from hicu.scorers.network.encoders.norm import TokenNorm
from hicu.scorers.network.packing import Packed

_LAYERS = 5


class DenseCnn(PackedEncoder):
    """The first layer reads single words. Each later one reads all the layers before it, two words wider."""

    gap = 1
    needs_lengths = False

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width = sizes.hidden
        self.entry = nn.Linear(sizes.dimensions, self.width, bias=False)
        self.layers = nn.ModuleList(nn.Conv1d(k * self.width, self.width, 3, bias=False) for k in range(1, _LAYERS))
        self.norms = nn.ModuleList(TokenNorm(self.width) for _ in range(_LAYERS))
        self.choice = nn.Sequential(nn.Linear(_LAYERS, 32), nn.ReLU(), nn.Linear(32, _LAYERS), nn.Softmax(dim=1))

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        first, *norms = cast(list[TokenNorm], list(self.norms))
        scales = [first.after_linear(self.entry, vectors).relu()]
        for layer, norm in zip(cast(list[nn.Conv1d], list(self.layers)), norms, strict=True):
            scales.append(norm.after_convolution(layer, batch.spread(torch.cat(scales, dim=1)), batch).relu())
        stacked = torch.stack(scales, dim=1)
        return (self.choice(stacked.mean(dim=2))[:, :, None] * stacked).sum(dim=1)
