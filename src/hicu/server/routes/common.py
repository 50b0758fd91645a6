"""What several routes take from a request."""

from typing import Annotated

from fastapi import Depends, Request

from hicu.corpus.encounter import Encounter, ignored_values, parse_encounter
from hicu.server.access import Caller
from hicu.server.schemas import EncounterIn


async def _caller(request: Request) -> Caller:
    return request.scope["caller"]


async def _lead(request: Request) -> Caller:
    caller = await _caller(request)
    caller.check_lead()
    return caller


AnyCaller = Annotated[Caller, Depends(_caller)]
Lead = Annotated[Caller, Depends(_lead)]


def encounter_in(given: EncounterIn) -> tuple[Encounter, list[str]]:
    """The encounter, and a warning for each value that was ignored."""
    encounter, ignored = parse_encounter(given.setting, given.sex, given.age)
    return encounter, [f"The server {ignored_values([name])}." for name in ignored]


def with_warnings(reply: dict[str, object], warnings: list[str]) -> dict[str, object]:
    return reply | {"warnings": list(dict.fromkeys(warnings))} if warnings else reply
