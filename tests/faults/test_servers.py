"""A server is killed, frozen or told to stop."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from api.scenario import job
from faults.tools import (
    STALLING,
    family,
    frozen,
    hold_app,
    hold_last_statement,
    is_gone,
    releasing,
    send_release,
    session,
    stored_releases,
    until,
    waiting,
)


def is_closed(server):
    address = httpx.URL(server.url)
    with socket.socket() as probe:
        return probe.connect_ex((address.host, address.port)) != 0


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [c for c in children if not is_gone(c) and "--multiprocessing-fork" in c.cmdline()]


def test_a_kill_among_writes_loses_none_that_was_confirmed(postgres, pair, start_server, app_name):
    server = start_server(*postgres.options, "--check-seconds", 3, PYTHONPATH=STALLING)
    apps = [f"{app_name}-{n}" for n in range(4)]
    with releasing(server, apps) as (confirmed, writers), session(postgres.url) as sql:
        hold_last_statement(sql)
        until(lambda: waiting(sql) == len(apps))
        with ThreadPoolExecutor() as pool:
            pool.submit(server.http.post, "/v1/compare", json={"previous": [], "next": [job("stall")]})
            until(lambda: "stalled" in server.errors)
            processes = family(server.process.pid)
            server.process.kill()
        assert {writer.result() for writer in writers} == {None}
    for app, numbers in confirmed.items():
        assert stored_releases(pair[0], app) == numbers
        assert send_release(pair[0], app, len(numbers) + 1) == 201
    assert len(processes) > 1, "it had a checker"
    until(lambda: all(map(is_gone, processes)))


@pytest.mark.parametrize("when", ["between statements", "within a statement"])
def test_a_frozen_server_loses_its_hold_on_an_app(postgres, pair, app_name, when):
    one, other = pair
    assert send_release(other, app_name, 1) == 201
    with ThreadPoolExecutor() as pool, session(postgres.url) as sql:
        if when == "between statements":
            hold_app(sql, app_name)
        else:
            # A new connection prepares each statement first, and Postgres then waits for the rest of it.
            sql(
                "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity "
                "WHERE application_name = 'jobcompat'"
            )
            hold_last_statement(sql)
        write = pool.submit(send_release, one, app_name, 2)
        until(lambda: waiting(sql))
        with frozen(one.process.pid):
            sql("ROLLBACK")
            assert send_release(other, app_name, 3) == 201
        assert write.result() == 503
    until(lambda: when == "between statements" or "has gone silent" in other.errors)
    assert send_release(one, app_name, 4) == 201
    assert stored_releases(one, app_name) == [1, 3, 4]


def test_sigterm_lets_the_workers_finish_the_requests_in_hand(postgres, pair, start_server, app_name):
    server = start_server(*postgres.options, "--workers", 2)
    apps = [f"{app_name}-{n}" for n in range(4)]
    assert server.http.get("/health").is_success
    with ThreadPoolExecutor() as pool, session(postgres.url) as sql:
        hold_last_statement(sql)
        writes = [pool.submit(send_release, server, app, 1) for app in apps]
        until(lambda: waiting(sql) == len(apps))
        processes = family(server.process.pid)
        server.process.terminate()
        until(lambda: is_closed(server))
    assert {write.result() for write in writes} == {201}
    assert server.process.wait(60) == 0
    assert [stored_releases(pair[0], app) for app in apps] == [[1]] * 4
    until(lambda: all(map(is_gone, processes)))


def test_a_worker_is_replaced_and_all_die_with_their_parent(start_server, tmp_path):
    server = start_server("--data", tmp_path, "--workers", 2)
    assert send_release(server, "shop", 1) == 201
    first, second = until(lambda: len(found := workers_of(server)) == 2 and found)
    processes = family(server.process.pid)
    first.kill()
    until(lambda: len(found := workers_of(server)) == 2 and first not in found)
    # Only the new one can answer, and it has the counts of the dead.
    with frozen(second.pid):
        metrics = httpx.get(f"{server.url}/metrics", timeout=60, trust_env=False).text
    assert 'jobcompat_check_seconds_count{kind="check_submitted",verdict="compatible"} 1.0' in metrics
    processes += family(server.process.pid)
    server.process.kill()
    until(lambda: all(map(is_gone, processes)))
    assert is_closed(server)


def test_a_sigterm_that_lands_in_a_finalizer_during_the_start_is_not_lost(database_url):
    program = """
import signal, weakref
from jobcompat.server import runner
from jobcompat.cli import main

def create_app(*arguments, create=runner.create_app):
    reference = weakref.ref(lambda: None, lambda _: signal.raise_signal(signal.SIGTERM))
    return create(*arguments)

runner.create_app = create_app
main()
"""
    command = [sys.executable, "-c", program, "serve", "--port", "0", "--database", database_url]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, "Exception ignored" in ended.stderr) == (0, True)
