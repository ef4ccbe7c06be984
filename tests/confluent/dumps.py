"""All that a database holds, as text."""

import asyncio

import asyncpg


def rows_with(url, word):
    """The rows of any table that have the word, each after its table's name."""

    async def read():
        db = await asyncpg.connect(url)
        try:
            tables = await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
            return [
                f"{name}: {row}"
                for (name,) in tables
                for (row,) in await db.fetch(f"SELECT t::text FROM {name} t")
            ]
        finally:
            await db.close()

    return [row for row in asyncio.run(read()) if word in row]
