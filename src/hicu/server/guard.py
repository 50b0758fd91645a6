"""What every request passes first: its host, origin, token and size. Every response gets strict headers."""

import ipaddress
import logging
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger(__name__)

LARGEST_BODY = 16 * 2**20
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
    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str]) -> None:
        self.app, self.token, self.hosts = app, token, {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = False

        async def send_strictly(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, message["headers"] = True, [*message.get("headers", ()), *_HEADERS]
            await send(message)

        refusal = self._refusal(Headers(scope=scope), scope["path"])
        body = bytearray()
        while refusal is None:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            if len(body) > LARGEST_BODY:
                refusal = _too_large()
            elif not message.get("more_body"):
                break
        if refusal:
            return await refusal(scope, receive, send_strictly)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        try:
            await self.app(scope, replay, send_strictly)
        except Exception as error:  # its words or its traceback might quote a note
            logger.error("A request failed with %s.", type(error).__name__)
            if not started:
                await _error(500, "The server failed on this request.")(scope, receive, send_strictly)

    def _refusal(self, headers: Headers, path: str) -> JSONResponse | None:
        host = headers.get("host", "").lower()
        try:
            name, origin = urlsplit(f"//{host}").hostname or "", urlsplit(headers.get("origin", f"//{host}")).netloc
        except ValueError:
            return _error(400, "The Host or Origin header is malformed.")
        # Another site can point its own name at this machine, but a bare address is nobody's to point.
        if not (is_loopback(name) or name in self.hosts or (self.token and _address(name))):
            return _error(400, "This server does not answer to that host name. Start it with --allow-host NAME.")
        if origin.lower() != host:
            return _error(403, "Requests from other web pages are refused.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_known = scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), self.token.encode())
        if self.token and not is_known and path.startswith("/v1/"):
            return _error(
                401, "Send the server's token as: Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"}
            )
        length = headers.get("content-length", "")
        return _too_large() if length.isdecimal() and int(length) > LARGEST_BODY else None


def _too_large() -> JSONResponse:
    return _error(413, f"The body is over {LARGEST_BODY // 2**20} MB. Send it in parts, or use `hicu predict`.")


def _error(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
