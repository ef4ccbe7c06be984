"""Copies that are refreshed in the background, so that only the first use of each waits or fails."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event, Lock, Thread
from time import monotonic
from typing import Generic, TypeVar

T = TypeVar("T")

logger = logging.getLogger("jobcompat")


@dataclass
class _Copy(Generic[T]):
    value: T
    due: float
    # By process, since a fork inherits a held lock and not the thread that would release it.
    refreshing: dict[int, Lock] = field(default_factory=dict)


class Cache(Generic[T]):
    """`ttl` is the seconds from one attempt to fetch a copy to the next. No copy is ever dropped."""

    def __init__(self, fetch: Callable[[str], T], ttl: float) -> None:
        self._fetch, self._ttl = fetch, ttl
        self._copies: dict[str, _Copy[T]] = {}
        self._closed = Event()

    def close(self) -> None:
        self._closed.set()

    def get(self, key: str) -> T:
        if (copy := self._copies.get(key)) is None:
            # Threads that come at once each fetch: behind a lock, each would sit out the others' failures.
            return self._copies.setdefault(key, _Copy(self._fetch(key), monotonic() + self._ttl)).value
        value = copy.value
        if monotonic() >= copy.due and not self._closed.is_set():
            lock = copy.refreshing.setdefault(os.getpid(), Lock())
            if lock.acquire(blocking=False):
                self._start(key, copy, lock)
        return value

    def _start(self, key: str, copy: _Copy[T], lock: Lock) -> None:
        try:
            Thread(target=self._refresh, args=(key, copy, lock), name="jobcompat", daemon=True).start()
        except RuntimeError:
            # There may be no thread to be had, as when the interpreter shuts down.
            lock.release()

    def _refresh(self, key: str, copy: _Copy[T], lock: Lock) -> None:
        try:
            copy.value = self._fetch(key)
        except Exception as error:
            if not self._closed.is_set():
                logger.warning("Keeping the cached workers of `%s`: %s", key, error)
        finally:
            copy.due = monotonic() + self._ttl
            lock.release()
