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
    async def run():
        connection = await asyncpg.connect(_plain(url))
        try:
            await connection.execute(statement)
        finally:
            await connection.close()

    asyncio.run(run())


def _plain(url, **changes):
    return make_url(url).set(drivername="postgresql", **changes).render_as_string(hide_password=False)
