"""Connecting to Postgres, and bringing its tables up to date."""

import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Final

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from jobcompat.assets import asset
from jobcompat.errors import JobcompatError
from jobcompat.registry.db.connections import DRIVER_ERRORS, Engines, watched_engines
from jobcompat.registry.db.fitness import check_encoding, check_room, encoding_fault
from jobcompat.registry.db.libpq.connector import Connector

logger = logging.getLogger(__name__)

OLDEST_POSTGRES: Final = 15
VERSION_TABLE: Final = "jobcompat_revision"
SERVER_NAME: Final = "jobcompat"
# For a connection that hangs while the heartbeat's does not.
STATEMENT_SECONDS: Final = 120


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[AsyncEngine]:
    """An engine on a migrated database. `url` is as libpq takes it, with `sslmode` and the like."""
    await migrate(url)
    async with serving_engines(url) as engines:
        yield engines.main


def serving_engines(url: str) -> AbstractAsyncContextManager[Engines]:
    """They connect only when they are used, so they can be had while the database is away."""
    connector = Connector(url)
    return watched_engines(connector, connector.application_name or SERVER_NAME, STATEMENT_SECONDS)


async def migrate(url: str) -> None:
    async with maintenance(url) as db, db.begin():
        await db.run_sync(hold_tables)
        if not await db.run_sync(revision_of):
            await db.run_sync(check_encoding)
            await db.run_sync(check_room)
        elif fault := await db.run_sync(encoding_fault):
            # A registry that is there already stays in service.
            logger.warning("Move this registry with `jobcompat export` and `import`: %s.", fault)
        await db.run_sync(upgrade, "head")


@asynccontextmanager
async def maintenance(url: str) -> AsyncIterator[AsyncConnection]:
    """A connection for work that may take long. A failure of the database becomes one line for the user."""
    connector = Connector(url)
    if connector.caveat:
        logger.warning(connector.caveat)
    name = f"{connector.application_name or SERVER_NAME} maintenance"
    try:
        async with watched_engines(connector, name, None) as engines, engines.main.connect() as db:
            version = int((db.dialect.server_version_info or (0,))[0])
            if version < OLDEST_POSTGRES:
                cause = f"jobcompat needs Postgres {OLDEST_POSTGRES} or newer, and this is {version}"
                raise JobcompatError(cause)
            # Whatever the database's default: who has waited for a lock must see what was done meanwhile.
            yield await db.execution_options(isolation_level="READ COMMITTED")
    except (ValueError, DBAPIError, *DRIVER_ERRORS) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0] or "it does not answer"
        raise JobcompatError(f"cannot use the database at {connector}: {cause}") from None


def hold_tables(connection: Connection) -> None:
    """Until the transaction ends, nobody else migrates: servers that start together take turns."""
    # The two-number form keeps this lock apart from the apps'.
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("jobcompat"), 0)))


def revisions() -> list[str]:
    """Those that this jobcompat knows, the newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def revision_of(connection: Connection) -> str | None:
    """None for a database that no jobcompat has used. Raises for one that a newer one has."""
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    current = context.get_current_revision()
    if current and current not in revisions():
        cause = f"a newer jobcompat has used this database (its revision is {current})"
        raise JobcompatError(f"{cause}: upgrade this one")
    return current


def upgrade(connection: Connection, revision: str) -> None:
    revision_of(connection)
    command.upgrade(_config(connection), revision)


def _config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(asset("migrations")).replace("%", "%%"))
    return config
