"""Celery in Redis: a list for each queue and priority, and one hash of what workers have fetched."""

import re
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any, Final

import msgspec

from jobcompat.frameworks.celery import messages, periodic_tasks
from jobcompat.frameworks.celery.messages import BINDING
from jobcompat.frameworks.celery.redbeat import Schedules
from jobcompat.frameworks.celery.roster import Roster
from jobcompat.frameworks.celery.workers import Census, Unknowable, Workers
from jobcompat.scan.brokers.redis.snapshot import TOO_BUSY, Keys, SnapshotLayout
from jobcompat.scan.job import MALFORMED, Queued, text
from jobcompat.scan.layout import Setup
from jobcompat.scan.seen_messages import Seen

_PAUSE: Final = 0.2
# A fetched message lies in a list with its exchange and its routing key.
_unacked: Final = msgspec.json.Decoder(tuple[msgspec.Raw, Any, Any]).decode


class Layout(SnapshotLayout):
    default_prefix = ""

    def __init__(self, client: Any, setup: Setup, seen: Seen) -> None:
        super().__init__(client, setup, seen)
        self._roster = Roster(client, self.prefix, setup.options["separator"])
        self._table = periodic_tasks.Table(setup, self.gaps)

    def jobs(self) -> Generator[Queued, None, None]:
        # These first: an entry may be deleted once it has sent its job.
        yield from self._table.jobs()
        yield from self._in_redbeat()
        yield from super().jobs()
        if self.setup.retire or self.setup.options.get("ask_workers"):
            try:
                yield from self._rule_out_held_jobs()
            except Unknowable as why:
                self.gaps.add(str(why))

    def _in_redbeat(self) -> Iterator[Queued]:
        if url := self.setup.options.get("redbeat_url"):
            yield from Schedules.jobs_at(url, self.setup, self.seen, self.gaps)
            return
        schedules = Schedules(self.client, self.setup, self.seen)
        yield from schedules.jobs()
        if not self.setup.retire:
            return
        if (number := schedules.other_database()) is not None:
            way = "give that as --redbeat-url, or the scanned one if those entries are another app's"
            self.gaps.add(f"RedBeat has a schedule in database {number}: {way}")
        elif "redbeat" in self.setup.schedule_stores and not schedules.is_found:
            cause = "the contracts say that RedBeat keeps schedules, and none of this app's is here"
            self.gaps.add(f"{cause}: give --redbeat-url, even if it is the scanned one")

    def _rule_out_held_jobs(self) -> Iterator[Queued]:
        """Reads the queues between two censuses. If no task started meanwhile, no job was in neither place.

        A worker does not tell which later steps ride in a task, so any that was not read keeps every version.
        """
        options = self.setup.options
        workers = Workers(
            self.client,
            self.prefix,
            options["separator"],
            self._roster,
            may_ask=bool(options.get("ask_workers")),
            vouched=self.setup.workers_idle,
        )
        until = time.monotonic() + self.setup.watch
        # After another gap nothing is retired anyway, and a wrong --separator would upset the workers.
        while not self.gaps:
            before = workers.census()
            caught = yield from self.read_again()
            after = workers.census()
            if not before or not after or before.started != after.started:
                why = "the workers kept starting tasks: scan when they are idle, or give a longer --watch"
            elif names := self._unread(before) | self._unread(after):
                held = ", ".join(f"`{name[:100]}`" for name in sorted(names)[:3])
                why = (
                    f"workers hold jobs that Redis does not show, such as {held}: scan when those have ended"
                )
            elif not caught:
                why = TOO_BUSY
            else:
                return
            if time.monotonic() >= until:
                raise Unknowable(why)
            time.sleep(_PAUSE)

    def _unread(self, census: Census) -> set[str]:
        return {name for id, name in census.held.items() if self.seen.unseen(b"fetched", [id.encode()])}

    def discover(self) -> Keys:
        prefix, separator = self.prefix, self.setup.options["separator"].encode()
        bindings = self.keys(prefix, b"*" + BINDING + b"*", "set")
        self._roster.read(bindings)
        # Apps with a longer prefix share the database.
        others = tuple({key.partition(BINDING)[0] for key in bindings} - {prefix})
        bound = {name for key in bindings if key.startswith(prefix + BINDING) for name in self._bound(key)}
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
        for key, head in self.first_members(lists, "LRANGE").items():
            with suppress(*MALFORMED):
                if not messages.envelope_of(head).is_control:
                    yield key

    def _queue(self, key: bytes) -> str:
        name, separator = text(key.removeprefix(self.prefix)), self.setup.options["separator"]
        return name if name in self.queues else re.sub(rf"{re.escape(separator)}\d$", "", name)

    def was_restored(self, raw: bytes) -> bool:
        return re.search(rb'"redelivered": ?true', raw) is not None

    def jobs_in(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]:
        for job in self._decode(key, field, raw):
            if periodic_tasks.MARK in raw and self._may_be_own(job):
                self._table.need("django-celery-beat has sent jobs from its table")
            yield job

    def _may_be_own(self, job: Queued) -> bool:
        return not self.setup.queues or job.queue in self.setup.queues or job.name in self.setup.contract_ids

    def _decode(self, key: bytes, field: bytes | None, raw: bytes) -> Iterator[Queued]:
        if field is None:
            return messages.decode(raw, id="", queue=self._queue(key), place="ready")
        try:
            message = bytes(_unacked(raw)[0])
        except MALFORMED:
            message = b""
        jobs = list(messages.decode(message, id=text(field), queue=self._queue(key), place="reserved"))
        if jobs and self.setup.options.get("ask_workers"):
            self.seen.add(b"fetched", [jobs[0].id.encode()])
        return iter(jobs)
