"""Refused submissions go once they are old."""

import asyncio
from datetime import timedelta

from sqlalchemy import text

from api.scenario import App, job
from databases import execute
from faults.tools import until
from jobcompat.registry.db.database import connect, migrate
from jobcompat.registry.db.store import Store
from jobcompat.registry.upkeep import prune


def submit(url, verdict, days_ago, count=1):
    execute(
        url,
        "INSERT INTO submissions (app, release, verdict, contracts, report, created_at) "
        f"SELECT 'shop', '{verdict} {days_ago}', '{verdict}', '[]', '{{}}', now() - interval '{days_ago}d' "
        f"FROM generate_series(1, {count})",
    )


def test_a_server_keeps_refusals_for_90_days_and_what_it_accepted_for_ever(database_url, start_server):
    asyncio.run(migrate(database_url))
    for verdict in ("compatible", "incompatible", "unproven"):
        submit(database_url, verdict, 89)
        submit(database_url, verdict, 91)
    server = start_server("--database", database_url)
    app = App(server.http, "shop")
    app.release("new", [job()])
    until(lambda: "Pruned 2 refused" in server.errors)
    kept = {entry["release"] for entry in app.get("submissions")["items"]}
    assert kept == {"new", "compatible 91", "compatible 89", "incompatible 89", "unproven 89"}


def test_several_servers_share_the_work_and_none_waits_for_another(database_url):
    async def scenario():
        async with connect(database_url) as engine, engine.connect() as stuck:
            await stuck.execute(text("DELETE FROM submissions WHERE id = 1"))
            return await asyncio.gather(*(prune(Store(engine), timedelta(days=1)) for _ in range(3)))

    asyncio.run(migrate(database_url))
    submit(database_url, "incompatible", 2, count=2001)
    assert sum(asyncio.run(scenario())) == 2000
