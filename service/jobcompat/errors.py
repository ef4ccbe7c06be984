"""The errors that a user can cause, and so can mend."""

import re

from msgspec import ValidationError

from jobcompat.values import Path, Step


class JobcompatError(Exception):
    """Something kept jobcompat from answering. The message says what, and how to go on."""


class InvalidInput(JobcompatError, ValueError):
    """A malformed contract, schema, expression or request. `place` leads to the faulty part."""

    def __init__(self, cause: str, place: Path = ()) -> None:
        super().__init__(cause, place)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        place = dotted(self.place)
        return f"{place}: {self.cause}" if place else self.cause


class NotFound(JobcompatError, LookupError):
    """No such app, task, version or release."""


class Forbidden(JobcompatError):
    """The caller's token does not allow this."""


class Conflict(JobcompatError):
    """The request is well formed, and goes against what the registry knows."""


def dotted(place: Path) -> str:
    """Such as `reads[0].schema`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")


def cause_and_place(error: ValidationError) -> tuple[str, Path]:
    """msgspec has the place only in its message."""
    cause, found, location = str(error).rpartition(" - at `$")
    if not found:
        return str(error), ()
    steps = re.findall(r"\.([\w-]+)|\[(\d+)\]", location)
    return cause, tuple(int(index) if index else name for name, index in steps)


class inside:
    """Put `steps` in front of the place of an error raised within. `contextmanager` is too slow for this."""

    def __init__(self, *steps: Step) -> None:
        self._steps = steps

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, InvalidInput):
            raise InvalidInput(error.cause, (*self._steps, *error.place)) from None
