"""What a worker has put back and parked: for its log, and for the registry."""

from __future__ import annotations

import json
import os
import socket
import threading
from collections.abc import Callable
from urllib.parse import quote
from urllib.request import Request, urlopen

from jobcompat_guard.waiting import PARKING_QUEUE, ParkedJob, log

_EVERY = 30.0
_TIMEOUT = 10.0
_MOST_NAMES = 100
_NEEDED = ("JOBCOMPAT_APP", "JOBCOMPAT_ENVIRONMENT", "JOBCOMPAT_RELEASE")


class Reporter:
    """It sends from a thread of its own, so no job waits for the registry or fails with it."""

    def __init__(self, count_parked: Callable[[], int]) -> None:
        self._count_parked = count_parked
        self._lock = threading.Lock()
        self._put_back = 0
        self._parked: dict[str, str] = {}
        self._is_started, self._stopped = False, threading.Event()

    def put_back(self, name: str, id: str, cause: str) -> None:
        log.warning("Put back %s[%s] for a newer worker: this one %s.", name, id, cause)
        with self._lock:
            self._put_back += 1

    def parked(self, job: ParkedJob) -> None:
        log.error("Parked %s[%s] in %s: it has waited since %s.", job.name, job.id, PARKING_QUEUE, job.since)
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
            return self._count_parked()
        except Exception:
            return None
