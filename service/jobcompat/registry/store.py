"""The registry's hold on its database: snapshots for reading, and one write to an app at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol, TypeVar

import asyncpg
import msgspec
from sqlalchemy import Row, exc, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from jobcompat.errors import JobcompatError
from jobcompat.registry.tables import apps, audit

T = TypeVar("T")


class Unavailable(JobcompatError):
    """The database is away, or has no connection to spare."""

    def __str__(self) -> str:
        return "the database does not answer: try again shortly"


class Runner(Protocol):
    """Runs a check away from the event loop."""

    def __call__(self, function: Callable[..., T], /, *arguments: Any) -> Awaitable[T]: ...


@dataclass(frozen=True)
class Transaction:
    db: AsyncConnection
    now: datetime
    by: str | None = None

    @property
    def stamp(self) -> dict[str, Any]:
        return {"created_at": self.now, "created_by": self.by}

    async def audit(self, action: str, app: str | None, *details: Mapping[str, Any]) -> None:
        """An entry for each of `details`, which stands or falls with the write itself."""
        texts = (msgspec.json.encode(detail).decode() for detail in details)
        await self.db.execute(
            insert(audit), [{"action": action, "app": app, "detail": text, **self.stamp} for text in texts]
        )

    async def advance(self, app: str) -> Row[Any]:
        """The app's id and its next serial. An app comes to be with its first."""
        first = insert(apps).values(name=app, serial=1, **self.stamp)
        upsert = first.on_conflict_do_update(index_elements=[apps.c.name], set_={"serial": apps.c.serial + 1})
        return (await self.db.execute(upsert.returning(apps.c.id, apps.c.serial))).one()


@dataclass(frozen=True)
class Store:
    engine: AsyncEngine
    run: Runner = asyncio.to_thread
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)

    @asynccontextmanager
    async def read(self, by: str | None = None) -> AsyncIterator[Transaction]:
        """All that is read within comes from one moment."""
        async with self._connection() as db:
            await db.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            yield Transaction(db, self.clock(), by)

    @asynccontextmanager
    async def write(self, names: Iterable[str], by: str | None) -> AsyncIterator[Transaction]:
        """Holds the apps `names` from the first read to the commit, so no check goes stale.

        A producer also takes the apps of its workers. Every writer takes them in one order.
        """
        async with self._connection() as db:
            await db.execution_options(isolation_level="READ COMMITTED")
            async with db.begin():
                for name in sorted(set(names)):
                    await db.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))
                yield Transaction(db, self.clock(), by)

    async def ping(self) -> None:
        async with self._connection() as db:
            await db.execute(select(1))

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[AsyncConnection]:
        async with AsyncExitStack() as stack:
            try:
                db = await stack.enter_async_context(self.engine.connect())
            except (OSError, exc.SQLAlchemyError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
                raise Unavailable from error
            try:
                yield db
            except exc.DBAPIError as error:
                if error.connection_invalidated:
                    raise Unavailable from error
                raise
