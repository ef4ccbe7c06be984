"""Dramatiq in Redis: each message is in a hash until it is acknowledged. The lists hold only ids."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Final

from jobcompat.frameworks.dramatiq import DEFAULT_QUEUE, messages
from jobcompat.messages import JobPlace
from jobcompat.scan.brokers.redis.snapshot import Keys, SnapshotLayout
from jobcompat.scan.job import Queued, text

_PLACES: Final[dict[bytes, JobPlace]] = {b".DQ.msgs": "delayed", b".XQ.msgs": "dead", b".msgs": "ready"}


class Layout(SnapshotLayout):
    default_prefix = "dramatiq"

    def discover(self) -> Keys:
        start = self.prefix + b":"
        # A queue's name has no colon, so such a key belongs to a longer namespace.
        found = (self._queue(key) for key in self.keys(start, b"*.msgs", "hash"))
        self.queues |= {name for name in found if ":" not in name}
        # An empty queue leaves no trace. Its name is taken on trust, if Dramatiq has been here at all.
        if self.queues or self.client.exists(start + b"__heartbeats__"):
            self.queues |= set(self.setup.queues)
        names = {*self.queues, *self.setup.contract_queues, DEFAULT_QUEUE}
        return Keys(set(), {start + name.encode() + end for name in names for end in _PLACES})

    def _queue(self, key: bytes) -> str:
        return re.sub(r"(\.[DX]Q)?\.msgs$", "", text(key[len(self.prefix) + 1 :]))

    @cached_property
    def _reserved(self) -> set[bytes]:
        """No more than the workers prefetch. Delayed messages are fetched long before they are due."""
        keys = self.keys(self.prefix + b":__acks__.", b"*", "set")
        return {id for key in keys if not key.endswith(b".DQ") for id in self.client.sscan_iter(key)}

    def jobs_in(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]:
        queue, place = self._queue(key), next(place for end, place in _PLACES.items() if key.endswith(end))
        if place == "ready" and field in self._reserved:
            place = "reserved"
        self.queues.add(queue)
        return messages.decode(raw, id=text(field or b""), queue=queue, place=place)
