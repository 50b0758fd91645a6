"""The folder that holds a model: a manifest with a format version and a digest of every file."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hicu.errors import HicuError
from hicu.io.storage import digest, read_json, replacing_folder, restore_folder, set_aside, write_json, writing
from hicu.io.tables import reading

FORMAT = 2
MANIFEST = "model.json"
CARD = "README.md"  # for people to read and annotate, so loading does not check it
_REMEDY = "Restore the folder from a copy, or train the model again."


def _manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = read_json(folder / MANIFEST)
    except (OSError, ValueError):
        return None
    is_ours = isinstance(manifest, dict) and "hicu_format" in manifest and isinstance(manifest.get("files"), dict)
    return manifest if is_ours else None


def is_model_folder(folder: Path) -> bool:
    return _manifest(folder) is not None


def own_files(folder: Path) -> set[Path]:
    """The files that make up the model in a folder."""
    return {folder.resolve() / name for name in (MANIFEST, CARD, *(_manifest(folder) or {}).get("files", ()))}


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
    with writing(folder):
        tempfile.TemporaryDirectory(dir=blocker.parent if folder.exists() else blocker).cleanup()


@contextmanager
def writing_model(folder: Path, manifest: dict[str, Any]) -> Iterator[Path]:
    """A folder to fill, which then replaces `folder`. The user's own files are carried over, an edited card too."""
    restore_folder(folder)
    check_target(folder)
    old = _manifest(folder) or {}
    ours = own_files(folder)
    with replacing_folder(folder) as draft:
        yield draft
        files = sorted(file for file in draft.rglob("*") if file.is_file() and file != draft / CARD)
        digests = {file.relative_to(draft).as_posix(): digest(file) for file in files}
        write_json(
            draft / MANIFEST,
            {"hicu_format": FORMAT, **manifest, "card": digest(draft / CARD), "files": digests},
            indent=1,
        )
        if (folder / CARD).is_file() and digest(folder / CARD) != old.get("card"):
            shutil.copy2(folder / CARD, draft / f"README-{digest(folder / CARD)[:8]}.md")
        for entry in sorted(set(folder.resolve().rglob("*")) - ours):
            copy = draft / entry.relative_to(folder.resolve())
            if (entry.is_symlink() or entry.is_file()) and not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(entry, copy, follow_symlinks=False)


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
    if manifest["hicu_format"] not in range(1, FORMAT + 1):
        raise HicuError(
            f"{folder}: the model has format {manifest['hicu_format']}, from a later release. Upgrade hicu."
        )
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
