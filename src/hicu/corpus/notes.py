"""Stream notes that have no codes yet. One bad note does not stop the rest."""

import logging
import math
from array import array
from collections import Counter, OrderedDict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hicu.corpus.documents import Document, length_problem
from hicu.corpus.encounter import UNKNOWN_ENCOUNTER, Encounter, Setting
from hicu.corpus.joining import joined
from hicu.corpus.lake import NoteFiles
from hicu.corpus.layout import Layout
from hicu.corpus.sources import file_rows, warning_of_damage
from hicu.errors import HicuError, counted
from hicu.io.tables import Row, column_key
from hicu.io.tables.rows import known_key

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Note:
    """A text to code, or the reason why it could not be read. A text past the limit becomes such a reason."""

    id: str
    text: str = field(default="", repr=False)
    error: str = ""
    carried: dict[str, Any] = field(default_factory=dict, repr=False)
    encounter: Encounter = field(default=UNKNOWN_ENCOUNTER, repr=False)
    # These are empty where the file does not give them.
    patient: str = field(default="", repr=False, kw_only=True)
    date: str = field(default="", repr=False, kw_only=True)  # as the file writes it
    encounter_id: str = field(default="", repr=False, kw_only=True)

    @classmethod
    def of(cls, document: Document) -> "Note":
        return cls(
            document.id, document.text, encounter=document.encounter, patient=document.patient, date=document.date
        )

    def in_setting(self, setting: Setting) -> "Note":
        """The note with this setting, unless it has one."""
        return self if self.encounter.setting else replace(self, encounter=self.encounter._replace(setting=setting))

    def __post_init__(self) -> None:
        if problem := length_problem(self.text):
            object.__setattr__(self, "text", "")
            object.__setattr__(self, "error", problem)


def read_notes(source: Path | NoteFiles, layout: Layout, carry: Sequence[str] = ()) -> Iterator[Note]:
    """The notes of tables, a folder or PubMed XML, in the order of their first rows. Partition columns are carried."""
    files = NoteFiles.find(source) if isinstance(source, Path) else source
    path = files.name
    required = [*layout.note_columns, *carry]
    carried = [*carry, *files.partition_columns]
    rows = warning_of_damage(file_rows(files, required, layout), layout)
    if not layout.join:
        return _warning_of_repeats((_note([row], path, layout, carried) for row in rows), path)
    # Counting first tells when an id is whole, so that only the rows of unfinished ids are held. A pipe is read once.
    if files.can_be_read_twice:
        return _joined_notes(file_rows(files, required, layout), rows, path, layout, carried)
    held = list(rows)
    return _joined_notes(held, held, path, layout, carried)


def _id(row: Row, path: Path, layout: Layout) -> str:
    """The id that a row's line will have, even if the row is bad."""
    with suppress(HicuError):
        return layout.id_of(Row(row.place, row.cells), path)
    return row.place


def _joined_notes(
    ahead: Iterable[Row], rows: Iterable[Row], path: Path, layout: Layout, carry: Sequence[str]
) -> Iterator[Note]:
    sizes: Counter[str] = Counter()
    unreadable = []
    for row in ahead:
        if row.scraps:
            unreadable.append(row)
        else:
            sizes[_id(row, path, layout)] += 1
    sizes.update([name for row in unreadable for name in _owners(row, sizes, path, layout)])
    waiting: OrderedDict[str, list[Row]] = OrderedDict()
    for row in rows:
        for name in _owners(row, sizes, path, layout):
            waiting.setdefault(name, []).append(row)
        while waiting and len(waiting[first := next(iter(waiting))]) == sizes[first]:
            yield _note(waiting.pop(first), path, layout, carry, first)
    yield from (_note(parts, path, layout, carry, name) for name, parts in waiting.items())


def _owners(row: Row, known: Container[str], path: Path, layout: Layout) -> list[str]:
    """A row that cannot be read spoils each note whose id it seems to have. Any other guess may be a note's text."""
    guesses = dict.fromkeys(row.guesses(layout.id, layout.text_column))
    return [name for name in guesses if name in known] or [_id(row, path, layout)]


def _note(rows: list[Row], path: Path, layout: Layout, carry: Sequence[str], name: str = "") -> Note:
    try:
        document = joined([layout.part(row, path, None) for row in rows], layout.join or "")
    except HicuError as error:
        others = [column for column in carry if column_key(column) != column_key(layout.text_column)]
        carried = {column: _carried(rows, column) for column in others}
        return Note(name or _id(rows[0], path, layout), error=str(error), carried=carried)
    return Note(
        document.id,
        document.text,
        carried={column: _carried(rows, column) for column in carry},
        encounter=document.encounter,
        patient=_only(_names(rows, layout.patient)),
        date=min(_names(rows, layout.date), default=""),
        encounter_id=_only(_names(rows, "encounter_id") or _names(rows, "encounter")),
    )


def _names(rows: list[Row], column: str) -> set[str]:
    """The values in a column that a note can be coded without, so that a damaged one is left out."""
    names = set()
    for row in rows:
        if row.has(column):
            with suppress(HicuError):
                names.add(row.name(column))
    return names - {""}


def _only(names: set[str]) -> str:
    return next(iter(names)) if len(names) == 1 else ""


def _carried(rows: list[Row], column: str) -> Any:
    """The cell, or the different cells of an id's rows joined by `|`."""
    cells = [plain_value(row.cells.get(known_key(column))) for row in rows]
    distinct = {str(cell): cell for cell in cells if cell not in (None, "")}
    return "|".join(distinct) if len(distinct) > 1 else next(iter(distinct.values()), cells[0])


def plain_value(value: Any) -> Any:
    """A workbook gives 7 as 7.0, and JSON has no NaN."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else value if math.isfinite(value) else None
    return value


def _warning_of_repeats(notes: Iterable[Note], path: Path) -> Iterator[Note]:
    """Only a hash of each id is kept: eight bytes a note."""
    hashes = array("q")
    for note in notes:
        hashes.append(hash(note.id))
        yield note
    given = np.asarray(hashes)
    ordered = np.sort(given)
    if len(repeats := ordered[1:][ordered[1:] == ordered[:-1]]):
        first, second = np.flatnonzero(given == repeats[0])[:2] + 1
        logger.warning(
            "%s: %s with the id of an earlier one, such as notes %s and %s. Each got its own line; "
            "--join makes one note of an id's rows.",
            *(path, counted(len(repeats), "note"), f"{first:,}", f"{second:,}"),
        )
