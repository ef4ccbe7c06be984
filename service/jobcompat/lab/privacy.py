"""What was typed into the lab stays out of the log."""

import traceback
from collections.abc import Callable
from typing import TypeVar

from jobcompat.errors import JobcompatError

T = TypeVar("T")


def discreetly(function: Callable[..., T], *arguments: object) -> T:
    """A fault is logged, and its message could quote what was typed. So only its place goes on."""
    try:
        return function(*arguments)
    except (JobcompatError, MemoryError):
        raise
    except BaseException as error:  # Not only Exception: a panic in a Rust extension is none.
        place = "".join(traceback.format_tb(error.__traceback__))
        raise RuntimeError(f"{type(error).__name__} in the lab:\n{place}") from None
