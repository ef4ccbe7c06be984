"""The guard for Taskiq on Redis. Its brokers cannot delay a job, so that waits in a sorted set."""

from __future__ import annotations

import asyncio
import json
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import Any

from taskiq import AckableMessage, TaskiqMiddleware
from taskiq.receiver import Receiver
from taskiq.utils import maybe_awaitable

from jobcompat_guard.binding import body_code, did_not_bind
from jobcompat_guard.hooks import NotStarted, around, is_first_time
from jobcompat_guard.reports import Reporter, from_a_thread
from jobcompat_guard.waiting import DAY, PARKING_QUEUE, REMEMBERED, UNBOUND, UNKNOWN, ParkedJob, log

_LOOK_EVERY, _MOST_IN_A_LOOK = 0.5, 100
# What adds the job `data` to the queue KEYS[1], in Lua.
_PUSHES = {
    "ListQueueBroker": "redis.call('LPUSH', KEYS[1], data)",
    "RedisStreamBroker": "redis.call('XADD', KEYS[1], '*', 'data', data)",
}
_BRING_BACK = """
for _, data in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], 0, ARGV[1], 'LIMIT', 0, ARGV[2])) do
    {push}
    redis.call('ZREM', KEYS[2], data)
end"""
_SEND = "local data = ARGV[1] if redis.call('HDEL', KEYS[2], data) == 1 then {push} end"

_function: ContextVar[Any] = ContextVar("function", default=None)  # That of the job at hand.


def protect(broker: Any, *, park_after: timedelta = DAY) -> None:
    """Have this broker's workers put back the jobs that they cannot start. Producers are left as they are."""
    if not _push_of(broker):
        if type(broker).__name__ != "InMemoryBroker":
            log.warning("%s has no guard: that needs %s.", type(broker).__name__, " or ".join(_PUSHES))
    elif is_first_time(broker):
        broker._jobcompat_guard = _Guard(broker, park_after)
        around(broker, "listen", broker._jobcompat_guard.listen)
        # Taskiq drops an unknown job before any middleware sees it.
        if is_first_time(Receiver):
            around(Receiver, "callback", _callback)
            logging.getLogger(Receiver.__module__).addFilter(lambda _: not _is_unbound(sys.exc_info()[1]))


def _callback(callback: Callable[..., Any], receiver: Any, message: Any, *args: Any, **kwargs: Any) -> Any:
    guard = getattr(receiver.broker, "_jobcompat_guard", None)
    run = partial(callback, receiver, message, *args, **kwargs)
    return guard.take(message, run) if guard else run()


def _is_unbound(error: BaseException | None) -> bool:
    function = _function.get()
    if not isinstance(error, TypeError) or not did_not_bind(error, function):
        return False
    # From a pool of processes, the traceback comes as text.
    return f", in {body_code(function).co_name}\n" not in str(error.__cause__)


class _Guard(TaskiqMiddleware):
    def __init__(self, broker: Any, park_after: timedelta) -> None:
        super().__init__()
        self.broker, self._park_after = broker, park_after

    async def listen(self, listen: Callable[[], Any]) -> Any:
        if self not in self.broker.middlewares:
            self.broker.middlewares.append(self)  # As the last, it is the first to hear of an error.
        self._redis = _client(self.broker)
        self._reporter = Reporter(from_a_thread(partial(self._redis.hlen, _parked_key(self.broker))))
        self._reporter.start()
        lookout, messages = asyncio.create_task(self._bring_back()), listen()
        try:
            async for message in messages:
                yield message
        finally:
            lookout.cancel()
            self._reporter.stop()
            await messages.aclose()

    async def _bring_back(self) -> None:
        script, queue = _BRING_BACK.format(push=_push_of(self.broker)), self.broker.queue_name
        while True:
            try:
                await self._redis.eval(
                    script, 2, queue, _waiting_key(self.broker), time.time(), _MOST_IN_A_LOOK
                )
            except Exception as error:
                log.warning("Waiting jobs could not be brought back: %s", error)
            await asyncio.sleep(_LOOK_EVERY)

    def on_error(self, message: Any, result: Any, exception: BaseException) -> None:
        if _is_unbound(exception):
            raise NotStarted(UNBOUND)

    async def take(self, message: Any, run: Callable[[], Any]) -> None:
        is_ackable = isinstance(message, AckableMessage)
        data = message.data if is_ackable else message
        try:
            job = self.broker.formatter.loads(data)
        except Exception:
            job = None
        if job is None:  # It is no job at all, which Taskiq will say.
            await run()
            return
        task = self.broker.find_task(job.task_name)
        _function.set(task and task.original_func)
        try:
            if task is None:
                raise NotStarted(UNKNOWN)
            await run()
        except NotStarted as error:
            await self._put_back(job, data, str(error))
            if is_ackable:
                await maybe_awaitable(message.ack())

    async def _put_back(self, job: Any, data: bytes, cause: str) -> None:
        key = f"jobcompat.mark:{job.task_id}"
        wait = self._reporter.wait_of(job.task_name, job.task_id, cause, await self._redis.get(key))
        async with self._redis.pipeline() as pipe:
            if wait.is_over(self._park_after):
                parked = ParkedJob.of(job.task_name, job.task_id, self.broker.queue_name, str(wait))
                pipe.hset(_parked_key(self.broker), data, json.dumps(parked)).delete(key)
                self._reporter.parked(parked)
            else:
                pipe.zadd(_waiting_key(self.broker), {data: time.time() + wait.pause(self._park_after)})
                pipe.set(key, str(wait), ex=REMEMBERED)
            await pipe.execute()


def parked_jobs(broker: Any) -> Iterator[tuple[ParkedJob, Callable[[], None]]]:
    """Each with the function that sends it again."""
    if not (push := _push_of(broker)):
        return
    redis, key, loop = _client(broker), _parked_key(broker), asyncio.new_event_loop()

    def send(data: bytes) -> None:
        loop.run_until_complete(redis.eval(_SEND.format(push=push), 2, broker.queue_name, key, data))

    try:
        for data, job in loop.run_until_complete(redis.hgetall(key)).items():
            yield ParkedJob(*json.loads(job)), partial(send, data)
    finally:
        loop.run_until_complete(broker.connection_pool.disconnect())
        loop.close()


def _push_of(broker: Any) -> str | None:
    names = (cls.__name__ for cls in type(broker).__mro__ if cls.__module__.startswith("taskiq_redis."))
    return next(filter(None, map(_PUSHES.get, names)), None)


def _client(broker: Any) -> Any:
    from redis.asyncio import Redis  # An app on another broker may not have it.

    return Redis(connection_pool=broker.connection_pool)


def _waiting_key(broker: Any) -> str:
    return f"jobcompat.waiting:{broker.queue_name}"


def _parked_key(broker: Any) -> str:
    return f"{PARKING_QUEUE}:{broker.queue_name}"
