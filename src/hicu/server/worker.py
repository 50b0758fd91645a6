"""Score in a second process, which neither holds the server's interpreter nor has to finish what nobody waits for.

The two processes exchange pickles over a private pipe. The worker ends when that pipe closes.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from hicu.coder.coder import Coder, model_of
from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction
from hicu.coder.suggest import predict
from hicu.coder.synonyms import SynonymList
from hicu.corpus.notes import Note
from hicu.errors import HicuError

_NICENESS = 5  # the server's small requests go first


class Options(NamedTuple):
    """The arguments of `predict`."""

    top: int = 10
    min_confidence: tuple[float, ...] = ()
    assignable_only: bool | None = None
    split: bool = False
    ancestors: bool = False
    synonyms: SynonymList | None = None


def score(fitted: FittedModel, notes: list[Note], options: Options) -> list[Prediction]:
    return [prediction for _, prediction in predict(fitted, notes, **options._asdict())]


class Worker:
    """The process starts when it is first needed. One thread uses `score` and `close`; any may `interrupt`."""

    def __init__(self, coder: Coder, folder: Path | None) -> None:
        self._coder = coder
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None

    def score(self, notes: list[Note], options: Options) -> list[Prediction]:
        try:
            if self._process is None or self._process.poll() is not None:
                self._start()
            return self._ask((notes, options))
        except Exception:
            self.close()
            raise

    def _start(self) -> None:
        self.close()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a traceback might quote a note
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the server, which finishes its open requests
        )
        if self._ask(self._folder) != self._coder.id:  # the folder has changed since, or there is none
            self._ask(self._coder)

    def _ask(self, message: object) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        _send(message, self._process.stdin)
        return pickle.load(self._process.stdout)

    def interrupt(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _main() -> None:
    """Each message is a model to use, which is answered with its id, or notes to score."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not enter the pipe
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    coder = None
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        message = pickle.load(sys.stdin.buffer)
        if isinstance(message, Path):
            with suppress(HicuError):
                coder = Coder.load(message)
        elif isinstance(message, Coder):
            coder = message
        elif coder:
            _send(score(model_of(coder), *message), replies)
            continue
        _send(coder and coder.id, replies)


if __name__ == "__main__":
    _main()
