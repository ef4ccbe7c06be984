"""The guard for RQ's workers."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

import rq

from jobcompat_guard.hooks import is_first_time
from jobcompat_guard.rq.store import parked_jobs
from jobcompat_guard.rq.workers import install
from jobcompat_guard.waiting import DAY

__all__ = ["SimpleWorker", "Worker", "parked_jobs", "protect"]


def protect(worker: Any, *, park_after: timedelta = DAY) -> Any:
    """Have the workers of this class, and of its subclasses, put back the jobs that they cannot start."""
    cls: Any = worker if isinstance(worker, type) else type(worker)
    if not hasattr(cls, "handle_execution_ended"):
        raise TypeError(f"protect takes a worker class of RQ 2.4 or newer, and {cls.__name__} is none")
    if cls is getattr(rq, "SpawnWorker", None):
        raise TypeError("SpawnWorker's processes import their class anew: put @protect on a subclass")
    if is_first_time(cls):
        install(cls)
    cls._jobcompat_park_after = park_after
    return worker


@protect
class Worker(rq.Worker):
    """For `rq worker --worker-class`, and django-rq's `WORKER_CLASS`."""


@protect
class SimpleWorker(rq.SimpleWorker):
    """Likewise, without a process for each job."""
