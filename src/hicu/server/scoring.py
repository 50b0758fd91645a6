"""Score requests in shared batches, behind bounded queues: small ones on a thread, and large ones in a process."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from hicu.coder.coder import Coder, model_of
from hicu.coder.predictions import Prediction
from hicu.corpus.notes import Note
from hicu.server.worker import Options, Worker, score

logger = logging.getLogger(__name__)

LARGE_REQUEST = 50_000  # characters, which take a stack about a quarter of a second
_TURN = 20_000  # characters of a batch that are scored before other requests get their turn
MOST_WAITING = 1024  # notes, in each queue
_MOST_WAITING_CHARACTERS = 50_000_000
_BATCH = 64  # notes


class Busy(Exception):
    """The queue is full."""


class Failed(Exception):
    """Scoring raised an error, whose words are kept back because they might quote a note."""


@dataclass(eq=False)
class Job:
    notes: list[Note]
    options: Options
    result: "Future[list[Prediction]]" = field(default_factory=Future)
    is_abandoned: bool = False

    @property
    def characters(self) -> int:
        return sum(len(note.text) for note in self.notes)


def turns(notes: list[Note]) -> Iterator[list[Note]]:
    """A batch in parts, to be submitted one after another. A large note is a part by itself."""
    part: list[Note] = []
    characters = 0
    for note in notes:
        if part and characters + len(note.text) > _TURN:
            yield part
            part, characters = [], 0
        part.append(note)
        characters += len(note.text)
    if part:
        yield part


class Scoring:
    """`folder` is where the model was loaded from, if it was. The second process starts sooner with it."""

    def __init__(self, coder: Coder, folder: Path | None = None) -> None:
        self._worker = Worker(coder, folder)
        self._small = _Queue(partial(score, model_of(coder)), batch_size=_BATCH)
        self._large = _Queue(self._worker.score, batch_size=1, interrupt=self._worker.interrupt)

    @property
    def waiting_notes(self) -> int:
        return self._small.waiting_notes + self._large.waiting_notes

    def submit(self, notes: list[Note], options: Options, *, in_background: bool = False) -> Job:
        job = Job(notes, options)
        queue = self._large if in_background or job.characters > LARGE_REQUEST else self._small
        queue.add(job)
        return job

    def abandon(self, job: Job) -> None:
        """Nobody waits for the job any longer. It leaves its queue, or if it is large and has begun, it is stopped."""
        self._small.abandon(job)
        self._large.abandon(job)

    def close(self) -> None:
        """Finish what is queued, then stop."""
        self._small.close()
        self._large.close()
        self._worker.close()


class _Queue:
    def __init__(
        self,
        score: Callable[[list[Note], Options], list[Prediction]],
        *,
        batch_size: int,
        interrupt: Callable[[], None] | None = None,
    ) -> None:
        self._score = score
        self._batch_size = batch_size
        self._interrupt = interrupt
        self._waiting: deque[Job] = deque()
        self._running: list[Job] = []
        self.waiting_notes = 0
        self._waiting_characters = 0
        self._changed = threading.Condition()
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="scoring", daemon=True)
        self._thread.start()

    def add(self, job: Job) -> None:
        with self._changed:
            too_many = self.waiting_notes + len(job.notes) > MOST_WAITING
            if too_many or self._waiting_characters + job.characters > _MOST_WAITING_CHARACTERS:
                raise Busy
            self._waiting.append(job)
            self._count(job, 1)
            self._changed.notify()

    def abandon(self, job: Job) -> None:
        with self._changed:
            job.is_abandoned = True
            if job in self._waiting:
                self._waiting.remove(job)
                self._count(job, -1)
                job.result.cancel()
            elif job in self._running and self._interrupt and not job.result.done():
                self._interrupt()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def _count(self, job: Job, sign: int) -> None:
        self.waiting_notes += sign * len(job.notes)
        self._waiting_characters += sign * job.characters

    def _work(self) -> None:
        while True:
            with self._changed:
                self._running = []
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if not self._waiting:
                    return
                self._running = [job for job in self._next_batch() if job.result.set_running_or_notify_cancel()]
            if self._running:
                self._run(self._running)

    def _next_batch(self) -> list[Job]:
        """Consecutive jobs with the same options, which together are still a small request."""
        jobs = [self._waiting.popleft()]
        while self._waiting and self._waiting[0].options == jobs[0].options:
            is_full = sum(len(job.notes) for job in jobs) >= self._batch_size
            if is_full or sum(job.characters for job in (*jobs, self._waiting[0])) > LARGE_REQUEST:
                break
            jobs.append(self._waiting.popleft())
        for job in jobs:
            self._count(job, -1)
        return jobs

    def _run(self, jobs: list[Job]) -> None:
        try:
            predictions = deque(self._score([note for job in jobs for note in job.notes], jobs[0].options))
        except Exception as error:
            if len(jobs) > 1:  # one request's trouble is not the others'
                for job in jobs:
                    self._run([job])
                return
            if not jobs[0].is_abandoned:
                logger.error("Scoring failed with %s.", type(error).__name__)
            jobs[0].result.set_exception(Failed())
            return
        for job in jobs:
            job.result.set_result([predictions.popleft() for _ in job.notes])
