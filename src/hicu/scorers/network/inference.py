"""Score encoded notes with a trained network, in the layout that suits the device and each note's length."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hicu.scorers.network import hardware
from hicu.scorers.network.decoder import Constants, coarse_logits, shortlisted
from hicu.scorers.network.packing import RoundedBatch
from hicu.scorers.network.padded import rounded_up
from hicu.scorers.network.reader import WINDOW, Notes, Reader
from hicu.scorers.network.replay import Replayed
from hicu.scorers.network.shortlist import Shortlist
from hicu.scorers.network.tokens import Tokens
from hicu.utils.sparse import SMALLEST_SCORE, Matrix, from_dense, stacked

_MOST_CELLS = 2**16  # notes x the longest of them, padded together on a GPU

Logits = Callable[[Tokens, Constants], Tensor]
Keys = Callable[[int], Iterator[Tensor]]


class Scored(NamedTuple):
    scores: Matrix
    keys_of: Keys  # a row's keys, for its evidence


class Inference:
    def __init__(self, reader: Reader, logits: Logits, constants: Constants, *, bf16: bool) -> None:
        """`bf16` is for a GPU. A CPU predicts in fp32."""
        self._reader, self._logits, self._constants = reader, logits, constants
        self._on_gpu = partial(_padded_outputs, reader, logits, constants, bf16=bf16)
        self._replayed = Replayed(partial(_rounded_outputs, self._on_gpu), reader.device)

    @torch.no_grad()
    def score(self, notes: Sequence[np.ndarray], shortlist: Shortlist | None) -> Scored:
        groups = self._groups(notes)
        scored = [self._score_group([notes[row] for row in rows], shortlist) for rows in groups]
        if len(groups) == 1:
            return scored[0]
        places = {
            row: (part, place) for rows, part in zip(groups, scored, strict=True) for place, row in enumerate(rows)
        }
        scores = stacked([part.scores for part in scored])[np.argsort(np.concatenate(groups))]
        return Scored(scores, lambda row: places[row][0].keys_of(places[row][1]))

    def _groups(self, notes: Sequence[np.ndarray]) -> list[list[int]]:
        """The rows to score together, in order. A long note stands alone, and on a GPU like lengths stand together."""
        groups: list[list[int]] = []
        most_rows = 0.0
        for row in sorted(range(len(notes)), key=lambda row: -len(notes[row])):
            if not groups or len(groups[-1]) >= most_rows:
                groups.append([])
                most_rows = self._most_rows(len(notes[row]))
            groups[-1].append(row)
        return list(map(sorted, groups))

    def _most_rows(self, longest: int) -> float:
        if longest > WINDOW:
            return 1
        return _MOST_CELLS // longest if hardware.pads_batches(self._reader.device) else np.inf

    def _score_group(self, notes: list[np.ndarray], shortlist: Shortlist | None) -> Scored:
        if len(notes[0]) > WINDOW:
            tokens = self._reader.windowed(notes[0])
        elif hardware.pads_batches(self._reader.device):
            return self._score_padded(notes, shortlist)
        else:
            tokens = self._reader(notes)
        if shortlist is None:
            return Scored(from_dense(self._logits(tokens, self._constants).sigmoid().cpu().numpy()), tokens.keys_of)
        chosen, logits, _ = shortlisted(notes, tokens, self._constants, shortlist)
        return Scored(self._sparse(chosen, logits.sigmoid().cpu().numpy()), tokens.keys_of)

    def _score_padded(self, notes: list[np.ndarray], shortlist: Shortlist | None) -> Scored:
        """Every code is scored, and the shortlist applied afterwards, so that the answers are those of a CPU."""
        if self._reader.rounds_batches:
            indices, rows, columns = self._reader.round(notes, rounded_up(len(notes), steps=4))
            scores_and_groups, keys = self._replayed(indices, rows=rows, columns=columns)
        else:
            scores_and_groups, keys = self._on_gpu(notes)
        scores, group_logits = np.hsplit(scores_and_groups[: len(notes)].cpu().numpy(), [len(self._constants["bias"])])
        if shortlist is None:
            matrix = from_dense(scores)
        else:
            chosen = shortlist.choose(notes, group_logits)
            matrix = self._sparse(
                chosen, np.concatenate([row[codes] for row, codes in zip(scores, chosen, strict=True)])
            )
        return Scored(matrix, lambda row: iter([keys[row]]))

    def _sparse(self, chosen: list[np.ndarray], scores: np.ndarray) -> Matrix:
        starts = np.cumsum([0, *map(len, chosen)])
        shape = (len(chosen), len(self._constants["bias"]))
        return Matrix((scores.clip(min=SMALLEST_SCORE), np.concatenate(chosen), starts), shape=shape)


def _padded_outputs(reader: Reader, logits: Logits, constants: Constants, notes: Notes, *, bf16: bool) -> list[Tensor]:
    """The codes' scores beside the logits of any shortlist's groups, so that one copy fetches both; and the keys."""
    with hardware.autocast(reader.device, bf16=bf16):
        tokens = reader(notes)
    scores = logits(tokens, constants).sigmoid()
    if "coarse.bias" in constants:
        scores = torch.cat([scores, coarse_logits(tokens, constants)], dim=1)
    return [scores, tokens.keys[..., : tokens.key_width]]


def _rounded_outputs(outputs: partial[list[Tensor]], indices: Tensor, *, rows: int, columns: int) -> list[Tensor]:
    return outputs(RoundedBatch(indices, rows, columns))
