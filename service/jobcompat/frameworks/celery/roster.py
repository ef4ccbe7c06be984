"""The workers that have not signed off. A clean stop removes a binding; a lost connection does not."""

from collections.abc import Iterable
from typing import Any, Final

from jobcompat.frameworks.celery.messages import BINDING
from jobcompat.scan.job import text

_DEADLINES: Final = b"_kombu.binding_deadlines"
_MAILBOX: Final = ".pidbox"
_EVENTS: Final = "celeryev"
_GOSSIP: Final = "worker.#"


class Roster:
    """`names` only grows: a worker that reconnects unbinds first, and its tasks run on."""

    def __init__(self, client: Any, prefix: bytes, separator: str) -> None:
        self._client, self._prefix, self._separator = client, prefix, separator
        self._exchanges = {"celery" + _MAILBOX}
        self.names: set[str] = set()

    def read(self, tables: Iterable[bytes] = ()) -> None:
        """`tables` are keys of bindings, among which may be that of another `control_exchange`."""
        start = self._prefix + BINDING
        exchanges = (text(key.removeprefix(start)) for key in tables if key.startswith(start))
        self._exchanges |= {e for e in exchanges if e.endswith(_MAILBOX) and not e.startswith("reply.")}
        for exchange in self._exchanges:
            self.names |= {queue.removesuffix(f".{exchange}") for _, queue in self._bindings(exchange)}
        # These also outlast a reconnection and a clean stop, so they count only for want of better.
        if self._lacks_remote_control():
            self.names |= {queue for routing_key, queue in self._bindings(_EVENTS) if routing_key == _GOSSIP}

    def _bindings(self, exchange: str) -> list[tuple[str, str]]:
        members = self._client.sscan_iter(self._prefix + BINDING + exchange.encode())
        return [(parts[0], parts[-1]) for parts in (text(each).split(self._separator) for each in members)]

    def _lacks_remote_control(self) -> bool:
        """kombu 5.7 lists the exchanges that workers have lately listened to."""
        used = list(map(text, self._client.zrange(self._prefix + _DEADLINES, 0, -1)))
        return _EVENTS in used and self._exchanges.isdisjoint(used)
