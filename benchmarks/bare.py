"""Bare Litestar routes on the registry's stack, the yardstick for `server.py`: bare.py DATABASE PORT."""

import sys

import uvicorn
from litestar import Litestar, get
from sqlalchemy import bindparam, make_url, select
from sqlalchemy.ext.asyncio import create_async_engine

from jobcompat.registry.db.tables import apps

engine = create_async_engine(make_url(sys.argv[1]).set(drivername="postgresql+asyncpg"))
ONE_ROW = select(apps.c.serial).where(apps.c.name == bindparam("name"))


@get("/memory/{id:int}")
async def memory(id: int) -> dict[str, str]:
    return {"schema": '"long"'}


@get("/row/{name:str}")
async def row(name: str) -> dict[str, int | None]:
    async with engine.connect() as db:
        return {"serial": await db.scalar(ONE_ROW, {"name": name})}


uvicorn.run(
    Litestar([memory, row], logging_config=None), port=int(sys.argv[2]), log_config=None, access_log=False
)
