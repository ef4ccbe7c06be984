"""django-celery-beat's rows, from `dumpdata`. They outlast a release, and go on sending its arguments."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final, NamedTuple

import msgspec

from jobcompat.errors import InvalidInput
from jobcompat.frameworks.celery import messages
from jobcompat.scan.job import MALFORMED, Queued
from jobcompat.scan.layout import Setup

COMMAND: Final = "`manage.py dumpdata django_celery_beat.PeriodicTask`"
# The scheduler puts this key in the envelope of each message that it sends.
MARK: Final = b'"periodic_task_name":'
_MODEL: Final = "django_celery_beat.periodictask"
_FRESH_SECONDS: Final = 3600


class _Record(msgspec.Struct):
    model: str
    fields: Any


class Row(msgspec.Struct):
    name: str
    task: str
    args: str | None
    kwargs: str | None
    queue: str | None = None
    enabled: bool = True


class Dump(NamedTuple):
    rows: list[Row]
    is_stale: bool


class Table:
    """The dumps that the user gives. What may be missing from them goes into `gaps`."""

    def __init__(self, setup: Setup, gaps: set[str]) -> None:
        self._setup, self._gaps = setup, gaps
        self._dumps = list(map(load, setup.options.get("periodic_tasks") or ()))

    def jobs(self) -> Iterator[Queued]:
        if "database" in self._setup.schedule_stores:
            self.need("the contracts say that schedules are kept in a database")
        for dump in self._dumps:
            if self._setup.retire and dump.is_stale:
                self._gaps.add("a file of --periodic-tasks is over an hour old: dump the table again")
            for row in dump.rows:
                yield from jobs(row)

    def need(self, cause: str) -> None:
        if self._setup.retire and not self._dumps:
            self._gaps.add(f"{cause}: give the output of {COMMAND} as --periodic-tasks")


def load(path: str) -> Dump:
    """`-` is the standard input."""
    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        records = msgspec.json.decode(content, type=list[_Record])
        rows = [msgspec.convert(record.fields, Row) for record in records if record.model == _MODEL]
        if records and not rows:
            raise ValueError
    except MALFORMED:
        raise InvalidInput(f"--periodic-tasks takes the JSON that {COMMAND} writes") from None
    return Dump(rows, is_stale=path != "-" and time.time() - Path(path).stat().st_mtime > _FRESH_SECONDS)


def jobs(row: Row) -> Iterator[Queued]:
    """Those of the message that beat would send."""
    try:
        args, kwargs = msgspec.json.decode(row.args or "[]"), msgspec.json.decode(row.kwargs or "{}")
        body = msgspec.json.encode([args or [], kwargs or {}, None]).decode()
    except MALFORMED:
        body = ""  # A job with a name, that cannot be read.
    envelope = {
        "body": body,
        "content-type": "application/json",
        "headers": {"task": row.task},
        "properties": {"delivery_info": {}},
    }
    return messages.decode(
        msgspec.json.encode(envelope),
        id=row.name,
        queue=row.queue or "celery",
        place="step" if row.enabled else "dead",
    )
