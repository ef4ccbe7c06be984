"""The migrations make the tables that the code declares."""

import asyncio

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from databases import execute
from jobcompat.errors import JobcompatError
from jobcompat.registry.db.database import VERSION_TABLE, connect
from jobcompat.registry.db.tables import metadata


async def differences(url):
    def compare(connection):
        options = {"version_table": VERSION_TABLE, "compare_server_default": True}
        return compare_metadata(MigrationContext.configure(connection, opts=options), metadata)

    async with connect(url) as engine, engine.connect() as connection:
        return await connection.run_sync(compare)


def test_the_migrations_match_the_tables(database_url):
    assert asyncio.run(differences(database_url)) == []
    execute(database_url, "ALTER TABLE jobs DROP COLUMN removed")
    assert [difference[0] for difference in asyncio.run(differences(database_url))] == ["add_column"]


def test_a_database_that_a_newer_jobcompat_has_used_is_refused(database_url):
    asyncio.run(differences(database_url))
    execute(database_url, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(JobcompatError, match="a newer jobcompat"):
        asyncio.run(differences(database_url))
