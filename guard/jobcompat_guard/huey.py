"""The guard for Huey's consumers. A job waits in Huey's own schedule, which every consumer reads."""

from __future__ import annotations

import copy
import inspect
import json
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, timezone
from functools import cached_property, partial
from typing import Any

from huey.api import Task
from huey.constants import EmptyData

from jobcompat_guard.binding import did_not_bind
from jobcompat_guard.hooks import NotStarted, around, is_first_time
from jobcompat_guard.pickles import outline
from jobcompat_guard.reports import Reporter
from jobcompat_guard.waiting import DAY, REMEMBERED, UNBOUND, UNKNOWN, UNREADABLE, ParkedJob, nameless


def protect(huey: Any, *, park_after: timedelta = DAY) -> None:
    """Have this instance's consumers put back the jobs that they cannot start."""
    if is_first_time(huey):
        guard = _Guard(huey, park_after)
        around(huey, "deserialize_task", guard.deserialize_task)
        around(huey, "serialize_task", _serialize_task)
        around(huey, "execute", guard.execute)
        huey.on_startup("jobcompat_guard")(guard.start)


class _Stranger(Task):
    """In place of a job that this release cannot make a task of. Huey would drop that."""

    def __init__(self, data: bytes, message: Any, cause: str) -> None:
        (name, id), eta, retries, priority = nameless(data), None, 0, None
        if isinstance(message, (list, tuple)) and len(message) >= 6:
            id, name, eta, retries, _, priority = message[:6]
        super().__init__(id=id, eta=eta, retries=retries, priority=priority)
        self.name, self.cause, self._jobcompat_data = name, cause, data


def _serialize_task(serialize: Callable[[Any], bytes], task: Any) -> bytes:
    return task._jobcompat_data if type(task) is _Stranger else serialize(task)


class _Guard:
    def __init__(self, huey: Any, park_after: timedelta) -> None:
        self._huey, self._park_after = huey, park_after
        self._reporter = Reporter(lambda: int(self._parked.result_store_size()))

    @cached_property
    def _marks(self) -> Any:
        return _storage_beside(self._huey, "waiting")

    @cached_property
    def _parked(self) -> Any:
        return _storage_beside(self._huey, "parked")

    def start(self) -> None:
        """The worker that runs a job at last does not know that it has waited, so its mark is left."""
        self._reporter.start()
        for key, stored in self._marks.result_items().items():
            if not _mark_in(stored):
                self._marks.delete_data(key)

    def deserialize_task(self, deserialize: Callable[[bytes], Any], data: bytes) -> Any:
        try:
            task = deserialize(data)
        except Exception:
            return self._stranger(bytes(data))
        task._jobcompat_data = data  # As it came, whatever hooks do to the task.
        return task

    def _stranger(self, data: bytes) -> _Stranger:
        try:
            return _Stranger(data, self._huey.serializer.deserialize(data), UNKNOWN)
        except Exception:
            return _Stranger(data, outline(data), UNREADABLE)

    def execute(self, execute: Callable[..., Any], task: Any, timestamp: datetime | None = None) -> Any:
        if type(task) is _Stranger:
            if not self._huey.ready_to_run(task, timestamp):
                return self._huey.add_schedule(task)
            return self._put_back(task, task.name, task.cause)
        if not hasattr(task, "_jobcompat_data"):  # It is run inline.
            return execute(task, timestamp)
        task.execute = partial(_watched, task.execute)
        try:
            return execute(task, timestamp)
        except NotStarted:
            return self._put_back(task, f"{task.__module__}.{task.name}", UNBOUND)
        finally:
            del task.execute

    def _put_back(self, task: Any, name: str, cause: str) -> None:
        huey, id, data = self._huey, str(task.id), bytes(task._jobcompat_data)
        wait = self._reporter.wait_of(name, id, cause, _mark_in(self._marks.peek_data(id)), task.retries)
        if wait.is_over(self._park_after):
            job = ParkedJob.of(name, id, huey.name, str(wait))
            about = json.dumps([job, task.priority]).encode()
            # Not by its id, which the app may give to several.
            self._parked.put_data(uuid.uuid4().hex, about + b"\n" + data)
            self._marks.delete_data(id)
            self._reporter.parked(job)
        else:
            now = datetime.now(timezone.utc if huey.utc else None).replace(tzinfo=None)
            huey.storage.add_to_schedule(data, now + timedelta(seconds=wait.pause(self._park_after)))
            self._marks.put_data(id, f"{wait} {time.time()}".encode())


def _watched(run: Callable[[], Any]) -> Any:
    try:
        return run()
    except TypeError as error:
        # Huey keeps the function nowhere else.
        function = inspect.getclosurevars(inspect.unwrap(run)).nonlocals.get("func")
        if not did_not_bind(error, function):
            raise
    raise NotStarted(UNBOUND)


def _mark_in(stored: Any) -> bytes | None:
    if stored is EmptyData:
        return None
    mark, renewed = bytes(stored).split()
    return mark if time.time() - float(renewed) < REMEMBERED.total_seconds() else None


def _storage_beside(huey: Any, purpose: str) -> Any:
    """Of the same kind, with a name of its own. So the app's results and `flush` have no part in it."""
    twin, options = copy.copy(huey), dict(huey.storage_kwargs)
    twin.name = f"{huey.name}_jobcompat_{purpose}"
    if "path" in options:  # Files go by that alone.
        options["path"] = f"{options['path']}/jobcompat_{purpose}"
    return twin.get_storage(**options)


def parked_jobs(huey: Any) -> Iterator[tuple[ParkedJob, Callable[[], None]]]:
    """Each with the function that sends it again."""
    huey.immediate = False  # As under Django's DEBUG, where the storage would be one in memory.
    parked = _storage_beside(huey, "parked")

    def send(key: Any, data: bytes, priority: int | None) -> None:
        huey.storage.enqueue(data, priority)
        parked.delete_data(key)

    for key, stored in parked.result_items().items():
        about, _, data = bytes(stored).partition(b"\n")
        job, priority = json.loads(about)
        yield ParkedJob(*job), partial(send, key, data, priority)
