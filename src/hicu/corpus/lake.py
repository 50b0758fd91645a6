"""The files that a folder or a glob of tables stands for, and the partition columns in their paths."""

import glob
import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from hicu.corpus.fhir import DOCUMENT_REFERENCE, resource_type
from hicu.errors import HicuError, counted, some
from hicu.io.tables import column_key, reading
from hicu.io.tables.parquet import is_parquet, parquet_schema

logger = logging.getLogger(__name__)

_HIDDEN = (".", "_")  # as Spark names its checksums, its markers and the files that it has yet to commit
_ABOUT_A_FOLDER = ("readme", "license", "licence", "manifest", "sha256sums")
_URL_SCHEME = re.compile(r"[a-z][a-z0-9]+:")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


@dataclass(frozen=True)
class NoteFiles:
    """What to read, in order. A folder of `.txt` notes counts as one file."""

    name: Path  # the first path that the user gave
    files: Sequence[Path]

    @classmethod
    def find(cls, *paths: Path) -> "NoteFiles":
        files = list(dict.fromkeys(file for path in paths for file in _files_of(path)))
        if len(files) == 1:
            return cls(paths[0], files)
        for file in files:
            with reading(file):
                file.stat()  # so that a mistyped name is not found only hours into a run
        return cls(paths[0], _without_other_resources(files))

    @property
    def can_be_read_twice(self) -> bool:
        return all(file.is_file() for file in self.files)

    @cached_property
    def partition_columns(self) -> list[str]:
        """One file that is named alone has none."""
        files = [] if self.files == [self.name] else self.files
        return list({column_key(name): name for file in files for name in partitions_of(file)}.values())

    def would_include(self, new_file: Path) -> bool:
        """Whether the same folder of Parquet would then stand for this file too."""
        if self.files == [self.name] or not (is_parquet(new_file) and is_parquet(self.files[0])):
            return False
        folder, file = self.name.resolve(), new_file.resolve()
        is_beneath = file.is_relative_to(folder)
        return is_beneath and not any(part.startswith(_HIDDEN) for part in file.relative_to(folder).parts)

    def arrow_types(self) -> dict[str, Any]:
        """By `column_key`, the type of each column that has the same one in every file. Only Parquet has types."""
        if not (self.can_be_read_twice and all(map(is_parquet, self.files))):
            return {}
        first, *others = map(_types_by_key, {parquet_schema(file).remove_metadata() for file in self.files})
        return {key: kind for key, kind in first.items() if all(types.get(key) == kind for types in others)}


def _types_by_key(schema: Any) -> dict[str, Any]:
    """A dictionary-encoded column has the type of its values."""
    return {
        column_key(field.name): field.type.value_type if hasattr(field.type, "index_type") else field.type
        for field in schema
    }


def partitions_of(file: Path) -> dict[str, str | None]:
    """The `name=value` folders above a Parquet file. Values stay text, so that `site=007` keeps its zeros."""
    pairs = (folder.partition("=") for folder in file.parent.parts) if is_parquet(file) else ()
    return {
        unquote(name): None if value == _NULL_PARTITION else unquote(value)
        for name, equals, value in pairs
        if name and equals
    }


def _files_of(path: Path) -> list[Path]:
    if path.is_dir():
        return _tables_in(path) or [path]
    if path.parts and _URL_SCHEME.fullmatch(path.parts[0]) and not os.path.lexists(path.parts[0]):
        raise HicuError(
            f"{path.parts[0]}// is not read, since hicu opens only local files. "
            "Mount or copy the notes, or code them with hicu.spark.code."
        )
    if os.path.lexists(path) or glob.escape(str(path)) == str(path):
        return [path]
    matches = [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207
    fixed = next(number for number, part in enumerate(path.parts) if glob.escape(part) != part)
    _refuse_table_log(Path(*path.parts[:fixed]))
    visible = [match for match in matches if not any(part.startswith(_HIDDEN) for part in match.parts[fixed:])]
    files = [file for match in visible for file in (_tables_in(match) if match.is_dir() else [match])]
    if not files:
        raise HicuError(f"{path}: no file matches this pattern. Check the path.")
    return files


def _tables_in(folder: Path) -> list[Path]:
    """The Parquet files beneath a folder, or else its FHIR documents. None if it holds `.txt` notes."""
    with reading(folder):
        if any(map(_is_text_note, folder.iterdir())):
            return []
        files = list(_files_beneath(folder))
    tables = list(filter(is_parquet, files))
    if not tables:
        return [file for file in files if resource_type(file) == DOCUMENT_REFERENCE]
    if others := [file.name for file in files if not is_parquet(file)]:
        logger.warning("%s: left out %s other than Parquet: %s.", folder, counted(len(others), "file"), some(others))
    return tables


def _is_text_note(file: Path) -> bool:
    is_about_the_folder = file.stem.lower() in _ABOUT_A_FOLDER
    return file.suffix.lower() == ".txt" and not (file.name.startswith(_HIDDEN) or is_about_the_folder)


def _files_beneath(folder: Path) -> Iterator[Path]:
    _refuse_table_log(folder)
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_HIDDEN) and "=" not in entry.name:
            continue
        yield from _files_beneath(entry) if entry.is_dir() else [entry]


def _refuse_table_log(folder: Path) -> None:
    for pattern, kind in _TABLE_LOGS.items():
        if any(folder.glob(pattern)):
            raise HicuError(
                f"{folder}: this is a table of {kind}, whose files also hold rows that were changed or deleted. "
                "Code it with hicu.spark.code, or export it as plain Parquet."
            )


def _without_other_resources(files: list[Path]) -> list[Path]:
    """A FHIR bulk export has files of patients, encounters and so on beside its documents."""
    types = list(map(resource_type, files))
    if DOCUMENT_REFERENCE not in types:
        return files
    return [file for file, kind in zip(files, types, strict=True) if kind in (DOCUMENT_REFERENCE, "")]
