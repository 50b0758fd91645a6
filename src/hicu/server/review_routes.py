"""The routes of the review page: worklists, and reviews where they are stored."""

import hashlib
import re
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from hicu.coder.model import FittedModel
from hicu.corpus.notes import read_uploaded_notes
from hicu.errors import HicuError, quoted
from hicu.server.coding_routes import code_systems
from hicu.server.reviews import Conflict, Reviews
from hicu.server.schemas import ReviewIn


def review_routes(fitted: FittedModel, reviews: Reviews | None) -> APIRouter:
    routes, hierarchy = APIRouter(prefix="/v1"), fitted.hierarchy

    def stored() -> Reviews:
        if reviews is None:
            raise HTTPException(404, "This server stores nothing. Start it with --reviews FILE.sqlite to save reviews.")
        return reviews

    def worklist(name: str, content: bytes) -> dict[str, Any]:
        notes: dict[str, dict[str, str]] = {}
        errors = []
        for note in read_uploaded_notes(Path(Path(name).name), content):
            text, key = re.sub(r"\r\n?", "\n", note.text), note.id  # line ends as a browser's text box holds them
            earlier = notes.get(key) or (reviews and reviews.latest(key))
            spare = f"{key} ({hashlib.sha256(text.encode()).hexdigest()[:8]})"
            if earlier and earlier["text"] != text:  # another note under the same id, which must not replace it
                key = spare
            if note.error or not text.strip():
                errors.append(note.error or f"The note {quoted(note.id)} has no text.")
            else:
                notes[key] = {"id": key, "text": text, "patient": note.carried["patient"], "spare_id": spare}
        return {"notes": list(notes.values()), "errors": errors}

    @routes.post("/worklist")
    async def read_worklist(name: str, request: Request) -> dict[str, Any]:
        """Read the body as a file of notes with this name. Nothing is stored.

        `spare_id` is the id to use if another text takes the note's own.
        """
        return await run_in_threadpool(worklist, name, await request.body())

    @routes.post("/reviews", status_code=201)
    def save(review: ReviewIn) -> dict[str, Any]:
        """Add a version of a note's review. The reply comes once it is on the disk; 409 if another came first."""
        database = stored()
        if review.model not in (None, fitted.card.id):
            raise HicuError("The suggestions came from another model than the one now served. Ask for them again.")
        accepted, rejected = (
            list(dict.fromkeys(map(hierarchy.resolve, own))) for own in (review.accepted, review.rejected)
        )
        if both := set(accepted) & set(rejected):
            raise HicuError(f"{min(both)} is both accepted and rejected. Choose one.")
        known = {
            "accepted": accepted,
            "rejected": rejected,
            "model": fitted.card.id,
            "code_systems": code_systems(fitted),
        }
        try:
            return database.save(review.model_dump() | known, review.base_version)
        except Conflict:
            raise HTTPException(409, "This note was saved by someone else since it was opened.") from None

    @routes.get("/reviews")
    def summaries() -> list[dict[str, Any]]:
        """Each reviewed note's id and state."""
        return stored().summaries()

    @routes.get("/reviews/{note_id:path}")
    def latest(note_id: str) -> dict[str, Any]:
        """The latest version of a note's review."""
        if (review := stored().latest(note_id)) is None:
            raise HTTPException(404, "This note has no review.")
        return review

    @routes.get("/export")
    def export() -> StreamingResponse:
        """The finished reviews, as a corpus in JSON Lines."""
        return StreamingResponse(stored().corpus_lines(), media_type="application/jsonl")

    return routes
