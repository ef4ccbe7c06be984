"""Small checks run in the server itself, for so short a time that no other request notices."""

import asyncio
from collections.abc import Callable
from time import perf_counter
from typing import Any, Final, TypeVar

from jobcompat.formats.haste import NotQuick, is_late
from jobcompat.values import MISSING, Missing

T = TypeVar("T")

_MOST_SECONDS: Final = 0.04
_REST_SECONDS: Final = 1


class QuickChecks:
    def __init__(self) -> None:
        self._is_taken = False
        self._rests_until = 0.0

    def __call__(self, function: Callable[..., T], /, *arguments: Any) -> T | Missing:
        """MISSING where a checker must do it. Of requests that come together, only the first is tried."""
        if self._is_taken or perf_counter() < self._rests_until:
            return MISSING
        self._is_taken = True
        asyncio.get_running_loop().call_soon(self._free)
        end = perf_counter() + _MOST_SECONDS
        outer = is_late.set(lambda: perf_counter() > end)
        try:
            return function(*arguments)
        except (NotQuick, RecursionError):
            if perf_counter() > end:
                self._rests_until = perf_counter() + _REST_SECONDS
            return MISSING
        finally:
            is_late.reset(outer)

    def _free(self) -> None:
        self._is_taken = False
