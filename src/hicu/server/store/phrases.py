"""Short phrases that have been coded before, and those that a lead has approved into the synonym list."""

import json
from collections.abc import Sequence
from typing import Any

from hicu.errors import HicuError
from hicu.server.store.database import Database, timestamp
from hicu.server.store.identity import LONGEST_PHRASE, phrase_key

_FINISHED = "notes JOIN reviews USING (note_id, version) WHERE state = 'finished' AND phrase IS NOT NULL"


def last_coding(database: Database, text: str, *, other_than: str) -> dict[str, Any] | None:
    """The latest finished review of the same phrase, in any note but the one named."""
    with database.reading() as connection:
        row = connection.execute(
            f"SELECT accepted, reviews.reviewer, reviews.saved_at FROM {_FINISHED} AND phrase = :phrase "
            "AND note_id != :other AND copy_of IS NULL ORDER BY reviews.rowid DESC LIMIT 1",
            {"phrase": phrase_key(text), "other": other_than},
        ).fetchone()
    return row and {"codes": json.loads(row["accepted"]), "reviewer": row["reviewer"], "saved_at": row["saved_at"]}


def awaiting_approval(database: Database, limit: int) -> list[dict[str, Any]]:
    """Each coding of a phrase that the list does not hold, the most frequent first."""
    with database.reading() as connection:
        rows = connection.execute(
            "SELECT min(text) AS text, accepted AS codes, count(*) AS notes, "
            f"json_group_array(DISTINCT reviews.reviewer) AS reviewers FROM {_FINISHED} AND accepted != '[]' "
            "AND NOT EXISTS (SELECT 1 FROM synonyms WHERE phrase = notes.phrase AND codes = accepted) "
            "GROUP BY phrase, accepted ORDER BY count(*) DESC, phrase LIMIT ?",
            [limit],
        ).fetchall()
    return [dict(row, codes=json.loads(row["codes"]), reviewers=json.loads(row["reviewers"])) for row in rows]


def approved(database: Database) -> list[dict[str, Any]]:
    with database.reading() as connection:
        rows = connection.execute("SELECT text, codes, approved_by, approved_at FROM synonyms ORDER BY phrase")
        return [dict(row, codes=json.loads(row["codes"])) for row in rows]


def approve(database: Database, text: str, codes: Sequence[str], *, by: str) -> None:
    """With no codes, the phrase leaves the list."""
    if (phrase := phrase_key(text)) is None:
        raise HicuError(f"A phrase has 1 to {LONGEST_PHRASE} characters.")
    with database.writing() as connection:
        connection.execute("DELETE FROM synonyms WHERE phrase = ?", [phrase])
        if codes:
            row = [phrase, " ".join(text.split()), json.dumps(codes), by, timestamp()]
            connection.execute("INSERT INTO synonyms VALUES (?, ?, ?, ?, ?)", row)
