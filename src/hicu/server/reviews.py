"""Reviews in SQLite. Each save is a new row, and no row is ever changed."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hicu.errors import HicuError

FORMAT = 1
_APPLICATION = int.from_bytes(b"hicu")
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS reviews (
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
);
CREATE TRIGGER IF NOT EXISTS no_update BEFORE UPDATE ON reviews BEGIN SELECT RAISE(ABORT, 'append only'); END;
CREATE TRIGGER IF NOT EXISTS no_delete BEFORE DELETE ON reviews BEGIN SELECT RAISE(ABORT, 'append only'); END;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_GIVEN = (
    "note_id",
    "patient",
    "text",
    "model",
    "code_systems",
    "suggested",
    "accepted",
    "rejected",
    "reviewer",
    "finished",
)
_JSON_COLUMNS = ("code_systems", "suggested", "accepted", "rejected")
_LATEST = "version = (SELECT max(version) FROM reviews AS other WHERE other.note_id = reviews.note_id)"

Review = dict[str, Any]


class Conflict(Exception):
    """Someone saved the note after the version that this save started from."""


class Unavailable(HicuError):
    """The database cannot be read or written."""


class Reviews:
    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        if not path.exists():
            if not create:
                raise HicuError(f"{path}: no such file. Check the path.")
            try:
                path.touch(mode=0o600)  # it will hold notes
            except OSError as error:
                raise HicuError(f"{path}: cannot be created ({error.strerror}). Check its folder.") from None
        with self._connected() as database:
            if create and not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                database.executescript(_SCHEMA)
            application, version = (
                database.execute(f"PRAGMA {n}").fetchone()[0] for n in ("application_id", "user_version")
            )
        if application != _APPLICATION:
            raise HicuError(f"{path}: this is not a hicu review database. Name one, or a new file.")
        if version != FORMAT:
            raise HicuError(f"{path}: the reviews have format {version}, not {FORMAT}. Upgrade hicu.")

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                database.execute("PRAGMA synchronous = EXTRA")  # a save is on the disk before it is acknowledged
                yield database
        except sqlite3.Error as error:
            raise Unavailable(f"{self.path}: the review database cannot be used ({error}).") from None

    def save(self, review: Review, base_version: int) -> Review:
        """Add the version after `base_version`, which is 0 for a note's first review."""
        values = {name: json.dumps(review[name]) if name in _JSON_COLUMNS else review[name] for name in _GIVEN}
        with self._connected() as database:
            database.execute("BEGIN IMMEDIATE")
            latest = database.execute("SELECT max(version) FROM reviews WHERE note_id = ?", [review["note_id"]])
            if (latest.fetchone()[0] or 0) != base_version:
                raise Conflict
            stamp = {"version": base_version + 1, "saved_at": datetime.now(UTC).isoformat(timespec="seconds")}
            values |= stamp
            database.execute(f"INSERT INTO reviews ({', '.join(values)}) VALUES (:{', :'.join(values)})", values)
            database.execute("COMMIT")
        return {"note_id": review["note_id"]} | stamp

    def latest(self, note_id: str) -> Review | None:
        with self._connected() as database:
            row = database.execute(f"SELECT * FROM reviews WHERE note_id = ? AND {_LATEST}", [note_id]).fetchone()
        return row and _review(row)

    def summaries(self) -> list[Review]:
        """The state of each note without its text, the last saved first."""
        columns = "note_id, version, reviewer, saved_at, finished"
        with self._connected() as database:
            return list(
                map(_review, database.execute(f"SELECT {columns} FROM reviews WHERE {_LATEST} ORDER BY rowid DESC"))
            )

    def corpus_lines(self) -> Iterator[str]:
        """JSON Lines of the notes whose latest review is finished, read in pages so that saves need not wait."""
        after = ""
        while True:
            with self._connected() as database:
                query = f"SELECT * FROM reviews WHERE note_id > ? AND finished AND {_LATEST} ORDER BY note_id LIMIT 200"
                page = list(map(_review, database.execute(query, [after])))
            if not page:
                return
            for review in page:
                row = {"id": review["note_id"], "text": review["text"], "codes": review["accepted"]}
                yield json.dumps(row | ({"patient": review["patient"]} if review["patient"] else {})) + "\n"
            after = page[-1]["note_id"]


def _review(row: sqlite3.Row) -> Review:
    review = {name: json.loads(value) if name in _JSON_COLUMNS else value for name, value in dict(row).items()}
    return review | {"finished": bool(review["finished"])}
