"""The routes that suggest and look up codes."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import JSONResponse

from hicu.coder.model import FittedModel
from hicu.corpus.notes import Note
from hicu.server.schemas import BatchIn, BatchOut, CodeDetailOut, CodeOut, NoteIn, PredictionOut, SuggestIn
from hicu.server.scoring import Scoring


def code_systems(fitted: FittedModel) -> list[dict[str, str]]:
    return [{"name": system.name, "release": system.release} for system in fitted.hierarchy.systems]


def coding_routes(fitted: FittedModel, scoring: Scoring, stores_reviews: bool) -> APIRouter:
    routes, hierarchy = APIRouter(prefix="/v1"), fitted.hierarchy

    async def lines(notes: list[Note], asked: SuggestIn | BatchIn) -> list[dict[str, Any]]:
        scored = scoring.submit(notes, asked.top, asked.min_confidence, asked.assignable_only)
        return [prediction.to_dict() for prediction in await asyncio.wrap_future(scored)]

    def named(note: NoteIn, default: str) -> Note:
        return Note(default if note.id is None else note.id, note.text)

    def brief(code: str) -> CodeOut:
        return CodeOut(code=code, title=hierarchy[code].title, assignable=hierarchy[code].assignable)

    @routes.get("/model")
    async def model() -> dict[str, Any]:
        """The model's id and the facts of its card."""
        return {
            "id": fitted.card.id,
            "model": fitted.card.model,
            "code_systems": code_systems(fitted),
            "calibrated": fitted.rule.labels is not None,
            "assignable_only": fitted.assignable_only,
            "reviews": stores_reviews,
            "facts": fitted.card.facts,
        }

    @routes.post("/suggest", response_model=PredictionOut)
    async def suggest(asked: SuggestIn) -> JSONResponse:
        """Code one text."""
        return JSONResponse((await lines([named(asked, "text")], asked))[0])

    @routes.post("/suggest/batch", response_model=BatchOut)
    async def suggest_batch(asked: BatchIn) -> JSONResponse:
        """Code several texts, in order."""
        notes = [named(note, str(at)) for at, note in enumerate(asked.notes)]
        return JSONResponse({"predictions": await lines(notes, asked)})

    @routes.get("/codes")
    def search(
        q: Annotated[str, Query(max_length=200)], limit: Annotated[int, Query(ge=1, le=200)] = 20
    ) -> list[CodeOut]:
        """The code that `q` spells and its children, or else the codes with those words in a title or synonym."""
        found = [code for match in hierarchy.matches(q) for code in (match, *hierarchy.children(match))]
        return [brief(code) for code in found or hierarchy.search(q) if not hierarchy[code].retired][:limit]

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
