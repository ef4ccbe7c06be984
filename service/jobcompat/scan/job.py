"""A queued job, as a framework's decoding gives it."""

from enum import Enum
from typing import Any, Final, NamedTuple

import msgspec

from jobcompat.messages import JobPlace
from jobcompat.values import Json, Path


class Pending(Enum):
    """An argument that is not known: the result of the step before, or an object of an unusual form."""

    PENDING = "pending"


PENDING: Final = Pending.PENDING
# What parsing raises on a message of another shape than its framework's.
MALFORMED: Final = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class Instance(NamedTuple):
    """An object in a pickle. It `is_exact` if the payload has it as a schema of its class would."""

    path: str  # Of its class.
    attributes: frozenset[str] | None = None  # None where the pickle does not name them.
    is_exact: bool = True


class Queued(msgspec.Struct, kw_only=True):
    id: str  # Of the message.
    queue: str
    place: JobPlace
    name: str | None = None  # With none, it might be any job.
    contract_ids: tuple[str, ...] = ()  # Those that its contract may have, best first. By default, `name`.
    may_be: tuple[str, ...] = ()  # If no contract has any of those, it holds the versions of these jobs.
    forms: tuple[Json, ...] = ()  # The payload, or several if only the worker's code says which it will be.
    presumes_first: bool = False  # The other forms are rare, and count only if an earlier version sends them.
    at: float | None = None  # When it was sent, in epoch seconds.
    unreadable: str | None = None  # Why there are no `forms`.
    step_id: str | None = None  # Several messages may carry one step. With this id, it counts once.
    is_bare: bool = False  # The payload is no call, and a contract's function gets it as its one argument.
    objects: dict[Path, Instance] | None = None  # Those in the first form, if that was pickled.
    imports: tuple[tuple[str, str], ...] = ()  # The modules and names that its pickle needs.
    encoding: str | None = None  # As a contract's `accepts` has it, where a worker takes only one.

    def forms_for(self, format: str | None) -> tuple[Json, ...]:
        if self.is_bare and format == "call":
            return tuple(call([form], {}) for form in self.forms)
        return self.forms

    def step(self, **fields: Any) -> "Queued":
        """A later job that rides in this one's message."""
        return Queued(id=self.id, queue=self.queue, place="step", **fields)

    def hidden_steps(self) -> "Queued":
        return self.step(unreadable="jobs may ride in it, and it cannot be read")


class Undecodable(Exception):
    """Says why, and quotes nothing of the message."""


def call(args: Json, kwargs: Json) -> Json:
    if type(args) is not list or type(kwargs) is not dict:
        raise Undecodable("its arguments are not a list and a mapping")
    return {"args": args, "kwargs": kwargs}


def text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")
