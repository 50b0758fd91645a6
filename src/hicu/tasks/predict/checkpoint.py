"""What a run of `predict` has coded so far, kept beside its output so that it can be resumed."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hicu.errors import HicuError
from hicu.io.checkpoints import AFRESH, check_same_run, checkpoint_beside, warn_of_unfinished
from hicu.io.prediction_files import Line
from hicu.io.storage import remove_drafts, writing

FORMAT = 1


class Journal:
    """The batches coded so far, as JSON Lines: a header, then each batch's lines with a digest of its notes."""

    def __init__(self, path: Path, run: Mapping[str, Any], resume: bool) -> None:
        """`run` holds the model's id and the options."""
        self.path, self.digests = path, list[str]()
        self._header = (json.dumps({"hicu_format": FORMAT, "run": run}) + "\n").encode()
        self._ends = [len(self._header)]  # in bytes: of the header, and of each batch
        if path.exists() and not resume:
            warn_of_unfinished(path)
        elif path.exists() and path.stat().st_size:
            with writing(path), path.open("rb") as file:
                self._check(file.readline(), run)
                self._ends = [file.tell()]
                while (batch := _whole(file.readline())) and batch.keys() == {"notes", "lines"}:
                    self.digests.append(batch["notes"])
                    self._ends.append(file.tell())

    def _check(self, line: bytes, run: Mapping[str, Any]) -> None:
        header = _whole(line)
        if header.get("hicu_format") != FORMAT or not isinstance(header.get("run"), dict):
            raise HicuError(f"{self.path}: this is no checkpoint that this release can read. {AFRESH}")
        check_same_run(self.path, header["run"], run)

    @property
    def batches(self) -> int:
        return len(self._ends) - 1

    def lines(self, number: int) -> list[Line]:
        with self.path.open("rb") as file:
            file.seek(self._ends[number])
            return json.loads(file.readline())["lines"]

    def write(self, number: int, digest: str, lines: list[Line]) -> None:
        """Batch `number`, in place of any from there on."""
        del self._ends[number + 1 :]
        with self.path.open("rb+" if number else "wb") as file:
            if number:
                file.seek(self._ends[-1])
                file.truncate()
            else:
                self._ends = [file.write(self._header)]
            file.write((json.dumps({"notes": digest, "lines": lines}, default=str) + "\n").encode())
            self._ends.append(file.tell())


def _whole(line: bytes) -> dict[str, Any]:
    """Empty for a line that a kill cut short."""
    try:
        value = json.loads(line) if line.endswith(b"\n") else {}
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


@contextmanager
def journal_beside(out: Path | None, run: Mapping[str, Any], resume: bool) -> Iterator[Journal | None]:
    """It is removed once the run has ended well. A pipe has none."""
    if out is None or (out.exists() and not out.is_file()):
        if resume:
            raise HicuError("--resume continues the file that --out names. Give one.")
        yield None
        return
    journal = Journal(checkpoint_beside(out), run, resume)
    remove_drafts(out)
    try:
        yield journal
    except HicuError:
        if not journal.digests and journal.batches == 1:  # nothing to save by resuming
            journal.path.unlink(missing_ok=True)
        raise
    journal.path.unlink(missing_ok=True)
