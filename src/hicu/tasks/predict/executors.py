"""Where batches are coded: in this process, in a pool of workers, or in the processes of `torchrun`."""

import gc
import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from itertools import islice
from queue import SimpleQueue
from typing import Any

from hicu.corpus.notes import Note
from hicu.errors import HicuError
from hicu.tasks.predict.batch import BatchCoder, CodedBatch, PredictOptions, digest_of_notes
from hicu.tasks.predict.formats.base import Line
from hicu.tasks.predict.worker import Reply, Worker
from hicu.utils.memory import lasting_objects
from hicu.utils.processes import Place

logger = logging.getLogger(__name__)

_BATCHES_AHEAD = 4  # for each worker: enough that none waits behind a slow batch, and few enough for memory to be flat


class Executor:
    """This process alone."""

    def __init__(self, options: PredictOptions) -> None:
        with lasting_objects():
            self._coder = BatchCoder(options)
        self.facts = self._coder.facts()

    def code(self, batches: Iterable[list[Note]]) -> Iterator[CodedBatch]:
        """In order."""
        return map(self._coder.code, batches)

    def restore(self, notes: Sequence[Note], lines: Sequence[Line]) -> CodedBatch:
        return self._coder.restore(notes, lines)

    def broadcast(self, digests: list[str]) -> list[str]:
        """What the process that writes has."""
        return digests


class _Launched(Executor):
    """Every process reads all the notes, and codes one batch of each round."""

    def __init__(self, options: PredictOptions, place: Place) -> None:
        # Joining the others comes first, since that gives each process its GPU.
        self._group = import_module("hicu.scorers.network.process_group").ProcessGroup(place)
        self._place = place
        super().__init__(options)

    def code(self, batches: Iterable[list[Note]]) -> Iterator[CodedBatch]:
        rest = iter(batches)
        rank = self._place.rank
        while True:
            shared = list(islice(rest, self._place.size))
            self._group.check_same([self._coder.identity, *map(digest_of_notes, shared)], "notes or models")
            if not shared:
                return
            coded = self._coder.code(shared[rank]) if rank < len(shared) else None
            yield from self._group.gather(coded)[: len(shared)]

    def broadcast(self, digests: list[str]) -> list[str]:
        return self._group.broadcast(digests)


class _Pooled(Executor):
    """Each worker loads the model, and this process only reads and writes. A thread waits on each worker."""

    def __init__(self, options: PredictOptions, workers: list[Worker], threads: ThreadPoolExecutor) -> None:
        self._threads = threads
        self._most_pending = _BATCHES_AHEAD * len(workers)
        self._warned: set[str] = set()
        replies = list(threads.map(lambda worker: worker.call("load", options), workers))
        if len({reply.identity for reply in replies}) > 1:
            raise HicuError(f"{options.model}: the model or its synonyms changed as they were read. Try again.")
        self.facts = self._result(replies[0])
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in workers:
            self._idle.put(worker)

    def code(self, batches: Iterable[list[Note]]) -> Iterator[CodedBatch]:
        pending: deque[Future[Reply]] = deque()
        for notes in batches:
            pending.append(self._threads.submit(self._call, "code", notes))
            while pending and (len(pending) >= self._most_pending or pending[0].done()):
                yield self._result(pending.popleft().result())
        while pending:
            yield self._result(pending.popleft().result())

    def restore(self, notes: Sequence[Note], lines: Sequence[Line]) -> CodedBatch:
        return self._result(self._call("restore", notes, lines))

    def _call(self, method: str, *arguments: Any) -> Reply:
        worker = self._idle.get()
        try:
            return worker.call(method, *arguments)
        finally:
            self._idle.put(worker)

    def _result(self, reply: Reply) -> Any:
        for warning in reply.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                logger.warning("%s", warning)
        return reply.result


@contextmanager
def executor_for(options: PredictOptions, place: Place, jobs: int) -> Iterator[Executor]:
    """The processes of `torchrun`, or else `jobs` workers, or with 1 this process alone. 0 is one for each core."""
    with ExitStack() as cleanup:
        if place.size > 1 or jobs == 1:
            cleanup.callback(gc.unfreeze)
            yield _Launched(options, place) if place.size > 1 else Executor(options)
            return
        from joblib import cpu_count  # which heeds a container's limit

        cores = cpu_count()
        jobs = jobs or cores
        workers = [cleanup.enter_context(closing(Worker(threads=max(1, cores // jobs)))) for _ in range(jobs)]
        threads = ThreadPoolExecutor(jobs)
        cleanup.callback(threads.shutdown, cancel_futures=True)
        for worker in workers:
            cleanup.callback(worker.kill)  # first of all, which frees the threads
        yield _Pooled(options, workers, threads)
