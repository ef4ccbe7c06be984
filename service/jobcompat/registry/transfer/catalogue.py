"""What export and import both ask of Postgres. No table is named here, so a new one needs no change."""

from typing import Final

import asyncpg
from sqlalchemy.ext.asyncio import AsyncConnection

# Values are written and read alike whatever each database's defaults, and for as long as it takes.
_SETTINGS: Final = {
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
}


async def settle(db: AsyncConnection) -> None:
    for name, value in _SETTINGS.items():
        await db.exec_driver_sql(f"SET LOCAL {name} = '{value}'")


async def driver(db: AsyncConnection) -> asyncpg.Connection:
    """For COPY, within the transaction that `db` has begun."""
    return (await db.get_raw_connection()).driver_connection


def quoted(db: AsyncConnection, *names: str) -> str:
    return ", ".join(map(db.dialect.identifier_preparer.quote_identifier, names))


def rows_in(status: str) -> int:
    """From what COPY answers."""
    return int(status.removeprefix("COPY "))
