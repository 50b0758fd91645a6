"""The folder that holds a model: a manifest with a format version and a digest of every file."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hicu.errors import HicuError
from hicu.storage import digest, read_json, replacing_folder, set_aside, write_json
from hicu.tables import reading

FORMAT = 1
MANIFEST = "model.json"
CARD = "README.md"  # for people to read and annotate, so it has no digest
_REMEDY = "Restore the folder from a copy, or train the model again."


def _manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = read_json(folder / MANIFEST)
    except (OSError, ValueError):
        return None
    is_ours = isinstance(manifest, dict) and "hicu_format" in manifest and isinstance(manifest.get("files"), dict)
    return manifest if is_ours else None


def check_target(folder: Path) -> None:
    """Refuse, before any work is done, a place where a model would replace something else or cannot be written."""
    with reading(folder):
        blocker = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
        if not blocker.is_dir():
            raise HicuError(f"{blocker}: this is a file, and a model is a folder. Choose another path.")
        if folder.exists() and any(folder.iterdir()) and _manifest(folder) is None:
            raise HicuError(f"{folder}: this folder holds other files and no readable model. Choose a new folder.")
        if Path.cwd().is_relative_to(folder.resolve()):
            raise HicuError(f"{folder}: the folder that you are working in cannot be replaced. Name one inside it.")


@contextmanager
def writing_model(folder: Path, manifest: dict[str, Any]) -> Iterator[Path]:
    """A folder to fill, which then replaces `folder`. Files that the user put in the old one are carried over."""
    check_target(folder)
    old = _manifest(folder) or {"files": {}}
    with replacing_folder(folder) as draft:
        yield draft
        files = sorted(file for file in draft.rglob("*") if file.is_file() and file != draft / CARD)
        digests = {file.relative_to(draft).as_posix(): digest(file) for file in files}
        write_json(draft / MANIFEST, {"hicu_format": FORMAT, **manifest, "files": digests}, indent=1)
        ours = {name.split("/")[0] for name in old["files"]}
        for entry in folder.glob("*"):
            if entry.name not in ours and not (draft / entry.name).exists():
                (shutil.copytree if entry.is_dir() else shutil.copy2)(entry, draft / entry.name)


@contextmanager
def reading_model(folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The folder and its manifest, once every file has been checked."""
    if not folder.exists() and set_aside(folder).exists():
        folder = set_aside(folder)
    if not folder.is_dir():
        raise HicuError(f"{folder}: no such model folder. Check the path, or make one with `hicu train`.")
    manifest = _manifest(folder)
    if manifest is None:
        raise HicuError(f"{folder}: {MANIFEST} is missing or damaged, so this is no usable model. {_REMEDY}")
    if manifest["hicu_format"] != FORMAT:
        raise HicuError(f"{folder}: the model has format {manifest['hicu_format']}, not {FORMAT}. Upgrade hicu.")
    for name, expected in manifest["files"].items():
        with reading(folder / name):
            if not (folder / name).is_file():
                raise HicuError(f"{folder}: the model is damaged: {name} is missing. {_REMEDY}")
            if digest(folder / name) != expected:
                raise HicuError(f"{folder}: the model is damaged: {name} has changed since it was saved. {_REMEDY}")
    try:
        yield folder, manifest
    except HicuError:
        raise
    except (KeyError, TypeError, ValueError, OSError):
        raise HicuError(f"{folder}: the model is damaged: {MANIFEST} does not fit its files. {_REMEDY}") from None
