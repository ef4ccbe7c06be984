"""How long a job that was put back waits, and when it is parked."""

from __future__ import annotations

import hashlib
import logging
import random
import time
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

PARKING_QUEUE = "jobcompat.parked"
DAY = timedelta(days=1)
LONGEST_PAUSE = 300.0
# Where a job's `Wait` is stored beside it, it is forgotten this long after the job was last put back.
REMEMBERED = timedelta(hours=6)
# What the guard adds to a message: a job's `Wait`, and for a parked one the queue that it came from.
MARK, ORIGIN = "jobcompat_waiting", "jobcompat_queue"
UNKNOWN, UNBOUND, INVALID = "has no such task", "cannot bind its arguments", "refuses its arguments"
UNREADABLE = "cannot load its arguments"

log = logging.getLogger("jobcompat_guard")


class Wait(NamedTuple):
    """A job has waited for a newer worker `since` that time. A retry has the same mark, and starts anew."""

    since: float
    retries: int

    def __str__(self) -> str:
        return f"{self.since:.3f}/{self.retries}"

    @classmethod
    def read(cls, mark: str | bytes | None, retries: int) -> Wait | None:
        since, _, marked = (mark.decode() if isinstance(mark, bytes) else str(mark)).partition("/")
        return cls(float(since), retries) if marked == str(retries) else None

    def is_over(self, park_after: timedelta) -> bool:
        return time.time() - self.since >= park_after.total_seconds()

    def pause(self, park_after: timedelta, longest: float = LONGEST_PAUSE) -> float:
        """About as long again as it has waited. Jobs that came together are spread out."""
        waited = time.time() - self.since
        left = park_after.total_seconds() - waited
        return min(max(min(abs(waited), left), 1.0), longest) * random.uniform(0.75, 1.0)


class ParkedJob(NamedTuple):
    name: str
    id: str
    queue: str
    since: str

    @classmethod
    def of(cls, name: str, id: str, queue: str, mark: str) -> ParkedJob:
        since = datetime.fromtimestamp(float(mark.partition("/")[0]), timezone.utc)
        return cls(name, id, queue, since.isoformat(timespec="seconds"))


def nameless(data: bytes) -> tuple[str, str]:
    """A name and an id for a job of which nothing can be read."""
    return "?", hashlib.sha256(data).hexdigest()[:32]
