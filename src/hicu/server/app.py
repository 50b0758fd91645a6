"""Put the routes, the page and the guard together, and run them."""

import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response

from hicu.coder.coder import Coder, model_of
from hicu.errors import HicuError
from hicu.server.coding_routes import coding_routes
from hicu.server.guard import Guard, is_loopback
from hicu.server.review_routes import review_routes
from hicu.server.reviews import Reviews, Unavailable
from hicu.server.scoring import Busy, Failed, Scoring

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_SHORTEST_TOKEN = 16


def make_app(coder: Coder, reviews: Reviews | None = None, token: str = "", hosts: Sequence[str] = ()) -> FastAPI:
    fitted = model_of(coder)
    scoring = Scoring(fitted)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        scoring.close()

    app = FastAPI(
        title="hicu",
        version=version("hicu"),
        description="Suggestions are for a qualified person to review.",
        lifespan=lifespan,
        docs_url=None,  # both of these pages load from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys((RequestValidationError, HicuError, Busy, Failed), _refusal),
    )
    app.state.scoring = scoring
    app.add_middleware(Guard, token=token, hosts=hosts)
    app.include_router(coding_routes(fitted, scoring, reviews is not None))
    app.include_router(review_routes(fitted, reviews))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    for file in Path(__file__).with_name("page").iterdir():
        if file.suffix in _MEDIA_TYPES:
            app.add_route(
                "/" if file.name == "index.html" else f"/{file.name}", _serving(file), include_in_schema=False
            )
    return app


def _serving(file: Path) -> Callable[[Request], Response]:
    content = file.read_bytes()
    return lambda request: Response(content, media_type=_MEDIA_TYPES[file.suffix])


async def _refusal(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, Busy):
        return JSONResponse({"detail": "Too many notes are waiting. Try again shortly."}, 503, {"Retry-After": "1"})
    if isinstance(error, Failed):
        return JSONResponse({"detail": "The model failed on this text."}, 500)
    if isinstance(error, RequestValidationError):  # its usual body quotes the input, and an unknown key may be a note
        first = error.errors()[0]
        if first["loc"] == ("body",):
            return JSONResponse({"detail": "Send one JSON object, with Content-Type: application/json."}, 422)
        place = first["loc"][:-1] if first["type"] == "extra_forbidden" else first["loc"]
        return JSONResponse({"detail": f"{'.'.join(map(str, place))}: {first['msg']}."}, 422)
    return JSONResponse({"detail": str(error)}, 500 if isinstance(error, Unavailable) else 422)


def check_exposure(host: str, token: str, hosts: Sequence[str]) -> None:
    if (hosts or not is_loopback(host)) and len(token) < _SHORTEST_TOKEN:
        raise HicuError(
            f"Serving beyond this machine needs a token. Put at least {_SHORTEST_TOKEN} random characters in the "
            "environment variable HICU_TOKEN."
        )


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise HicuError(f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until told to stop, then finish the open requests. There is no access log: paths hold ids and searches."""
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning", server_header=False, ws="none")).run(
        [listener]
    )
