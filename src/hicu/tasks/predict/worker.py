"""A process that holds a model for `--jobs`, and answers calls over its standard input and output.

It ends when its input does, so it cannot outlive its parent. Unlike a worker of `multiprocessing`, it does not run the
caller's script again.
"""

import logging
import os
import pickle
import subprocess
import sys
import traceback
from contextlib import suppress
from logging.handlers import BufferingHandler
from typing import IO, Any, NamedTuple

from hicu.errors import HicuError
from hicu.tasks.predict.batch import BatchCoder, PredictOptions
from hicu.utils.memory import lasting_objects

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_MOST_WARNINGS = 10**6
_PROGRAM = f"""
import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which ends the workers
from hicu.utils.imports import defer_parts_of_numpy
from hicu.utils.memory import lasting_objects
with lasting_objects():
    defer_parts_of_numpy()
    from {__name__} import serve
serve()
"""


class Reply(NamedTuple):
    result: Any
    identity: Any = None  # of the model and synonyms that gave it
    warnings: tuple[str, ...] = ()


class Worker:
    """The parent's side. One thread may use it at a time."""

    def __init__(self, threads: int) -> None:
        variables = dict.fromkeys(_THREAD_LIMITS, str(threads)) | dict(os.environ)
        variables["PYTHONPATH"] = os.pathsep.join(sys.path)
        command = [sys.executable, "-P", "-c", _PROGRAM]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)

    def call(self, method: str, *arguments: Any) -> Reply:
        """A method of the worker's `BatchCoder`. The first call is `load`, with the options."""
        assert self._process.stdin and self._process.stdout
        try:
            _send((method, arguments), self._process.stdin)
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise HicuError(
                "A worker was killed, most likely for lack of memory. Give fewer --jobs; --resume continues a file."
            ) from None
        if isinstance(reply.result, Exception):
            raise reply.result
        return reply

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:
            pass


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that what a library prints is not taken for a reply
    warnings = BufferingHandler(_MOST_WARNINGS)
    logging.getLogger("hicu").addHandler(warnings)
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                if method == "load":
                    coder = _loaded(*arguments)
                result = coder.facts() if method == "load" else getattr(coder, method)(*arguments)
                reply = Reply(result, coder.identity, tuple(record.getMessage() for record in warnings.buffer))
            except HicuError as error:
                reply = Reply(error)
            except Exception:
                reply = Reply(RuntimeError(f"A worker failed.\n{traceback.format_exc()}"))
            warnings.flush()
            _send(reply, replies)
    os._exit(0)


def _loaded(options: PredictOptions) -> BatchCoder:
    with lasting_objects():
        return BatchCoder(options)


def _send(message: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
