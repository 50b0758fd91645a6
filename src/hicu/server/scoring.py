"""Score requests on one thread, in shared batches, behind a bounded queue."""

import logging
import threading
from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction
from hicu.coder.suggest import confidence_levels, predict
from hicu.corpus.notes import Note

logger = logging.getLogger(__name__)

MOST_WAITING = 1024  # notes
_MOST_WAITING_CHARACTERS = 50_000_000
_BATCH = 64  # notes


class Busy(Exception):
    """The queue is full."""


class Failed(Exception):
    """Scoring raised an error, whose words are kept back because they might quote a note."""


class _Job(NamedTuple):
    notes: list[Note]
    options: tuple[int, tuple[float, ...], bool | None]  # top, the levels of confidence, assignable_only
    result: "Future[list[Prediction]]"

    @property
    def characters(self) -> int:
        return sum(len(note.text) for note in self.notes)


class Scoring:
    def __init__(self, fitted: FittedModel, most_waiting: int = MOST_WAITING) -> None:
        self._fitted, self._most = fitted, most_waiting
        self._jobs: deque[_Job] = deque()
        self._notes = self._characters = 0
        self._changed, self._closed = threading.Condition(), False
        self._thread = threading.Thread(target=self._work, name="scoring", daemon=True)
        self._thread.start()

    def submit(
        self, notes: list[Note], top: int, confidence: float | list[float] | None, assignable_only: bool | None = None
    ) -> "Future[list[Prediction]]":
        job = _Job(notes, (top, tuple(confidence_levels(self._fitted, confidence)), assignable_only), Future())
        with self._changed:
            if self._notes + len(notes) > self._most or self._characters + job.characters > _MOST_WAITING_CHARACTERS:
                raise Busy
            self._count(job, 1)
            self._jobs.append(job)
            self._changed.notify()
        return job.result

    def close(self) -> None:
        """Finish what is queued, then stop."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _count(self, job: _Job, sign: int) -> None:
        self._notes += sign * len(job.notes)
        self._characters += sign * job.characters

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self._closed)
                if not self._jobs:
                    return
                jobs = [self._jobs.popleft()]
                while (
                    self._jobs and self._jobs[0].options == jobs[0].options and sum(len(j.notes) for j in jobs) < _BATCH
                ):
                    jobs.append(self._jobs.popleft())
                for job in jobs:
                    self._count(job, -1)
            self._score([job for job in jobs if job.result.set_running_or_notify_cancel()])

    def _score(self, jobs: list[_Job]) -> None:
        if not jobs:
            return
        try:
            notes = (note for job in jobs for note in job.notes)
            predictions = deque(prediction for _, prediction in predict(self._fitted, notes, *jobs[0].options))
        except Exception as error:
            if len(jobs) == 1:
                logger.error("Scoring failed with %s.", type(error).__name__)
                jobs[0].result.set_exception(Failed())
            else:  # one request's trouble is not the others'
                for job in jobs:
                    self._score([job])
            return
        for job in jobs:
            job.result.set_result([predictions.popleft() for _ in job.notes])
