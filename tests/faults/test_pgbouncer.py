"""Everything through a real PgBouncer in transaction mode, with nothing set for it on either side."""

import asyncio
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import make_url, text

from api.scenario import App, job
from databases import new_database
from faults.tools import (
    frozen,
    hold_app,
    hold_last_statement,
    send_release,
    session,
    stored_releases,
    until,
    waiting,
)
from jobcompat.registry.db.database import connect, maintenance
from poolers import pgbouncer
from servers import JOBCOMPAT, two_servers

OPTIONS = "--keep-refused", "forever", "--lock-seconds", 3


@pytest.fixture(scope="module")
def direct(postgres):
    with new_database(postgres.url) as url:
        yield url


@pytest.fixture(scope="module")
def pooler(direct):
    with pgbouncer(direct) as pooler:
        yield pooler


@pytest.fixture(scope="module")
def pooled(pooler):
    """Two servers that start at once on an empty database, so one migrates while the other waits."""
    with two_servers("--database", pooler.url, *OPTIONS) as servers:
        yield servers


def test_concurrent_clients_all_get_their_answers_and_take_turns_at_an_app(pooled, app_name):
    def visit(number):
        server = pooled[number % 2]
        return send_release(server, f"{app_name}-{number % 5}", number), server.http.get(
            "/v1/apps"
        ).status_code

    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(visit, range(60))) == [(201, 200)] * 60
    for first in range(5):
        assert stored_releases(pooled[0], f"{app_name}-{first}") == list(range(first, 60, 5))


def test_a_registry_is_exported_and_imported(postgres, pooler, pooled, app_name, start_server, tmp_path):
    App(pooled[0].http, app_name).register(job("mail"))
    with new_database(postgres.url) as empty:
        target = replace(pooler, database=make_url(empty).database).url
        for command, url in ("export", pooler.url), ("import", target):
            subprocess.run([JOBCOMPAT, command, tmp_path / "registry.gz", "--database", url], check=True)
        app = App(start_server("--database", target).http, app_name)
        app.register(job("report"))
        assert app.latest() == {"mail": 1, "report": 1}


@pytest.mark.parametrize("when", ["between statements", "within a statement"])
def test_a_frozen_server_loses_its_hold_on_an_app(direct, pooler, pooled, start_server, app_name, when):
    # It is new, so it has yet to prepare each statement. Its own name must not hide it from the others.
    one = start_server("--database", f"{pooler.url}?application_name=mine", *OPTIONS)
    other = pooled[1]
    assert send_release(other, app_name, 1) == 201
    with ThreadPoolExecutor() as pool, session(direct) as sql:
        if when == "between statements":
            hold_app(sql, app_name)
        else:
            hold_last_statement(sql)
        write = pool.submit(send_release, one, app_name, 2)
        until(lambda: waiting(sql))
        with frozen(one.process.pid):
            sql("ROLLBACK")
            assert send_release(other, app_name, 3) == 201
        assert write.result() == 503
    until(lambda: when == "between statements" or any("has gone silent" in s.errors for s in pooled))
    assert send_release(one, app_name, 4) == 201
    assert stored_releases(one, app_name) == [1, 3, 4]


def test_with_postgres_frozen_behind_it_the_answer_is_503(postgres, pooled):
    with frozen(postgres.pid):
        assert pooled[0].http.get("/v1/apps").status_code == 503
    until(lambda: all(server.http.get("/v1/apps").is_success for server in pooled))


def test_when_it_freezes_itself_a_write_in_hand_gets_503(direct, pooler, pooled, app_name):
    with ThreadPoolExecutor() as pool, session(direct) as sql:
        hold_last_statement(sql)
        write = pool.submit(send_release, pooled[0], app_name, 1)
        until(lambda: waiting(sql))
        with frozen(pooler.pid):
            assert write.result() == 503
    until(lambda: all(server.http.get("/v1/apps").is_success for server in pooled))


def test_a_running_server_goes_on_with_the_next_host(direct, pooler, start_server, app_name):
    with pgbouncer(direct) as first:
        url = pooler.url.replace(pooler.address, f"{first.address},{pooler.address}")
        server = start_server("--database", url, *OPTIONS)
        assert send_release(server, app_name, 1) == 201
        os.kill(first.pid, signal.SIGKILL)
        until(lambda: server.http.get("/health").is_success)
        assert send_release(server, app_name, 2) == 201


def test_long_work_that_fills_the_pool_is_not_taken_for_a_silent_postgres(direct, caplog):
    async def work(url):
        async with maintenance(url) as db, db.begin():
            deadline = time.monotonic() + 60
            await db.execute(text("SELECT 1"))
            while not caplog.messages and time.monotonic() < deadline:
                await asyncio.sleep(0.05)
            return await db.scalar(text("SELECT 'still here'"))

    with pgbouncer(direct, default_pool_size=1) as small:
        assert asyncio.run(work(small.url)) == "still here"


def test_only_a_direct_connection_keeps_its_statements_prepared(direct, pooler):
    async def prepared(url):
        async with connect(url) as engine, engine.connect() as db:
            return await db.scalar(text("SELECT count(*) FROM pg_prepared_statements"))

    assert asyncio.run(prepared(direct)) > 0
    assert asyncio.run(prepared(pooler.url)) == 0
