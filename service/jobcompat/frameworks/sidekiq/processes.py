"""Sidekiq's processes. A job leaves Redis when it starts, and shows again only in a heartbeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Final

import msgspec

from jobcompat.scan.job import MALFORMED, text

_WORK: Final = (b":work", b":workers")  # The second is Sidekiq 6's.


@dataclass
class _Process:
    beat: bytes | None
    beats: int = 0  # Since the watch began.
    has_stopped: bool = False

    @property
    def has_reported(self) -> bool:
        """The first heartbeat that arrives may have been put together before the watch began."""
        return self.has_stopped or self.beats >= 2


class Processes:
    def __init__(self, client: Any, prefix: bytes) -> None:
        self._client, self._prefix = client, prefix
        self._known: dict[bytes, _Process] = {}

    @property
    def silent(self) -> list[str]:
        """Those that have not told what they hold since the watch began."""
        return sorted(text(name) for name, process in self._known.items() if not process.has_reported)

    @property
    def may_report(self) -> bool:
        """A heartbeat expires after a minute."""
        return any(process.beat and not process.has_reported for process in self._known.values())

    def begin_watch(self) -> bool:
        """Whether any process has been seen."""
        for process in self._known.values():
            process.beats = 0
        return bool(self._known)

    def read(self) -> Iterator[bytes]:
        """The messages of the jobs that they were running at their last heartbeats."""
        listed = set(self._client.sscan_iter(self._prefix + b"processes"))
        names = sorted({*listed, *self._known})
        reads = self._client.pipeline()
        for name in names:
            reads.hget(self._prefix + name, "beat")
            for end in _WORK:
                reads.hvals(self._prefix + name + end)
        replies = iter(reads.execute())
        for name in names:
            beat = next(replies)
            process = self._known.setdefault(name, _Process(beat))
            if beat and beat != process.beat:
                process.beats += 1
            # A clean stop leaves the heartbeat to expire. Only when it has does another process unlist one.
            process.has_stopped |= name not in listed and bool(beat)
            process.beat = beat
            for _ in _WORK:
                yield from map(_message, next(replies))


def _message(work: bytes) -> bytes:
    try:
        payload = msgspec.json.decode(work)["payload"]
    except MALFORMED:
        return b""
    return payload.encode() if isinstance(payload, str) else msgspec.json.encode(payload)
