"""Connecting to Postgres, and bringing its tables up to date."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, event, func, make_url, select
from sqlalchemy.engine import AdaptedConnection
from sqlalchemy.exc import ArgumentError, DBAPIError, DisconnectionError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from jobcompat.assets import asset
from jobcompat.errors import JobcompatError

OLDEST_POSTGRES = 15
VERSION_TABLE = "jobcompat_revision"
_CONNECT_SECONDS = 5
_PING_SECONDS = 2


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[AsyncEngine]:
    """An engine on a migrated database. `url` is as libpq takes it, with `sslmode` and the like."""
    address = _parsed(url)
    dsn = address.render_as_string(hide_password=False)
    engine = create_async_engine(
        "postgresql+asyncpg://",
        async_creator=lambda: asyncpg.connect(dsn, timeout=_CONNECT_SECONDS),
        pool_size=10,
    )
    event.listen(engine.sync_engine, "checkout", _ping)
    try:
        try:
            async with engine.begin() as connection:
                await connection.run_sync(_migrate)
        except (OSError, ValueError, DBAPIError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            cause = getattr(error, "orig", error)
            shown = address.set(query={}).render_as_string()
            raise JobcompatError(
                f"cannot use the database at {shown}: {str(cause) or 'it does not answer'}"
            ) from None
        yield engine
    finally:
        await engine.dispose()


def _ping(connection: AdaptedConnection, *_: object) -> None:
    """The pool's own ping has no time limit, so it hangs where the database has gone without a word."""
    try:
        connection.run_async(lambda driver: driver.execute("SELECT 1", timeout=_PING_SECONDS))
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
        connection.driver_connection.terminate()
        raise DisconnectionError from error


def _parsed(url: str) -> URL:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = None
    if address is None or address.get_backend_name() not in ("postgres", "postgresql"):
        raise JobcompatError("the database URL must look like postgresql://user:password@host:5432/name")
    return address.set(drivername="postgresql")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(asset("migrations")).replace("%", "%%"))
    return config


def _migrate(connection: Connection) -> None:
    version = connection.dialect.server_version_info or (0,)
    if version < (OLDEST_POSTGRES,):
        raise JobcompatError(f"jobcompat needs Postgres {OLDEST_POSTGRES} or newer, and this is {version[0]}")
    # Servers that start together take turns. The two-number form keeps this lock apart from the apps'.
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("jobcompat"), 0)))
    config = alembic_config(connection)
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    current = MigrationContext.configure(
        connection, opts={"version_table": VERSION_TABLE}
    ).get_current_revision()
    if current and current not in known:
        raise JobcompatError(
            f"a newer jobcompat has used this database (its revision is {current}): upgrade this one"
        )
    command.upgrade(config, "head")
