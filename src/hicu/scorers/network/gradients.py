"""The gradient of a batch's mean loss, over any number of processes. On a GPU the host never waits for it."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from hicu.scorers.network.decoder import Outputs
from hicu.scorers.network.hardware import autocast, to_device
from hicu.scorers.network.losses import Loss
from hicu.scorers.network.packing import RoundedBatch
from hicu.scorers.network.reader import Notes
from hicu.scorers.network.replay import Replayed
from hicu.utils.processes import Place
from hicu.utils.sparse import Matrix


class Gradients:
    """For one network, whose parameters must not be replaced meanwhile. Under DDP it is the wrapped network."""

    def __init__(self, network: nn.Module, loss: Loss, *, place: Place, bf16: bool, tokens_at_once: int) -> None:
        self.network = network
        self.weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._device = self.weights[0].device
        self._place = place
        self._tokens_at_once = tokens_at_once
        self._loss_of = partial(_loss_of, network, loss, bf16=bf16)
        self._rounding_reader = getattr(network, "rounding_reader", None)
        if self._rounding_reader:
            self._totals = [torch.zeros_like(weight) for weight in self.weights]
            self._replayed = Replayed(partial(_add_gradients, self._loss_of, self.weights, self._totals), self._device)

    def compute(self, notes: Sequence[np.ndarray], truth: Matrix) -> Tensor:
        """Leave the gradient in each weight's `grad`, in every process. Returns the loss, as estimated in this one."""
        self.network.train()
        self._clear()
        parts = in_parts(_rows_of_process(notes, self._place), notes, self._tokens_at_once)
        total = torch.zeros((), device=self._device)
        for rows in parts:
            share = len(rows) * self._place.size / len(notes)
            with nullcontext() if rows is parts[-1] else getattr(self.network, "no_sync", nullcontext)():
                total += self._add([notes[row] for row in rows], truth[rows].toarray(), share)
        return total

    def _clear(self) -> None:
        """A graph adds to the same tensors in every step."""
        if self._rounding_reader:
            torch._foreach_zero_(self._totals)
        for number, weight in enumerate(self.weights):
            weight.grad = self._totals[number] if self._rounding_reader else None

    def _add(self, notes: list[np.ndarray], targets: np.ndarray, share: float) -> Tensor:
        if self._rounding_reader:
            indices, rows, columns = self._rounding_reader.round(notes, len(notes))
            return self._replayed(indices, targets, rows=rows, columns=columns, share=share)[0]
        loss = share * self._loss_of(notes, to_device(targets, self._device))
        loss.backward()
        return loss.detach()


def _loss_of(network: nn.Module, loss: Loss, notes: Notes, targets: Tensor, *, bf16: bool) -> Tensor:
    with autocast(targets.device, bf16=bf16):
        outputs: Outputs = network(notes, targets)
    return loss(outputs.logits, targets) + outputs.penalty + sum(loss(*pair) for pair in outputs.others)


def _add_gradients(
    loss_of: partial[Tensor],
    weights: Sequence[Tensor],
    totals: list[Tensor],
    indices: Tensor,
    targets: Tensor,
    *,
    rows: int,
    columns: int,
    share: float,
) -> list[Tensor]:
    loss = share * loss_of(RoundedBatch(indices, rows, columns), targets)
    torch._foreach_add_(totals, [gradient.contiguous() for gradient in torch.autograd.grad(loss, weights)])
    return [loss.detach()]


def _rows_of_process(notes: Sequence[np.ndarray], place: Place) -> np.ndarray:
    """Dealt there and back by length, so that each process gets about as many tokens."""
    by_length = np.argsort([-len(note) for note in notes], kind="stable")
    turns = np.arange(len(notes)) % (2 * place.size)
    return np.sort(by_length[np.minimum(turns, 2 * place.size - 1 - turns) == place.rank])


def in_parts(rows: np.ndarray, notes: Sequence[np.ndarray], tokens: int) -> list[np.ndarray]:
    """The rows in order, in parts of about as many tokens."""
    before = np.cumsum([0, *(len(notes[row]) for row in rows[:-1])])
    return np.split(rows, 1 + np.flatnonzero(np.diff(before // tokens)))
