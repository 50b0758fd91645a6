"""Who is calling, and whether they may."""

import secrets
from dataclasses import dataclass
from typing import NamedTuple

from hicu.errors import HicuError
from hicu.server.store import users
from hicu.server.store.database import Database
from hicu.server.store.users import Role

# These routes touch no stored note, so on a server that only this machine can reach, personal tokens leave them open.
_CODING_ROUTES = ("/v1/model", "/v1/suggest", "/v1/codes", "/v1/check")


class Unauthorized(HicuError):
    """The request has no token, or a wrong one."""


class Forbidden(HicuError):
    """The caller's role does not allow this."""


class Caller(NamedTuple):
    """Only a personal token gives a name. The shared token, or a server with no tokens, allows all that a lead may."""

    name: str | None = None
    role: Role = "lead"

    def reviewer(self, claimed: str | None) -> str:
        if not (name := self.name or (claimed or "").strip()):
            raise HicuError("Give your name as the reviewer.")
        return name

    def check_lead(self) -> None:
        if self.role != "lead":
            raise Forbidden("Only a lead may do this.")


@dataclass(frozen=True, kw_only=True)
class Access:
    shared_token: str
    database: Database | None
    is_exposed: bool  # whether other machines can reach the server

    def quick_caller(self, path: str, token: str) -> Caller | None:
        """The caller, where it can be told without the database."""
        if not path.startswith("/v1/"):
            return Caller()
        if self.shared_token:
            return Caller() if secrets.compare_digest(token.encode(), self.shared_token.encode()) else None
        is_open = not self.is_exposed and (self.database is None or (not token and path.startswith(_CODING_ROUTES)))
        return Caller() if is_open else None

    def caller(self, token: str) -> Caller:
        """The database is asked each time, so a token stops working the moment that it is revoked."""
        if self.database and token and (user := users.with_token(self.database, token)):
            return Caller(user.name, user.role)
        if self.shared_token or self.is_exposed or (self.database and users.exist(self.database)):
            raise Unauthorized("That token is wrong." if token else "Send a token as: Authorization: Bearer TOKEN")
        return Caller()
