"""Getting in between a framework's own methods, where it has no middleware for that."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any


class NotStarted(BaseException):
    """Its text is the cause. It is no `Exception`, so it passes the framework's retries and callbacks."""


def around(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """From now on the method is `hook`, which gets the former one before the arguments."""
    former = getattr(owner, name)

    @wraps(former)
    def method(*args: Any, **kwargs: Any) -> Any:
        return hook(former, *args, **kwargs)

    setattr(owner, name, method)


def is_first_time(owner: Any) -> bool:
    """A subclass of a protected class is protected too."""
    was_protected = hasattr(owner, "_has_jobcompat_guard")
    owner._has_jobcompat_guard = True
    return not was_protected
