"""The state of a training run, in one safetensors file that a kill never leaves half written."""

import json
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from hicu.errors import HicuError, some
from hicu.io.storage import remove_drafts, replacing_file

logger = logging.getLogger(__name__)

FORMAT = 1
AFRESH = "To start afresh, delete it or leave out --resume."


class Saved(NamedTuple):
    position: dict[str, Any]
    arrays: dict[str, np.ndarray]


@dataclass(frozen=True)
class Checkpoint:
    """`run` holds all that decides a model: the seed, each setting, and digests of the data."""

    path: Path
    run: Mapping[str, Any]
    resumes: bool

    @classmethod
    def open(cls, path: Path, run: Mapping[str, Any], resume: bool) -> "Checkpoint":
        """Refuse, before any work is done, to resume another run."""
        if resume and path.exists():
            stored = stored_run(path)
            check_same_run(path, stored, run)
            return cls(path, stored, resumes=True)
        if path.exists():
            warn_of_unfinished(path)
        return cls(path, run, resumes=False)

    def predates(self, setting: str) -> bool:
        """Whether the run began under a release that did not have this setting."""
        return self.resumes and setting not in self.run

    def load(self) -> Saved | None:
        if not self.resumes:
            return None
        return Saved(_header(self.path)["position"], safetensors.numpy.load(self.path.read_bytes()))

    def save(self, saved: Saved) -> None:
        """If the disk is full, the last checkpoint stays and training goes on."""
        header = {"hicu": json.dumps({"format": FORMAT, "run": self.run, "position": saved.position})}
        arrays = {name: np.require(array, None, "C") for name, array in saved.arrays.items()}
        try:
            remove_drafts(self.path)
            with replacing_file(self.path) as draft, draft.open("wb") as file:
                file.write(safetensors.numpy.save(arrays, header))
                file.flush()
                os.fsync(file.fileno())
        except HicuError as error:
            logger.warning("%s Training goes on without a new checkpoint.", error)


def stored_run(path: Path) -> dict[str, Any]:
    return _header(path)["run"]


def check_same_run(path: Path, stored: Mapping[str, Any], run: Mapping[str, Any]) -> None:
    """Only the stored keys count, so a later release may add others."""
    if differences := [key for key, value in stored.items() if run.get(key) != value]:
        raise HicuError(f"{path}: this checkpoint is from a run that differs in {some(differences)}. {AFRESH}")


def warn_of_unfinished(path: Path) -> None:
    logger.warning("%s holds an unfinished run. Starting afresh; --resume would continue it.", path)


def checkpoint_beside(out: Path) -> Path:
    return out.resolve().with_name(f"{out.resolve().name}.checkpoint")


def _header(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["hicu"])
        version = header["format"]
    except (SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise HicuError(f"{path}: this is no checkpoint, or a damaged one. {AFRESH}") from None
    if version != FORMAT:
        raise HicuError(f"{path}: the checkpoint has format {version}, not {FORMAT}. Upgrade hicu.")
    return header
