"""What a worker has put back and parked: for its log, and for the registry."""

from __future__ import annotations

import asyncio
import json
import os
import socket
import threading
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote
from urllib.request import Request, urlopen

from jobcompat_guard.waiting import PARKING_QUEUE, ParkedJob, Wait, log

_EVERY = 30.0
_TIMEOUT = 10.0
_MOST_NAMES = 100
_NEEDED = ("JOBCOMPAT_APP", "JOBCOMPAT_ENVIRONMENT", "JOBCOMPAT_RELEASE")


class Reporter:
    """It sends from a thread of its own, so no job waits for the registry or fails with it."""

    def __init__(self, all_parked: Callable[[], int]) -> None:
        self._all_parked = all_parked
        self._lock = threading.Lock()
        self._put_back = 0
        self._parked: dict[str, str] = {}
        self._is_started, self._stopped = False, threading.Event()

    def put_back(self, name: str, id: str, cause: str) -> None:
        log.warning("Put back %s[%s] for a newer worker: this one %s.", name, id, cause)
        self.count_put_back()

    def wait_of(self, name: str, id: str, cause: str, mark: str | bytes | None, retries: int = 0) -> Wait:
        """A job without a mark is put back for the first time."""
        if not (wait := Wait.read(mark, retries)):
            wait = Wait(time.time(), retries)
            self.put_back(name, id, cause)
        return wait

    def count_put_back(self) -> None:
        with self._lock:
            self._put_back += 1

    def parked(self, job: ParkedJob) -> None:
        log.error("Parked %s[%s] in %s: it has waited since %s.", job.name, job.id, PARKING_QUEUE, job.since)
        self.count_parked(job)

    def count_parked(self, job: ParkedJob) -> None:
        with self._lock:
            self._parked[job.name] = min(job.since, self._parked.get(job.name, job.since))

    def start(self) -> None:
        if self._is_started or not os.environ.get("JOBCOMPAT_URL"):
            return
        self._is_started = True
        if missing := [name for name in _NEEDED if not os.environ.get(name)]:
            log.warning("This worker does not report to the registry: set %s.", " and ".join(missing))
            return
        threading.Thread(target=self._run, name="jobcompat-guard", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        was_heard = True
        while not self._stopped.is_set():
            try:
                self._send()
                was_heard = True
            except Exception as error:
                if was_heard:
                    log.warning("The registry did not take this worker's report: %s", error)
                was_heard = False
            self._stopped.wait(_EVERY)

    def _send(self) -> None:
        with self._lock:
            names = dict(list(self._parked.items())[:_MOST_NAMES])
        report = {
            "environment": os.environ["JOBCOMPAT_ENVIRONMENT"],
            "pool": os.environ.get("JOBCOMPAT_POOL") or "default",
            "release": os.environ["JOBCOMPAT_RELEASE"],
            "worker": f"{socket.gethostname()}:{os.getpid()}",
            "putBack": self._put_back,
            "parked": self._count(),
            "parkedJobs": names,
        }
        app = quote(os.environ["JOBCOMPAT_APP"], safe="")
        url = f"{os.environ['JOBCOMPAT_URL'].rstrip('/')}/v1/apps/{app}/worker-reports"
        request = Request(url, json.dumps(report).encode(), {"Content-Type": "application/json"})
        if token := os.environ.get("JOBCOMPAT_TOKEN", "").strip():
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        urlopen(request, timeout=_TIMEOUT).close()
        with self._lock:
            self._parked = {name: since for name, since in self._parked.items() if names.get(name) != since}

    def _count(self) -> int | None:
        """A worker whose broker is away still runs its release."""
        try:
            return self._all_parked()
        except Exception:
            return None


def from_a_thread(count: Callable[[], Any]) -> Callable[[], int]:
    """An asynchronous client works only in the event loop that is running now."""
    loop = asyncio.get_running_loop()

    async def counted() -> int:
        return int(await count())

    return lambda: asyncio.run_coroutine_threadsafe(counted(), loop).result(_TIMEOUT)
