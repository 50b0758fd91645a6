"""Put the routes, the page and the guard together, and run them."""

import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from hicu.coder.coder import Coder
from hicu.coder.synonyms import SynonymList
from hicu.errors import HicuError
from hicu.server.access import Access
from hicu.server.guard import Guard, is_loopback
from hicu.server.metrics import Measuring
from hicu.server.refusals import REFUSED, refusal
from hicu.server.routes.coding import coding_routes
from hicu.server.routes.lead import lead_routes
from hicu.server.routes.reviews import review_routes
from hicu.server.routes.worklists import worklist_routes
from hicu.server.service import Service
from hicu.server.store import users
from hicu.server.store.database import Database
from hicu.server.store.notes import RESERVATION_SECONDS

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_SHORTEST_TOKEN = 16


def make_app(
    coder: Coder,
    database: Database | None = None,
    *,
    token: str = "",
    hosts: Sequence[str] = (),
    folder: Path | None = None,
    synonyms: SynonymList | None = None,
    reservation_seconds: float = RESERVATION_SECONDS,
) -> FastAPI:
    """`token` is the shared one. With `hosts`, the names by which other machines reach it, every call needs a token."""
    service = Service(coder, database, folder=folder, synonyms=synonyms, reservation_seconds=reservation_seconds)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        service.stop()

    async def refuse(request: Request, error: Exception) -> Response:
        return refusal(error)

    app = FastAPI(
        title="hicu",
        version=version("hicu"),
        description="Suggestions are for a qualified person to review.",
        lifespan=lifespan,
        docs_url=None,  # both of these pages load from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys(REFUSED, refuse),
    )
    app.state.service = service
    app.add_middleware(Guard, access=Access(shared_token=token, database=database, is_exposed=bool(hosts)), hosts=hosts)
    app.add_middleware(Measuring, metrics=service.metrics)
    for routes in (coding_routes, worklist_routes, review_routes, lead_routes):
        app.include_router(routes(service))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Counts and latencies in Prometheus's text format, with no note text or ids."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    for file in Path(__file__).with_name("page").iterdir():
        if file.suffix in _MEDIA_TYPES:
            path = "/" if file.name == "index.html" else f"/{file.name}"
            app.add_route(path, _serving(file), include_in_schema=False)
    return app


def _serving(file: Path) -> Callable[[Request], Response]:
    content = file.read_bytes()
    return lambda request: Response(content, media_type=_MEDIA_TYPES[file.suffix])


def outside_names(host: str, allowed: Sequence[str]) -> list[str]:
    """The names by which other machines may reach the server."""
    return [*allowed] if is_loopback(host) else [host, *allowed]


def check_exposure(hosts: Sequence[str], token: str, reviews: Path | None) -> None:
    if not hosts or len(token) >= _SHORTEST_TOKEN:
        return
    if not token and reviews and reviews.exists() and users.exist(Database(reviews, create=True)):
        return
    raise HicuError(
        f"Serving beyond this machine needs a token. Put at least {_SHORTEST_TOKEN} random characters in the "
        "environment variable HICU_TOKEN, or leave it unset and give each person one with `hicu users add`."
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
