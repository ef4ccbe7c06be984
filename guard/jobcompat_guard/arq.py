"""The guard for arq's workers. A job waits in its own queue, as a deferred one does."""

from __future__ import annotations

import asyncio
import json
import pickle
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial, wraps
from typing import Any

from arq import create_pool
from arq.connections import RedisSettings
from arq.constants import in_progress_key_prefix, job_key_prefix, retry_key_prefix
from arq.worker import Worker, get_kwargs

from jobcompat_guard.binding import did_not_bind
from jobcompat_guard.hooks import NotStarted, around, is_first_time
from jobcompat_guard.pickles import outline
from jobcompat_guard.reports import Reporter, from_a_thread
from jobcompat_guard.waiting import DAY, PARKING_QUEUE, REMEMBERED, UNBOUND, UNKNOWN, UNREADABLE, ParkedJob

_MARK = "jobcompat.mark:"
_NO_FUNCTION = "<unreadable>"


def protect(worker: Any, *, park_after: timedelta = DAY) -> Any:
    """Have the workers of this class put back the jobs that they cannot start. `arq` runs `arq.Worker`."""
    cls: Any = worker if isinstance(worker, type) else type(worker)
    if not issubclass(cls, Worker):
        raise TypeError(f"protect takes arq.Worker or a subclass, and {cls.__name__} is none")
    if is_first_time(cls):
        around(cls, "start_jobs", _start_jobs)
        around(cls, "run_job", _run_job)
        around(cls, "close", _close)
    cls._jobcompat_park_after = park_after
    return worker


def _start_jobs(start: Callable[..., Any], worker: Any, *args: Any, **kwargs: Any) -> Any:
    """Only now, when the pool has its own deserializer and `on_startup` has added its functions."""
    if not isinstance(worker.functions, _Functions):
        worker.functions = _Functions(worker.functions)
        worker.job_deserializer = partial(_deserialize, worker.job_deserializer or pickle.loads)
        for function in worker.functions.values():
            function.coroutine = _watched(function.coroutine)
    if not vars(worker).get("_jobcompat_reporter"):
        worker._jobcompat_reporter = Reporter(from_a_thread(partial(worker.pool.hlen, PARKING_QUEUE)))
        worker._jobcompat_reporter.start()
    return start(worker, *args, **kwargs)


def _close(close: Callable[..., Any], worker: Any) -> Any:
    async def closed() -> None:
        await close(worker)
        if reporter := vars(worker).pop("_jobcompat_reporter", None):
            reporter.stop()

    return closed()


class _Functions(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise NotStarted(UNREADABLE if name == _NO_FUNCTION else UNKNOWN)


def _deserialize(loads: Callable[[bytes], Any], data: bytes) -> Any:
    """A job that cannot be loaded gets as far as an unknown one, so that it can be aborted."""
    try:
        return loads(data)
    except Exception:
        return {"f": _NO_FUNCTION, "a": (), "k": {}, "t": None, "et": 0}


def _watched(coroutine: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(coroutine)
    async def watched(ctx: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return await coroutine(ctx, *args, **kwargs)
        except TypeError as error:
            if not did_not_bind(error, coroutine):
                raise
        raise NotStarted(UNBOUND, ctx)

    return watched


async def _run_job(run: Callable[..., Any], worker: Any, job_id: str, score: int) -> None:
    try:
        await run(worker, job_id, score)
    except NotStarted as error:
        cause, *started = error.args
        await asyncio.shield(_put_back(worker, job_id, cause))
        # They undo what `on_job_start` has done, and are told of no outcome.
        for hook in filter(None, (worker.on_job_end, worker.after_job_end) if started else ()):
            await hook(*started)


async def _put_back(worker: Any, id: str, cause: str) -> None:
    key, reporter, park_after = job_key_prefix + id, worker._jobcompat_reporter, worker._jobcompat_park_after
    async with worker.pool.pipeline() as pipe:
        data, left, mark = await pipe.get(key).pttl(key).get(_MARK + id).execute()
        job = outline(data or b"") if cause == UNREADABLE else worker.job_deserializer(data)
        job = job if isinstance(job, dict) else {}
        name, now = str(job.get("f", "?")), time.time() * 1000
        wait = reporter.wait_of(name, id, cause, mark)
        # Unless `_expires` says otherwise, a job is deleted after a day: just as it would be parked.
        if now + left - job.get("et", 0) > 0.99 * worker.expires_extra_ms:
            pipe.persist(key)
        if wait.is_over(park_after):
            parked = ParkedJob.of(name, id, worker.queue_name, str(wait))
            pipe.hset(PARKING_QUEUE, id, json.dumps(parked)).zrem(worker.queue_name, id).delete(_MARK + id)
            reporter.parked(parked)
        else:
            pipe.zadd(worker.queue_name, {id: int(now + wait.pause(park_after) * 1000)}, xx=True)
            pipe.set(_MARK + id, str(wait), ex=REMEMBERED)
        await pipe.decr(retry_key_prefix + id).delete(in_progress_key_prefix + id).execute()


def parked_jobs(settings: Any) -> Iterator[tuple[ParkedJob, Callable[[], None]]]:
    """Each with the function that sends it again. `settings` are a worker's."""
    options, loop = get_kwargs(settings), asyncio.new_event_loop()
    run = loop.run_until_complete
    pool = options.get("redis_pool") or run(create_pool(options.get("redis_settings") or RedisSettings()))

    def send(job: ParkedJob) -> None:
        pipe = pool.pipeline().zadd(job.queue, {job.id: int(time.time() * 1000)})
        run(pipe.hdel(PARKING_QUEUE, job.id).execute())

    try:
        for data in run(pool.hvals(PARKING_QUEUE)):
            job = ParkedJob(*json.loads(data))
            yield job, partial(send, job)
    finally:
        run(pool.connection_pool.disconnect())
        loop.close()
