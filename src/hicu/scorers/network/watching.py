"""What a training run shows of itself: lines of progress, and curves for TensorBoard."""

import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hicu.errors import import_extra
from hicu.io.storage import writing
from hicu.scorers.network.state import Position
from hicu.utils.progress import Every, duration


class Progress:
    """For one level, of `epochs` of `steps` each, with `later_epochs` to come after it."""

    def __init__(self, say: Callable[[str], None], name: str, steps: int, epochs: int, later_epochs: int) -> None:
        self._say, self._name, self._steps, self._epochs, self._later = say, name, steps, epochs, later_epochs
        self._started, self._taken = time.monotonic(), 0
        self._now_and_then = Every()

    def steps(self, position: Position, taken: int) -> None:
        self._taken += taken
        if self._now_and_then.is_due():
            self._report(position, f"{position.step / self._steps:.0%} done")

    def epoch(self, position: Position, measure: str, score: float | None) -> None:
        self._report(position, f"dev {measure} {math.nan if score is None else score:.3f}")

    def _report(self, position: Position, note: str) -> None:
        self._now_and_then = Every()
        to_come = (self._epochs + self._later - position.epoch + 1) * self._steps - position.step
        left = duration((time.monotonic() - self._started) / max(self._taken, 1) * to_come)
        self._say(
            f"{self._name}, epoch {position.epoch}/{self._epochs}: loss {position.loss / position.step:.3f}, {note}, "
            f"{'about' if self._later else 'at most'} {left} left"
        )


class Curves:
    """With no folder, nothing is written. Steps after `start` that an earlier run wrote leave the chart."""

    def __init__(self, folder: str, start: int) -> None:
        self._writer: Any = None
        if folder:
            import_extra("tensorboard", "tensorboard")
            from torch.utils.tensorboard import SummaryWriter

            with writing(Path(folder)):
                self._writer = SummaryWriter(Path(folder).resolve(), purge_step=start + 1)

    def add(self, step: int, values: Mapping[str, float | None]) -> None:
        for name, value in values.items():
            if self._writer and value is not None:
                self._writer.add_scalar(name, value, step)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
