"""Celery in Redis: a list for each queue and priority, and one hash of what workers have fetched."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Final

import msgspec

from jobcompat.frameworks.celery import messages
from jobcompat.scan.brokers.redis.snapshot import Keys, SnapshotLayout
from jobcompat.scan.job import MALFORMED, Queued, text

_BINDING: Final = b"_kombu.binding."
# A fetched message lies in a list with its exchange and its routing key.
_unacked: Final = msgspec.json.Decoder(tuple[msgspec.Raw, Any, Any]).decode


class Layout(SnapshotLayout):
    default_prefix = ""

    def discover(self) -> Keys:
        prefix, separator = self.prefix, self.setup.options["separator"].encode()
        bindings = self.keys(prefix, b"*" + _BINDING + b"*", "set")
        # Apps with a longer prefix share the database.
        others = tuple({key.partition(_BINDING)[0] for key in bindings} - {prefix})
        bound = {name for key in bindings if key.startswith(prefix + _BINDING) for name in self._bound(key)}
        # A producer in another language may push to a list that nobody has bound.
        lists: set[bytes] = set()
        for batch in self.batches(prefix, b"*", "list"):
            lists.update(self._with_jobs([key for key in batch if not key.startswith(others)]))
        self.queues |= bound | set(map(self._queue, lists))
        priorities = [b"", *(b"%b%d" % (separator, step) for step in range(1, 10))]
        lists |= {prefix + name.encode() + step for name in self.queues for step in priorities}
        hashes = {key for key in self.keys(prefix, b"*unacked*", "hash") if not key.startswith(others)}
        return Keys(lists, hashes | {prefix + self.setup.options["unacked_key"].encode()})

    def _bound(self, key: bytes) -> Iterator[str]:
        """A binding outlasts its queue's list, which Redis drops when it is empty."""
        if text(key).endswith(messages.CONTROL_EXCHANGES):
            return
        for binding in self.client.sscan_iter(key):
            parts = text(binding).split(self.setup.options["separator"], 2)
            if len(parts) < 3:
                self.gaps.add("the queues are bound with another `sep`: give it as --separator")
            else:
                yield parts[2]

    def _with_jobs(self, lists: list[bytes]) -> Iterator[bytes]:
        heads = self.client.pipeline(transaction=False)
        for key in lists:
            heads.lindex(key, 0)
        for key, head in zip(lists, heads.execute(raise_on_error=False), strict=True):
            with suppress(*MALFORMED):
                if isinstance(head, bytes) and not messages.envelope_of(head).is_control:
                    yield key

    def _queue(self, key: bytes) -> str:
        name, separator = text(key.removeprefix(self.prefix)), self.setup.options["separator"]
        return name if name in self.queues else re.sub(rf"{re.escape(separator)}\d$", "", name)

    def was_restored(self, raw: bytes) -> bool:
        return re.search(rb'"redelivered": ?true', raw) is not None

    def jobs_in(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]:
        if field is None:
            return messages.decode(raw, id="", queue=self._queue(key), place="ready")
        try:
            message = bytes(_unacked(raw)[0])
        except MALFORMED:
            message = b""
        return messages.decode(message, id=text(field), queue=self._queue(key), place="reserved")
