"""Everything in a registry, as of one moment, while its servers go on writing."""

from typing import Final

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from jobcompat.errors import JobcompatError
from jobcompat.registry.db.database import maintenance, revision_of, revisions
from jobcompat.registry.db.tables import metadata
from jobcompat.registry.transfer.archive import Header, Writer
from jobcompat.registry.transfer.catalogue import driver, quoted, rows_in, settle

_SEQUENCES: Final = text("""
    SELECT relname FROM pg_class JOIN pg_depend ON objid = oid AND classid = 'pg_class'::regclass
    WHERE relkind = 'S' AND refobjid IN (SELECT to_regclass(quote_ident(unnest(CAST(:names AS text[])))))
    ORDER BY relname
""")


async def export(url: str, archive: Writer) -> dict[str, int]:
    """Changes nothing in the database. Gives the number of rows of each table."""

    async def write(data: bytes) -> None:
        archive.write(data)

    tables = {str(t.name): [str(c.name) for c in t.c if not c.computed] for t in metadata.sorted_tables}
    counts = {}
    async with maintenance(url) as db:
        async with db.begin():
            await _revision(db)
        await db.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        async with db.begin():
            await settle(db)
            # Before the first query, which fixes the snapshot: no migration comes between the two.
            await db.exec_driver_sql(f"LOCK {quoted(db, *tables)} IN ACCESS SHARE MODE")
            revision = await _revision(db)
            names = await db.scalars(_SEQUENCES, {"names": list(tables)})
            # Sequences stand outside of snapshots. Read afterwards, they are past every id in this one.
            sequences = {name: await _next_value(db, name) for name in names}
            archive.begin(Header(revision, tables, sequences))
            for name, columns in tables.items():
                status = await (await driver(db)).copy_from_table(name, columns=columns, output=write)
                archive.end_table()
                counts[name] = rows_in(status)
    return counts


async def _revision(db: AsyncConnection) -> str:
    revision = await db.run_sync(revision_of)
    if revision is None:
        raise JobcompatError("this database holds no registry")
    if revision != revisions()[0]:
        cause = f"an older jobcompat has used this database (its revision is {revision})"
        way_out = "export with that one, or start this one's server first, which migrates it"
        raise JobcompatError(f"{cause}: {way_out}")
    return revision


async def _next_value(db: AsyncConnection, sequence: str) -> int:
    query = f"SELECT last_value + is_called::int FROM {quoted(db, sequence)}"
    value: int = (await db.exec_driver_sql(query)).scalar_one()
    return value
