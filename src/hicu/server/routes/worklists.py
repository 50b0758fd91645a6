"""The routes that load worklists and hand out their notes."""

import hashlib
import io
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO, Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from hicu.errors import HicuError
from hicu.server.routes.common import AnyCaller, Lead
from hicu.server.schemas import Name, NextIn, NextOut
from hicu.server.service import Service
from hicu.server.store import loading, notes, worklists
from hicu.server.store.database import Unavailable
from hicu.server.store.identity import fingerprint, free_id, spare_ids
from hicu.server.uploads import USUAL_COLUMNS, Upload

_LARGEST_OFFSET = 10**9


class FileOptions(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=255, description="The extension says how it is read.")]
    encoding: Annotated[str | None, Field(max_length=40, description="Of a text file, if not UTF-8.")] = None


class WorklistOptions(FileOptions):
    text_column: str | None = None
    id_column: Annotated[str | None, Field(description="With an empty name, rows are known by their lines.")] = None
    patient_column: str | None = None
    repeats: Annotated[
        Literal["once", "each"] | None,
        Field(description="Whether one review serves every row with the same phrase. A model of phrases has `once`."),
    ] = None
    audit_share: Annotated[
        float | None, Field(ge=0, le=1, description="Leave out the `auto` notes, but for this share, drawn at random.")
    ] = None
    reviewer: Name | None = None


def worklist_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @asynccontextmanager
    async def spooled(request: Request) -> AsyncIterator[IO[bytes]]:
        """The body, in a file with no name beside the database: the one place that is meant to hold notes."""
        folder = service.database.path.parent
        try:
            with tempfile.TemporaryFile(dir=folder) as file:
                async for chunk in request.stream():
                    file.write(chunk)
                yield file
        except OSError as error:
            raise Unavailable(f"{folder}: the upload cannot be written there ({error.strerror}).") from None

    def store(file: IO[bytes], options: WorklistOptions, created_by: str) -> dict[str, Any]:
        repeats_once = options.repeats == "once" if options.repeats else service.fitted.codes_verbatims
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
        digest.update(options.model_dump_json(exclude={"reviewer"}).encode())
        if earlier := loading.with_digest(service.database, digest.hexdigest()):
            return worklists.summary(service.database, earlier) | {"existing": True}
        upload = Upload(
            name=_file_name(options.name),
            file=file,
            id_column=options.id_column,
            text_column=options.text_column,
            patient_column=options.patient_column,
            encoding=options.encoding,
        )
        new = loading.NewWorklist(
            name=str(upload.name),
            digest=digest.hexdigest(),
            created_by=created_by,
            model=service.fitted.card.id,
            audit_share=options.audit_share,
            repeats_once=repeats_once,
        )
        worklist = loading.add(service.database, new, upload.some_notes(new.errors, new.warnings))
        assert service.ranking
        service.ranking.add(worklist)
        return worklists.summary(service.database, worklist) | {"existing": False}

    @routes.post("/worklists", status_code=201)
    async def load(options: Annotated[WorklistOptions, Query()], request: Request, caller: AnyCaller) -> dict[str, Any]:
        """Store the file in the body as a worklist, whole or not at all. The same file twice gives the same list."""
        if options.audit_share is not None:
            caller.check_lead()
            if service.fitted.certificate is None:
                raise HicuError("Only a certified model lets notes pass unreviewed. Load the file with all of them.")
        async with spooled(request) as file:
            return await run_in_threadpool(store, file, options, caller.name or options.reviewer or "")

    @routes.post("/worklists/columns")
    async def columns(options: Annotated[FileOptions, Query()], request: Request) -> dict[str, Any]:
        """The columns of the file in the body, and the `usual` one for each use. The start of a text file will do."""
        async with spooled(request) as file:
            upload = Upload(name=_file_name(options.name), file=file, encoding=options.encoding)
            found = await run_in_threadpool(upload.columns)
        usual = {use: next((name for name in names if name in found), "") for use, names in USUAL_COLUMNS.items()}
        return {"columns": found, "usual": usual}

    @routes.get("/worklists")
    def every_worklist(counts: bool = True) -> list[dict[str, Any]]:
        """Each worklist, the latest first. Without `counts` it is quick however many there are."""
        return worklists.summaries(service.database, with_counts=counts)

    @routes.get("/worklists/{worklist}")
    def one_worklist(worklist: str) -> dict[str, Any]:
        """Its counts: `notes`, `finished`, `drafts`, and `auto` for those left out of review."""
        return worklists.summary(service.database, worklist)

    @routes.delete("/worklists/{worklist}", status_code=204)
    def remove(worklist: str, _: Lead) -> None:
        """Remove a list and its texts. Reviews stay."""
        worklists.summary(service.database, worklist)
        loading.remove(service.database, worklist)

    @routes.post(
        "/worklists/{worklist}/next", response_model=NextOut, responses={204: {"description": "None is free."}}
    )
    def take_next(worklist: str, caller: AnyCaller, asked: NextIn | None = None) -> Any:
        """Reserve a note. Until it is finished or skipped, asking again gives the same one."""
        asked = asked or NextIn()
        reviewer = caller.reviewer(asked.reviewer)
        note = worklists.take_next(
            service.database, worklist, reviewer, seconds=service.reservation_seconds, skip=asked.skip
        )
        return note or Response(status_code=204)

    @routes.get("/notes")
    def page_of_notes(
        caller: AnyCaller,
        worklist: str | None = None,
        show: worklists.Filter = "all",
        q: Annotated[str, Query(max_length=200)] = "",
        reviewer: str = "",
        offset: Annotated[int, Query(ge=0, le=_LARGEST_OFFSET)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    ) -> dict[str, Any]:
        """A page of a worklist's notes, or without one of all reviewed notes. `q` searches ids, patients and texts."""
        return worklists.rows(
            service.database,
            worklist,
            show=show,
            search=q.strip(),
            reviewer=caller.name or reviewer,
            offset=offset,
            limit=limit,
        )

    def read_without_storing(name: str, content: bytes) -> dict[str, Any]:
        errors: list[str] = []
        listed: dict[str, dict[str, str]] = {}
        fingerprints: dict[str, str] = {}

        def fingerprint_of(note_id: str) -> str | None:
            if note_id in fingerprints or not service.stores_reviews:
                return fingerprints.get(note_id)
            with service.database.reading() as connection:
                return notes.fingerprint_of(connection, note_id)

        for note in Upload(name=_file_name(name), file=io.BytesIO(content)).notes(errors, warnings=[]):
            note_fingerprint = fingerprint(note.text, note.patient)
            note_id = free_id(note.id, note_fingerprint, fingerprint_of)
            fingerprints[note_id] = note_fingerprint
            spare_id = next(spare_ids(note.id, note_fingerprint))
            listed[note_id] = {"id": note_id, "text": note.text, "patient": note.patient, "spare_id": spare_id}
        return {"notes": list(listed.values()), "errors": errors}

    @routes.post("/worklist")
    async def read_worklist(name: str, request: Request) -> dict[str, Any]:
        """Read the body as a file of notes with this name. Nothing is stored.

        `spare_id` is the id to use if another text takes the note's own.
        """
        return await run_in_threadpool(read_without_storing, name, await request.body())

    return routes


def _file_name(given: str) -> Path:
    return Path(Path(given).name)
