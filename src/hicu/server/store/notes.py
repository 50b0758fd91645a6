"""A note's present state, and who holds it.

One person at a time holds a note: by a reservation, which lapses, or by a draft or a lead's assignment, which do not.
"""

import json
import sqlite3
import time
from typing import Any

from hicu.errors import HicuError
from hicu.server.store.database import Database, NotFound, timestamp

RESERVATION_SECONDS = 30 * 60.0
# SQL for a row of `notes`: who holds it at the time `:now`, or NULL.
HOLDER = "CASE WHEN notes.held_until IS NULL OR notes.held_until > :now THEN notes.holder END"
CONTENT = ("text", "patient", "setting", "sex", "age")


class Conflict(HicuError):
    """Someone else's work stands in the way. `reason` names the kind, for programs."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def held_by(holder: str) -> Conflict:
    return Conflict("held", f"{holder} is working on this note. A lead can reassign it.")


def state_of(connection: sqlite3.Connection, note_id: str) -> sqlite3.Row | None:
    query = f"SELECT state, version, reviewer, {HOLDER} AS holder FROM notes WHERE note_id = :note_id"
    return connection.execute(query, {"note_id": note_id, "now": time.time()}).fetchone()


def as_listed(connection: sqlite3.Connection, note_id: str) -> sqlite3.Row | None:
    """The note's content in the latest worklist that has it."""
    query = f"SELECT {', '.join(CONTENT)} FROM entries JOIN entry_texts USING (entry) WHERE note_id = ?"
    return connection.execute(f"{query} ORDER BY entry DESC LIMIT 1", [note_id]).fetchone()


def fingerprint_of(connection: sqlite3.Connection, note_id: str) -> str | None:
    row = connection.execute("SELECT fingerprint FROM notes WHERE note_id = ?", [note_id]).fetchone()
    return row and row[0]


def describe(connection: sqlite3.Connection, note_id: str) -> dict[str, Any]:
    """The note, its state, and the decisions of its latest review."""
    state = _known_state(connection, note_id)
    listed = as_listed(connection, note_id)
    query = "SELECT * FROM reviews WHERE note_id = ? AND version = ?"
    review = connection.execute(query, [note_id, state["version"]]).fetchone()
    content = dict(review or listed or {})
    repeats = connection.execute("SELECT count(DISTINCT note_id) FROM entries WHERE same_as = ?", [note_id])
    return {
        "note_id": note_id,
        **{name: content[name] for name in CONTENT},
        **{name: json.loads(review[name]) if review else [] for name in ("accepted", "rejected")},
        **{name: review and review[name] for name in ("reviewer", "saved_at", "copy_of")},
        "base_version": state["version"],
        "state": state["state"],
        "holder": state["holder"],
        "listed": listed is not None,
        "repeats": repeats.fetchone()[0],
    }


def hold(connection: sqlite3.Connection, note_id: str, reviewer: str, seconds: float) -> None:
    """Reserve the note, or renew its reservation, unless it is finished or held already."""
    now = time.time()
    connection.execute(
        "UPDATE notes SET holder = :reviewer, held_until = :until WHERE note_id = :note_id AND state = 'open' "
        f"AND ({HOLDER} IS NULL OR (holder = :reviewer AND held_until IS NOT NULL))",
        {"note_id": note_id, "reviewer": reviewer, "now": now, "until": now + seconds},
    )


def drop_other_reservations(connection: sqlite3.Connection, reviewer: str, kept_note_id: str) -> None:
    """A reservation is for the note in front of its holder. Drafts and assignments stay."""
    connection.execute(
        "UPDATE notes SET holder = NULL, held_until = NULL "
        "WHERE holder = ? AND held_until IS NOT NULL AND note_id != ?",
        [reviewer, kept_note_id],
    )


def reserve(database: Database, note_id: str, reviewer: str, seconds: float) -> dict[str, Any]:
    """Reserve a note if it is free. The description's `holder` says who has it."""
    with database.writing() as connection:
        hold(connection, note_id, reviewer, seconds)
        drop_other_reservations(connection, reviewer, note_id)
        return describe(connection, note_id)


def assign(database: Database, note_id: str, holder: str | None, *, by: str, is_lead: bool) -> dict[str, Any]:
    """Give a note, with any draft of it, to `holder`, or with None to whoever comes next.

    Anyone may give back a note that they hold. The rest is for a lead.
    """
    with database.writing() as connection:
        state = _known_state(connection, note_id)
        if state["state"] == "finished":
            raise Conflict("finished", "This note is finished, so it cannot be reassigned.")
        if not is_lead and state["holder"] not in (None, by):
            raise held_by(state["holder"])
        connection.execute(
            "UPDATE notes SET holder = ?, held_until = NULL, state = ? WHERE note_id = ?",
            [holder, "draft" if holder and state["version"] else "open", note_id],
        )
        connection.execute(
            "INSERT INTO assignments VALUES (?, ?, ?, ?, ?)", [note_id, state["version"], holder, by, timestamp()]
        )
        return describe(connection, note_id)


def _known_state(connection: sqlite3.Connection, note_id: str) -> sqlite3.Row:
    if (state := state_of(connection, note_id)) is None:
        raise NotFound("There is no such note.")
    return state
