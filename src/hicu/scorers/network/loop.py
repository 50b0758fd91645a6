"""The one training loop, for any device and any number of processes. A curriculum calls it once for each level."""

import logging
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from hicu.decisions.thresholds import best_threshold
from hicu.errors import HicuError
from hicu.io.storage import digest_of
from hicu.metrics.flat import Ranks, code_aucs, defined_mean
from hicu.scorers.base import Run
from hicu.scorers.network.decoder import UNSCORED
from hicu.scorers.network.gradients import Gradients, in_parts
from hicu.scorers.network.hardware import autocast, chosen_device, reseed, to_device, uses_bf16
from hicu.scorers.network.losses import Loss
from hicu.scorers.network.process_group import ProcessGroup
from hicu.scorers.network.state import Position, Saver, State
from hicu.scorers.network.watching import Curves, Progress
from hicu.settings.schema import Settings
from hicu.utils.sparse import Matrix, from_dense, kept, stacked

logger = logging.getLogger(__name__)

_LEAST_STEPS = 100  # in an epoch: a small corpus gets smaller batches, and then more than one pass
_GPU_STEPS_AT_ONCE = 50  # between two looks at the losses, for which the host must wait
_LARGEST_GRADIENT = 5.0  # its norm
_MOST_DEV_NOTES = 2000
_DEV_BATCH = 32
_LEAST_TO_SCORE = 50  # dev notes; on fewer, a score jumps about, and the loss decides when to stop
_PLATEAU_FACTOR = 0.9
_SECONDS_BETWEEN_CHECKPOINTS = 30
_PRETRAINED_RATE = 5e-5
_DEV_SCORES: dict[str, Callable[[Matrix, Matrix], float | None]] = {
    "map": lambda truth, scores: Ranks(truth, scores).mean_average_precision(),
    "micro_f1": lambda truth, scores: best_threshold(truth, scores, truth.nnz)[1],
    "macro_auc": lambda truth, scores: defined_mean(code_aucs(truth, scores)),
    "p_at_5": lambda truth, scores: Ranks(truth, scores).precision_at(5),
    "p_at_8": lambda truth, scores: Ranks(truth, scores).precision_at(8),
}


@dataclass(frozen=True)
class Examples:
    notes: Sequence[np.ndarray]
    truth: Matrix


@dataclass(frozen=True)
class Recipe:
    """How a kind of network trains, unless the settings say otherwise."""

    learning_rate: float
    batch_size: int
    pretrained: nn.Module | None = None  # a part that learns more slowly
    tokens_at_once: int = 2**16  # a larger batch is taken in parts, and their gradients summed
    some_unused: bool = False  # it may have weights that get no gradient
    to_scores: Callable[[Tensor], Tensor] = torch.sigmoid


class Loop:
    """Trains `network`, which maps a list of encoded notes, and in training their targets, to `Outputs`."""

    def __init__(self, network: nn.Module, loss: Loss, settings: Settings, run: Run, recipe: Recipe) -> None:
        self.group = ProcessGroup(run.place)
        self.device = chosen_device(settings.device)
        self.network, self.loss = network.to(self.device), loss
        self.settings, self.run, self.recipe = settings, run, recipe
        self.bf16 = uses_bf16(settings.precision, self.device)
        self._level = self._steps = 0
        self._saved = self.group.broadcast(run.checkpoint and run.checkpoint.load())
        self._saver = Saver(run.checkpoint)
        processes = f", {run.place.size} processes" if run.place.size > 1 else ""
        run.facts["trained on"] = f"{self.device.type}, {'bf16' if self.bf16 else 'fp32'}{processes}"
        if self._saved:
            run.say(f"Resuming at step {self._saved.position['steps']}")

    def optimiser(self) -> torch.optim.Optimizer:
        """A new one for each level, whose parameters are new."""
        slow = set(self.recipe.pretrained.parameters() if self.recipe.pretrained else ())
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for weight in filter(lambda weight: weight.requires_grad, self.network.parameters()):
            usual = _PRETRAINED_RATE if weight in slow else self.recipe.learning_rate
            decay = self.settings.weight_decay if weight.ndim > 1 else 0.0
            groups.setdefault((self.settings.learning_rate or usual, decay), []).append(weight)
        options = [
            {"params": weights, "lr": rate, "peak": rate, "weight_decay": decay}
            for (rate, decay), weights in groups.items()
        ]
        return torch.optim.AdamW(options, fused=True)

    def gradients(self) -> Gradients:
        """New for each level too."""
        network = self.group.parallel(self.network, some_unused=self.recipe.some_unused)
        return Gradients(
            network, self.loss, place=self.run.place, bf16=self.bf16, tokens_at_once=self.recipe.tokens_at_once
        )

    def step(
        self, gradients: Gradients, optimiser: torch.optim.Optimizer, notes: Sequence[np.ndarray], truth: Matrix
    ) -> Tensor:
        """Update the weights on one batch, unless its loss or gradient is not finite. Returns the loss, or NaN."""
        loss = gradients.compute(notes, truth)
        if self.run.place.size > 1:
            statistics = (buffer for name, buffer in self.network.named_buffers() if ".running_" in name)
            self.group.average([loss, *statistics])
        norm = nn.utils.clip_grad_norm_(gradients.weights, _LARGEST_GRADIENT, foreach=True)
        failed = ~torch.isfinite(loss + norm)
        optimiser.found_inf = failed.float()  # type: ignore[attr-defined]  # as a GradScaler tells it to skip a step
        optimiser.step()
        return loss.masked_fill(failed, math.nan)

    def fit(self, train: Examples, dev: Examples, name: str, *, epochs: int, later_epochs: int = 0) -> None:
        """Train for up to `epochs`. If none come later, stop on dev and leave the network at its best."""
        self._level += 1
        if self._saved and self._saved.position["level"] > self._level:
            return
        settings = self.settings
        is_last = not later_epochs
        if self.run.place.size > 1:
            data = [zlib.crc32(array.tobytes()) for part in (train, dev) for array in (*part.notes, part.truth.indices)]
            self.group.check_same(digest_of([data, self.run.seed, settings.model_dump()]), "data or settings")
        steps = len(self._batches(train, 0))
        memory = 2 * steps if settings.average_weights and is_last else 1
        gradients = self.gradients()
        state = State(self.network, self.optimiser(), Position(self._level, self._steps), memory)
        if self._saved:
            state.restore(self._saved)
            self._saved = None
        position = state.position
        progress = Progress(self.run.say, name, steps, epochs, later_epochs)
        with closing(Curves(settings.tensorboard if self.run.place.leads else "", position.steps)) as curves:
            while position.epoch <= epochs and not (is_last and self._is_out_of_patience(position)):
                for losses in self._train_epoch(gradients, state, train, epochs):
                    for number, (loss, rate) in enumerate(losses, position.steps - len(losses) + 1):
                        if math.isnan(loss):
                            return self._give_up(state, name)
                        position.loss += loss
                        curves.add(number, {"train/loss": loss, "train/learning_rate": rate})
                    progress.steps(position, len(losses))
                    self._saver.save(state, _SECONDS_BETWEEN_CHECKPOINTS)
                score, loss = self._judge(state, dev, is_last)
                if not math.isfinite(loss):
                    return self._give_up(state, name)
                measures = {f"dev/{settings.stop_on}": score, "dev/loss": loss, "train/level": position.level}
                curves.add(position.steps, measures)
                progress.epoch(position, settings.stop_on, score)
                position.start_next_epoch()
                self._saver.save(state, 0)
        self._finish(state)

    def _is_out_of_patience(self, position: Position) -> bool:
        return position.epoch - position.best_epoch > self.settings.patience

    def _train_epoch(
        self, gradients: Gradients, state: State, train: Examples, epochs: int
    ) -> Iterator[list[tuple[float, float]]]:
        """Take the rest of an epoch's steps, and now and then give the losses and rates of those taken since."""
        position = state.position
        batches = self._batches(train, position.epoch)
        at_once = _GPU_STEPS_AT_ONCE if self.device.type == "cuda" else 1
        for start in range(position.step, len(batches), at_once):
            losses, rates = [], []
            for rows in batches[start : start + at_once]:
                taken = (position.epoch - 1) * len(batches) + position.step + 1
                rates.append(self._set_rate(state, taken, len(batches) * epochs))
                reseed(int(self._random(position.steps, self.run.place.rank).integers(2**63)), self.device)
                notes = [train.notes[row] for row in rows]
                losses.append(self.step(gradients, state.optimiser, notes, train.truth[rows]))
                position.step += 1
                position.steps += 1
                state.update_average(taken)
            yield list(zip(torch.stack(losses).tolist(), rates, strict=True))

    def _random(self, *place: int) -> np.random.Generator:
        return np.random.default_rng([self.run.seed, self._level, len(place), *place])

    def _batches(self, train: Examples, epoch: int) -> list[np.ndarray]:
        """Every process draws the same ones, and takes its part of each."""
        notes, random, processes = len(train.notes), self._random(epoch), self.run.place.size
        size = self.settings.batch_size or int(np.clip(notes // _LEAST_STEPS, 4, self.recipe.batch_size))
        if min(self.settings.batch_size or notes, notes) < processes:
            raise HicuError(f"A batch is shared among the {processes} processes. Use fewer, or a larger batch_size.")
        one_pass = min(math.ceil(notes / size), notes // processes)
        passes = max(1, min(_LEAST_STEPS // one_pass, 5))
        return [rows for _ in range(passes) for rows in np.array_split(random.permutation(notes), one_pass)]

    def _set_rate(self, state: State, step: int, steps: int) -> float:
        warm_up = self.settings.warm_up
        share = min(1.0, step / max(warm_up, 1)) * _PLATEAU_FACTOR**state.position.slowed
        if self.settings.schedule == "linear" and step > warm_up:
            share *= (steps - step + 1) / (steps - warm_up)
        for group in state.optimiser.param_groups:
            group["lr"] = share * group["peak"]
        return max(group["lr"] for group in state.optimiser.param_groups)

    def _judge(self, state: State, dev: Examples, is_last: bool) -> tuple[float | None, float]:
        """Score an epoch on dev, and note if it is the best."""
        position = state.position
        with state.averaged():
            score, loss = self._dev_score(dev)
            standing = [score if score and len(dev.notes) >= _LEAST_TO_SCORE else 0.0, -loss]
            if math.isfinite(loss) and standing > position.best:
                position.best = standing
                position.best_epoch = position.epoch
                if is_last:
                    state.keep_as_best()
            elif self.settings.schedule == "plateau":
                position.slowed += (position.epoch - position.best_epoch) % self.settings.plateau_epochs == 0
        return score, loss

    @torch.no_grad()
    def _dev_score(self, dev: Examples) -> tuple[float | None, float]:
        """The score to stop on, and the loss. Each note is scored once, by one process."""
        self.network.eval()
        sample = np.arange(0, len(dev.notes), math.ceil(len(dev.notes) / _MOST_DEV_NOTES))
        batches = np.array_split(sample, math.ceil(len(sample) / _DEV_BATCH))
        scored = []
        for batch in batches[self.run.place.rank :: self.run.place.size]:
            for rows in in_parts(batch, dev.notes, self.recipe.tokens_at_once):
                with autocast(self.device, bf16=self.bf16 and self.device.type == "cuda"):  # as in prediction
                    logits = self.network([dev.notes[row] for row in rows]).logits.float()
                loss = self.loss(logits, to_device(dev.truth[rows].toarray(), self.device)).item()
                scores = from_dense(self.recipe.to_scores(logits).cpu().numpy())
                scored.append((rows, kept(scores, (logits != UNSCORED).flatten().cpu().numpy()), loss * len(rows)))
        parts, matrices, losses = zip(*chain.from_iterable(self.group.gather(scored)), strict=True)
        score = _DEV_SCORES[self.settings.stop_on](dev.truth[np.concatenate(parts)], stacked(matrices))
        return score, sum(losses) / len(sample)

    def _give_up(self, state: State, name: str) -> None:
        cause = f"The loss stopped being finite at {name}, epoch {state.position.epoch}"
        if not state.best:
            rate = max(group["peak"] for group in state.optimiser.param_groups)
            raise HicuError(f"{cause}. Try a learning_rate below {rate:g}, or precision=fp32.")
        logger.warning("%s. Training stopped, and the weights of epoch %d are kept.", cause, state.position.best_epoch)
        self._finish(state)

    def _finish(self, state: State) -> None:
        self._steps = state.position.steps
        self.network.zero_grad()
        if state.best:
            self.network.load_state_dict(state.best)
            self.run.facts["best epoch"] = state.position.best_epoch
