"""RQ in Redis: each job is a hash whose key never changes, while only its id moves from place to place.

SCAN gives every key that is there throughout, so no job is missed, whichever registry has it.
"""

import time
from collections.abc import Generator, Iterator
from functools import cached_property
from typing import Final

from jobcompat.frameworks.rq import messages
from jobcompat.messages import JobPlace
from jobcompat.scan.brokers.redis.layout import BATCH, RedisLayout
from jobcompat.scan.job import Queued, text

_FIELDS: Final = ("status", "origin", "meta", *messages.FIELDS)
# A job with any other status is ready. A dead one can be requeued.
_PLACES: Final[dict[bytes | None, JobPlace]] = {
    b"started": "reserved",
    **dict.fromkeys([b"scheduled", b"deferred", b"rate_limited", b"created"], "delayed"),
    **dict.fromkeys([b"failed", b"stopped", b"canceled"], "dead"),
}
# rq-scheduler has no other prefix. It runs one job again and again, which is `finished` in between.
_TIMETABLE: Final = b"rq:scheduler:scheduled_jobs"
_REPEATING: Final = (b"interval", b"cron_string")
_RESCHEDULING_SECONDS: Final = 0.5


class Layout(RedisLayout):
    default_prefix = "rq"

    def jobs(self) -> Generator[Queued, None, None]:
        self._start = self.prefix.removesuffix(b":") + b":"
        self._unscheduled: list[bytes] = []
        lists = set(self.client.sscan_iter(self._start + b"queues"))
        self.queues |= {text(key.removeprefix(self._start + b"queue:")) for key in lists}
        # A queue that has had no job leaves no trace. Its name is taken on trust, if RQ has been here at all.
        if lists or self.client.exists(self._start + b"workers", _TIMETABLE):
            self.queues |= set(self.setup.queues)
        self._note_waiting_ids()
        for batch in self.batches(self._start + b"job:", b"*", "hash"):
            yield from self._read([key[len(self._start + b"job:") :] for key in self.seen.add(b"job", batch)])
        # rq-scheduler takes a job out of its timetable before it puts it back.
        if ids := list(self._unscheduled):
            time.sleep(_RESCHEDULING_SECONDS)
            for start in range(0, len(ids), BATCH):
                yield from self._read(ids[start : start + BATCH])

    def _note_waiting_ids(self) -> None:
        """An id that was enqueued twice runs again, though its job has the status of the first run."""
        for key in self.keys(self._start + b"queue:", b"*", "list"):
            # From the end at which ids join: those that leave the other end shift none.
            for end in range(0, 2 * self.client.llen(key) + BATCH, BATCH):
                if not (ids := self.client.lrange(key, -end - BATCH, -end - 1)):
                    break
                self.seen.add(b"waiting", ids)

    def _read(self, ids: list[bytes]) -> Iterator[Queued]:
        reads = self.client.pipeline(transaction=False)
        for id in ids:
            reads.execute_command("HMGET", self._start + b"job:" + id, *_FIELDS)
        finished = {}
        for id, values in zip(ids, reads.execute(), strict=True):
            fields = dict(zip(_FIELDS, values, strict=True))
            # A worker may leave a few fields of a deleted job, which nothing can run.
            if fields["data"] is None:
                continue
            if fields["status"] == b"finished":
                finished[id] = fields
            else:
                yield from self._decode(id, fields, _PLACES.get(fields["status"], "ready"))
        if finished:
            yield from self._to_run_again(finished)

    def _to_run_again(self, finished: dict[bytes, dict[str, bytes | None]]) -> Iterator[Queued]:
        reads = self.client.pipeline(transaction=False)
        for id, fields in finished.items():
            reads.zscore(self._start + b"scheduled:" + (fields["origin"] or b""), id).zscore(_TIMETABLE, id)
            # Read last, since a job that leaves either of those gets another status first.
            reads.execute_command("HGET", self._start + b"job:" + id, "status")
        replies, not_waiting = reads.execute(), set(self.seen.unseen(b"waiting", finished).values())
        for index, (id, fields) in enumerate(finished.items()):
            *due, status = replies[3 * index : 3 * index + 3]
            if due != [None, None]:
                yield from self._decode(id, fields, "delayed")
            elif id not in not_waiting or status not in (b"finished", None):
                yield from self._decode(id, fields, "ready")
            elif any(word in (fields["meta"] or b"") for word in _REPEATING):
                self._unscheduled.append(id)

    def _decode(self, id: bytes, fields: dict[str, bytes | None], place: JobPlace) -> Iterator[Queued]:
        self.queues.add(queue := text(fields["origin"] or b"default"))
        for job in messages.decode(fields, id=text(id), queue=queue, place=place):
            job.may_be = self._namesakes.get((job.name or "").rpartition(".")[2], ())
            yield job

    @cached_property
    def _namesakes(self) -> dict[str, tuple[str, ...]]:
        """One function has many paths: through a subclass, or a module that imports it."""
        ids: dict[str, list[str]] = {}
        for id in sorted(self.setup.contract_ids):
            ids.setdefault(id.rpartition(".")[2], []).append(id)
        return {name: tuple(found) for name, found in ids.items()}
