"""Gives each request an id, a line in the log and its place in the metrics. Every request pays for this."""

import logging
import random
import re
from time import perf_counter
from typing import Final

from litestar.types import ASGIApp, Message, Receive, Scope, Send

from jobcompat.server.logs import log, request_id
from jobcompat.server.metrics import request_timer

logger = logging.getLogger(__name__)

_HEADER: Final = b"x-request-id"
_WELL_FORMED: Final = re.compile(rb"[\w.:/+=-]{1,128}")
_METHODS: Final = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
_PROBES: Final = frozenset(("/health", "/health/live", "/metrics"))
_LEVELS: Final = {logging.DEBUG: "debug", logging.INFO: "info", logging.WARNING: "warning"}
_LONGEST_PATH: Final = 1000


def observed(app: ASGIApp) -> ASGIApp:
    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        start, id, status = perf_counter(), _id_of(scope), 500

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_HEADER, id)]
            await send(message)

        outer = request_id.set(id.decode())
        try:
            await app(scope, receive, send_with_id)
        finally:
            _record(scope, status, perf_counter() - start)
            request_id.reset(outer)

    return observe


def _id_of(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _WELL_FORMED.fullmatch(value):
            return value
    return b"%032x" % random.getrandbits(128)


def _record(scope: Scope, status: int, seconds: float) -> None:
    method = str(scope.get("method"))
    method = method if method in _METHODS else "other"
    route = scope.get("path_template", "unmatched") or "/"
    request_timer(method, route, status)(seconds)
    is_routine = status == 200 and route in _PROBES
    level = logging.DEBUG if is_routine else logging.INFO
    if status >= 500:
        level = logging.WARNING
    if logger.isEnabledFor(level):
        client = scope["client"]
        log(
            _LEVELS[level],
            "request",
            method=method,
            path=scope["path"][:_LONGEST_PATH],
            route=route,
            status=status,
            ms=round(seconds * 1000, 2),
            client=client and client[0],
        )
