"""All that a level's training has to remember, and so all that a checkpoint holds.

No random state is among it: each step draws from a seed of its own.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

import torch
from torch import Tensor, nn

from hicu.io.checkpoints import Checkpoint, Saved

_CHECKPOINT_SHARE = 0.05  # the most of the time that goes into writing them


@dataclass
class Position:
    level: int
    steps: int  # over all levels
    epoch: int = 1
    step: int = 0  # within the epoch
    loss: float = 0.0  # summed over the epoch so far
    best: list[float] = field(default_factory=lambda: [-math.inf, 0.0])  # the dev score, then minus the dev loss
    best_epoch: int = 0
    slowed: int = 0  # how often a plateau has lowered the rate

    def start_next_epoch(self) -> None:
        self.epoch += 1
        self.step = 0
        self.loss = 0.0


class State:
    """The weights, the optimiser, the best weights so far, and a moving average, which scores better than either."""

    def __init__(self, network: nn.Module, optimiser: torch.optim.Optimizer, position: Position, memory: int) -> None:
        """The average looks back over `memory` steps. With 1 there is none."""
        self.network, self.optimiser, self.position, self._memory = network, optimiser, position, memory
        self._live = {
            name: weight.detach() for name, weight in network.named_parameters() if weight.requires_grad and memory > 1
        }
        self._mean = {name: weight.clone() for name, weight in self._live.items()}
        self.best: dict[str, Tensor] = {}

    def update_average(self, steps: int) -> None:
        if self._mean:
            live = [self._live[name] for name in self._mean]
            torch._foreach_lerp_(list(self._mean.values()), live, 1 / min(1 + steps / 3, self._memory))

    @contextmanager
    def averaged(self) -> Iterator[None]:
        live = {name: weight.clone() for name, weight in self._live.items()}
        self.network.load_state_dict(self._mean, strict=False)
        yield
        self.network.load_state_dict(live, strict=False)

    def keep_as_best(self) -> None:
        self.best = {name: tensor.clone() for name, tensor in self.network.state_dict().items()}

    def saved(self) -> Saved:
        parts = {"weights": self.network.state_dict(), "mean": self._mean, "best": self.best}
        for name, weight in self.network.named_parameters():
            for moment, tensor in self.optimiser.state.get(weight, {}).items():
                parts.setdefault(moment, {})[name] = tensor
        tensors = {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}
        return Saved(asdict(self.position), {name: tensor.cpu().numpy() for name, tensor in tensors.items()})

    def restore(self, saved: Saved) -> None:
        device, parts = next(self.network.parameters()).device, defaultdict[str, dict[str, Tensor]](dict)
        for key, array in saved.arrays.items():
            part, _, name = key.partition("/")
            parts[part][name] = torch.tensor(array, device=device)
        self.position, self._mean, self.best = Position(**saved.position), parts.pop("mean", {}), parts.pop("best", {})
        self.network.load_state_dict(parts.pop("weights"))
        for name, weight in self.network.named_parameters():
            if moments := {moment: named[name] for moment, named in parts.items() if name in named}:
                self.optimiser.state[weight] = moments


class Saver:
    """Writes checkpoints, and less often where they are slow to write."""

    def __init__(self, checkpoint: Checkpoint | None) -> None:
        self._checkpoint, self._last, self._takes = checkpoint, time.monotonic(), 0.0

    def save(self, state: State, seconds_apart: float) -> None:
        started = time.monotonic()
        if self._checkpoint and started - self._last >= max(seconds_apart, self._takes / _CHECKPOINT_SHARE):
            self._checkpoint.save(state.saved())
            self._last = time.monotonic()
            self._takes = max(self._last - started - 0.5, 0)  # half a second is always worth it
