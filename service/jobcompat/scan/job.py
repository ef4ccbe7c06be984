"""A job as it was found in Redis."""

from enum import Enum
from typing import Final

import msgspec

from jobcompat.messages import JobPlace
from jobcompat.values import Json


class Pending(Enum):
    """An argument that is not there yet: the result of the step before."""

    PENDING = "pending"


PENDING: Final = Pending.PENDING


class Queued(msgspec.Struct):
    """`name` is the job's id in contracts, and `id` that of this one message. `at` is in epoch seconds.

    `forms` has the payload; or several, where only the worker's code says which it will be; or none, where
    it is `unreadable`. With no `name`, it might be any job. `presumes_first`: the other forms are rare, and
    are believed only of an earlier version.
    """

    name: str | None
    id: str
    queue: str
    place: JobPlace
    forms: tuple[Json, ...] = ()
    at: float | None = None
    unreadable: str | None = None
    presumes_first: bool = False


class Unreadable(Exception):
    """Says why, and quotes nothing of the message."""


# What parsing raises on a message of another shape than its framework's.
MALFORMED: Final = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


def call(args: Json, kwargs: Json) -> Json:
    if type(args) is not list or type(kwargs) is not dict:
        raise Unreadable("its arguments are not a list and a mapping")
    return {"args": args, "kwargs": kwargs}


def hidden_in(job: Queued) -> Queued:
    return Queued(None, job.id, job.queue, "step", unreadable="jobs may ride in it, and it cannot be read")


def text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")
