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
_LONGEST_RECURRING = 20  # words; a longer text is not written twice by chance


def salted_hash(salt: bytes, *values: str) -> int:
    hashed = hashlib.blake2b(json.dumps(values).encode(), key=salt, digest_size=_HASH_BYTES)
    return int.from_bytes(hashed.digest())


def _hashes(salt: bytes, keys: Iterable[Sequence[str]]) -> np.ndarray:
    return np.fromiter((salted_hash(salt, *key) for key in keys), np.uint64)


def _words(document: Document) -> str:
    """Another export of the same row may have other line ends."""
    return " ".join(document.text.split())


def _has_id(document: Document) -> bool:
    """A row of a table with no id column is named for its place, which says nothing once the file is edited."""
    return not (", " in str(document.id) and document.origin.endswith(str(document.id)))


def is_nameless_phrase(document: Document) -> bool:
    """Phrases recur, so only its line can tell such a row from another."""
    return not _has_id(document) and not document.patient and len(document.text.split()) <= _LONGEST_RECURRING


def _keys(document: Document) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The text with the row's id, or with its line; and the text with its patient, for a row that has no id."""
    name = str(document.id) if _has_id(document) else str(document.id).rpartition(", ")[2]
    return ("id", name, _words(document)), ("patient", str(document.patient), _words(document))


def _lookup_key(document: Document) -> tuple[str, ...]:
    by_id, by_patient = _keys(document)
    return by_id if _has_id(document) or is_nameless_phrase(document) else by_patient


@dataclass(frozen=True)
class TrainingRecord:
    salt: bytes
    rows: np.ndarray  # of each text with its id, and with its patient
    patients: np.ndarray

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "TrainingRecord":
        """The salt is a digest of the rows, so the same run repeats it and no two corpora share one."""
        salt = bytes.fromhex(digest_of([_lookup_key(document), document.codes] for document in documents))
        rows = _hashes(salt, (key for document in documents for key in _keys(document)))
        patients = _hashes(salt, ([str(document.patient)] for document in documents if document.patient))
        return cls(salt, np.unique(rows), np.unique(patients))

    def same_rows(self, documents: Sequence[Document]) -> list[Document]:
        """Those with the id and the text of a training row."""
        is_known = np.isin(_hashes(self.salt, map(_lookup_key, documents)), self.rows)
        is_nameless = np.array([is_nameless_phrase(document) for document in documents], bool)
        if 2 * np.count_nonzero(is_known & is_nameless) < np.count_nonzero(is_nameless):
            is_known &= ~is_nameless  # a few common phrases fall on the same lines by chance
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
