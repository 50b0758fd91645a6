"""The one training loop. It trains a network on one set of targets; a curriculum calls it once for each level."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from hicu.decisions.thresholds import best_threshold
from hicu.errors import HicuError
from hicu.evaluation.metrics import Ranks, code_aucs, defined_mean
from hicu.matrices import Matrix, from_dense
from hicu.progress import SECONDS_BETWEEN_REPORTS, duration
from hicu.scorers.base import Run
from hicu.scorers.network.hardware import chosen_device, uses_bf16
from hicu.scorers.network.losses import Loss
from hicu.settings import Settings

logger = logging.getLogger(__name__)

_LEAST_STEPS = 100  # in an epoch: a small corpus gets smaller batches, and then more than one pass
_MOST_DEV_NOTES = 2000
_LEAST_TO_SCORE = 50  # dev notes; on fewer, a score jumps about, and the loss decides when to stop
_WARM_UP = 20  # steps
_DEV_SCORES: dict[str, Callable[[Matrix, Matrix], float | None]] = {
    "map": lambda truth, scores: Ranks(truth, scores).mean_average_precision(),
    "micro_f1": lambda truth, scores: best_threshold(truth, scores, truth.nnz)[1],
    "macro_auc": lambda truth, scores: defined_mean(code_aucs(truth, scores)),
    "p_at_8": lambda truth, scores: Ranks(truth, scores).precision_at(8),
}


@dataclass(frozen=True)
class Examples:
    notes: Sequence[np.ndarray]
    truth: Matrix


class Average:
    """A moving average of the weights, which scores better and more steadily than the last step's."""

    def __init__(self, network: nn.Module, memory: int) -> None:
        self.live = [parameter.detach() for parameter in network.parameters()]
        self.mean = [weight.clone() for weight in self.live]
        self.memory, self.steps = memory, 0

    def update(self) -> None:
        self.steps += 1
        torch._foreach_lerp_(self.mean, self.live, 1 / min(1 + self.steps / 3, self.memory))

    @contextmanager
    def applied(self) -> Iterator[None]:
        live = [weight.clone() for weight in self.live]
        torch._foreach_copy_(self.live, self.mean)
        yield
        torch._foreach_copy_(self.live, live)


class Loop:
    """Trains `network`, which maps a list of encoded notes to logits."""

    def __init__(
        self,
        network: nn.Module,
        loss: Loss,
        settings: Settings,
        run: Run,
        *,
        learning_rate: float,
        batch_size: int,
        to_scores: Callable[[Tensor], Tensor] = torch.sigmoid,
    ) -> None:
        self.device = chosen_device(settings.device)
        self.network, self.loss, self.to_scores = network.to(self.device), loss, to_scores
        self.settings, self.run = settings, run
        self.learning_rate, self.usual_batch = settings.learning_rate or learning_rate, batch_size
        self.bf16 = uses_bf16(settings.precision, self.device)
        self.random = np.random.default_rng(run.seed)
        run.facts["trained on"] = f"{self.device.type}, {'bf16' if self.bf16 else 'fp32'}"

    def optimiser(self) -> torch.optim.Optimizer:
        """A new one for each level, whose parameters are new."""
        weights = list(self.network.parameters())
        groups = [
            {"params": [weight for weight in weights if weight.ndim > 1], "weight_decay": self.settings.weight_decay},
            {"params": [weight for weight in weights if weight.ndim == 1], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, lr=self.learning_rate, fused=True)

    def step(self, optimiser: torch.optim.Optimizer, notes: Sequence[np.ndarray], truth: Matrix) -> float:
        """Update the weights on one batch, unless its loss or gradient is not finite. Returns the loss, or NaN."""
        self.network.train()
        optimiser.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            logits = self.network(notes)
        loss = self.loss(logits, torch.from_numpy(truth.toarray()).to(self.device))
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self.network.parameters(), 5.0, foreach=True)
        if not torch.isfinite(loss + norm):
            return math.nan
        optimiser.step()
        return loss.item()

    def fit(self, train: Examples, dev: Examples, name: str, *, epochs: int, later_epochs: int = 0) -> None:
        """Train for up to `epochs`. If none come later, stop on dev and leave the network at its best."""
        size = self.settings.batch_size or int(np.clip(len(train.notes) // _LEAST_STEPS, 4, self.usual_batch))
        one_pass = math.ceil(len(train.notes) / size)
        passes = max(1, min(_LEAST_STEPS // one_pass, 5))
        steps = passes * one_pass
        optimiser = self.optimiser()
        warm_up = torch.optim.lr_scheduler.LinearLR(optimiser, 1 / _WARM_UP, total_iters=_WARM_UP)
        average = Average(self.network, 2 * steps if self.settings.average_weights and not later_epochs else 1)
        best, best_epoch, best_weights = (-math.inf, 0.0), 0, None
        started = reported = time.monotonic()

        def report(epoch: int, losses: list[float], note: str) -> float:
            done = epoch - 1 + len(losses) / steps
            left = (time.monotonic() - started) / done * (epochs + later_epochs - done)
            left_words = f"{'about' if later_epochs else 'at most'} {duration(left)} left"
            self.run.say(f"{name}, epoch {epoch}/{epochs}: loss {np.mean(losses):.3f}, {note}, {left_words}")
            return time.monotonic()

        for epoch in range(1, epochs + 1):
            losses: list[float] = []
            for rows in self._batches(len(train.notes), size, passes):
                losses.append(self.step(optimiser, [train.notes[row] for row in rows], train.truth[rows]))
                if math.isnan(losses[-1]):
                    break
                warm_up.step()
                average.update()
                if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
                    reported = report(epoch, losses, f"{len(losses) / steps:.0%} done")
            if math.isnan(losses[-1]):
                cause = f"The loss stopped being finite at {name}, epoch {epoch}"
                if best_weights is None:
                    raise HicuError(f"{cause}. Try a learning_rate below {self.learning_rate:g}, or precision=fp32.")
                logger.warning("%s. Training stopped, and the weights of epoch %d are kept.", cause, best_epoch)
                break
            with average.applied():
                score, loss = self._dev_score(dev)
                standing = (score if score and len(dev.notes) >= _LEAST_TO_SCORE else 0.0, -loss)
                if not later_epochs and standing > best:
                    best, best_epoch = standing, epoch
                    best_weights = {key: value.clone() for key, value in self.network.state_dict().items()}
            reported = report(epoch, losses, f"dev {self.settings.stop_on} {math.nan if score is None else score:.3f}")
            if not later_epochs and epoch - best_epoch >= self.settings.patience:
                break
        if best_weights is not None:
            self.network.load_state_dict(best_weights)
            self.run.facts["best epoch"] = best_epoch

    def _batches(self, notes: int, size: int, passes: int) -> Iterator[np.ndarray]:
        for _ in range(passes):
            yield from np.array_split(self.random.permutation(notes), math.ceil(notes / size))

    @torch.no_grad()
    def _dev_score(self, dev: Examples) -> tuple[float | None, float]:
        """The score to stop on, and the loss."""
        self.network.eval()
        rows = np.arange(0, len(dev.notes), math.ceil(len(dev.notes) / _MOST_DEV_NOTES))
        parts = np.array_split(rows, math.ceil(len(rows) / 32))
        logits = torch.cat([self.network([dev.notes[row] for row in part]) for part in parts])
        scores = from_dense(self.to_scores(logits).cpu().numpy())
        loss = self.loss(logits, torch.from_numpy(dev.truth[rows].toarray()).to(self.device))
        return _DEV_SCORES[self.settings.stop_on](dev.truth[rows], scores), loss.item()
