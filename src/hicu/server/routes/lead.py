"""The routes for a lead: exports, histories, statistics and the synonym list."""

import csv
import io
from collections.abc import Iterator
from datetime import timedelta, timezone
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from hicu.errors import HicuError
from hicu.io.tables import as_cell
from hicu.server.routes.common import Lead
from hicu.server.schemas import SynonymIn
from hicu.server.service import Service
from hicu.server.statistics import statistics
from hicu.server.store import phrases, reviews, users, worklists

_MINUTES_IN_A_DAY = 24 * 60


def lead_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1")
    hierarchy = service.hierarchy

    def check_exists(worklist: str | None) -> None:
        """An export's status is sent before its first line, so whatever can fail is tried here."""
        if worklist:
            worklists.summary(service.database, worklist)
        else:
            users.exist(service.database)

    def export_lines(worklist: str | None, with_auto: bool) -> Iterator[str]:
        yield from map(reviews.corpus_line, reviews.finished(service.database, worklist))
        if worklist and with_auto:
            for note in worklists.passed_unreviewed(service.database, worklist):
                yield reviews.corpus_line(note, auto=True)

    def titled(row: dict[str, Any]) -> dict[str, Any]:
        return row | {"titles": [hierarchy[code].title if code in hierarchy else "" for code in row["codes"]]}

    @routes.get("/export")
    def export(_: Lead, worklist: str | None = None, auto: bool = False) -> StreamingResponse:
        """The finished reviews, as a corpus in JSON Lines. `auto` adds a worklist's notes that passed unreviewed."""
        if auto and not worklist:
            raise HicuError("Name the worklist whose unreviewed notes you want.")
        check_exists(worklist)
        return StreamingResponse(export_lines(worklist, auto), media_type="application/jsonl")

    @routes.get("/history")
    def history(_: Lead, note_id: str) -> dict[str, Any]:
        """Every version of a note's review, and every assignment of it."""
        return reviews.history(service.database, note_id)

    @routes.get("/statistics")
    def finished_work(
        _: Lead,
        worklist: str | None = None,
        utc_offset: Annotated[int, Query(gt=-_MINUTES_IN_A_DAY, lt=_MINUTES_IN_A_DAY, description="Minutes.")] = 0,
    ) -> dict[str, Any]:
        """Notes finished by day and coder, suggestions accepted, and the codes most often added or rejected."""
        check_exists(worklist)
        zone = timezone(timedelta(minutes=utc_offset))
        return statistics(reviews.finished(service.database, worklist), hierarchy, zone)

    @routes.get("/users")
    def everyone(_: Lead) -> list[dict[str, Any]]:
        """The people who have, or had, a personal token."""
        return [user._asdict() for user in users.everyone(service.database)]

    @routes.get("/phrases")
    def phrase_lists(_: Lead, limit: Annotated[int, Query(ge=1, le=10_000)] = 200) -> dict[str, Any]:
        """Finished phrases that are `waiting` for approval, the most frequent first, and those `approved`."""
        return {
            "waiting": list(map(titled, phrases.awaiting_approval(service.database, limit))),
            "approved": list(map(titled, phrases.approved(service.database))),
        }

    @routes.post("/synonyms", status_code=204)
    def approve(asked: SynonymIn, lead: Lead) -> None:
        """Approve a phrase into the synonym list. It takes effect at once."""
        codes = list(dict.fromkeys(map(hierarchy.resolve, asked.codes)))
        service.approve(asked.text, codes, by=lead.reviewer(asked.reviewer))

    @routes.get("/synonyms", response_class=Response)
    def export_synonyms(_: Lead) -> Response:
        """The list in force, from `--synonyms` and from approvals, as a CSV file that `--synonyms` reads."""
        table = io.StringIO()
        writer = csv.writer(table)
        writer.writerow(["synonym", "code", "title"])
        for phrase, codes in sorted(service.synonyms.entries.items() if service.synonyms else []):
            titles = "; ".join(hierarchy[code].title for code in codes)
            writer.writerow(map(as_cell, [phrase, ";".join(codes), titles]))
        return Response(table.getvalue().encode("utf-8-sig"), media_type="text/csv")  # Excel needs the mark

    return routes
