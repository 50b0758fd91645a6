"""What the model made of each note of a worklist: how certain it is, and whether it may pass unreviewed."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from hicu.corpus.encounter import Encounter
from hicu.corpus.notes import Note
from hicu.server.store.database import Database


class Unranked(NamedTuple):
    entry: int
    note: Note
    draw: float  # from 0 to 1, at random; a phrase's repeats share theirs


class Rank(NamedTuple):
    certainty: float
    auto_codes: Sequence[str] | None  # the answer, if it may pass unreviewed


def forget_other_models(database: Database, model: str) -> None:
    """A note must not stay out of review on the word of a model that is no longer served."""
    with database.writing() as connection:
        connection.execute(
            "UPDATE entries SET certainty = 2, auto_codes = NULL, left_out = 0 "
            "WHERE state != 'finished' AND worklist IN (SELECT id FROM worklists WHERE model != ?)",
            [model],
        )
        connection.execute("UPDATE worklists SET model = :model WHERE model != :model", {"model": model})


def unranked_worklist(database: Database) -> str | None:
    """The latest list that has notes to rank."""
    with database.reading() as connection:
        row = connection.execute(
            "SELECT id FROM worklists WHERE ready AND EXISTS (SELECT 1 FROM entries INDEXED BY entries_to_rank "
            "WHERE worklist = worklists.id AND certainty > 1) ORDER BY rowid DESC LIMIT 1"
        ).fetchone()
    return row and row[0]


def unranked(database: Database, worklist: str, *, most_notes: int, most_characters: int) -> list[Unranked]:
    """The list's next notes to rank: at least one, if it has any."""
    found: list[Unranked] = []
    characters = 0
    with database.reading() as connection:
        for row in connection.execute(
            "SELECT * FROM entries INDEXED BY entries_to_rank JOIN entry_texts USING (entry) "
            "WHERE worklist = ? AND certainty > 1 AND note_id IS NOT NULL ORDER BY entry LIMIT ?",
            [worklist, most_notes],
        ):
            characters += len(row["text"])
            if found and characters > most_characters:
                break
            note = Note(row["note_id"], row["text"], encounter=Encounter(row["setting"], row["sex"], row["age"]))
            found.append(Unranked(row["entry"], note, _draw(worklist, row["same_as"] or row["note_id"])))
    return found


def _draw(worklist: str, note_id: str) -> float:
    """A list's id is random, so nobody who writes the file can tell which notes will be audited."""
    return int.from_bytes(hashlib.sha256(f"{worklist}:{note_id}".encode()).digest()[:6]) / 2**48


def store(database: Database, worklist: str, ranked: Sequence[tuple[Unranked, Rank]]) -> None:
    with database.writing() as connection:
        row = connection.execute("SELECT audit_share FROM worklists WHERE id = ?", [worklist]).fetchone()
        audit_share = row and row["audit_share"]
        for entry, rank in ranked:
            is_auto = rank.auto_codes is not None
            is_left_out = is_auto and audit_share is not None and entry.draw >= audit_share
            connection.execute(
                "UPDATE entries SET certainty = ?, auto_codes = ?, left_out = ? WHERE entry = ?",
                [rank.certainty, json.dumps(rank.auto_codes) if is_auto else None, is_left_out, entry.entry],
            )


def add_warning(database: Database, worklist: str, warning: str) -> None:
    """A warning with the first sentence of an earlier one is not added."""
    with database.writing() as connection:
        connection.execute(
            "UPDATE worklists SET warnings = json_insert(warnings, '$[#]', :warning) "
            "WHERE id = :id AND NOT instr(warnings, :opening)",
            {"id": worklist, "warning": warning, "opening": warning.partition(". ")[0]},
        )
