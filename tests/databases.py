"""Databases of a test's own, on a running Postgres."""

import asyncio
import uuid
from contextlib import contextmanager

import asyncpg
from sqlalchemy import make_url


@contextmanager
def new_database(postgres_url, options=""):
    name = f"jobcompat_test_{uuid.uuid4().hex}"
    execute(postgres_url, f"CREATE DATABASE {name} TEMPLATE template0 {options}")
    try:
        yield _plain(postgres_url, database=name)
    finally:
        execute(postgres_url, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


def execute(url, statement):
    _connected(url, lambda db: db.execute(statement))


def query(url, statement):
    """The first value."""
    return _connected(url, lambda db: db.fetchval(statement))


def rows_with(url, word):
    """The rows of any table that have the word, each after its table's name."""

    async def read(db):
        tables = await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return [
            f"{name}: {row}"
            for (name,) in tables
            for (row,) in await db.fetch(f"SELECT t::text FROM {name} t")
        ]

    return [row for row in _connected(url, read) if word in row]


def _connected(url, work):
    async def run():
        connection = await asyncpg.connect(_plain(url))
        try:
            return await work(connection)
        finally:
            await connection.close()

    return asyncio.run(run())


def _plain(url, **changes):
    return make_url(url).set(drivername="postgresql", **changes).render_as_string(hide_password=False)
