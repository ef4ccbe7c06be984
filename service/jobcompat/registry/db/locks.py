"""One write to an app at a time, among all servers, and none for ever."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Final
from weakref import WeakValueDictionary

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from jobcompat.registry.db.connections import Unavailable
from jobcompat.registry.db.database import SERVER_NAME

WAIT_SECONDS: Final = 100
LEASE_SECONDS: Final = 30

# All of it ends with the transaction, as it must behind a pooler. _EVICT goes by the name, which the URL or
# a pooler may have changed.
_LOCK: Final = text("""
    SELECT set_config('application_name', :server, true),
           set_config('idle_in_transaction_session_timeout', :lease, true),
           set_config('lock_timeout', :wait, true),
           pg_advisory_xact_lock(hashtextextended(:name, 0))
""")
_EVICT: Final = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND application_name = :name
      AND xact_start IS NOT NULL AND wait_event_type = 'Client'
      AND state_change < now() - make_interval(secs => :lease)
      AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted)
""")


class Busy(Unavailable):
    def __str__(self) -> str:
        return "other writes to this app have kept this one waiting, and nothing is stored: try again shortly"


class Turns:
    """Where a server's writers queue before they take a connection, so that an app's crowd uses only one."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, names: Sequence[str], seconds: float) -> AsyncIterator[None]:
        """Raises Busy where the turn does not come in time."""
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(seconds):
                    for name in names:
                        await stack.enter_async_context(self._locks.setdefault(name, asyncio.Lock()))
            except TimeoutError:
                raise Busy from None
            yield


async def lock(db: AsyncConnection, names: Sequence[str], wait: float, lease: float) -> None:
    """Postgres ends the transaction, and so the locks, where it hears nothing for `lease` seconds."""
    limits = {"wait": f"{wait}s", "lease": f"{lease}s"}
    for name in names:
        await db.execute(_LOCK, {"name": name, "server": SERVER_NAME, **limits})


async def evict_frozen(db: AsyncConnection, lease: float) -> int:
    """Postgres's own limit misses a server that froze within a statement. Gives how many there were."""
    return len((await db.execute(_EVICT, {"name": SERVER_NAME, "lease": lease})).all())
