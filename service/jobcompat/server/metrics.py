"""Prometheus metrics. No label takes a value that a caller chooses, so their number is bounded."""

import asyncio
import os
from collections.abc import Callable
from functools import cache
from time import perf_counter
from typing import Any, Final, TypeVar

from litestar import Response, get
from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from jobcompat.api.access import Rule
from jobcompat.registry.checkers.pool import Checkers
from jobcompat.registry.checkers.quick import QuickChecks
from jobcompat.values import MISSING, Missing

T = TypeVar("T")

# Where it is set as a process starts, that process counts into files there, and any worker can add them up.
FOLDER_VARIABLE: Final = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS: Final = (0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120)

disable_created_metrics()  # type: ignore[no-untyped-call]
_own: Final = CollectorRegistry()
_requests: Final = Histogram(
    "jobcompat_request_seconds",
    "From the start of a request to the end of its answer.",
    ("method", "route", "status"),
    buckets=_BUCKETS,
    registry=_own,
)
_checks: Final = Histogram(
    "jobcompat_check_seconds",
    "The time of a check, with its wait for a checker.",
    ("kind", "verdict"),
    buckets=_BUCKETS,
    registry=_own,
)
_stopped: Final = Counter(
    "jobcompat_checks_stopped", "Checks of a task that ran past the limit of time or memory.", registry=_own
)


@cache
def request_timer(method: str, route: str, status: int) -> Callable[[float], None]:
    return _requests.labels(method, route, status).observe


@cache
def _check_timer(kind: str, verdict: str) -> Callable[[float], None]:
    return _checks.labels(kind, verdict).observe


class MeteredCheckers(Checkers):
    async def __call__(self, function: Callable[..., T], /, *arguments: Any) -> T:
        start, verdict = perf_counter(), "error"
        try:
            result = await super().__call__(function, *arguments)
            verdict = getattr(result, "verdict", "none")
            return result
        finally:
            _check_timer(getattr(function, "__name__", "other"), verdict)(perf_counter() - start)

    def count_stop(self) -> None:
        _stopped.inc()


class MeteredQuickChecks(QuickChecks):
    def __call__(self, function: Callable[..., T], /, *arguments: Any) -> T | Missing:
        start = perf_counter()
        if (result := super().__call__(function, *arguments)) is not MISSING:
            _check_timer(function.__name__, getattr(result, "verdict", "none"))(perf_counter() - start)
        return result


@get("/metrics", opt=Rule("read").opt)
async def metrics() -> Response[bytes]:
    return Response(await asyncio.to_thread(_exposition), media_type="text/plain; version=0.0.4")


def _exposition() -> bytes:
    if FOLDER_VARIABLE not in os.environ:
        return generate_latest(_own)
    everyone = CollectorRegistry()
    MultiProcessCollector(everyone)  # type: ignore[no-untyped-call]
    return generate_latest(everyone)
