"""BullMQ in Redis: each job is a hash whose key never changes, while only its id moves from list to list.

SCAN gives every key that is there throughout, so no job is missed however busy the queue is.
"""

from collections.abc import Generator, Iterator
from typing import Final

from jobcompat.frameworks.bullmq import messages
from jobcompat.messages import JobPlace
from jobcompat.scan.brokers.redis.layout import RedisLayout
from jobcompat.scan.job import Queued, text

_TRIES: Final = 8


class Layout(RedisLayout):
    default_prefix = "bull"

    def jobs(self) -> Generator[Queued, None, None]:
        # A job that waits for its duplicate to finish does get a new key, so those are read first.
        for pattern in b"*:dn:*", b"*":
            for batch in self.batches(self.prefix + b":", pattern, "hash"):
                by_queue: dict[bytes, list[bytes]] = {}
                for key in self.seen.add(b"", batch):
                    queue, _, id = key[len(self.prefix) + 1 :].partition(b":")
                    if id == b"meta":
                        self.queues.add(text(queue))
                    elif id:
                        by_queue.setdefault(queue, []).append(id)
                for queue, ids in by_queue.items():
                    yield from self._read(queue, ids)

    def _read(self, queue: bytes, ids: list[bytes]) -> Iterator[Queued]:
        start = self.prefix + b":" + queue + b":"
        # Not a transaction: a job is left out only if it was complete when its state was read.
        reads = self.client.pipeline(transaction=False)
        for state in b"completed", b"failed", b"delayed":
            reads.zmscore(start + state, ids)
        # BullMQ keeps no more here than its workers run at once.
        reads.lrange(start + b"active", 0, 9999)
        for id in ids:
            reads.execute_command("HMGET", start + id, *messages.FIELDS)
        completed, failed, delayed, active, *hashes = reads.execute()
        running = set(active)
        for index, (id, fields) in enumerate(zip(ids, hashes, strict=True)):
            name, data, stamp = fields
            if completed[index] is not None or (name is None and data is None):
                continue
            if data is None and stamp is None and id.startswith(b"repeat:"):
                yield from self._repetitions(queue, id)
                continue
            place: JobPlace = "reserved" if id in running else "ready"
            if stamp is None and id.startswith((b"repeat:", b"dn:")):
                place = "step"  # A scheduler's template or a waiting duplicate, which becomes a job later.
            elif not stamp and b":" in id:
                continue  # Some other hash of BullMQ's.
            elif failed[index] is not None:
                place = "dead"
            elif delayed[index] is not None:
                place = "delayed"
            self.queues.add(text(queue))
            yield messages.decode(fields, id=text(id), queue=text(queue), place=place)

    def _repetitions(self, queue: bytes, id: bytes) -> Iterator[Queued]:
        """A repeatable job has no template. Each run hands its data to the next, which SCAN may miss."""
        start, key = self.prefix + b":" + queue + b":", id.removeprefix(b"repeat:")
        for _ in range(_TRIES):
            if (due := self.client.zscore(start + b"repeat", key)) is None:
                return
            # The next run is announced before it is stored. Until then, the one before is active.
            active = self.client.lrange(start + b"active", 0, 9999)
            for run in [*(each for each in active if each.startswith(id + b":")), b"%b:%d" % (id, due)]:
                if self.seen.unseen(b"", [start + run]) and (jobs := list(self._read(queue, [run]))):
                    self.seen.add(b"", [start + run])
                    yield from jobs
            if self.client.zscore(start + b"repeat", key) == due:
                return
        self.gaps.add("a job repeats too quickly to be sure that it was read")
