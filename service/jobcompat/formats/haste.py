"""Checks that a server runs itself, since handing one to a checker costs as much as a small one does.

Such a check is dropped as soon as it proves large, and starts over in a checker. No verdict depends on that.
"""

import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Final

_MOST_BYTES: Final = 8192
_MOST_RECORDS: Final = 3
# These can keep native code busy, or call for a large witness.
_COSTLY: Final = re.compile(
    rb'"(?:pattern|format|\$ref|\$dynamicRef|\$recursiveRef|unevaluated|fixed|nullable)'
    rb'|"min(?:Items|Properties|Contains)":(?![01][,}])|"(?:minLength|args)":(?!\d\d?[,}]|\[)'
)

is_late: ContextVar[Callable[[], bool] | None] = ContextVar("is_late", default=None)


class NotQuick(BaseException):
    """No handler within a check may take this for an error."""


def keep_time() -> None:
    if (late := is_late.get()) and late():
        raise NotQuick


def leave_to_a_checker() -> None:
    if is_late.get():
        raise NotQuick


def admit(format: str, schema: bytes) -> None:
    if is_late.get():
        if format == "protobuf" or len(schema) > _MOST_BYTES or _may_be_slow(schema):
            raise NotQuick
        keep_time()


@lru_cache(maxsize=512)
def _may_be_slow(schema: bytes) -> bool:
    return schema.count(b'"fields"') > _MOST_RECORDS or bool(_COSTLY.search(schema))
