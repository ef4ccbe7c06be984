"""Where RQ's jobs wait. Each is scheduled for never, so that RQ's tools show it, and can cancel it."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timezone
from functools import partial
from typing import Any

from redis import WatchError
from rq import Queue
from rq.exceptions import DeserializationError, NoSuchJobError
from rq.job import JobStatus

from jobcompat_guard.pickles import outline
from jobcompat_guard.reports import Reporter
from jobcompat_guard.waiting import REMEMBERED, ParkedJob, Wait

_NEVER = 32_503_680_000  # The year 3000.
_PREFIX = Queue.redis_queues_keys.removesuffix("queues") + "jobcompat"
_PARKED = f"{_PREFIX}:parked"
# A try may cost a process and the app's imports. So while workers refuse jobs, few are in the queue at once.
_FEW, _MANY, _QUIET_AFTER = 5, 200, 3


def put_back(worker: Any, job: Any, queue: Any, cause: str, pipeline: Any) -> None:
    """It may run in a process that ends with the job, so the worker hears of it through Redis."""
    name, park_after, reporter = _name(job), worker._jobcompat_park_after, Reporter(int)
    mark, retries = worker.connection.get(_mark_key(job.id)), job.retries_left or 0
    wait = reporter.wait_of(name, job.id, cause, mark, retries)
    if not Wait.read(mark, retries):
        pipeline.rpush(_news_key(worker), "")
    if wait.is_over(park_after):
        parked = ParkedJob.of(name, job.id, queue.name, str(wait))
        reporter.parked(parked)
        pipeline.hset(_PARKED, job.id, json.dumps(parked)).delete(_mark_key(job.id))
        pipeline.rpush(_news_key(worker), json.dumps(parked))
    else:
        pipeline.zadd(_waiting_key(queue), {job.id: time.time() + wait.pause(park_after)})
        pipeline.set(_mark_key(job.id), str(wait), ex=REMEMBERED)
    pipeline.expire(_news_key(worker), REMEMBERED).set(_refusing_key(queue), 1, ex=_QUIET_AFTER)
    job.set_status(JobStatus.SCHEDULED, pipeline=pipeline)
    pipeline.zadd(queue.scheduled_job_registry.key, {job.id: _NEVER})
    pipeline.hdel(job.key, "started_at", "worker_name")
    if job.ttl and job.ttl > 0 and job.enqueued_at:  # RQ has just stopped that clock.
        pipeline.expireat(job.key, int(job.enqueued_at.replace(tzinfo=timezone.utc).timestamp()) + job.ttl)
    pipeline.execute()
    if getattr(job, "has_rate_limit", False):
        from rq.rate_limit import release_slot

        release_slot(job)


def collect_news(worker: Any, reporter: Reporter) -> None:
    key = _news_key(worker)
    for news in worker.connection.pipeline().lrange(key, 0, -1).delete(key).execute()[0]:
        if news:
            reporter.count_parked(ParkedJob(*json.loads(news)))
        else:
            reporter.count_put_back()


def bring_back(queue: Any, *, is_all: bool = False) -> None:
    connection, key = queue.connection, _waiting_key(queue)
    due = connection.zrangebyscore(key, 0, time.time(), start=0, num=-1 if is_all else _MANY)
    if due and not is_all:
        is_refusing, queued = connection.exists(_refusing_key(queue)), queue.count
        due = due[: max(_FEW - queued, 0) if is_refusing else max(_MANY - queued, 1)]
    for id in map(bytes.decode, due):
        _enqueue(queue, id, lambda pipeline, id: pipeline.zrem(key, id))


def count_parked(connection: Any) -> int:
    return int(connection.hlen(_PARKED))


def parked_jobs(target: Any) -> Iterator[tuple[ParkedJob, Callable[[], None]]]:
    """Each with the function that sends it again. Any queue will do: it is those of its whole Redis."""
    any_queue = target if isinstance(target, Queue) else target()  # As django-rq's `get_queue`.
    connection = any_queue.connection
    for data in connection.hvals(_PARKED):
        job = ParkedJob(*json.loads(data))
        queue = Queue(job.queue, connection=connection, serializer=any_queue.serializer)
        yield job, partial(_enqueue, queue, job.id, lambda pipeline, id: pipeline.hdel(_PARKED, id))


def _enqueue(queue: Any, id: str, unlist: Callable[[Any, str], object]) -> None:
    """In one step, and once, though several workers try. A job that was cancelled is only unlisted."""
    registry = queue.scheduled_job_registry.key
    with queue.connection.pipeline() as pipeline, suppress(WatchError):
        pipeline.watch(queue.job_class.key_for(id))
        is_waiting = pipeline.zscore(registry, id) == _NEVER
        pipeline.multi()
        unlist(pipeline, id)
        if is_waiting:
            pipeline.zrem(registry, id)
            with suppress(NoSuchJobError):
                _push(queue, queue.job_class.fetch(id, queue.connection, queue.serializer), pipeline)
        pipeline.execute()


def _push(queue: Any, job: Any, pipeline: Any) -> None:
    if job.get_status(refresh=False) != JobStatus.SCHEDULED:  # A dashboard has sent it already.
        return
    if getattr(job, "has_rate_limit", False):
        queue._enqueue_rate_limited_job(job, pipeline=pipeline)
    else:
        job.set_status(JobStatus.QUEUED, pipeline=pipeline)
        queue.push_job_id(job.id, pipeline=pipeline, at_front=bool(job.enqueue_at_front))


def _name(job: Any) -> str:
    """As the job's contract has it. RQ keeps a method's name apart from its object."""
    try:
        name, owner = job.func_name, job.instance
    except DeserializationError:
        call = outline(job.data)
        name, owner = call[:2] if isinstance(call, tuple) and len(call) == 4 else ("?", None)
    if owner is None:
        return str(name)
    if isinstance(owner, partial) and hasattr(owner.func, "__qualname__"):
        return f"{owner.func.__module__}.{owner.func.__qualname__}"
    cls = owner if isinstance(owner, type) else type(owner)
    return f"{cls.__module__}.{cls.__qualname__}.{name}"


def _mark_key(id: str) -> str:
    return f"{_PREFIX}:mark:{id}"


def _waiting_key(queue: Any) -> str:
    return f"{_PREFIX}:waiting:{queue.name}"


def _refusing_key(queue: Any) -> str:
    return f"{_PREFIX}:refusing:{queue.name}"


def _news_key(worker: Any) -> str:
    return f"{_PREFIX}:news:{worker.name}"
