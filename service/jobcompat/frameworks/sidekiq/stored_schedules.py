"""Entries of sidekiq-cron and sidekiq-scheduler. They outlast a release, and still send its arguments."""

from collections.abc import Iterator
from typing import Final

import msgspec

from jobcompat.frameworks.active_job.arguments import untagged
from jobcompat.scan.brokers.redis.layout import RedisLayout
from jobcompat.scan.job import MALFORMED, Queued, Undecodable, call, text
from jobcompat.values import Json

_TRUE: Final = (b"1", b"true")
_TIMES: Final = frozenset(["cron", "every", "at", "in", "interval"])
_SCHEDULER: Final = b"sidekiq-scheduler:"
_SOME_TIME: Final = 1_700_000_000.5  # For the time at which an entry is due, where it sends that.


def of_cron(layout: RedisLayout) -> Iterator[Queued]:
    for key in sorted(layout.keys(layout.prefix + b"cron_job:", b"*", "hash")):
        if not (entry := layout.client.hgetall(key)):
            continue
        # Like a dead job, a disabled one runs only if someone brings it back.
        is_disabled = entry.get(b"status") == b"disabled"
        job = Queued(id=text(key), queue="default", place="dead" if is_disabled else "step")
        try:
            job.name = text(entry[b"klass"]).removeprefix("::")
            job.queue = str(msgspec.json.decode(entry.get(b"message") or b"{}").get("queue") or job.queue)
            args = _listed(_without_global_ids(msgspec.json.decode(entry.get(b"args") or b"[]")))
            job.forms = _forms([*args, _SOME_TIME] if entry.get(b"date_as_argument") in _TRUE else args)
        except MALFORMED:
            job.unreadable = "it is not an entry of sidekiq-cron in JSON"
        yield job


def of_scheduler(layout: RedisLayout, others: tuple[bytes, ...]) -> Iterator[Queued]:
    """It may have a `key_prefix` of its own. `others` are the prefixes of other apps."""
    traces = layout.keys(layout.prefix, b"*" + _SCHEDULER + b"*", "hash")
    starts = {key.partition(_SCHEDULER)[0] for key in traces if not key.startswith(others)}
    for start in sorted({layout.prefix, *starts}):
        if layout.client.type(start + b"schedules") == b"hash":
            states = layout.client.hgetall(start + _SCHEDULER + b"states")
            for name, raw in layout.client.hscan_iter(start + b"schedules"):
                yield from _entry(text(name), raw, states.get(name, b"{}"))


def _entry(name: str, raw: bytes, state: bytes) -> Iterator[Queued]:
    try:
        entry = msgspec.json.decode(raw, type=dict)
    except MALFORMED:
        return  # The key's name is common enough for another program to have it.
    if _TIMES.isdisjoint(entry):
        return
    job_class, queue = str(entry.get("class") or name), str(entry.get("queue") or "default")
    job = Queued(id=name, name=job_class.removeprefix("::"), queue=queue, place="step")
    try:
        if not msgspec.json.decode(state).get("enabled", entry.get("enabled", True)):
            job.place = "dead"
        args = entry.get("args")
        if entry.get("include_metadata"):
            job.forms = _forms([*_listed(args), {"scheduled_at": _SOME_TIME}])
        elif entry.get("keyword_argument") and type(args) is dict:
            job.forms = (call([], args),)
        else:
            job.forms = _forms(_listed(args))
    except (Undecodable, *MALFORMED):
        job.unreadable = "it is not an entry of sidekiq-scheduler in JSON"
    yield job


def _forms(args: list[Json]) -> tuple[Json, ...]:
    """The class may be one of Active Job, whose contracts spell a key in another way."""
    return call(args, {}), call(untagged(args), {})


def _listed(args: Json) -> list[Json]:
    return args if type(args) is list else [] if args is None else [args]


def _without_global_ids(value: Json) -> Json:
    if type(value) is list:
        return list(map(_without_global_ids, value))
    if type(value) is not dict:
        return value
    return value.get("_sc_globalid") or {key: _without_global_ids(item) for key, item in value.items()}
