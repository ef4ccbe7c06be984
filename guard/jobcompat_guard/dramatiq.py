"""The guard for Dramatiq's workers."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial, wraps
from typing import Any

from dramatiq import Message, Middleware
from dramatiq.results import Results

from jobcompat_guard.binding import did_not_bind
from jobcompat_guard.reports import Reporter
from jobcompat_guard.waiting import DAY, MARK, ORIGIN, PARKING_QUEUE, UNBOUND, UNKNOWN, ParkedJob


def protect(broker: Any, *, park_after: timedelta = DAY) -> None:
    """Have this broker's workers put back the jobs that they cannot start. Producers are left as they are."""
    if not any(isinstance(each, _Guard) for each in broker.middleware):
        # As the first, it sees a message before any other middleware has changed it.
        broker.middleware.insert(0, _Guard(broker, park_after))


class _Running(threading.local):
    """`job` is the message that this thread works on, as it came, until its actor is called."""

    job: tuple[Any, dict[str, Any], dict[str, Any]] | None = None
    was_put_back = False


class _Guard(Middleware):
    def __init__(self, broker: Any, park_after: timedelta) -> None:
        self._broker, self._park_after = broker, park_after
        self._running, self._is_booted = _Running(), False
        self._emit_after = broker.emit_after

    def before_worker_boot(self, broker: Any, worker: Any) -> None:
        self._reporter = Reporter(lambda: broker.client.llen(_parking_key(broker)))
        self._reporter.start()
        if not self._is_booted:
            self._is_booted = True
            for actor in broker.actors.values():
                self.after_declare_actor(broker, actor)

    def before_worker_shutdown(self, broker: Any, worker: Any) -> None:
        self._reporter.stop()

    def after_declare_actor(self, broker: Any, actor: Any) -> None:
        if self._is_booted:
            actor.fn = self._watched(actor.actor_name, actor.fn)

    def after_consumer_thread_boot(self, broker: Any, thread: Any) -> None:
        """Dramatiq would move a message for an unknown actor to the dead letters, with no hook before."""
        handle = thread.handle_message

        def handle_message(message: Any) -> None:
            plain = message._message  # Its proxy is slow.
            is_delayed = plain.options.get("eta") is not None
            if is_delayed and MARK in plain.options:
                # Redis's consumer stops fetching at a count of these, which would hold up other delayed jobs.
                getattr(thread.consumer, "queued_message_ids", set()).discard(message.message_id)
            if is_delayed or plain.actor_name in broker.actors:
                handle(message)
            else:
                self._put_back(plain, UNKNOWN)
                thread.post_process_message(message)

        thread.handle_message = handle_message

    def before_process_message(self, broker: Any, message: Any) -> None:
        original = message._message
        self._running.job = original, {**original.kwargs}, {**original.options}

    def _watched(self, name: str, function: Any) -> Callable[..., Any]:
        running = self._running
        body = getattr(function, "perform", function)  # A `GenericActor` is an object.

        @wraps(function, updated=())
        def watched(*args: Any, **kwargs: Any) -> Any:
            if (job := running.job) is None or job[0].actor_name != name:
                return function(*args, **kwargs)  # An inline call.
            running.job = None
            try:
                return function(*args, **kwargs)
            except TypeError as error:
                if not did_not_bind(error, body):
                    raise
            message, sent, options = job
            self._put_back(Message(**{**message.asdict(), "kwargs": sent, "options": options}), UNBOUND)
            # Only from now on, since it costs every job a little.
            running.was_put_back, self._broker.emit_after = True, self._after
            return None

        return watched

    def _after(self, signal: str, *args: Any, **kwargs: Any) -> None:
        """A job that was put back has no outcome: the other middleware only cleans up, as after a skip."""
        if signal != "process_message" or not self._running.was_put_back:
            self._emit_after(signal, *args, **kwargs)
            return
        self._running.was_put_back = False
        for middleware in reversed(self._broker.middleware):
            if not isinstance(middleware, Results):
                try:
                    middleware.after_skip_message(self._broker, *args)
                except Exception:
                    self._broker.logger.critical("%r failed after a skip.", middleware, exc_info=True)

    def _put_back(self, message: Any, cause: str) -> None:
        mark, retries = message.options.get(MARK), message.options.get("retries", 0)
        wait = self._reporter.wait_of(message.actor_name, message.message_id, cause, mark, retries)
        message = message.copy(options={MARK: str(wait)})
        if wait.is_over(self._park_after) and _can_park(self._broker):
            parked = message.copy(queue_name=PARKING_QUEUE, options={ORIGIN: message.queue_name})
            self._broker.enqueue(parked)
            self._reporter.parked(_described(parked))
        else:
            limit = self._park_after if _can_park(self._broker) else timedelta.max
            self._broker.enqueue(message, delay=int(wait.pause(limit) * 1000))


def parked_jobs(broker: Any) -> Iterator[tuple[ParkedJob, Callable[[], None]]]:
    """Each with the function that sends it again."""
    key = _parking_key(broker) if _can_park(broker) else ""

    def send(id: bytes, message: Any) -> None:
        del message.options[MARK]
        queue = message.options.pop(ORIGIN)
        broker.enqueue(message.copy(queue_name=queue))
        broker.client.pipeline().lrem(key, 1, id).hdel(f"{key}.msgs", id).execute()

    for id in broker.client.lrange(key, 0, -1) if key else ():
        if data := broker.client.hget(f"{key}.msgs", id):
            message = Message.decode(data)
            yield _described(message), partial(send, id, message)


def _can_park(broker: Any) -> bool:
    """Only on Redis: elsewhere a worker reads every queue that it has sent to."""
    return hasattr(broker, "namespace")


def _parking_key(broker: Any) -> str:
    return f"{broker.namespace}:{PARKING_QUEUE}"


def _described(parked: Any) -> ParkedJob:
    return ParkedJob.of(parked.actor_name, parked.message_id, parked.options[ORIGIN], parked.options[MARK])
