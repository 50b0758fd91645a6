"""The routes that suggest, check and look up codes."""

import asyncio
import logging
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from hicu.coder.drift import DriftMonitor, is_watched
from hicu.coder.predictions import Prediction
from hicu.coder.suggest import confidence_levels, voids_certificate
from hicu.corpus.encounter import Encounter
from hicu.corpus.notes import Note
from hicu.scorers.terms.search import CodeSearch
from hicu.server.ranking import drift_warning
from hicu.server.routes.common import encounter_in, with_warnings
from hicu.server.schemas import BatchIn, BatchOut, CheckIn, CodeDetailOut, CodeOut, PredictionOut, SuggestIn
from hicu.server.scoring import Failed, Job, Scoring, turns
from hicu.server.service import Service
from hicu.server.worker import Options
from hicu.tasks.check import Checker

logger = logging.getLogger(__name__)

_ROOM_FOR_RETIRED = 1000  # matches that are asked for beyond the limit, since retired codes are left out
_UNAUDITED = "These options give other answers than the certificate was made for, so none passes unreviewed."


def coding_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1")
    fitted = service.fitted
    hierarchy = service.hierarchy
    checker = Checker(hierarchy)
    code_search = CodeSearch(hierarchy)
    recent_drift = DriftMonitor(fitted)

    def is_unaudited(asked: SuggestIn | BatchIn) -> bool:
        return voids_certificate(fitted, asked.min_confidence, asked.assignable_only)

    async def predictions_for(notes: list[Note], asked: SuggestIn | BatchIn, request: Request) -> list[Prediction]:
        options = Options(
            top=asked.top,
            min_confidence=tuple(confidence_levels(fitted, asked.min_confidence)),
            assignable_only=asked.assignable_only,
            split=asked.split,
            ancestors=asked.ancestors,
            synonyms=service.synonyms,
        )
        predictions = []
        for part in turns(notes):
            predictions += await _unless_client_leaves(service.scoring, service.scoring.submit(part, options), request)
        for prediction in predictions:
            service.metrics.notes.labels(prediction.status).inc()
            service.metrics.auto.inc(bool(prediction.auto))
            tells_of_drift = is_watched(prediction) and not is_unaudited(asked)
            if tells_of_drift and (warning := recent_drift.observe(prediction.auto, prediction.flags)):
                logger.warning("%s", warning)
        service.metrics.drifted.set(recent_drift.drifted)
        return predictions

    def brief(code: str) -> CodeOut:
        return CodeOut(code=code, title=hierarchy[code].title, assignable=hierarchy[code].assignable)

    @routes.get("/model")
    async def model() -> dict[str, Any]:
        """The model's id and the facts of its card."""
        return {
            "id": fitted.card.id,
            "model": fitted.card.model,
            "code_systems": fitted.code_systems,
            "calibrated": fitted.calibrated,
            "certified": fitted.certificate is not None,
            "phrases": fitted.codes_verbatims,
            "assignable_only": fitted.assignable_only,
            "reviews": service.stores_reviews,
            "facts": fitted.card.facts,
        }

    @routes.post("/suggest", response_model=PredictionOut)
    async def suggest(asked: SuggestIn, request: Request) -> JSONResponse:
        """Code one text."""
        encounter, warnings = encounter_in(asked)
        note = Note("text" if asked.id is None else asked.id, asked.text, encounter=encounter)
        (prediction,) = await predictions_for([note], asked, request)
        if prediction.status == "error" and not note.error:
            logger.error("%s", prediction.error)
            raise Failed
        if is_unaudited(asked):
            warnings.append(_UNAUDITED)
        return JSONResponse(with_warnings(prediction.to_dict(), warnings))

    @routes.post("/suggest/batch", response_model=BatchOut)
    async def suggest_batch(asked: BatchIn, request: Request) -> JSONResponse:
        """Code several texts, in order."""
        default, warnings = encounter_in(asked)
        notes = []
        for position, given in enumerate(asked.notes):
            encounter, ignored = encounter_in(given)
            warnings += ignored
            note_id = str(position) if given.id is None else given.id
            notes.append(Note(note_id, given.text, encounter=_filled(encounter, default)))
        predictions = await predictions_for(notes, asked, request)
        if is_unaudited(asked):
            warnings.append(_UNAUDITED)
        elif drift := drift_warning(DriftMonitor(fitted), predictions):
            warnings.append(drift)
        return JSONResponse(with_warnings({"predictions": [one.to_dict() for one in predictions]}, warnings))

    @routes.post("/check")
    def check(asked: CheckIn) -> dict[str, Any]:
        """The problems that `hicu check` finds in one note's codes."""
        return {"problems": [problem.to_json() for problem in checker.problems(asked.codes)]}

    @routes.get("/codes")
    def search(
        q: Annotated[str, Query(max_length=200)], limit: Annotated[int, Query(ge=1, le=200)] = 20
    ) -> list[CodeOut]:
        """The code that `q` spells and its children, or else what the start of a code or those words find."""
        found = [code for match in hierarchy.matches(q) for code in (match, *hierarchy.children(match))]
        found = found or code_search.search(q, limit + _ROOM_FOR_RETIRED)
        return [brief(code) for code in found if not hierarchy[code].retired][:limit]

    @routes.get("/codes/{code:path}")
    def look_up(code: str) -> CodeDetailOut:
        """A code in any of its spellings, with its path and children."""
        if len(found := hierarchy.matches(code)) != 1:
            raise HTTPException(404, hierarchy.why_unresolved(code))
        node = hierarchy[found[0]]
        return CodeDetailOut(
            **dict(brief(node.code)),
            path=list(map(brief, hierarchy.path(node.code))),
            children=[brief(child) for child in hierarchy.children(node.code) if not hierarchy[child].retired],
            synonyms=list(node.synonyms),
            replaced_by=list(node.replaced_by),
        )

    return routes


async def _unless_client_leaves(scoring: Scoring, job: Job, request: Request) -> list[Prediction]:
    result: asyncio.Future[Any] = asyncio.wrap_future(job.result)
    leaving: asyncio.Future[Any] = asyncio.ensure_future(request.receive())  # after the body, only a disconnect comes
    await asyncio.wait([result, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    if result.done():
        return result.result()
    result.cancel()
    await asyncio.to_thread(scoring.abandon, job)
    raise ClientDisconnect


def _filled(encounter: Encounter, default: Encounter) -> Encounter:
    return default._replace(**{name: value for name, value in encounter._asdict().items() if value is not None})
