"""What every request passes first: its host, origin, token and size. Every response gets strict headers."""

import ipaddress
import logging
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hicu.errors import HicuError
from hicu.server.access import Access, Caller
from hicu.server.refusals import TooLarge, error_reply, refusal

logger = logging.getLogger(__name__)

LARGEST_BODY = 16 * 2**20
LARGEST_UPLOAD = 2**30
_UPLOAD_ROUTES = ("/v1/worklists", "/v1/worklists/columns")  # which stream their bodies
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class Guard:
    def __init__(self, app: ASGIApp, access: Access, hosts: Collection[str]) -> None:
        self.app = app
        self.access = access
        self.hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = False

        async def send_strictly(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        try:
            await self._pass_on(scope, receive, send_strictly)
        except ClientDisconnect:
            return
        except Exception as error:  # its words or its traceback might quote a note
            if not isinstance(error, HicuError):
                logger.error("A request failed with %s.", type(error).__name__)
            if not started:
                failure = error_reply(500, "The server failed on this request.")
                await (refusal(error) if isinstance(error, HicuError) else failure)(scope, receive, send_strictly)

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if wrong_site := self._wrong_site(headers):
            return await wrong_site(scope, receive, send)
        scope["caller"] = await self._caller(scope["path"], headers)
        if scope["path"] in _UPLOAD_ROUTES:
            too_large = TooLarge(f"The file is over {LARGEST_UPLOAD // 2**20:,} MB. Split it.")
            receive = _limited(receive, headers, LARGEST_UPLOAD, too_large)
        else:
            too_large = TooLarge(
                f"The body is over {LARGEST_BODY // 2**20} MB. Send it in parts, or use `hicu predict`."
            )
            receive = await _read_ahead(_limited(receive, headers, LARGEST_BODY, too_large))
        await self.app(scope, receive, send)

    def _wrong_site(self, headers: Headers) -> JSONResponse | None:
        host = headers.get("host", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname or ""
            origin = urlsplit(headers.get("origin", f"//{host}")).netloc
        except ValueError:
            return error_reply(400, "The Host or Origin header is malformed.")
        needs_token = self.access.shared_token or self.access.is_exposed
        # Another site can point its own name at this machine, but a bare address is nobody's to point.
        if not (is_loopback(name) or name in self.hosts or (needs_token and _address(name))):
            return error_reply(400, "This server does not answer to that host name. Start it with --allow-host NAME.")
        if origin.lower() != host:
            return error_reply(403, "Requests from other web pages are refused.")
        return None

    async def _caller(self, path: str, headers: Headers) -> Caller:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        return self.access.quick_caller(path, token) or await run_in_threadpool(self.access.caller, token)


def _limited(receive: Receive, headers: Headers, limit: int, too_large: TooLarge) -> Receive:
    """Refuse a body by its stated length at once, and otherwise when it passes the limit."""
    length = headers.get("content-length", "")
    if length.isdecimal() and int(length) > limit:
        raise too_large
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise too_large
        return message

    return receive_within_limit


async def _read_ahead(receive: Receive) -> Receive:
    """Read the whole body here, since FastAPI would report a refusal during its own reading as bad JSON."""
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
