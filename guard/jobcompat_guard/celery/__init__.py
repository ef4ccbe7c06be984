"""The guard for Celery's workers."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from celery import signals

from jobcompat_guard.celery.consumer import Guard
from jobcompat_guard.celery.messages import parked_jobs
from jobcompat_guard.celery.tasks import watch_all
from jobcompat_guard.waiting import DAY

__all__ = ["parked_jobs", "protect"]


def protect(app: Any, *, park_after: timedelta = DAY) -> None:
    """Have this app's workers put back the jobs that they cannot start. Producers are left as they are."""
    if any(issubclass(step, Guard) for step in app.steps["consumer"] if isinstance(step, type)):
        return
    app.steps["consumer"].add(type("Guard", (Guard,), {"park_after": park_after}))

    def watch(**_: Any) -> None:
        watch_all(app)

    # A process of the pool that is spawned, and not forked, has imported the tasks anew.
    for signal in signals.worker_init, signals.worker_process_init:
        signal.connect(watch, weak=False)
