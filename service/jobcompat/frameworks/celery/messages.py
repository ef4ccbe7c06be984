"""Celery: a list for each queue and priority, and one hash of what workers have fetched."""

import re
from collections.abc import Iterator
from typing import Final

import redis
from msgspec import convert

from jobcompat.frameworks.celery import kombu, riders
from jobcompat.messages import JobPlace
from jobcompat.scan.brokers.redis.snapshot import Keys, MovingReader
from jobcompat.scan.job import MALFORMED, Queued, Unreadable, call, hidden_in, text
from jobcompat.values import Json

_BINDING: Final = b"_kombu.binding."
# A key of every signature, which is plain to see in these serializations even where they are not decoded.
_SIGNATURE: Final = b"subtask_type"
_PLAIN: Final = tuple(f"application/{kind}" for kind in ("json", "x-python-serialize", "x-msgpack", "x-yaml"))


class Celery(MovingReader):
    default_prefix = ""
    default_queue = "celery"

    def discover(self) -> Keys:
        prefix, separator = self.prefix, self.setup.separator.encode()
        bindings = self.broker.keys(prefix, b"*" + _BINDING + b"*", "set")
        # Apps with a longer prefix share the database.
        others = tuple({key.partition(_BINDING)[0] for key in bindings} - {prefix})
        bound = {name for key in bindings if key.startswith(prefix + _BINDING) for name in self._bound(key)}
        # A producer in another language may push to a list that nobody has bound.
        lists = {
            key
            for batch in self.broker.batches(prefix, b"*", "list")
            for key in self._with_messages([key for key in batch if not key.startswith(others)])
        }
        self.queues |= bound | set(map(self._queue, lists))
        priorities = [b"", *(b"%b%d" % (separator, step) for step in range(1, 10))]
        lists |= {prefix + name.encode() + step for name in self.queues for step in priorities}
        hashes = {key for key in self.broker.keys(prefix, b"*unacked*", "hash") if not key.startswith(others)}
        return Keys(frozenset(lists), frozenset({prefix + self.setup.unacked_key.encode(), *hashes}))

    def _bound(self, key: bytes) -> Iterator[str]:
        """A binding outlasts its queue's list, which Redis drops when it is empty."""
        if kombu.is_control(text(key)):
            return
        for binding in self.broker.client.sscan_iter(key):
            parts = text(binding).split(self.setup.separator, 2)
            if len(parts) < 3:
                self.gaps.add("the queues are bound with another `sep`: give it as --separator")
            else:
                yield parts[2]

    def _with_messages(self, lists: list[bytes]) -> Iterator[bytes]:
        heads = self.broker.client.pipeline(transaction=False)
        for key in lists:
            heads.lindex(key, 0)
        for key, head in zip(lists, heads.execute(raise_on_error=False), strict=True):
            try:
                if head and not isinstance(head, redis.RedisError) and not kombu.listed(head).is_control:
                    yield key
            except MALFORMED:
                continue

    def _queue(self, key: bytes) -> str:
        name = text(key.removeprefix(self.prefix))
        return name if name in self.queues else re.sub(rf"{re.escape(self.setup.separator)}\d$", "", name)

    def was_restored(self, raw: bytes) -> bool:
        return re.search(rb'"redelivered": ?true', raw) is not None

    def decode(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]:
        place: JobPlace = "ready" if field is None else "reserved"
        job = Queued(None, text(field or b""), self._queue(key), place)
        steps, may_carry = [], True
        try:
            envelope = kombu.listed(raw) if field is None else kombu.unacked(raw)[0]
            if envelope.is_control:
                return
            if field is not None:
                job.queue = envelope.properties.delivery_info.routing_key or job.queue
            if headers := envelope.headers:
                job.name, job.id = headers.task, str(headers.id or job.id)
                job.place = "delayed" if headers.eta else place
            content = envelope.content()
            may_carry = _SIGNATURE in content or envelope.content_type not in _PLAIN
            if envelope.content_type != "application/json":
                raise Unreadable("it is not serialized as JSON")
            steps = _read(job, kombu.parsed(content), may_carry)
        except Unreadable as why:
            job.unreadable, job.forms = str(why), ()
        except MALFORMED:
            job.unreadable, job.forms = "it is not a Celery message in JSON", ()
        if job.name is None or not riders.is_builtin(job.name):
            yield job
        if job.unreadable and job.name and may_carry:
            yield hidden_in(job)
        for step in steps:
            # Every task of a chord's header carries the body.
            if step.id is None or self.seen.add(b"step", [repr(step).encode()])[0]:
                yield Queued(step.name, job.id, job.queue, "step", step.forms)


def _read(job: Queued, body: Json, may_carry: bool) -> list[riders.Step]:
    """Fills in `job`, and gives the steps that ride in it."""
    if type(body) is dict:
        # The first protocol has it all in the body.
        job.name, job.id = job.name or convert(body["task"], str), str(body.get("id") or job.id)
        job.place = "delayed" if body.get("eta") else job.place
        body = body.get("args", []), body.get("kwargs", {}), body
    if not job.name:
        job.name = None
        raise Unreadable("it names no task")
    args, kwargs, embedded = body
    job.forms = (call(args, kwargs),)
    return [*riders.linked(embedded or {}), *(riders.passed(job.name, job.forms[0]) if may_carry else ())]
