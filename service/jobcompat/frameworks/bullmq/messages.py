"""BullMQ: each job is a hash whose key never changes, while only its id moves from list to list.

SCAN gives every key that is there throughout, so no job is missed however busy the queue is.
"""

from collections.abc import Generator, Iterable, Iterator
from functools import cached_property
from itertools import compress
from typing import Final

import msgspec

from jobcompat.messages import JobPlace
from jobcompat.scan.job import MALFORMED, Queued, text
from jobcompat.scan.reader import Reader

_FIELDS: Final = ("name", "data", "timestamp")
_STATES: Final = (b"completed", b"failed", b"delayed")


class BullMQ(Reader):
    default_prefix = "bull"
    default_queue = None

    def ids(self, name: str, queue: str) -> tuple[str, ...]:
        # Two queues may use one name, and a queue's processor may ignore names.
        return f"{queue}:{name}", name, queue

    @cached_property
    def _start(self) -> bytes:
        return self.prefix + b":"

    def size(self) -> None:
        return None

    def jobs(self) -> Generator[Queued, None, None]:
        # A job that waits for its duplicate to finish does get a new key, so those are read first.
        for pattern in b"*:dn:*", b"*":
            for batch in self.broker.batches(self._start, pattern, "hash"):
                by_queue: dict[bytes, list[bytes]] = {}
                for key in compress(batch, self.seen.add(b"", batch)):
                    queue, _, id = key[len(self._start) :].partition(b":")
                    if id == b"meta":
                        self.queues.add(text(queue))
                    elif id:
                        by_queue.setdefault(queue, []).append(id)
                for queue, ids in by_queue.items():
                    yield from self._read(queue, ids)

    def _read(self, queue: bytes, ids: list[bytes]) -> Iterator[Queued]:
        start = self._start + queue + b":"
        # Not a transaction: a job is left out only if it was complete when its state was read.
        reads = self.broker.client.pipeline(transaction=False)
        for state in _STATES:
            reads.zmscore(start + state, ids)
        # BullMQ keeps no more here than its workers run at once.
        reads.lrange(start + b"active", 0, 9999)
        for id in ids:
            reads.execute_command("HMGET", start + id, *_FIELDS)
        completed, failed, delayed, active, *hashes = reads.execute()
        places: dict[bytes, JobPlace] = dict.fromkeys(active, "reserved")
        places.update(dict.fromkeys(_scored(ids, delayed), "delayed"))
        places.update(dict.fromkeys(_scored(ids, failed), "dead"))
        for id, done, (name, data, stamp) in zip(ids, completed, hashes, strict=True):
            # A scheduler's template and a waiting duplicate become jobs later. Other hashes are no jobs.
            is_template = id.startswith((b"repeat:", b"dn:")) and stamp is None
            is_job = (name, data) != (None, None) and (stamp or is_template or b":" not in id)
            if done is not None or not is_job:
                continue
            self.queues.add(text(queue))
            place = "step" if is_template else places.get(id, "ready")
            job = Queued(None if name is None else text(name), text(id), text(queue), place)
            try:
                job.forms = (msgspec.json.decode(data or b"{}"),)
            except MALFORMED:
                job.unreadable = "its data is not JSON"
            if name is None:
                job.forms, job.unreadable = (), "it has no name"
            job.at = int(stamp) / 1000 if stamp and stamp.isdigit() and len(stamp) < 16 else None
            yield job


def _scored(ids: list[bytes], scores: list[float | None]) -> Iterable[bytes]:
    return (id for id, score in zip(ids, scores, strict=True) if score is not None)
