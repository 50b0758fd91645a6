"""Poincaré embeddings of the label tree (Nickel and Kiela 2017): each node lies nearer its ancestors than others."""

import numpy as np
import torch
from torch import Tensor

from hicu.hierarchy.label_tree import LabelTree

DIMENSIONS = 50
_NEGATIVES = 10
_EPOCHS, _BURN_IN = 50, 5
_RATE = 0.3
_RADIUS = 1 - 1e-4


def distance(first: Tensor, second: Tensor) -> Tensor:
    room = (1 - first.square().sum(-1)) * (1 - second.square().sum(-1))
    # The slope of acosh is infinite at 1, where two points meet.
    return torch.acosh((1 + 2 * (first - second).square().sum(-1) / room).clamp(min=1 + 1e-6))


def embed(tree: LabelTree, seed: int) -> Tensor:
    """A point in the unit ball for each node, (N, 50). A label's copy shares its original's point."""
    random, size = np.random.default_rng(seed), len(tree)
    originals = np.flatnonzero(~tree.is_copy)
    nodes, above = tree.lineage.nonzero()
    pairs = np.stack([nodes, above], axis=1)[(nodes != above) & ~tree.is_copy[nodes]].astype(np.int64)
    related = (tree.lineage + tree.lineage.T).tocsr()
    points = torch.from_numpy(random.uniform(-1e-3, 1e-3, (size, DIMENSIONS))).float()
    for epoch in range(_EPOCHS if len(pairs) else 0):
        rate = _RATE / 10 if epoch < _BURN_IN else _RATE
        shuffled = random.permutation(pairs)
        others = random.choice(originals, (len(pairs), _NEGATIVES))
        is_related = related[np.repeat(shuffled[:, 0], _NEGATIVES), others.ravel()].reshape(others.shape) > 0
        rows = torch.from_numpy(np.hstack([shuffled, others]))
        ignored = torch.from_numpy(np.pad(is_related, ((0, 0), (1, 0))))
        batch = int(np.clip(len(pairs) // 10, 8, 1024))
        for batch_rows, batch_ignored in zip(rows.split(batch), ignored.split(batch), strict=True):
            _step(points, batch_rows, batch_ignored, rate)
    return points[np.where(tree.is_copy, tree.parent, np.arange(size))]


def _step(points: Tensor, rows: Tensor, ignored: Tensor, rate: float) -> None:
    """One step of Riemannian SGD. Each row is a node, one of its ancestors, and the negatives."""
    touched, where, uses = rows.unique(return_inverse=True, return_counts=True)
    moving = points[touched].requires_grad_()
    with torch.enable_grad():
        chosen = torch.nn.functional.embedding(where, moving)
        closeness = -distance(chosen[:, :1], chosen[:, 1:]).masked_fill(ignored, torch.inf)
        (gradient,) = torch.autograd.grad(-closeness.log_softmax(dim=1)[:, 0].sum(), moving)
    moving = moving.detach()
    metric = (1 - moving.square().sum(-1, keepdim=True)).square() / 4
    # A top node stands in many rows of a batch; damping keeps their summed gradient from throwing it across the ball.
    points[touched] = (moving - rate * metric * gradient / uses[:, None].sqrt()).renorm(2, 0, _RADIUS)
