"""An export into an empty registry, in one transaction."""

from collections.abc import AsyncIterator
from typing import Final

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from jobcompat.errors import JobcompatError
from jobcompat.registry.db import database
from jobcompat.registry.db.fitness import check_encoding, check_room
from jobcompat.registry.db.tables import metadata
from jobcompat.registry.transfer.archive import Reader
from jobcompat.registry.transfer.catalogue import driver, quoted, rows_in, settle

_EXISTING: Final = text(
    "SELECT name FROM unnest(CAST(:names AS text[])) name WHERE to_regclass(quote_ident(name)) IS NOT NULL"
)
_TRIGGER_FUNCTIONS: Final = text("""
    SELECT DISTINCT tgfoid::regprocedure::text FROM pg_trigger
    WHERE NOT tgisinternal AND tgrelid IN (SELECT to_regclass(quote_ident(unnest(CAST(:names AS text[])))))
""")


async def import_(url: str, archive: Reader) -> dict[str, int]:
    """The rows go into the tables as they were at the file's revision, and are migrated from there."""

    async def rows() -> AsyncIterator[bytes]:
        for chunk in archive.table():
            yield chunk

    header, known = archive.header, database.revisions()
    if header.revision not in known:
        raise archive.too_new()
    counts = {}
    async with database.maintenance(url) as db, db.begin():
        await settle(db)
        await db.run_sync(database.hold_tables)
        await db.run_sync(check_encoding)
        if current := await db.run_sync(database.revision_of):
            tables = list(await db.scalars(_EXISTING, {"names": list(metadata.tables)}))
            await _hold_empty(db, tables)
            if known.index(current) < known.index(header.revision):
                await _drop(db, tables)
        else:
            await db.run_sync(check_room)
        await db.run_sync(database.upgrade, header.revision)
        await _hold_empty(db, list(header.tables))
        for name, columns in header.tables.items():
            status = await (await driver(db)).copy_to_table(name, columns=columns, source=rows())
            counts[name] = rows_in(status)
        archive.verify()
        for name, value in header.sequences.items():
            # Unlike setval, this is undone with the transaction.
            await db.exec_driver_sql(f"ALTER SEQUENCE {quoted(db, name)} RESTART WITH {value}")
        await db.exec_driver_sql(f"ANALYZE {quoted(db, *header.tables)}")
        await db.run_sync(database.upgrade, "head")
    return counts


async def _hold_empty(db: AsyncConnection, tables: list[str]) -> None:
    """A server that runs on these tables waits with its writes until the import is over."""
    await db.exec_driver_sql(f"LOCK {quoted(db, *tables)} IN EXCLUSIVE MODE")
    for name in tables:
        if (await db.exec_driver_sql(f"SELECT 1 FROM {quoted(db, name)} LIMIT 1")).first():
            cause = f"this registry is not empty (it has {name})"
            raise JobcompatError(f"{cause}: import into a new database or folder")


async def _drop(db: AsyncConnection, tables: list[str]) -> None:
    """Migrations only go forward, so empty tables that are newer than the file are made anew."""
    functions = list(await db.scalars(_TRIGGER_FUNCTIONS, {"names": tables}))
    await db.exec_driver_sql(f"DROP TABLE {quoted(db, *tables, database.VERSION_TABLE)}")
    for function in functions:
        await db.exec_driver_sql(f"DROP FUNCTION {function}")
