"""RedBeat's entries. They outlast the release that saved them, and go on sending its arguments."""

from collections.abc import Generator, Iterator
from datetime import UTC, datetime
from typing import Any, Final

import msgspec

from jobcompat.frameworks.celery import riders
from jobcompat.scan.brokers.redis.layout import BATCH, RedisLayout
from jobcompat.scan.job import MALFORMED, Queued, Undecodable, call, text
from jobcompat.scan.layout import Setup
from jobcompat.scan.seen_messages import Seen
from jobcompat.values import Json

_SCHEDULE: Final = b":schedule"
_USUAL_PREFIX: Final = "redbeat:"
_TIME_PARTS: Final = ("year", "month", "day", "hour", "minute", "second", "microsecond")


class Schedules(RedisLayout):
    default_prefix = ""

    def __init__(self, client: Any, setup: Setup, seen: Seen) -> None:
        super().__init__(client, setup, seen)
        self._has_entries = self._has_own = self._has_strangers = False

    @classmethod
    def jobs_at(cls, url: str, setup: Setup, seen: Seen, gaps: set[str]) -> Iterator[Queued]:
        """Those in another Redis than the broker. What may have been missed goes into `gaps`."""
        with cls.connect(url, setup, seen) as schedules:
            yield from schedules.jobs()
        gaps |= schedules.gaps

    @property
    def is_found(self) -> bool:
        """Once `jobs` has ended. A schedule of nothing but unknown jobs is another app's."""
        return self._has_own or (self._has_entries and not self._has_strangers)

    def jobs(self) -> Generator[Queued, None, None]:
        """Celery's `global_keyprefix` does not apply to these keys."""
        if (prefix := self.setup.options.get("redbeat_prefix")) is not None:
            schedules = {prefix.encode() + _SCHEDULE}
        else:
            schedules = self.keys(b"", b"*" + _SCHEDULE, "zset")
        for schedule in sorted(schedules):
            cursor = None
            while cursor != 0:
                cursor, entries = self.client.zscan(schedule, cursor or 0, count=BATCH)
                # One that will never be due again has a negative score.
                yield from self._read(self.seen.add(b"redbeat", [key for key, due in entries if due >= 0]))

    def _read(self, keys: list[bytes]) -> Iterator[Queued]:
        reads = self.client.pipeline(transaction=False)
        for key in keys:
            reads.hget(key, "definition")
        for key, definition in zip(keys, reads.execute(raise_on_error=False), strict=True):
            if isinstance(definition, bytes):
                self._has_entries = True
                for job in _decode(definition, text(key)):
                    self._has_own |= job.name in self.setup.contract_ids
                    self._has_strangers |= job.name not in self.setup.contract_ids
                    yield job
            elif definition is not None and "WRONGTYPE" not in str(definition):
                raise definition

    def other_database(self) -> int | None:
        """One that has a schedule, where the scanned one has none. RedBeat is often given its own."""
        key = (self.setup.options.get("redbeat_prefix") or _USUAL_PREFIX).encode() + _SCHEDULE
        if self.client.exists(key):
            return None
        reads = self.client.pipeline(transaction=False)
        for number in range(16):
            reads.execute_command("SELECT", number).exists(key)
        reads.execute_command("SELECT", self.client.get_connection_kwargs().get("db") or 0)
        found = reads.execute(raise_on_error=False)[1::2]
        return found.index(1) if 1 in found else None


def _decode(definition: bytes, key: str) -> Iterator[Queued]:
    job = Queued(id=key, queue="celery", place="step")
    try:
        entry = msgspec.json.decode(definition)
        options = entry.get("options") or {}
        job.name = msgspec.convert(entry["task"], str)
        job.queue = str(options.get("queue") or job.queue)
        if not entry.get("enabled", True):
            job.place = "dead"  # Like a dead job, it runs only if someone brings it back.
        job.forms = (_untagged(call(entry.get("args") or [], entry.get("kwargs") or {})),)
        steps = [*riders.linked(job, options), *riders.passed(job, job.name, job.forms[0])]
    except (Undecodable, *MALFORMED):
        job.name, job.forms, job.unreadable, steps = None, (), "it is not a RedBeat entry in JSON", []
    if job.name not in riders.BUILTINS:
        yield job
    yield from steps


def _untagged(value: Json) -> Json:
    """A time as text. Its zone is left out, since no schema asks which it is."""
    if type(value) is list:
        return list(map(_untagged, value))
    if type(value) is not dict:
        return value
    if value.get("__type__") == "datetime":
        parts = {part: value[part] for part in _TIME_PARTS if part in value}
        return datetime(**parts, tzinfo=UTC).isoformat()
    return {key: _untagged(item) for key, item in value.items()}
