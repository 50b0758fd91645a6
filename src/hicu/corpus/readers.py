"""Read coded documents, and stream notes that have no codes yet."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hicu.corpus.documents import CodedSpan, Corpus, Document
from hicu.errors import HicuError, counted, quoted, some
from hicu.tables import Row, open_text, read_rows, reading

logger = logging.getLogger(__name__)


def read_corpus(
    *paths: str | os.PathLike[str],
    id_column: str | None = None,
    text_column: str = "text",
    codes_column: str = "codes",
    patient_column: str | None = None,
    date_column: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Read one or more tables of coded text as one corpus. A column that is named here must exist."""
    required = [name for name in (id_column, text_column, codes_column, patient_column, date_column) if name]
    documents: list[Document] = []
    for path in map(Path, paths):
        before = len(documents)
        for row in read_rows(path, required, encoding=encoding):
            row = row.reaching(*required)
            text, codes = row.text(text_column), tuple(row.codes(codes_column))
            document = Document(
                _id(row, path, id_column or "id"),
                text,
                codes,
                patient=row.text(patient_column or "patient").strip(),
                date=row.text(date_column or "date").strip(),
                spans=_spans(row, text, codes),
                origin=row.place,
            )
            documents.append(document)
        if len(documents) == before:
            raise HicuError(f"{path}: the table has no rows. Give each text a row, with its codes.")
    return Corpus(documents)


def _id(row: Row, path: Path, column: str) -> str:
    """A table with no id column identifies its rows by its name and their line."""
    if not row.has(column):
        return row.place.removeprefix(f"{path.parent}{os.sep}")
    if not (name := row.text(column).strip()):
        raise row.error(column, "the id is empty. Give each row its own id.")
    return name


def _spans(row: Row, text: str, codes: tuple[str, ...]) -> tuple[CodedSpan, ...]:
    listed = row.value("spans") or []
    try:
        listed = json.loads(listed.strip() or "[]") if isinstance(listed, str) else listed
        spans = [CodedSpan(span["code"].strip(), int(span["start"]), int(span["end"])) for span in listed]
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
        raise row.error("spans", 'expected a list like [{"code": "I10", "start": 6, "end": 18}].') from None
    own = {code.upper().replace(".", ""): code for code in codes}
    for at, (code, start, end) in enumerate(spans):
        if not 0 <= start < end <= len(text):
            raise row.error("spans", f"{start}-{end} is not inside a text of {len(text)} characters. Correct it.")
        if code not in codes:
            if (key := code.upper().replace(".", "")) not in own:
                raise row.error("spans", f"{quoted(code)} is not among the row's codes. Add it, or remove the span.")
            spans[at] = CodedSpan(own[key], start, end)
    return tuple(spans)


@dataclass(frozen=True, slots=True)
class Note:
    """A text to code, or the reason why it could not be read."""

    id: str
    text: str = field(default="", repr=False)
    error: str = ""
    carried: dict[str, Any] = field(default_factory=dict, repr=False)


def read_notes(
    path: Path,
    *,
    id_column: str | None = None,
    text_column: str = "text",
    carry: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[Note]:
    """Stream the rows of a table, or the `.txt` files of a folder. One bad note does not stop the rest."""
    if path.is_dir():
        if carry:
            raise HicuError(f"{path}: a folder of notes has no columns to carry. Leave out --carry.")
        yield from _folder(path, encoding)
        return
    required = [name for name in (id_column, text_column, *carry) if name]
    for row in read_rows(path, required, encoding=encoding):
        row = row.reaching(*required, "codes")
        yield _note(row, path, id_column or "id", text_column, lambda row: {name: row.value(name) for name in carry})


def read_uploaded_notes(name: Path, content: bytes) -> Iterator[Note]:
    """The notes of a table or one `.txt` file that is held in memory, each carrying its `patient`."""
    if name.suffix.lower() == ".gz":
        raise HicuError(f"{name}: unpack the file first.")
    if name.suffix.lower() == ".txt":
        with reading(name):
            yield Note(name.stem, content.decode("utf-8-sig"), carried={"patient": ""})
        return
    for row in read_rows(name, ["text"], content=content):
        yield _note(
            row.reaching("text", "codes"), name, "id", "text", lambda row: {"patient": row.text("patient").strip()}
        )


def _note(row: Row, path: Path, id_column: str, text_column: str, carried: Callable[[Row], dict[str, Any]]) -> Note:
    name = str(row.cells.get("id") or row.place)
    try:
        name = _id(row, path, id_column)
        return Note(name, row.text(text_column), carried=carried(row))
    except HicuError as error:
        return Note(name, error=str(error))


def _folder(folder: Path, encoding: str | None) -> Iterator[Note]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    files = [entry for entry in entries if entry.suffix.lower() == ".txt"]
    if not files:
        raise HicuError(f"{folder}: the folder has no .txt files. Give a folder of notes, or a table.")
    if others := [entry.name for entry in entries if entry.suffix.lower() != ".txt"]:
        logger.warning("%s: left out %s not ending in .txt: %s.", folder, counted(len(others), "name"), some(others))
    for file in files:
        try:
            with reading(file), open_text(file, encoding) as text:
                note = Note(file.stem, text.read())
        except HicuError as error:
            note = Note(file.stem, error=str(error))
        yield note
