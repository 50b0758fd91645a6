"""Stored worklists: their progress, their rows, and whose turn each note is."""

import json
import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from hicu.server.store import notes
from hicu.server.store.database import Database, NotFound

Filter = Literal["all", "open", "mine", "draft", "finished", "auto"]

_FILTERS: dict[Filter, str] = {
    "all": "1",
    "open": "rows.state = 'open' AND NOT left_out",
    "mine": f"({notes.HOLDER} = :reviewer OR (notes.state = 'finished' AND notes.reviewer = :reviewer))",
    "draft": "rows.state = 'draft'",
    "finished": "rows.state = 'finished'",
    "auto": "rows.state = 'open' AND left_out",
}
# Every reviewed note, with the columns of a worklist's entries.
_ALL_REVIEWS = """(
    SELECT note_id, state, 0 AS left_out, 2 AS certainty, NULL AS same_as, NULL AS auto_codes
    FROM notes WHERE state != 'open'
)"""
_PAGE = 200


def summary(database: Database, worklist: str) -> dict[str, Any]:
    with database.reading() as connection:
        row = _known(connection, worklist)
        remarks = {name: json.loads(row[name]) for name in ("errors", "warnings")}
        return _facts(row) | _counts(connection, worklist) | remarks


def summaries(database: Database, *, with_counts: bool) -> list[dict[str, Any]]:
    """The latest first."""
    with database.reading() as connection:
        rows = connection.execute("SELECT * FROM worklists WHERE ready ORDER BY rowid DESC").fetchall()
        return [_facts(row) | (_counts(connection, row["id"]) if with_counts else {}) for row in rows]


def _known(connection: sqlite3.Connection, worklist: str) -> sqlite3.Row:
    row = connection.execute("SELECT * FROM worklists WHERE id = ? AND ready", [worklist]).fetchone()
    if row is None:
        raise NotFound("There is no such worklist.")
    return row


def _facts(row: sqlite3.Row) -> dict[str, Any]:
    return {name: row[name] for name in ("id", "name", "created_at", "created_by", "audit_share")}


def _counts(connection: sqlite3.Connection, worklist: str) -> dict[str, int]:
    counts = connection.execute(
        "SELECT count(*) AS notes, total(state = 'finished') AS finished, total(state = 'draft') AS drafts, "
        "total(state = 'open' AND left_out) AS auto, total(certainty > 1) AS unranked FROM entries WHERE worklist = ?",
        [worklist],
    ).fetchone()
    return {name: int(number) for name, number in dict(counts).items()}


def take_next(
    database: Database, worklist: str, reviewer: str, *, seconds: float, skip: Sequence[str] = ()
) -> dict[str, Any] | None:
    """Reserve a note: one that the reviewer holds already, or else the least certain that nobody holds.

    So asking twice, as after a lost reply, gives the same note. `skip` names notes to pass over.
    """
    not_skipped = "note_id NOT IN (SELECT value FROM json_each(:skip))"
    parameters = {"worklist": worklist, "reviewer": reviewer, "skip": json.dumps(skip), "now": time.time()}
    with database.writing() as connection:
        _known(connection, worklist)
        found = connection.execute(
            "SELECT note_id FROM notes CROSS JOIN entries USING (note_id) WHERE holder = :reviewer "
            f"AND worklist = :worklist AND {not_skipped} ORDER BY held_until IS NULL, entry LIMIT 1",
            parameters,
        ).fetchone()
        if found is None:
            found = connection.execute(
                "SELECT note_id FROM entries CROSS JOIN notes USING (note_id) WHERE worklist = :worklist "
                f"AND entries.state = 'open' AND left_out = 0 AND same_as IS NULL AND {notes.HOLDER} IS NULL "
                f"AND {not_skipped} ORDER BY certainty, entry LIMIT 1",
                parameters,
            ).fetchone()
        if found is None:
            return None
        notes.hold(connection, found["note_id"], reviewer, seconds)
        if skip:
            notes.drop_other_reservations(connection, reviewer, found["note_id"])
        return notes.describe(connection, found["note_id"])


def rows(
    database: Database, worklist: str | None, *, show: Filter, search: str, reviewer: str, offset: int, limit: int
) -> dict[str, Any]:
    """A page of a worklist's notes in their turn, and after them the finished ones, the latest first.

    Without a worklist, it is a page of all reviewed notes. `search` is looked for in ids, patients and texts.
    """
    source = "entries" if worklist else _ALL_REVIEWS
    conditions = [_FILTERS[show], "worklist = :worklist" if worklist else "1"]
    if search:
        conditions.append(_search_condition(search, in_worklist=bool(worklist)))
    parameters = {"worklist": worklist, "reviewer": reviewer, "now": time.time()}
    escaped = re.sub("[%_!]", r"!\g<0>", search)
    parameters |= {"folded": search.casefold(), "pattern": f"%{escaped}%"}
    with database.reading() as connection:
        if worklist:
            _known(connection, worklist)
        connection.create_function("casefold", 1, str.casefold, deterministic=True)
        found = connection.execute(
            f"SELECT note_id, preview, rows.state, reviewer, saved_at, {notes.HOLDER} AS holder, same_as, "
            "nullif(certainty, 2) AS certainty, left_out, auto_codes IS NOT NULL AS auto "
            f"FROM {source} AS rows CROSS JOIN notes USING (note_id) WHERE {' AND '.join(conditions)} "
            "ORDER BY rows.state = 'finished', left_out, saved_at DESC, same_as IS NOT NULL, rows.certainty"
            f"{', entry' if worklist else ''} LIMIT {limit + 1:d} OFFSET {offset:d}",
            parameters,
        ).fetchall()
    page = [dict(row, left_out=bool(row["left_out"]), auto=bool(row["auto"])) for row in found[:limit]]
    return {"notes": page, "more": len(found) > limit}


def _search_condition(search: str, *, in_worklist: bool) -> str:
    def has(column: str) -> str:
        if search.isascii():  # LIKE is far quicker, and ignores the case of ASCII letters alone
            return f"{column} LIKE :pattern ESCAPE '!'"
        return f"instr(casefold({column}), :folded)"

    if in_worklist:
        text = f"SELECT {has('text')} FROM entry_texts WHERE entry = rows.entry"
        return f"({has('note_id')} OR {has('patient')} OR ({text}))"
    review = f"SELECT {has('patient')} OR {has('text')} FROM reviews WHERE note_id = notes.note_id"
    return f"({has('note_id')} OR ({review} AND version = notes.version))"


def passed_unreviewed(database: Database, worklist: str) -> Iterator[dict[str, Any]]:
    """The notes that were left out of review, each with the model's answer as its accepted codes."""
    after = 0
    while True:
        with database.reading() as connection:
            page = connection.execute(
                "SELECT * FROM entries NOT INDEXED JOIN entry_texts USING (entry) "
                f"WHERE entry > ? AND worklist = ? AND state = 'open' AND left_out ORDER BY entry LIMIT {_PAGE}",
                [after, worklist],
            ).fetchall()
        if not page:
            return
        yield from (dict(row, accepted=json.loads(row["auto_codes"])) for row in page)
        after = page[-1]["entry"]
