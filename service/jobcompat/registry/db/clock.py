"""Postgres's time. Servers' own clocks may differ, and `retention` must end at one moment for them all."""

from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import Final

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

_NOW: Final = select(func.clock_timestamp())
_FRESH_SECONDS: Final = 1


class DatabaseClock:
    """It runs on by itself between two readings, so most requests need none."""

    def __init__(self) -> None:
        self._reading = datetime.now(UTC)
        self._read_at = monotonic()
        self._is_set = False

    @property
    def is_fresh(self) -> bool:
        return self._is_set and monotonic() - self._read_at < _FRESH_SECONDS

    def now(self) -> datetime:
        return self._reading + timedelta(seconds=monotonic() - self._read_at)

    async def set_by(self, db: AsyncConnection) -> None:
        self.set_to((await db.execute(_NOW)).scalar_one())

    def set_to(self, reading: datetime) -> None:
        self._reading = reading
        self._read_at = monotonic()
        self._is_set = True
