"""The routes with which a coder takes a note and saves its review."""

from typing import Any

from fastapi import APIRouter

from hicu.corpus.encounter import Encounter
from hicu.errors import HicuError
from hicu.server.refusals import ModelChanged
from hicu.server.routes.common import AnyCaller, encounter_in, with_warnings
from hicu.server.schemas import AssignmentIn, PhraseIn, ReservationIn, ReviewIn
from hicu.server.service import Service
from hicu.server.store import notes, phrases, reviews, users


def review_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1")
    fitted = service.fitted

    def resolved(codes: list[str]) -> list[str]:
        return list(dict.fromkeys(map(service.hierarchy.resolve, codes)))

    @routes.get("/me")
    async def me(caller: AnyCaller) -> dict[str, Any]:
        """The caller's role, and with a personal token their name."""
        return caller._asdict() | {"reservation_seconds": service.reservation_seconds}

    @routes.post("/reviews", status_code=201)
    def save(given: ReviewIn, caller: AnyCaller) -> dict[str, Any]:
        """Add a version of a note's review. The reply comes once it is on the disk; 409 if another came first."""
        database = service.database
        if stamp := reviews.stored_stamp(database, given.note_id, given.base_version, given.save_id):
            return stamp  # whatever has changed since, such as the model
        if given.model not in (None, fitted.card.id):
            raise ModelChanged("The suggestions came from another model than the one now served. Ask for them again.")
        accepted = resolved(given.accepted)
        rejected = resolved(given.rejected)
        if both := set(accepted) & set(rejected):
            raise HicuError(f"{min(both)} is both accepted and rejected. Choose one.")
        encounter, warnings = encounter_in(given)
        review = given.model_dump(exclude={"base_version", *Encounter._fields}) | {
            "accepted": accepted,
            "rejected": rejected,
            "model": fitted.card.id,
            "code_systems": fitted.code_systems,
            "reviewer": caller.reviewer(given.reviewer),
            "signed_in": caller.name is not None,
        }
        review |= {name: value for name, value in encounter._asdict().items() if name in given.model_fields_set}
        return with_warnings(reviews.save(database, review, given.base_version), warnings)

    @routes.get("/reviews")
    def summaries() -> list[dict[str, Any]]:
        """Each reviewed note's id and state."""
        return reviews.summaries(service.database)

    @routes.get("/reviews/{note_id:path}")
    def latest(note_id: str) -> dict[str, Any]:
        """The latest version of a note's review."""
        return reviews.latest(service.database, note_id)

    @routes.post("/reservations")
    def reserve(asked: ReservationIn, caller: AnyCaller) -> dict[str, Any]:
        """A note and its latest review. It is reserved if it is free, and `holder` says who has it."""
        reviewer = caller.reviewer(asked.reviewer)
        return notes.reserve(service.database, asked.note_id, reviewer, service.reservation_seconds)

    @routes.post("/assignments")
    def assign(asked: AssignmentIn, caller: AnyCaller) -> dict[str, Any]:
        """Give back a note that you hold. A lead may take back anyone's, or give it `to` someone."""
        holder = asked.to
        if holder:
            caller.check_lead()
            if people := {user.name.casefold(): user for user in users.everyone(service.database)}:
                user = people.get(holder.casefold())
                if caller.name and (user is None or user.revoked_at):
                    raise HicuError("Nobody of that name has a token. Choose one of the users.")
                holder = user.name if user else holder
        by = caller.reviewer(asked.reviewer)
        return notes.assign(service.database, asked.note_id, holder, by=by, is_lead=caller.role == "lead")

    @routes.post("/phrases/last-coding")
    def last_coding(asked: PhraseIn) -> dict[str, Any] | None:
        """How the same short phrase was last finished, or null."""
        return phrases.last_coding(service.database, asked.text, other_than=asked.note_id)

    return routes
