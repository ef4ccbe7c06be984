"""Connections that do not wait for a Postgres that has gone silent.

One that has stopped closes its sockets, and every statement fails at once. One that is frozen or cut off
says nothing, which a statement cannot tell from a wait for a lock. A heartbeat can.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Final, NamedTuple
from weakref import WeakSet

import asyncpg
from sqlalchemy import event
from sqlalchemy.engine import AdaptedConnection
from sqlalchemy.exc import DisconnectionError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.libpq.connector import Connector

logger = logging.getLogger(__name__)

DRIVER_ERRORS: Final = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)
_SILENT_SECONDS: Final = 4
# Longer than the heartbeat takes to notice, or a request would go on to wait for a new connection.
_PING_SECONDS: Final = 6
_POOL_SECONDS: Final = 10
_GLANCE_SECONDS: Final = 0.5


class Unavailable(JobcompatError):
    """The database is away, or has no connection to spare."""

    def __str__(self) -> str:
        return "the database does not answer: try again shortly"


class Glance:
    """For one statement by itself. The pool's ping and a transaction would take three more round trips."""

    def __init__(self, connections: "_Connections") -> None:
        self._connections = connections
        self._connection: asyncpg.Connection | None = None
        self._turn = asyncio.Lock()

    async def row(self, statement: str, *arguments: object) -> tuple[Any, ...] | None:
        """None also where it fails. The caller then goes through the pool, which can say why."""
        try:
            async with asyncio.timeout(_GLANCE_SECONDS), self._turn:
                if self._connection is None or self._connection.is_closed():
                    self._connection = await self._connections.open()
                try:
                    found = await self._connection.fetchrow(statement, *arguments)
                except BaseException:
                    self._connection.terminate()
                    raise
        except DRIVER_ERRORS:
            return None
        return found and tuple(found)


class Engines(NamedTuple):
    """`spare` has one connection, for a question that must not queue behind the requests."""

    main: AsyncEngine
    spare: AsyncEngine
    glance: Glance


@asynccontextmanager
async def watched_engines(
    connector: Connector, name: str, statement_seconds: float | None
) -> AsyncIterator[Engines]:
    """`name` is what `pg_stat_activity` shows."""
    connections = _Connections(connector, name, statement_seconds)
    main, spare = _engine(connections, kept=10, more=10), _engine(connections, kept=1, more=0)
    watching = asyncio.create_task(connections.watch())
    try:
        yield Engines(main, spare, Glance(connections))
    finally:
        try:
            for engine in main, spare:
                await engine.dispose()
        finally:
            watching.cancel()
            await asyncio.wait([watching])
            connections.drop()


def _engine(connections: "_Connections", kept: int, more: int) -> AsyncEngine:
    engine = create_async_engine(
        "postgresql+asyncpg://",
        async_creator=connections.open,
        pool_size=kept,
        max_overflow=more,
        pool_timeout=_POOL_SECONDS,
        hide_parameters=True,  # They are parts of requests, and errors are logged.
    )
    event.listen(engine.sync_engine, "checkout", _ping)
    return engine


class _Connections:
    def __init__(self, connector: Connector, name: str, statement_seconds: float | None) -> None:
        self._connector = connector
        self._name = name
        self._statement_seconds = statement_seconds
        self._all: WeakSet[asyncpg.Connection] = WeakSet()
        self._heart: asyncpg.Connection | None = None
        self._is_silent = False
        self._is_pooled = False

    async def open(self) -> asyncpg.Connection:
        if self._is_silent:
            raise ConnectionError("it does not answer")
        return await self._connect()

    def drop(self) -> None:
        """Whatever waits on a connection fails at once."""
        for connection in list(self._all):
            connection.terminate()

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(1)
            was_silent, self._is_silent = self._is_silent, not await self._answers()
            if self._is_silent:
                self._give_up()
                if not was_silent:
                    logger.warning("The database has been silent for %d seconds.", _SILENT_SECONDS)

    def _give_up(self) -> None:
        for connection in list(self._all):
            if connection.is_closed():
                continue
            # A pooler is just as silent while its connections are all taken. Who has one can go on.
            if not (self._is_pooled and connection.is_in_transaction()):
                connection.terminate()

    async def _answers(self) -> bool:
        if self._heart is None or self._heart.is_closed():
            # Connecting has a limit of its own for each host, and may have to pass a silent one.
            try:
                self._heart = await self._connect()
            except TimeoutError:
                self.drop()  # Behind a pooler too: a full one still lets us log in.
                return False
            except DRIVER_ERRORS:
                return True  # A refusal is an answer too: requests get theirs just as soon.
        beat = asyncio.create_task(_beat(self._heart))
        try:
            # In steps, so that a time in which this process itself stood still counts as one second.
            for _ in range(_SILENT_SECONDS):
                await asyncio.wait([beat], timeout=1)
            return beat.done()
        finally:
            beat.cancel()
            await asyncio.wait([beat])

    async def _connect(self) -> asyncpg.Connection:
        if not self._is_pooled:
            connection = await self._connect_with()
            if await _is_direct(connection):
                return connection
            connection.terminate()
            self._is_pooled = True
        # Each transaction may get another backend, so no statement can stay prepared under a name.
        return await self._connect_with(statement_cache_size=0)

    async def _connect_with(self, **options: object) -> asyncpg.Connection:
        seconds = self._statement_seconds
        connection = await self._connector.connect(self._name, command_timeout=seconds, **options)
        self._all.add(connection)
        return connection


async def _beat(heart: asyncpg.Connection) -> None:
    with suppress(*DRIVER_ERRORS):
        await heart.execute("SELECT 1")


async def _is_direct(connection: asyncpg.Connection) -> bool:
    """A pooler greets its clients with a process id of its own making."""
    try:
        # With no arguments, so that nothing is prepared.
        query = f"SELECT WHERE pg_backend_pid() = {connection.get_server_pid():d}"
        return bool(await connection.execute(query, timeout=_PING_SECONDS) == "SELECT 1")
    except BaseException:
        connection.terminate()
        raise


def _ping(connection: AdaptedConnection, *_: object) -> None:
    """The pool's own ping has no time limit, so it hangs on a connection that a firewall has forgotten."""
    try:
        connection.run_async(lambda driver: driver.execute("SELECT 1", timeout=_PING_SECONDS))
    except DRIVER_ERRORS as error:
        connection.driver_connection.terminate()
        raise DisconnectionError from error
