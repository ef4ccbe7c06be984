"""Dramatiq: each message is in a hash, from when it is sent until it is acknowledged.

The lists hold only ids, so they need no reading.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Final

import msgspec

from jobcompat.messages import JobPlace
from jobcompat.scan.brokers.redis.snapshot import Keys, MovingReader
from jobcompat.scan.job import MALFORMED, PENDING, Queued, call, hidden_in, text

_PLACES: Final[dict[bytes, JobPlace]] = {b".DQ.msgs": "delayed", b".XQ.msgs": "dead", b".msgs": "ready"}
_CALLBACKS: Final = ("on_success", "on_failure", "on_retry_exhausted")


class _Name(msgspec.Struct):
    actor_name: str


class _Message(_Name):
    args: list[Any]
    kwargs: dict[str, Any]
    options: dict[str, Any] = {}
    message_id: str = ""
    message_timestamp: float | None = None


_decode: Final = msgspec.json.Decoder(_Message).decode


class Dramatiq(MovingReader):
    default_prefix = "dramatiq"
    default_queue = "default"

    def discover(self) -> Keys:
        start = self.prefix + b":"
        # A queue's name has no colon, so such a key belongs to a longer namespace.
        found = (self._queue(key) for key in self.broker.keys(start, b"*.msgs", "hash"))
        self.queues |= {name for name in found if ":" not in name}
        # An empty queue leaves no trace. Its name is taken on trust, if Dramatiq has been here at all.
        if self.queues or self.broker.client.exists(start + b"__heartbeats__"):
            self.queues |= set(self.setup.queues)
        names = {*self.queues, *self.setup.expected, self.default_queue}
        return Keys(frozenset(), frozenset(start + n.encode() + end for n in names for end in _PLACES))

    def _queue(self, key: bytes) -> str:
        return re.sub(r"(\.[DX]Q)?\.msgs$", "", text(key[len(self.prefix) + 1 :]))

    @cached_property
    def _reserved(self) -> set[bytes]:
        """No more than the workers prefetch. Delayed messages are fetched long before they are due."""
        keys = self.broker.keys(self.prefix + b":__acks__.", b"*", "set")
        return {id for key in keys if not key.endswith(b".DQ") for id in self.broker.client.sscan_iter(key)}

    def decode(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]:
        queue, place = self._queue(key), next(place for end, place in _PLACES.items() if key.endswith(end))
        place = "reserved" if place == "ready" and field in self._reserved else place
        self.queues.add(queue)
        try:
            message = _decode(raw)
            steps = list(_steps(message, queue))
        except MALFORMED:
            job = Queued(_name(raw), text(field or b""), queue, place, unreadable="it is no message in JSON")
            yield job
            if job.name and re.search(rb'"(pipe_target|group_completion_callbacks|on_\w+)"', raw):
                yield hidden_in(job)
            return
        forms = (call(message.args, message.kwargs),)
        yield Queued(message.actor_name, message.message_id, queue, place, forms, _time(message))
        for own, step in steps:
            # Every message of a group carries its callbacks.
            if own is None or self.seen.add(b"step", [repr((own, step.name, step.forms)).encode()])[0]:
                yield step


def _steps(carrier: _Message, queue: str) -> Iterator[tuple[str | None, Queued]]:
    """The jobs that ride in a message, each with its own id if others may carry it too."""
    todo = [carrier]
    while todo:
        options = todo.pop().options
        for key in _CALLBACKS:
            if name := options.get(key):
                forms = (call([PENDING, PENDING], {}),)
                yield None, Queued(msgspec.convert(name, str), carrier.message_id, queue, "step", forms)
        piped = options.get("pipe_target")
        for data in [*filter(None, [piped]), *(options.get("group_completion_callbacks") or ())]:
            todo.append(step := msgspec.convert(data, _Message))
            bare = call(step.args, step.kwargs)
            # The result is appended, unless the message says no. So may the actor, which a scan cannot see.
            fed = data is piped and not step.options.get("pipe_ignore")
            both = (call([*step.args, PENDING], step.kwargs), bare) if fed else (bare,)
            job = Queued(
                step.actor_name, carrier.message_id, queue, "step", both, _time(step), presumes_first=True
            )
            yield step.message_id, job


def _name(raw: bytes) -> str | None:
    try:
        return msgspec.json.decode(raw, type=_Name).actor_name
    except MALFORMED:
        return None


def _time(message: _Message) -> float | None:
    return message.message_timestamp and message.message_timestamp / 1000
