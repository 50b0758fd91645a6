"""Reviews. Each save is a new row, and no row is ever changed."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from hicu.corpus.encounter import Encounter
from hicu.server.store import notes
from hicu.server.store.database import Database, NotFound, timestamp
from hicu.server.store.identity import PREVIEW_LENGTH, fingerprint, phrase_key, plain_line_ends, reads_back, spare_ids
from hicu.server.store.notes import Conflict

Review = dict[str, Any]  # by the columns of the table `reviews`

_JSON_COLUMNS = ("code_systems", "suggested", "accepted", "rejected")
_BOOLEAN_COLUMNS = ("finished", "signed_in")
_LATEST = "version = (SELECT max(version) FROM reviews AS other WHERE other.note_id = reviews.note_id)"
_PAGE = 200  # reviews read at a time, so that saves need not wait for an export
_NO_CONTENT = {"patient": "", **Encounter()._asdict()}


def save(database: Database, review: Review, base_version: int) -> Review:
    """Add the version after `base_version`, which is 0 for a note's first review, and return its stamp.

    The patient and encounter that a review leaves out are those of the note's worklist. A `save_id` that has been
    stored already gets its stamp again, so a save whose reply was lost can be sent twice.
    """
    note_id = review["note_id"]
    with database.writing() as connection:
        if stamp := _stored_stamp(connection, note_id, base_version, review["save_id"]):
            return stamp
        listed = notes.as_listed(connection, note_id)
        review = _NO_CONTENT | dict(listed or {}) | review
        _check_turn(notes.state_of(connection, note_id), review, base_version, is_listed=listed is not None)
        if listed:
            review["patient"] = review["patient"] or listed["patient"]
            _check_same_note(listed, review)
        stamp = _append(connection, review, base_version + 1, is_listed=listed is not None)
        connection.execute("UPDATE entries SET same_as = NULL WHERE note_id = ?", [note_id])  # it has its own review
        if review["finished"]:
            _copy_to_repeats(connection, review)
    return stamp


def stored_stamp(database: Database, note_id: str, base_version: int, save_id: str | None) -> Review | None:
    """The reply that this save got, if it has been stored."""
    if save_id is None:
        return None
    with database.reading() as connection:
        return _stored_stamp(connection, note_id, base_version, save_id)


def _stored_stamp(
    connection: sqlite3.Connection, note_id: str, base_version: int, save_id: str | None
) -> Review | None:
    row = connection.execute(
        "SELECT note_id, version, saved_at FROM reviews WHERE note_id = ? AND version = ? AND save_id = ?",
        [note_id, base_version + 1, save_id],
    ).fetchone()
    return row and dict(row)


def _check_turn(state: sqlite3.Row | None, review: Review, base_version: int, *, is_listed: bool) -> None:
    version = state["version"] if state else 0
    if version != base_version:
        if not state or not version:
            raise Conflict("version", "This note has no review yet, so its base_version is 0.")
        who = "you" if state["reviewer"] == review["reviewer"] else state["reviewer"]
        raise Conflict("version", f"This note was saved by {who} since it was opened, and is at version {version}.")
    # Outside worklists, and with names that anyone can type, a save needs only the right version.
    if state and state["holder"] not in (None, review["reviewer"]) and (is_listed or review["signed_in"]):
        raise notes.held_by(state["holder"])


def _check_same_note(listed: sqlite3.Row, review: Review) -> None:
    is_same_text = plain_line_ends(review["text"]).strip() == listed["text"].strip()
    if not is_same_text or listed["patient"] not in ("", review["patient"].strip()):
        raise Conflict("other_note", "A worklist has another text or patient under this id. Choose another id.")


def _append(connection: sqlite3.Connection, review: Review, version: int, *, is_listed: bool) -> Review:
    stamp = {"note_id": review["note_id"], "version": version, "saved_at": timestamp()}
    row = {name: json.dumps(value) if name in _JSON_COLUMNS else value for name, value in review.items()} | stamp
    connection.execute(f"INSERT INTO reviews ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    state = stamp | {
        "state": "finished" if review["finished"] else "draft",
        "reviewer": review["reviewer"],
        "holder": None if review["finished"] else review["reviewer"],
        "held_until": None,
    }
    if not is_listed:  # so its text may have been edited
        state["fingerprint"] = fingerprint(review["text"], review["patient"])
        state["phrase"] = phrase_key(review["text"])
        state["preview"] = review["text"][:PREVIEW_LENGTH]
        connection.execute(
            "INSERT OR IGNORE INTO notes (note_id, fingerprint, preview) VALUES (:note_id, :fingerprint, :preview)",
            state,
        )
    changes = ", ".join(f"{name} = :{name}" for name in state if name != "note_id")
    connection.execute(f"UPDATE notes SET {changes} WHERE note_id = :note_id", state)
    return stamp


def _copy_to_repeats(connection: sqlite3.Connection, review: Review) -> None:
    """Each row that repeats the phrase gets the same decisions, under its own id, text and patient."""
    repeats = connection.execute(
        "SELECT DISTINCT note_id, version FROM entries JOIN notes USING (note_id) WHERE same_as = ?",
        [review["note_id"]],
    ).fetchall()
    for note_id, version in repeats:
        content = dict(notes.as_listed(connection, note_id) or {})
        copy = review | content | {"note_id": note_id, "copy_of": review["note_id"], "save_id": None}
        _append(connection, copy, version + 1, is_listed=True)


def latest(database: Database, note_id: str) -> Review:
    with database.reading() as connection:
        row = connection.execute(f"SELECT * FROM reviews WHERE note_id = ? AND {_LATEST}", [note_id]).fetchone()
    if row is None:
        raise NotFound("This note has no review.")
    return _review(row)


def history(database: Database, note_id: str) -> dict[str, list[dict[str, Any]]]:
    """Every version of a note's review without its text, and every assignment of it, the earliest first."""
    with database.reading() as connection:
        versions = connection.execute(
            "SELECT version, reviewer, signed_in, saved_at, finished, accepted, rejected, model, copy_of, patient, "
            "coalesce(text != lag(text) OVER (ORDER BY version), 0) AS text_changed "
            "FROM reviews WHERE note_id = ? ORDER BY version",
            [note_id],
        ).fetchall()
        assignments = connection.execute("SELECT * FROM assignments WHERE note_id = ? ORDER BY rowid", [note_id])
        return {"versions": list(map(_review, versions)), "assignments": list(map(dict, assignments))}


def summaries(database: Database) -> list[Review]:
    """The state of each reviewed note without its text, the last saved first."""
    columns = "note_id, version, reviewer, saved_at, finished"
    with database.reading() as connection:
        rows = connection.execute(f"SELECT {columns} FROM reviews WHERE {_LATEST} ORDER BY rowid DESC")
        return list(map(_review, rows))


def finished(database: Database, worklist: str | None = None) -> Iterator[Review]:
    """The latest review of each note, where it is finished. Without `worklist`, this reads format 1 too."""
    query = f"SELECT * FROM reviews WHERE note_id > :after AND finished AND {_LATEST}"
    if worklist:
        query += " AND EXISTS (SELECT 1 FROM entries WHERE note_id = reviews.note_id AND worklist = :worklist)"
    after = ""
    while True:
        with database.reading() as connection:
            parameters = {"after": after, "worklist": worklist}
            page = connection.execute(f"{query} ORDER BY note_id LIMIT {_PAGE}", parameters).fetchall()
        if not page:
            return
        yield from map(_review, page)
        after = page[-1]["note_id"]


def corpus_line(review: Review, **extra: object) -> str:
    """A line of a corpus in JSON Lines."""
    note_fingerprint = fingerprint(review["text"], review["patient"])
    row = {"id": _readable(review["note_id"], note_fingerprint), "text": review["text"], "codes": review["accepted"]}
    if patient := review["patient"]:
        row["patient"] = patient if reads_back(patient) is not None else f"patient {patient}"
    row |= {name: review[name] for name in Encounter._fields if review.get(name) is not None}
    return json.dumps(row | extra) + "\n"


def _readable(note_id: str, note_fingerprint: str) -> str:
    """Format 1 took ids such as `N/A`, which a corpus cannot have."""
    return note_id if reads_back(note_id) == note_id else next(spare_ids(note_id, note_fingerprint))


def _review(row: sqlite3.Row) -> Review:
    review = dict(row)
    for name in review.keys() & _JSON_COLUMNS:
        review[name] = json.loads(review[name])
    for name in review.keys() & _BOOLEAN_COLUMNS:
        review[name] = bool(review[name])
    return review
