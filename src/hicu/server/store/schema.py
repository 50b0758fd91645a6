"""The tables of each format. A new database goes through the same steps as an old one."""

import sqlite3
from collections.abc import Callable

from hicu.server.store.identity import PREVIEW_LENGTH, fingerprint, phrase_key

APPLICATION_ID = int.from_bytes(b"hicu")

_FORMAT_1 = [
    """CREATE TABLE reviews (
        note_id TEXT NOT NULL,
        version INTEGER NOT NULL,
        patient TEXT NOT NULL,
        text TEXT NOT NULL,
        model TEXT NOT NULL,
        code_systems TEXT NOT NULL,
        suggested TEXT NOT NULL,
        accepted TEXT NOT NULL,
        rejected TEXT NOT NULL,
        reviewer TEXT NOT NULL,
        saved_at TEXT NOT NULL,
        finished INTEGER NOT NULL,
        PRIMARY KEY (note_id, version)
    )""",
    "CREATE TRIGGER no_update BEFORE UPDATE ON reviews BEGIN SELECT RAISE(ABORT, 'append only'); END",
    "CREATE TRIGGER no_delete BEFORE DELETE ON reviews BEGIN SELECT RAISE(ABORT, 'append only'); END",
    f"PRAGMA application_id = {APPLICATION_ID}",
]

_FORMAT_2 = [
    "ALTER TABLE reviews ADD COLUMN setting TEXT",
    "ALTER TABLE reviews ADD COLUMN sex TEXT",
    "ALTER TABLE reviews ADD COLUMN age REAL",
    "ALTER TABLE reviews ADD COLUMN signed_in INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE reviews ADD COLUMN save_id TEXT",
    "ALTER TABLE reviews ADD COLUMN copy_of TEXT",
    """CREATE TABLE notes (  -- the present state of each note that is listed or reviewed
        note_id TEXT PRIMARY KEY,
        fingerprint TEXT NOT NULL,
        phrase TEXT,
        preview TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'open',  -- open, draft or finished
        version INTEGER NOT NULL DEFAULT 0,
        reviewer TEXT,
        saved_at TEXT,
        holder TEXT,
        held_until REAL  -- seconds since 1970; a draft or an assignment has none, and does not lapse
    ) WITHOUT ROWID""",
    "CREATE INDEX notes_by_holder ON notes (holder) WHERE holder IS NOT NULL",
    "CREATE INDEX notes_by_phrase ON notes (phrase, saved_at) WHERE phrase IS NOT NULL AND state = 'finished'",
    """CREATE TABLE worklists (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        created_at TEXT NOT NULL,
        created_by TEXT NOT NULL,
        digest TEXT NOT NULL,  -- of the file and the options that it was loaded with
        audit_share REAL,  -- with one, the other notes that may pass unreviewed are left out
        model TEXT NOT NULL,  -- that ranked it
        errors TEXT NOT NULL DEFAULT '[]',
        warnings TEXT NOT NULL DEFAULT '[]',
        ready INTEGER NOT NULL DEFAULT 0  -- 0 while it is being loaded or removed
    )""",
    """CREATE TABLE entries (  -- the rows of worklists, in the order of their files
        entry INTEGER PRIMARY KEY AUTOINCREMENT,
        worklist TEXT NOT NULL,
        note_id TEXT,  -- given when the whole list has been read
        patient TEXT NOT NULL,
        setting TEXT,
        sex TEXT,
        age REAL,
        state TEXT NOT NULL DEFAULT 'open',  -- the note's, repeated here for the index
        same_as TEXT,  -- the note of this list, with the same phrase, whose review will serve for this one
        certainty REAL NOT NULL DEFAULT 2,  -- from 0 to 1, or 2 until it is ranked
        auto_codes TEXT,  -- the model's answer, if it may pass unreviewed
        left_out INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE TABLE entry_texts (entry INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    "CREATE INDEX entries_in_turn ON entries (worklist, state, left_out, certainty)",
    "CREATE INDEX entries_to_rank ON entries (worklist) WHERE certainty > 1",
    "CREATE INDEX entries_by_note ON entries (note_id, worklist)",
    "CREATE INDEX entries_by_repeat ON entries (same_as) WHERE same_as IS NOT NULL",
    """CREATE TRIGGER entries_follow_notes AFTER UPDATE OF state ON notes
        BEGIN UPDATE entries SET state = NEW.state WHERE note_id = NEW.note_id; END""",
    """CREATE TABLE assignments (  -- a record of each note that was given to someone, or taken back
        note_id TEXT NOT NULL,
        version INTEGER NOT NULL,
        holder TEXT,
        assigned_by TEXT NOT NULL,
        assigned_at TEXT NOT NULL
    )""",
    """CREATE TABLE users (
        name TEXT PRIMARY KEY COLLATE NOCASE,
        role TEXT NOT NULL,
        token_hash TEXT NOT NULL UNIQUE,
        created_at TEXT NOT NULL,
        revoked_at TEXT
    )""",
    """CREATE TABLE synonyms (
        phrase TEXT PRIMARY KEY,
        text TEXT NOT NULL,
        codes TEXT NOT NULL,
        approved_by TEXT NOT NULL,
        approved_at TEXT NOT NULL
    )""",
]


def _to_format_1(connection: sqlite3.Connection) -> None:
    for statement in _FORMAT_1:
        connection.execute(statement)


def _to_format_2(connection: sqlite3.Connection) -> None:
    for statement in _FORMAT_2:
        connection.execute(statement)
    for review in connection.execute("SELECT *, max(version) FROM reviews GROUP BY note_id"):
        connection.execute(
            "INSERT INTO notes VALUES "
            "(:note_id, :fingerprint, :phrase, :preview, :state, :version, :reviewer, :saved_at, :holder, NULL)",
            dict(
                review,
                fingerprint=fingerprint(review["text"], review["patient"]),
                phrase=phrase_key(review["text"]),
                preview=review["text"][:PREVIEW_LENGTH],
                state="finished" if review["finished"] else "draft",
                holder=None if review["finished"] else review["reviewer"],
            ),
        )


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [_to_format_1, _to_format_2]
FORMAT = len(MIGRATIONS)
