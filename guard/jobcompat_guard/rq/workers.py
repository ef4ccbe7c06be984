"""A worker tries each job as ever. Only if that fails does the guard ask whether the job had started."""

from __future__ import annotations

import inspect
import sys
import time
from collections.abc import Callable
from functools import partial
from traceback import walk_tb
from typing import Any

from rq.exceptions import DeserializationError

from jobcompat_guard.binding import did_not_bind
from jobcompat_guard.hooks import NotStarted, around
from jobcompat_guard.reports import Reporter
from jobcompat_guard.rq import store
from jobcompat_guard.waiting import UNBOUND, UNKNOWN, UNREADABLE

_LOOK_EVERY = 1


def install(cls: Any) -> None:
    around(cls, "register_birth", _register_birth)
    around(cls, "register_death", _register_death)
    around(cls, "dequeue_job_and_maintain_ttl", _dequeue)
    around(cls, "perform_job", _perform_job)
    around(cls, "handle_execution_ended", _handle_execution_ended)
    cls.should_run_maintenance_tasks = property(partial(_between_jobs, cls.should_run_maintenance_tasks))


class _Lookout:
    """Brings waiting jobs back, in the worker's main process. So it needs no scheduler."""

    def __init__(self, worker: Any) -> None:
        self._worker, self._next_look, self.has_dequeued = worker, 0.0, False
        self.reporter = Reporter(partial(store.count_parked, worker.connection))

    def look(self) -> None:
        if time.monotonic() >= self._next_look:
            for queue in self._worker.queues:
                store.bring_back(queue)
            store.collect_news(self._worker, self.reporter)
            self._next_look = time.monotonic() + _LOOK_EVERY * 0.9


def _register_birth(register: Callable[..., None], worker: Any) -> None:
    register(worker)
    worker._jobcompat_lookout = _Lookout(worker)
    worker._jobcompat_lookout.reporter.start()


def _register_death(register: Callable[..., None], worker: Any) -> None:
    if lookout := vars(worker).pop("_jobcompat_lookout", None):
        lookout.reporter.stop()
    register(worker)


def _between_jobs(should_run_maintenance: Any, worker: Any) -> Any:
    """RQ asks this whenever it is about to listen, holding no job, and retries if Redis is away."""
    if lookout := vars(worker).get("_jobcompat_lookout"):
        lookout.look()
    return should_run_maintenance.__get__(worker)


def _dequeue(dequeue: Callable[..., Any], worker: Any, timeout: int | None, *args: Any, **kwargs: Any) -> Any:
    lookout = vars(worker).get("_jobcompat_lookout")
    if timeout is None and lookout and not lookout.has_dequeued:  # A burst may end before the next look.
        lookout.has_dequeued = True
        for queue in worker.queues:
            store.bring_back(queue, is_all=True)
    return dequeue(worker, timeout and _LOOK_EVERY, *args, **kwargs)


def _perform_job(
    perform: Callable[..., Any], worker: Any, job: Any, queue: Any, *args: Any, **kwargs: Any
) -> Any:
    try:
        return perform(worker, job, queue, *args, **kwargs)
    except NotStarted as error:
        cause = str(error)
    with worker.connection.pipeline() as pipeline:
        worker.cleanup_execution(job, pipeline, *args, **kwargs)
        store.put_back(worker, job, queue, cause, pipeline)
    return False


def _handle_execution_ended(
    handle: Callable[..., None], worker: Any, job: Any, *args: Any, **kwargs: Any
) -> None:
    """RQ calls this first when a job has raised: before its callback, its handlers and its retry."""
    error = sys.exc_info()[1]
    if isinstance(error, Exception) and (cause := _cause(error, job)):
        raise NotStarted(cause)
    handle(worker, job, *args, **kwargs)


def _cause(error: Exception, job: Any) -> str | None:
    """A job's body may raise any of these too, and so may its success callback."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    if isinstance(error, DeserializationError):
        return UNREADABLE if _fails(lambda: job.func_name) else None
    if not any(frame.f_code.co_name == "perform" for frame in frames):
        return None
    if isinstance(error, TypeError):
        is_unbound = not _fails(lambda: job.func) and did_not_bind(error, _called(job))
        return UNBOUND if is_unbound else None
    # An error from within a module is a fault of this release, and stays in sight. RQ hides an ImportError.
    is_from_rq = frames[-1].f_globals.get("__name__") in ("rq.utils", "rq.job")
    return UNKNOWN if is_from_rq and _fails(lambda: job.func) else None


def _called(job: Any) -> Any:
    function = job.instance.func if isinstance(job.instance, partial) else job.func
    return function.__init__ if inspect.isclass(function) else function


def _fails(step: Callable[[], object]) -> bool:
    try:
        step()
    except Exception:
        return True
    return False
