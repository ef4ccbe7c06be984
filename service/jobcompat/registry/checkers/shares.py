"""Who gets a checker next. However much one token asks, another's first check does not wait for it."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Final

from jobcompat.errors import JobcompatError

MOST_CHECKERS: Final = 8
MOST_CHECKS_OF_A_TOKEN: Final = 64
# While this many are at work, the others are kept for tokens that have none.
_SHARED_CHECKERS: Final = 4


class TooManyChecks(JobcompatError):
    def __str__(self) -> str:
        cause = f"this token has {MOST_CHECKS_OF_A_TOKEN} checks running or waiting, which is the limit"
        return f"{cause}: try again once some have ended"


class Shares:
    def __init__(self) -> None:
        self._running: Counter[str | None] = Counter()
        # The token that was served last stands last.
        self._waiting: dict[str | None, list[asyncio.Event]] = {}

    @asynccontextmanager
    async def turn(self, token: str | None) -> AsyncIterator[None]:
        """Without tokens there is nobody to be fair to, and so no limit on the wait."""
        if token and self._running[token] + len(self._waiting.get(token, ())) >= MOST_CHECKS_OF_A_TOKEN:
            raise TooManyChecks
        admitted = asyncio.Event()
        self._waiting.setdefault(token, []).append(admitted)
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            if admitted.is_set():
                self._running -= Counter([token])
            else:
                self._dequeue(token, admitted)
            self._admit()

    def _admit(self) -> None:
        while self._waiting:
            token = min(self._waiting, key=lambda token: self._running[token])
            if self._running.total() >= (_SHARED_CHECKERS if self._running[token] else MOST_CHECKERS):
                return
            first = self._waiting[token][0]
            self._dequeue(token, first)
            self._running[token] += 1
            first.set()

    def _dequeue(self, token: str | None, check: asyncio.Event) -> None:
        queue = self._waiting.pop(token)
        queue.remove(check)
        if queue:
            self._waiting[token] = queue
