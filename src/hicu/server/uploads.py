"""Read an uploaded file's notes. The messages are for someone at the page, so they name no command-line option."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from hicu.corpus.encounter import encounter_of, ignored_values
from hicu.corpus.notes import Note
from hicu.corpus.sources import spreadsheet_harm
from hicu.errors import HicuError, counted, quoted
from hicu.io.tables import Row, column_key, read_rows, table_format
from hicu.io.tables.files import BAD_BYTE, decoded, reading
from hicu.server.store.identity import LONGEST_NAME, plain_line_ends, reads_back, whole_characters

# Columns that are taken without being named, the likeliest first. The later ones are CDISC's.
USUAL_COLUMNS = {"id": ["id"], "text": ["text", "aeterm", "mhterm", "ceterm"], "patient": ["patient", "usubjid"]}
_LIKELY_TEXT = [*USUAL_COLUMNS["text"], "note", "note_text", "report", "verbatim", "term", "phrase"]
_MOST_ERRORS_LISTED = 1000
_LONGEST_COLUMN_NAME = 64  # a longer cell is a note, and no header
_SIGNATURES = {
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"II*\0": "an image",
    b"MM\0*": "an image",
    b"%PDF": "a PDF",
    b"{\\rtf": "a word processor's document",
}
_SUFFIXES = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".heic", ".tif", ".tiff", ".svg"), "an image"),
    **dict.fromkeys((".doc", ".docx", ".odt", ".rtf"), "a word processor's document"),
    ".pdf": "a PDF",
}
_WHAT_TO_LOAD = "Load a table (CSV, TSV, xlsx, JSON Lines or Parquet) or a .txt file, or paste the text as a new note."
_ADVICE_WITH_OPTIONS = re.compile(r"(?<=\. )(?:(?!\. ).)*--[a-z].*")


@dataclass(frozen=True, kw_only=True)
class Upload:
    """A file, and the columns that were chosen. None takes the usual column if there is one, and "" takes none."""

    name: Path
    file: IO[bytes]
    id_column: str | None = None
    text_column: str | None = None
    patient_column: str | None = None
    encoding: str | None = None

    @property
    def is_one_note(self) -> bool:
        return self.name.suffix.lower() == ".txt" and not self.text_column

    def columns(self) -> list[str]:
        """The names in a table's header, for a person to choose from."""
        self._check_kind()
        if self.is_one_note:
            return []
        with self._for_the_page():
            if known := self._first_present(_LIKELY_TEXT):  # which finds the header beneath any title
                first_rows = self._first_rows([known])
            else:
                first_rows = self._first_rows([])
        if not first_rows:
            raise self._no_rows()
        first = first_rows[0]
        if first.problem == BAD_BYTE:
            raise self._wrong_encoding(first.place)
        if not first.scraps:
            names = list(first.cells)
        elif known:
            names = list(first.scraps[0][0])
        else:  # a title stood in for the header, and this row, with its many cells, is the header
            names = list(map(column_key, first.scraps[0][1]))
        return [whole_characters(name) for name in names if 0 < len(name) <= _LONGEST_COLUMN_NAME]

    def notes(self, errors: list[str], warnings: list[str]) -> Iterator[Note]:
        """The notes that can be reviewed. Each other row adds to `errors`."""
        self._check_kind()
        troubles = Counter[str]()
        first_place: dict[str, str] = {}
        bad_rows = 0
        with self._for_the_page():
            for place, note, remarks in self._read():
                for remark in remarks:
                    troubles[remark] += 1
                    first_place.setdefault(remark, place)
                if not note.error:
                    yield note
                    continue
                bad_rows += 1
                if bad_rows <= _MOST_ERRORS_LISTED:
                    errors.append(whole_characters(note.error))
        if bad_rows > _MOST_ERRORS_LISTED:
            errors.append(f"{counted(bad_rows - _MOST_ERRORS_LISTED, 'more row')} could not be read.")
        for remark, number in troubles.items():
            warnings.append(f"{first_place[remark]}: {remark} ({counted(number, 'note')} in all).")

    def some_notes(self, errors: list[str], warnings: list[str]) -> Iterator[Note]:
        """The same, but a file with no note to review is refused."""
        is_empty = True
        for note in self.notes(errors, warnings):
            is_empty = False
            yield note
        if is_empty and errors:
            raise HicuError(f"No row of {self.name} can be reviewed. The first: {errors[0]}")
        if is_empty:
            raise self._no_rows()

    def _read(self) -> Iterator[tuple[str, Note, list[str]]]:
        """Each row's place, its note, and what is doubtful about it."""
        self.file.seek(0)
        if self.is_one_note:
            with reading(self.name):
                text = decoded(self.file, self.encoding).read()
                if "\0" in text:  # UTF-16 with no byte order mark is valid UTF-8
                    raise UnicodeError
            note_id = self.name.stem if reads_back(self.name.stem) else self.name.name  # as for NA.txt
            rows: Iterator[Row] = iter([Row(str(self.name), {"id": note_id, "text": text})])
            text_column = "text"
        else:
            text_column = self.text_column or self._first_present(USUAL_COLUMNS["text"]) or "text"
            rows = self._rows([name for name in (text_column, self.id_column, self.patient_column) if name])
        for row in rows:
            if row.problem == BAD_BYTE:  # the rest would load, and the list would look whole
                raise self._wrong_encoding(row.place)
            try:
                yield row.place, *self._note(row.reaching(text_column), text_column)
            except HicuError as error:
                yield row.place, Note(row.place, error=str(error)), []

    def _note(self, row: Row, text_column: str) -> tuple[Note, list[str]]:
        given_text = row.text(text_column)
        id_column = _chosen(row, self.id_column, USUAL_COLUMNS["id"])
        patient_column = _chosen(row, self.patient_column, USUAL_COLUMNS["patient"])
        note_id = row.name(id_column) if id_column else row.place
        if id_column and not note_id:
            raise row.error(id_column, "the id is empty, or stands for an empty cell as N/A does. Give each row an id.")
        patient = row.name(patient_column) if patient_column else ""
        if max(len(note_id), len(patient)) > LONGEST_NAME:
            raise HicuError(f"{row.place}: the id or patient has over {LONGEST_NAME} characters. Check the columns.")
        if not given_text.strip():
            raise HicuError(f"The note {quoted(note_id)} has no text." if id_column else f"{row.place} has no text.")
        encounter, ignored = encounter_of(row)
        text = whole_characters(given_text)
        remarks = [ignored_values([name]) for name in ignored]
        if harm := spreadsheet_harm(given_text):
            remarks.append(f"{harm}; export it again from its source, without opening it in a spreadsheet")
        if text != given_text:
            remarks.append("half of a character, such as an emoji that was cut in two, was replaced by \ufffd")
        note = Note(
            whole_characters(note_id), plain_line_ends(text), patient=whole_characters(patient), encounter=encounter
        )
        if note.error:
            raise HicuError(f"{row.place}: {note.error}")
        return note, remarks

    def _rows(self, required: Sequence[str]) -> Iterator[Row]:
        self.file.seek(0)
        yield from read_rows(self.name, required, encoding=self.encoding, content=self.file)

    def _first_rows(self, required: Sequence[str]) -> list[Row]:
        with closing(self._rows(required)) as rows:  # type: ignore[type-var]
            return list(islice(rows, 3))

    def _first_present(self, columns: Sequence[str]) -> str | None:
        for column in columns:
            with suppress(HicuError):
                first_rows = self._first_rows([column])
                if not first_rows or any(
                    row.has(column) or row.scraps or row.problem == BAD_BYTE for row in first_rows
                ):
                    return column
        return None

    def _check_kind(self) -> None:
        self.file.seek(0)
        start = self.file.read(8)
        if not start and not self.is_one_note:  # an empty note is reported as a blank one is
            raise HicuError(f"{self.name} is empty. Export it again from its source.")
        by_content = next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)
        if kind := by_content or _SUFFIXES.get(table_format(self.name)):
            raise HicuError(f"{self.name} is {kind}, whose text cannot be read here. {_WHAT_TO_LOAD}")
        if self.name.suffix.lower() == ".gz" or start.startswith(b"\x1f\x8b"):
            raise HicuError(f"{self.name} is compressed. Unpack it first.")

    def _no_rows(self) -> HicuError:
        return HicuError(f"{self.name} has no rows beneath its header. Give each note a row.")

    def _wrong_encoding(self, place: str) -> HicuError:
        return HicuError(
            f"{place}: this is not {self.encoding or 'UTF-8'} text. Choose the file's encoding, which for Excel's "
            'plain CSV is usually Windows-1252, or save it again as "CSV UTF-8".'
        )

    @contextmanager
    def _for_the_page(self) -> Iterator[None]:
        try:
            yield
        except HicuError as error:
            if isinstance(error.__context__, UnicodeError):
                raise self._wrong_encoding(str(self.name)) from None
            remedy = "Choose the columns that hold the text and the id, or rename them."
            raise HicuError(whole_characters(_ADVICE_WITH_OPTIONS.sub(remedy, str(error)))) from None


def _chosen(row: Row, chosen: str | None, usual: Sequence[str]) -> str | None:
    return next(filter(row.has, usual), None) if chosen is None else chosen
