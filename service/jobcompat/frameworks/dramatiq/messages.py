"""From a Dramatiq message to its job, and to those that ride in it."""

import re
from collections.abc import Iterator
from typing import Any, Final

import msgspec

from jobcompat.frameworks.dramatiq import CALLBACKS
from jobcompat.messages import JobPlace
from jobcompat.scan.job import MALFORMED, PENDING, Queued, call


class _Name(msgspec.Struct):
    actor_name: str


class _Message(_Name):
    args: list[Any]
    kwargs: dict[str, Any]
    options: dict[str, Any] = {}
    message_id: str = ""
    message_timestamp: float | None = None


_decode: Final = msgspec.json.Decoder(_Message).decode


def decode(raw: bytes, *, id: str, queue: str, place: JobPlace) -> Iterator[Queued]:
    try:
        message = _decode(raw)
        job = Queued(name=message.actor_name, id=message.message_id, queue=queue, place=place)
        job.forms, job.at = (call(message.args, message.kwargs),), _time(message)
        yield from [job, *_steps(message, job)]
    except MALFORMED:
        job = Queued(name=_name(raw), id=id, queue=queue, place=place, unreadable="it is no message in JSON")
        yield job
        if job.name and re.search(rb'"(pipe_target|group_completion_callbacks|on_\w+)"', raw):
            yield job.hidden_steps()


def _steps(message: _Message, carrier: Queued) -> Iterator[Queued]:
    todo = [message]
    while todo:
        options = todo.pop().options
        for key in CALLBACKS:
            if name := options.get(key):
                yield carrier.step(name=msgspec.convert(name, str), forms=(call([PENDING, PENDING], {}),))
        piped = options.get("pipe_target")
        for data in [*filter(None, [piped]), *(options.get("group_completion_callbacks") or ())]:
            todo.append(step := msgspec.convert(data, _Message))
            job = carrier.step(name=step.actor_name, step_id=step.message_id, at=_time(step))
            job.forms, job.presumes_first = (call(step.args, step.kwargs),), True
            # The result is appended, unless the message says no. So may the actor, which a scan cannot see.
            if data is piped and not step.options.get("pipe_ignore"):
                job.forms = (call([*step.args, PENDING], step.kwargs), *job.forms)
            yield job


def _name(raw: bytes) -> str | None:
    try:
        return msgspec.json.decode(raw, type=_Name).actor_name
    except MALFORMED:
        return None


def _time(message: _Message) -> float | None:
    return message.message_timestamp / 1000 if message.message_timestamp else None
