"""What a run of `predict` has coded so far, kept beside its output so that it can be resumed.

It is JSON Lines: a header with the model's id and the options, then a line for each batch with a digest of its notes.
In format 2 a batch has its compressed part of the output. In format 1 it has prediction `lines`, and a checkpoint that
was resumed from format 1 keeps those.
"""

import base64
import json
import os
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hicu.corpus.notes import Note
from hicu.errors import HicuError
from hicu.io.checkpoints import AFRESH, check_same_run, checkpoint_beside, warn_of_unfinished
from hicu.io.storage import PRIVATE, digest_of, remove_drafts, replacing_file, writing
from hicu.tasks.predict.batch import CodedBatch, digest_of_notes
from hicu.tasks.predict.formats.base import Line

FORMAT = 2
# What a run of format 1 had, for the options that came after it.
_IN_FORMAT_1 = {"--setting": None, "--split": False, "--synonyms": None, "--ancestors": False}
_FORMATS_IN_FORMAT_1 = ("lines", "table")


class PredictionCheckpoint:
    """It may hold note text, so only its owner can open it."""

    def __init__(self, path: Path, run: Mapping[str, Any], resume: bool) -> None:
        """`run` holds the model's id and the options."""
        self.path = path
        self.digests: list[str] = []  # of the notes of each batch that an earlier run coded
        self.written = 0  # batches, by this run
        self._run = run
        self._header = (json.dumps({"hicu_format": FORMAT, "run": run}) + "\n").encode()
        self._starts: list[int] = []  # in bytes: of each earlier batch, and of what follows them
        if path.exists() and not resume:
            warn_of_unfinished(path)
        elif path.exists() and path.stat().st_size:
            with writing(path):
                if self._checked_format() < FORMAT:
                    self._upgrade()
                self._index()

    def _checked_format(self) -> int:
        with self.path.open("rb") as file:
            header = _whole(file.readline())
        stored = header.get("run")
        if header.get("hicu_format") not in range(1, FORMAT + 1) or not isinstance(stored, dict):
            raise HicuError(f"{self.path}: this is no checkpoint that this release can read. {AFRESH}")
        if header["hicu_format"] == 1:
            stored |= _IN_FORMAT_1
            if self._run["--format"] not in _FORMATS_IN_FORMAT_1:
                stored["--format"] = None
        check_same_run(self.path, stored, self._run)
        return header["hicu_format"]

    def _upgrade(self) -> None:
        with replacing_file(self.path) as draft, self.path.open("rb") as old, draft.open("wb") as new:
            draft.chmod(PRIVATE)
            old.readline()
            new.write(self._header)
            shutil.copyfileobj(old, new)

    def _index(self) -> None:
        with self.path.open("rb") as file:
            file.readline()
            self._starts.append(file.tell())
            while (batch := _whole(file.readline())).keys() in ({"notes", "lines"}, set(CodedBatch._fields)):
                self.digests.append(batch["notes"])
                self._starts.append(file.tell())

    def read(self, number: int) -> CodedBatch | list[Line]:
        with self.path.open("rb") as file:
            file.seek(self._starts[number])
            stored = json.loads(file.readline())
        if "lines" in stored:
            return stored["lines"]
        try:
            return CodedBatch(**stored | {"output": zlib.decompress(base64.b64decode(stored["output"]))})
        except (ValueError, zlib.error):
            raise HicuError(f"{self.path}: this checkpoint is damaged. {AFRESH}") from None

    def write(self, number: int, batch: CodedBatch) -> None:
        """Batch `number`. The first that a run writes takes the place of any from there on."""
        output = base64.b64encode(zlib.compress(batch.output, level=1)).decode()
        line = (json.dumps(batch._asdict() | {"output": output}) + "\n").encode()
        self.written += 1
        with writing(self.path):
            if number == 0:
                self.path.unlink(missing_ok=True)
                self.path.touch(PRIVATE, exist_ok=False)
                line = self._header + line
            elif self.written == 1:
                os.truncate(self.path, self._starts[number])
            with self.path.open("ab") as file:
                file.write(line)


def has_digest(notes: Sequence[Note], digest: str) -> bool:
    """Whether these are the notes that a batch of either format was made from."""
    in_format_1 = ([note.id, note.text, note.error, repr({} if note.error else note.carried)] for note in notes)
    return digest == digest_of_notes(notes) or digest == digest_of(in_format_1)[:32]


def _whole(line: bytes) -> dict[str, Any]:
    """Empty for a line that a kill cut short."""
    try:
        value = json.loads(line) if line.endswith(b"\n") else {}
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


@contextmanager
def keeping_checkpoint(out: Path | None, run: Mapping[str, Any], resume: bool) -> Iterator[PredictionCheckpoint | None]:
    """It is removed once the run has ended well. A pipe has none."""
    if out is None or (out.exists() and not out.is_file()):
        if resume:
            raise HicuError("--resume continues the file that --out names. Give one.")
        yield None
        return
    checkpoint = PredictionCheckpoint(checkpoint_beside(out), run, resume)
    remove_drafts(out)
    try:
        yield checkpoint
    except HicuError:
        if not checkpoint.digests and checkpoint.written == 1:  # nothing to save by resuming
            checkpoint.path.unlink(missing_ok=True)
        raise
    checkpoint.path.unlink(missing_ok=True)
