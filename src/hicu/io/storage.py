"""Write files and folders so that a kill leaves the old or the new one, and read them without running code."""

import glob
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from scipy import sparse

from hicu.errors import HicuError

PRIVATE = 0o600  # the mode of a file that only its owner may open


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    path.write_text(json.dumps(value, allow_nan=False, indent=indent) + "\n", "utf-8", newline="\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray | sparse.csr_array]) -> None:
    """Store dense and sparse arrays in one safetensors file."""
    flat = {}
    for name, array in arrays.items():
        if isinstance(array, np.ndarray):
            flat[name] = array
        else:
            parts = {"data": array.data, "indices": array.indices, "indptr": array.indptr, "shape": array.shape}
            flat |= {f"{name}/{part}": np.asarray(value) for part, value in parts.items()}
    # The writer scrambles an array in Fortran order, and its own files ignore the umask.
    path.write_bytes(safetensors.numpy.save({name: np.require(array, None, "C") for name, array in flat.items()}))


def read_arrays(path: Path) -> dict[str, Any]:
    arrays: dict[str, Any] = safetensors.numpy.load(path.read_bytes())
    for name in [key.removesuffix("/shape") for key in arrays if key.endswith("/shape")]:
        parts = tuple(arrays.pop(f"{name}/{part}") for part in ("data", "indices", "indptr"))
        arrays[name] = sparse.csr_array(parts, shape=tuple(arrays.pop(f"{name}/shape")))
    return arrays


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(values: Iterable[Any]) -> str:
    """Of values that JSON can hold."""
    hashed = hashlib.sha256()
    for value in values:
        hashed.update(json.dumps(value).encode())
    return hashed.hexdigest()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into a message that names the target."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise HicuError(f"{path}: cannot be written ({cause}). Nothing there was changed.") from None


def _beside(target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")


def remove_drafts(path: Path) -> None:
    """Remove what killed runs had begun to write in the place of a file."""
    with writing(path):
        for draft in path.resolve().parent.glob(f".{glob.escape(path.resolve().name)}.{'?' * 8}.partial"):
            draft.unlink()


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """A path to write to, whose file takes the place of `path` once it is whole."""
    with writing(path):
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            yield path
            return
        draft = _beside(path.resolve())
        try:
            draft.touch(PRIVATE if path.exists() else 0o666)
            if path.exists():
                shutil.copymode(path, draft)
            yield draft
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)


def set_aside(folder: Path) -> Path:
    """Where the old folder waits while the new one takes its name. A reader looks there if the name is missing."""
    folder = folder.resolve()
    return folder.with_name(f".{folder.name}.previous")


def restore_folder(folder: Path) -> None:
    """Give the old folder its name back, if a kill came between the two steps of a swap."""
    if not folder.exists() and set_aside(folder).exists():
        with writing(folder):
            set_aside(folder).rename(folder.resolve())


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `path` once it is filled."""
    restore_folder(path)
    target = path.resolve()
    with writing(path):
        draft = _beside(target)
        draft.mkdir()
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            for file in filter(Path.is_file, draft.rglob("*")):
                with file.open("rb+" if os.name == "nt" else "rb") as opened:
                    os.fsync(opened.fileno())
            if target.exists():
                _swap(draft, target)
            else:
                draft.rename(target)
            shutil.rmtree(set_aside(target), ignore_errors=True)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _swap(draft: Path, target: Path) -> None:
    old = set_aside(target)
    shutil.rmtree(old, ignore_errors=True)
    target.rename(old)
    try:
        draft.rename(target)
    except BaseException:
        old.rename(target)
        raise
