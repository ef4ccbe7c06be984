"""From the fields of an RQ job to a queued job, and its callbacks. A pickle is read, and never loaded."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Final

import msgspec

from jobcompat.messages import JobPlace
from jobcompat.scan.job import MALFORMED, PENDING, Queued, Undecodable, call, text
from jobcompat.scan.pickles import machine, payloads

MOST_MIB: Final = 16
# How many arguments a worker gives each: the job, the connection, and the result or the exception.
_CALLBACKS: Final = {"success_callback_name": 3, "failure_callback_name": 5, "stopped_callback_name": 2}
FIELDS: Final = ("data", "created_at", *_CALLBACKS)


def decode(fields: Mapping[str, bytes | None], *, id: str, queue: str, place: JobPlace) -> Iterator[Queued]:
    job = Queued(id=id, queue=queue, place=place, at=_time(fields["created_at"]))
    try:
        _read(job, _inflated(fields["data"] or b""))
    except Undecodable as why:
        job.unreadable = str(why)
    except MALFORMED:
        job.unreadable = "it is not an RQ job, as a pickle or in JSON"
    yield job
    for field, count in _CALLBACKS.items():
        if name := fields[field]:
            callback = job.step(name=text(name), forms=(call([PENDING] * count, {}),), at=job.at)
            callback.place = "dead" if place == "dead" else "step"
            yield callback


def _read(job: Queued, data: bytes) -> None:
    if data.lstrip().startswith(b"["):
        name, _, args, kwargs = msgspec.json.decode(data, type=tuple[str, None, Any, Any])
        job.name, job.encoding, job.forms = name, "rq:json", (call(args, kwargs),)
        return
    (name, instance, args, kwargs), job.imports = machine.read(data)
    if type(name) is not str or not name.isprintable():
        raise TypeError
    # A method has only its bare name, beside its object or its class.
    job.name = name if instance is None else f"{payloads.class_of(instance)}.{name}"
    job.encoding = "rq:pickle"
    payloads.fill_in(job, args, kwargs)


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        whole = inflater.decompress(data, MOST_MIB * 2**20)
    except zlib.error:
        whole = data  # RQ takes this too.
    if len(whole) >= MOST_MIB * 2**20:
        raise Undecodable(f"it has more than {MOST_MIB} MiB")
    return whole


def _time(stamp: bytes | None) -> float | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text(stamp or b"")).replace(tzinfo=UTC).timestamp()
    return None
