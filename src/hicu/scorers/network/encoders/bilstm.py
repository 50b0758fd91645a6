"""The bidirectional LSTM of LAAT (Vu et al. 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from hicu.scorers.network import hardware
from hicu.scorers.network.encoders.base import PackedEncoder, Sizes
from hicu.scorers.network.packing import Packed


class BiLstm(PackedEncoder):
    """Two LSTMs, one of them over reversed notes. Padding then always comes last, where it changes no state.

    That equals one bidirectional LSTM over packed sequences, and unlike it runs on the CPU's fused kernels.
    """

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width = 2 * sizes.hidden
        self.onward, self.backward = (nn.LSTM(sizes.dimensions, sizes.hidden) for _ in range(2))

    def forward(self, vectors: Tensor, batch: Packed) -> Tensor:
        onward = _run(self.onward, vectors.split(batch.lengths))
        return torch.cat([onward, _run(self.backward, vectors.flip(0).split(batch.lengths[::-1])).flip(0)], dim=1)


def _run(lstm: nn.LSTM, notes: Sequence[Tensor]) -> Tensor:
    states: dict[int, Tensor] = {}
    for rows in _groups(notes):
        # Autocast would give an LSTM fp16 on a GPU, and fails on a CPU without bf16.
        with torch.autocast(notes[0].device.type, enabled=False):
            padded, _ = lstm(pad_sequence([notes[row] for row in rows]))
        states |= {row: note[: len(notes[row])] for row, note in zip(rows, padded.unbind(1), strict=True)}
    return torch.cat([states[row] for row in range(len(notes))])


def _groups(notes: Sequence[Tensor]) -> list[list[int]]:
    """The notes to pad together. On a CPU each group is at least half tokens; a GPU's time goes by the longest note."""
    if hardware.pads_batches(notes[0].device):
        return [list(range(len(notes)))]
    groups: list[list[int]] = []
    for row in sorted(range(len(notes)), key=lambda row: -len(notes[row])):
        if not groups or 2 * len(notes[row]) < len(notes[groups[-1][0]]):
            groups.append([])
        groups[-1].append(row)
    return groups
