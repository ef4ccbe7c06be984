"""Taking workers' reports."""

import asyncio

import pytest
from sqlalchemy import update

from api.scenario import App, job
from jobcompat.registry.db.database import connect
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import jobs

THEN = "2026-12-30T10:00:00+00:00"


@pytest.fixture
def app(app):
    app.release("r1", [job()])
    return app


def test_a_report_is_shown_and_is_no_write_to_the_app(app):
    before = app.get("senders")["serial"], app.get("audit")
    for worker, put_back in ("host:1", 5), ("host:1", 12), ("host:2", 1):
        app.report("r1", worker=worker, putBack=put_back, parked=3, parkedJobs={"mail": THEN})
    app.report("r1", worker="host:3", putBack=0, parked=None, parkedJobs={})
    (pool,) = app.get("worker-reports")["items"]
    (heard,) = pool["releases"]
    assert (pool["parked"], pool["parkedJobs"], pool["recorded"]) == (3, ["mail"], [])
    assert (heard["standing"], heard["workers"], heard["putBack"]) == ("unrecorded", 3, 13)
    assert (app.get("senders")["serial"], app.get("audit")) == before


def test_an_unknown_app_is_not_made(server, app_name):
    App(server.http, app_name).report("r1", 404)
    App(server.http, app_name).get("worker-reports", 404)


@pytest.mark.parametrize(
    "fault",
    [
        {"putBack": -1},
        {"worker": ""},
        {"parkedJobs": {"mail": "2026-12-30T10:00:00"}},
        {"parkedJobs": {f"job{n}": THEN for n in range(101)}},
        {"pool": "🦉" * 255, "worker": "🦉" * 255},
    ],
)
def test_a_malformed_report_is_refused(app, fault):
    app.report("r1", 422, **fault)


def test_an_odd_id_or_a_wrong_clock_does_not_cost_the_report(app):
    odd = {"": THEN, "a\0b": THEN, "x" * 5000: THEN}
    clocks = {"early": "0001-01-01T00:00:00+14:00", "late": "9999-12-31T23:59:59-12:00"}
    app.report("r1", parked=5, parkedJobs=odd | clocks)
    assert app.get("worker-reports")["items"][0]["parkedJobs"] == ["early", "late"]


def test_a_report_is_taken_while_the_app_is_locked(database_url, start_server):
    app = App(start_server("--database", database_url).http, "shop")
    app.release("r1", [job()])

    async def scenario():
        async with connect(database_url) as engine, Store(engine).write(["shop"], None) as tx:
            await tx.advance("shop")
            await tx.db.execute(update(jobs).values(latest=1))
            async with asyncio.timeout(20):
                await asyncio.to_thread(app.report, "r1", parked=1, parkedJobs={"mail": THEN})

    asyncio.run(scenario())
    assert app.get("worker-reports")["items"][0]["parked"] == 1
