"""Counts and latencies for Prometheus. A route is named by its pattern, so no label holds an id or a search."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hicu.server.scoring import Scoring

_METHODS = ("GET", "HEAD", "POST", "DELETE")
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_CLIENT_GONE = 499  # as nginx has it


class Metrics:
    def __init__(self, scoring: Scoring) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("hicu_requests", "Requests.", ["route", "method", "status"], registry=registry)
        self.seconds = Histogram(
            "hicu_request_seconds", "Time to answer.", ["route", "method"], buckets=_SECONDS, registry=registry
        )
        self.notes = Counter("hicu_notes", "Notes that the suggest routes coded.", ["status"], registry=registry)
        self.auto = Counter("hicu_auto_notes", "Those that may pass unreviewed.", registry=registry)
        self.drifted = Gauge("hicu_drifted", "1 while texts are unlike the certified ones.", registry=registry)
        waiting = Gauge("hicu_waiting_notes", "Notes that wait to be scored.", registry=registry)
        waiting.set_function(lambda: scoring.waiting_notes)


class Measuring:
    """The middleware that counts each request."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app = app
        self.metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        status = _CLIENT_GONE
        started = time.perf_counter()

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        await self.app(scope, receive, note_status)
        route = getattr(scope.get("route"), "path_format", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self.metrics.requests.labels(route, method, status).inc()
        self.metrics.seconds.labels(route, method).observe(time.perf_counter() - started)
