"""Telling a call that never reached a task's body from an error within it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from traceback import walk_tb
from typing import Any

_UNBOUND = re.compile(r"(\w+)\(\) (?:takes|missing \d+ required|got (?:an unexpected|multiple|some pos))")


def layers(function: Any) -> Iterator[Any]:
    """The function and all that it wraps. The last is the task's body."""
    yield function
    if hasattr(function, "__wrapped__"):
        yield from layers(function.__wrapped__)


def body_code(function: Any) -> Any:
    *_, body = layers(function)
    return getattr(body, "__code__", None)


def came_before_the_body(error: Exception, function: Any) -> bool:
    code = body_code(function)
    return code is not None and all(frame.f_code is not code for frame, _ in walk_tb(error.__traceback__))


def did_not_bind(error: Exception, function: Any) -> bool:
    """Whether Python refused to call the function, with whatever its decorators have passed."""
    found = _UNBOUND.search(str(error)) if type(error) is TypeError else None
    # Up to Python 3.9 the message has the code's name, and since then the function's.
    functions = [each for each in layers(function) if hasattr(each, "__code__")]
    names = {name for each in functions for name in (each.__name__, each.__code__.co_name)}
    return found is not None and found[1] in names and came_before_the_body(error, function)
