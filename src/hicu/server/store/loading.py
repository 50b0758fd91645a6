"""Store a file's notes as a worklist, whole or not at all, and remove one.

Texts are written a few at a time, so that saves need not wait for a large file. They belong to no note until one last
transaction gives out the ids and marks the list as ready.
"""

import json
import secrets
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from hicu.corpus.encounter import Encounter
from hicu.corpus.notes import Note
from hicu.errors import counted
from hicu.server.store import notes
from hicu.server.store.database import Database, timestamp
from hicu.server.store.identity import PREVIEW_LENGTH, fingerprint, free_id, phrase_key

_CHARACTERS_AT_ONCE = 4_000_000
_ROWS_AT_ONCE = 2000


@dataclass(kw_only=True)
class NewWorklist:
    """`errors` and `warnings` may grow while the notes are read."""

    name: str
    digest: str
    created_by: str
    model: str
    audit_share: float | None = None
    repeats_once: bool = False
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class _Staged(NamedTuple):
    entry: int
    given_id: str
    fingerprint: str
    phrase: str | None
    preview: str
    encounter: Encounter


def with_digest(database: Database, digest: str) -> str | None:
    with database.reading() as connection:
        return _with_digest(connection, digest)


def _with_digest(connection: sqlite3.Connection, digest: str) -> str | None:
    row = connection.execute("SELECT id FROM worklists WHERE digest = ? AND ready", [digest]).fetchone()
    return row and row[0]


def add(database: Database, new: NewWorklist, rows: Iterable[Note]) -> str:
    """Return the list's id. If the same file was loaded meanwhile, that list stands for both."""
    worklist = secrets.token_hex(6)
    with database.writing() as connection:
        connection.execute(
            "INSERT INTO worklists (id, name, created_at, created_by, digest, audit_share, model) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            [worklist, new.name, timestamp(), new.created_by, new.digest, new.audit_share, new.model],
        )
    try:
        staged: list[_Staged] = []
        for chunk in _chunks(rows):
            with database.writing() as connection:
                staged += [_stage(connection, worklist, note) for note in chunk]
        with database.writing() as connection:
            if (twin := _with_digest(connection, new.digest)) is None:
                _publish(connection, worklist, new, staged)
                return worklist
    except Exception:
        _erase(database, worklist)
        raise
    _erase(database, worklist)
    return twin


def _chunks(rows: Iterable[Note]) -> Iterator[list[Note]]:
    chunk: list[Note] = []
    characters = 0
    for note in rows:
        chunk.append(note)
        characters += len(note.text)
        if len(chunk) == _ROWS_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
            yield chunk
            chunk, characters = [], 0
    yield chunk


def _stage(connection: sqlite3.Connection, worklist: str, note: Note) -> _Staged:
    entry = connection.execute(
        "INSERT INTO entries (worklist, patient, setting, sex, age) VALUES (?, ?, ?, ?, ?)",
        [worklist, note.patient, *note.encounter],
    ).lastrowid
    assert entry is not None
    connection.execute("INSERT INTO entry_texts VALUES (?, ?)", [entry, note.text])
    return _Staged(
        entry=entry,
        given_id=note.id,
        fingerprint=fingerprint(note.text, note.patient),
        phrase=phrase_key(note.text),
        preview=note.text[:PREVIEW_LENGTH],
        encounter=note.encounter,
    )


def _publish(connection: sqlite3.Connection, worklist: str, new: NewWorklist, staged: list[_Staged]) -> None:
    listed: set[str] = set()
    first_of_phrase: dict[tuple[str, Encounter], tuple[str, str]] = {}  # its id, and the id that the file gave it
    tally = Counter[str]()
    for row in staged:
        note_id = free_id(row.given_id, row.fingerprint, partial(notes.fingerprint_of, connection))
        if note_id in listed:
            tally["copies"] += 1
            connection.execute("DELETE FROM entries WHERE entry = ?", [row.entry])
            connection.execute("DELETE FROM entry_texts WHERE entry = ?", [row.entry])
            continue
        listed.add(note_id)
        tally["renamed"] += note_id != row.given_id
        is_new = connection.execute(
            "INSERT OR IGNORE INTO notes (note_id, fingerprint, phrase, preview) VALUES (?, ?, ?, ?)",
            [note_id, row.fingerprint, row.phrase, row.preview],
        ).rowcount
        same_as = None
        if new.repeats_once and row.phrase and is_new:
            first_id, first_given_id = first_of_phrase.setdefault((row.phrase, row.encounter), (note_id, row.given_id))
            if first_given_id != row.given_id:  # one id with two patients is a clash, and no repeat
                same_as = first_id
        connection.execute(
            "UPDATE entries SET note_id = :note_id, same_as = :same_as, "
            "state = (SELECT state FROM notes WHERE note_id = :note_id) WHERE entry = :entry",
            {"note_id": note_id, "same_as": same_as, "entry": row.entry},
        )
    warnings = list(new.warnings)
    if tally["copies"]:
        rows = counted(tally["copies"], "row")
        warnings.append(f"{rows} had the id, text and patient of an earlier row. Each such note is listed once.")
    if tally["renamed"]:
        renamed = counted(tally["renamed"], "note")
        warnings.append(f"{renamed} had the id of another text or patient. Each got a suffix, in brackets.")
    connection.execute(
        "UPDATE worklists SET ready = 1, errors = ?, warnings = ? WHERE id = ?",
        [json.dumps(new.errors), json.dumps(warnings), worklist],
    )


def remove(database: Database, worklist: str) -> None:
    """Reviews stay. A note that has no review, and is in no other list, goes."""
    with database.writing() as connection:
        connection.execute(
            "DELETE FROM notes WHERE version = 0 AND note_id IN (SELECT note_id FROM entries WHERE worklist = :id) "
            "AND NOT EXISTS (SELECT 1 FROM entries WHERE note_id = notes.note_id AND worklist != :id)",
            {"id": worklist},
        )
        connection.execute("UPDATE entries SET note_id = NULL, same_as = NULL WHERE worklist = ?", [worklist])
        connection.execute("UPDATE worklists SET ready = 0 WHERE id = ?", [worklist])
    _erase(database, worklist)


def erase_unfinished(database: Database) -> None:
    """Clear away what a server that was stopped during a load has left."""
    with database.reading() as connection:
        unfinished = connection.execute("SELECT id FROM worklists WHERE NOT ready").fetchall()
    for (worklist,) in unfinished:
        _erase(database, worklist)


def _erase(database: Database, worklist: str) -> None:
    while True:
        with database.writing() as connection:
            connection.execute("PRAGMA secure_delete = ON")  # or the texts would stay in the file's free pages
            query = f"SELECT entry FROM entries WHERE worklist = ? LIMIT {_ROWS_AT_ONCE}"
            entries = connection.execute(query, [worklist]).fetchall()
            connection.executemany("DELETE FROM entry_texts WHERE entry = ?", entries)
            connection.executemany("DELETE FROM entries WHERE entry = ?", entries)
            if len(entries) < _ROWS_AT_ONCE:
                connection.execute("DELETE FROM worklists WHERE id = ?", [worklist])
                return
