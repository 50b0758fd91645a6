"""Salted hashes of the rows and patients that a model learnt from, by which they are known again."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hicu.corpus.documents import Document
from hicu.io.storage import digest_of, read_arrays, write_arrays

FILE = "training-record.safetensors"
_HASH_BYTES = 8


def salted_hash(salt: bytes, *values: str) -> int:
    hashed = hashlib.blake2b(json.dumps(values).encode(), key=salt, digest_size=_HASH_BYTES)
    return int.from_bytes(hashed.digest())


def _hashes(salt: bytes, keys: Iterable[Sequence[str]]) -> np.ndarray:
    return np.fromiter((salted_hash(salt, *key) for key in keys), np.uint64)


def _row_key(document: Document) -> tuple[str, str]:
    """Another export of the same row may have other line ends."""
    return str(document.id), " ".join(document.text.split())


@dataclass(frozen=True)
class TrainingRecord:
    salt: bytes
    rows: np.ndarray  # of each id with its text
    patients: np.ndarray

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "TrainingRecord":
        """The salt is a digest of the rows, so the same run repeats it and no two corpora share one."""
        salt = bytes.fromhex(digest_of([*_row_key(document), document.codes] for document in documents))
        rows = _hashes(salt, map(_row_key, documents))
        patients = _hashes(salt, ([str(document.patient)] for document in documents if document.patient))
        return cls(salt, np.unique(rows), np.unique(patients))

    def same_rows(self, documents: Sequence[Document]) -> list[Document]:
        """Those with the id and the text of a training row."""
        is_known = np.isin(_hashes(self.salt, map(_row_key, documents)), self.rows)
        return [documents[position] for position in np.flatnonzero(is_known).tolist()]

    def same_patients(self, documents: Sequence[Document]) -> list[Document]:
        named = [document for document in documents if document.patient]
        is_known = np.isin(_hashes(self.salt, ([str(document.patient)] for document in named)), self.patients)
        return [named[position] for position in np.flatnonzero(is_known).tolist()]

    def save(self, folder: Path) -> None:
        salt = np.frombuffer(self.salt, np.uint8)
        write_arrays(folder / FILE, {"salt": salt, "rows": self.rows, "patients": self.patients})

    @classmethod
    def load(cls, folder: Path) -> "TrainingRecord":
        arrays = read_arrays(folder / FILE)
        return cls(arrays["salt"].tobytes(), arrays["rows"], arrays["patients"])
