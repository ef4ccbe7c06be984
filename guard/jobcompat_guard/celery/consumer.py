"""The part of a Celery worker that takes messages. A job waits there, unacknowledged, and then goes back."""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from celery import bootsteps
from celery.utils.collections import LimitedSet
from celery.utils.imports import symbol_by_name
from kombu import Producer

from jobcompat_guard.celery.messages import Job, count_parked, parking_queue, pausing_exchange, send
from jobcompat_guard.celery.tasks import NotStarted, is_watched, may_bind
from jobcompat_guard.reports import Reporter
from jobcompat_guard.waiting import (
    DAY,
    LONGEST_PAUSE,
    MARK,
    ORIGIN,
    PARKING_QUEUE,
    UNBOUND,
    UNKNOWN,
    ParkedJob,
    Wait,
    log,
)

_MAPPING = ("celery.map", "celery.starmap")
# One timer for all: with one each, waiting jobs would crowd out those with an ETA, ten to a turn of the loop.
_TICK = 0.2


class Guard(bootsteps.StartStopStep):
    requires = ("celery.worker.consumer.tasks:Tasks",)
    park_after = DAY

    def __init__(self, consumer: Any, **options: Any) -> None:
        super().__init__(consumer, **options)
        self._consumer, self._app = consumer, consumer.app
        self._reporter = Reporter(partial(count_parked, self._app))
        self._held: list[tuple[float, int, Any, Job, str, Wait]] = []  # A heap, by when each goes back.
        self._timer: Any = None
        self._queues_by_tag: dict[str, str] = {}
        # The jobs that a call has refused here, so that none needs a second call.
        self._refused = LimitedSet(maxlen=100_000)
        self._reject_unknown, consumer.on_unknown_task = consumer.on_unknown_task, self._on_unknown_task
        for task in filter(is_watched, self._app.tasks.values()):
            task.Request = self._request_class(symbol_by_name(task.Request))

    def start(self, consumer: Any) -> None:
        for name, task in self._app.tasks.items():
            if is_watched(task) or name in _MAPPING:
                consumer.strategies[name] = self._checking(task, consumer.strategies[name])
        self._broker_pauses = _has_fixed_prefetch(consumer)
        self._has_room = not self._broker_pauses and not self._app.conf.get("worker_eta_task_limit")
        # A broker with a visibility timeout must not hand a job out a second time while it waits here.
        visible = consumer.connection.transport_options.get("visibility_timeout") or 2 * LONGEST_PAUSE
        self._longest, self._most_in_a_tick = min(visible / 2, LONGEST_PAUSE), 20
        self._timer = consumer.timer.call_repeatedly(_TICK, self._tick)
        # Only now, since the pool should not fork while a thread may hold a lock.
        self._reporter.start()

    def stop(self, consumer: Any) -> None:
        """The broker takes back what is not acknowledged."""
        self._held.clear()
        if self._timer:
            self._timer.cancel()

    def shutdown(self, consumer: Any) -> None:
        self.stop(consumer)

    def _on_unknown_task(self, body: Any, message: Any, error: Exception) -> None:
        if not self._hold(message, UNKNOWN):
            self._reject_unknown(body, message, error)

    def _checking(self, task: Any, strategy: Callable[..., Any]) -> Callable[..., Any]:
        def checked(message: Any, *args: Any, **kwargs: Any) -> Any:
            if "consumer_tag" in message.delivery_info:
                self._queue_by_tag(message.delivery_info["consumer_tag"])
            cause = self._misfit(task, message)
            return None if cause and self._hold(message, cause) else strategy(message, *args, **kwargs)

        return checked

    def _misfit(self, task: Any, message: Any) -> str | None:
        payload = message.payload
        try:
            args, kwargs = (payload["args"], payload["kwargs"]) if isinstance(payload, dict) else payload[:2]
            if task.name in _MAPPING:
                return self._misfit_of_items(task.name, kwargs)
            was_refused = MARK in message.headers and Job.of(message) in self._refused
            return UNBOUND if was_refused or not may_bind(task, args, kwargs) else None
        except (TypeError, ValueError, LookupError):
            return None  # It is no call at all, which Celery will say.

    def _misfit_of_items(self, name: str, kwargs: dict[str, Any]) -> str | None:
        """`map`, `starmap` and `chunks` call a task within one of Celery's own."""
        if (task := self._app.tasks.get(kwargs["task"]["task"])) is None:
            return UNKNOWN
        calls = kwargs["it"] if name == "celery.starmap" else [[None]]
        return None if all(may_bind(task, args, (), is_inline=True) for args in calls) else UNBOUND

    def _hold(self, message: Any, cause: str) -> bool:
        if not (queue := self._queue_of(message)):
            return False
        job, consumer = Job.of(message), self._consumer
        wait = job.wait or self._first_wait(job, cause)
        if self._broker_pauses:
            consumer.call_soon(self._release, message, job, queue, wait)
            return True
        pause = 0.0  # With no room, a few jobs that paused here would stop the worker.
        if self._has_room:
            # As for a job with an ETA: it takes no place of those that can run.
            consumer.qos.increment_eventually()
            pause = wait.pause(self.park_after, self._longest)
        heapq.heappush(self._held, (time.monotonic() + pause, id(message), message, job, queue, wait))
        return True

    def _first_wait(self, job: Job, cause: str) -> Wait:
        self._reporter.put_back(job.name, job.id, cause)
        return job.new_wait()

    def _tick(self) -> None:
        """The timer may have a thread of its own, which must not use the channel."""
        if self._held:
            self._consumer.call_soon(self._release_due)

    def _release_due(self) -> None:
        """Few at a time, or they would fill the queue. Yet all get their turn in half the longest pause."""
        now, needed = time.monotonic(), int(len(self._held) * _TICK * 2 / self._longest)
        self._most_in_a_tick = max(self._most_in_a_tick, needed)
        for _ in range(self._most_in_a_tick):
            if not self._held or self._held[0][0] > now:
                return
            self._release(*heapq.heappop(self._held)[2:])

    def _release(self, message: Any, job: Job, queue: str, wait: Wait) -> None:
        """The copy and the acknowledgement share a channel, so the broker gets them in that order."""
        if self._has_room:
            self._consumer.qos.decrement_eventually()
        producer = Producer(message.channel)
        if wait.is_over(self.park_after):
            parking_queue(message.channel).queue_declare()
            send(producer, message, PARKING_QUEUE, {MARK: str(wait), ORIGIN: queue})
            self._reporter.parked(ParkedJob.of(job.name, job.id, queue, str(wait)))
        else:
            exchange = (
                pausing_exchange(message.channel, wait.pause(self.park_after)) if self._broker_pauses else ""
            )
            send(producer, message, queue, {MARK: str(wait)}, exchange=exchange)
        message.ack()

    def _request_class(self, base: Any) -> type:
        guard = self

        class Request(base):
            def on_failure(self, exc_info: Any, *args: Any, **kwargs: Any) -> Any:
                error = getattr(exc_info.exception, "exc", exc_info.exception)
                if isinstance(error, NotStarted):
                    guard._put_back_at_once(self._message, str(error))
                return super().on_failure(exc_info, *args, **kwargs)

        return Request

    def _put_back_at_once(self, message: Any, cause: str) -> None:
        """It may be acknowledged already. Its pause comes when this worker gets it again."""
        job = Job.of(message)
        if not (queue := self._queue_of(message)):
            log.error("%s[%s] was broadcast to this worker, which %s.", job.name, job.id, cause)
            return
        wait = job.wait or self._first_wait(job, cause)
        self._refused.add(job._replace(wait=wait))
        with self._app.producer_or_acquire() as producer:
            send(producer, message, queue, {MARK: str(wait)}, retry=True)

    def _queue_of(self, message: Any) -> str | None:
        """Its exchange may feed other queues too. None for a broadcast, which no other worker can take."""
        info = message.delivery_info
        if not info.get("exchange"):
            return str(info["routing_key"])
        queues = self._app.amqp.queues.consume_from
        if "consumer_tag" in info:
            names = [self._queue_by_tag(info["consumer_tag"])]
        else:
            names = message.channel._lookup(info["exchange"], info["routing_key"])
        found = (queues[name] for name in names if name in queues)
        return next((queue.name for queue in found if getattr(queue.exchange, "type", "") != "fanout"), None)

    def _queue_by_tag(self, tag: str) -> str | None:
        """Remembered, since a worker that stops or reconnects forgets its tags before its jobs have ended."""
        if tag not in self._queues_by_tag and (reading := self._consumer.task_consumer):
            self._queues_by_tag.update({each: name for name, each in reading._active_tags.items()})
        return self._queues_by_tag.get(tag)


def _has_fixed_prefetch(consumer: Any) -> bool:
    """As on quorum queues, and on all of RabbitMQ 4's. A job cannot wait in the worker there."""
    connection, queues = consumer.connection, consumer.app.amqp.queues.values()
    has_quorum = any((queue.queue_arguments or {}).get("x-queue-type") == "quorum" for queue in queues)
    return connection.transport.driver_type == "amqp" and (
        has_quorum or connection.qos_semantics_matches_spec
    )
