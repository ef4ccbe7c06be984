"""Sidekiq in Redis: a list for each queue, and sorted sets of what is scheduled, to be retried, and dead."""

import time
from collections.abc import Generator, Iterator
from typing import Any, Final

from jobcompat.frameworks.sidekiq import messages, stored_schedules
from jobcompat.frameworks.sidekiq.processes import Processes
from jobcompat.messages import JobPlace
from jobcompat.scan.brokers.redis.snapshot import TOO_BUSY, Keys, SnapshotLayout, unchanged
from jobcompat.scan.job import Queued, text
from jobcompat.scan.layout import Setup
from jobcompat.scan.seen_messages import Seen

PATIENCE: float = 35  # Seconds for two heartbeats, which come every ten.
_PAUSE: Final = 0.1
_TIMETABLES: Final = (b"schedule", b"retry")
_PRIVATE: Final = b"queue:sq|"  # Sidekiq Pro keeps a running job there.


class Layout(SnapshotLayout):
    default_prefix = ""

    def __init__(self, client: Any, setup: Setup, seen: Seen) -> None:
        super().__init__(client, setup, seen)
        # redis-namespace adds the colon.
        self.prefix = self.prefix and self.prefix.removesuffix(b":") + b":"
        self._processes = Processes(client, self.prefix)
        self._addressed: set[str] = set()  # A scheduled job's queue is not listed until it is due.
        # Apps with a longer prefix share the database.
        self._others = tuple(
            key.removesuffix(b"queues") for key in self.keys(self.prefix, b"*:queues", "set")
        )

    def jobs(self) -> Generator[Queued, None, None]:
        # These first: an entry may be deleted once it has sent its job.
        yield from stored_schedules.of_cron(self)
        yield from stored_schedules.of_scheduler(self, self._others)
        # Someone may send a dead job again, and a job may die meanwhile, so those are read twice.
        yield from self._dead()
        yield from self._running()
        with self.client.pipeline() as guard:
            guard.watch(*(self.prefix + name for name in _TIMETABLES))
            yield from super().jobs()
            if self.setup.retire and not self.gaps:
                yield from self._wait_for_heartbeats()
            yield from self._running()
            if not (unchanged(guard) or (yield from self.sweep_timetables())):
                self.gaps.add(TOO_BUSY)
        yield from self._dead()
        self.queues |= self._addressed

    def _wait_for_heartbeats(self) -> Iterator[Queued]:
        """A job that was running unseen either ends, or shows in a heartbeat, or is put back into Redis."""
        yield from self._running()
        if not self._processes.begin_watch():
            return
        until = time.monotonic() + PATIENCE
        while self._processes.may_report and time.monotonic() < until:
            time.sleep(_PAUSE)
            yield from self._running()
            if not (yield from self.catch_a_moment()):
                self.gaps.add(TOO_BUSY)
                return
        # The first finds any queue that was made meanwhile.
        if not ((yield from self.read_again()) or (yield from self.read_again())):
            self.gaps.add(TOO_BUSY)
        if (silent := self._processes.silent) and not self.setup.workers_idle:
            some = ", ".join(f"`{name[:100]}`" for name in silent[:3])
            cause = f"processes such as {some} have sent no heartbeat, and may still run a job"
            self.gaps.add(f"{cause}: scan again, or give --workers-idle if you know that they have ended")

    def _running(self) -> Iterator[Queued]:
        for raw in self._processes.read():
            if self.seen.add(b"running", [raw]):
                yield from self._decode(raw, "default", "reserved")

    def _dead(self) -> Iterator[Queued]:
        """Some extensions have sets of their own, from which a job can be sent again."""
        keys = {self.prefix + b"dead", *self._with_jobs("zset", "ZRANGE")}
        for key in sorted(keys - {self.prefix + name for name in _TIMETABLES}):
            for members in self.members(key):
                for raw in self.seen.add(key, members):
                    yield from self._decode(raw, "default", "dead")

    def discover(self) -> Keys:
        start = self.prefix
        self.queues |= set(map(text, self.client.sscan_iter(start + b"queues")))
        # A queue that has had no job leaves no trace. Its name is taken on trust, if Sidekiq has been here.
        if self.queues or self.client.exists(start + b"processes", *(start + name for name in _TIMETABLES)):
            self.queues |= set(self.setup.queues)
        lists = {start + b"queue:" + name.encode() for name in {*self.queues, *self.setup.contract_queues}}
        # Fetchers that are reliable move a job to a list of their own, which is gone whenever it is empty.
        lists |= self.keys(start + _PRIVATE, b"*", "list") | self._with_jobs("list", "LRANGE")
        for key in self.keys(start, b"*:super_queues", "set"):
            lists |= {start + name for name in self.client.sscan_iter(key) if name.startswith(_PRIVATE)}
        return Keys(lists, set(), frozenset(start + name for name in _TIMETABLES))

    def _with_jobs(self, kind: str, command: str) -> set[bytes]:
        found: set[bytes] = set()
        for batch in self.batches(self.prefix, b"*", kind):
            firsts = self.first_members([key for key in batch if not key.startswith(self._others)], command)
            found.update(key for key, raw in firsts.items() if messages.is_job(raw))
        return found

    def jobs_in(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]:
        name = key.removeprefix(self.prefix)
        if name in _TIMETABLES:
            return self._decode(raw, "default", "delayed")
        if name.startswith(b"queue:") and not name.startswith(_PRIVATE):
            self.queues.add(queue := text(name.removeprefix(b"queue:")))
            return self._decode(raw, queue, "ready")
        return self._decode(raw, "default", "reserved") if self.seen.add(b"running", [raw]) else iter(())

    def _decode(self, raw: bytes, queue: str, place: JobPlace) -> Iterator[Queued]:
        for job in messages.decode(raw, queue=queue, place=place, known=self.setup.contract_ids):
            if job.name:
                self._addressed.add(job.queue)
            yield job
