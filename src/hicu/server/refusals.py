"""The reply that each kind of error gets. None quotes a note."""

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from hicu.errors import HicuError
from hicu.server.access import Forbidden, Unauthorized
from hicu.server.scoring import Busy, Failed
from hicu.server.store.database import NotFound, Unavailable
from hicu.server.store.notes import Conflict


class TooLarge(HicuError):
    """The body is past its route's limit."""


class ModelChanged(HicuError):
    """A review names a model that is no longer served."""

    reason = "model_changed"


REFUSED = (RequestValidationError, HicuError, Busy, Failed)
_STATUSES = {Unauthorized: 401, Forbidden: 403, NotFound: 404, Conflict: 409, TooLarge: 413, Unavailable: 500}


def error_reply(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


def refusal(error: Exception) -> JSONResponse:
    if isinstance(error, Busy):
        return error_reply(503, "Too many notes are waiting. Try again shortly.", {"Retry-After": "1"})
    if isinstance(error, Failed):
        return error_reply(500, "The model failed on this text.")
    if isinstance(error, RequestValidationError):
        return error_reply(422, _first_fault(error))
    if isinstance(error, Unauthorized):
        return error_reply(401, str(error), {"WWW-Authenticate": "Bearer"})
    reason = {"reason": error.reason} if isinstance(error, Conflict | ModelChanged) else {}
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
    return JSONResponse({"detail": str(error)} | reason, status)


def _first_fault(error: RequestValidationError) -> str:
    """FastAPI's usual body quotes the input, and an unknown key may be a note."""
    first = error.errors()[0]
    if first["loc"] == ("body",):
        return "Send one JSON object, with Content-Type: application/json."
    place = first["loc"][:-1] if first["type"] == "extra_forbidden" else first["loc"]
    return f"{'.'.join(map(str, place))}: {first['msg'].removeprefix('Value error, ').removesuffix('.')}."
