"""Checks that are slow, whose callers hang up, or whose processes are harmed from outside."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest

from api.scenario import App, checked, job, new_token, signed
from faults.tools import STALLING, is_gone, session, until, waiting

SLOW = {"previous": [], "next": [job("stall")]}
SLOW_RELEASE = {"release": "r1", "jobs": [job("stall")]}
FAX = {"name": "fax", "reads": [{"schema": {"type": "object"}}]}


@pytest.fixture
def server(database_url, start_server):
    options = "--database", database_url, "--check-seconds", 600, "--keep-refused", "forever"
    server = start_server(*options, PYTHONPATH=STALLING, JOBCOMPAT_ADMIN_TOKEN="secret")
    server.http.headers.update(signed("secret"))
    return server


@contextmanager
def asking(server, path, body, secret="secret"):
    """A caller that hangs up as the block ends."""
    address, content = httpx.URL(server.url), json.dumps(body)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {secret}\r\n"
    with socket.create_connection((address.host, address.port)) as caller:
        caller.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n{content}".encode())
        yield caller


def logged(server, **fields):
    """The log's lines that have these values."""
    lines = [json.loads(line) for line in server.errors.splitlines(keepends=True) if line.endswith("}\n")]
    return [line for line in lines if fields.items() <= line.items()]


def stalled(server, count):
    """The checkers that have stalled, once there are at least `count`."""
    until(lambda: len(logged(server, message="stalled")) >= count)
    return [line["pid"] for line in logged(server, message="stalled")]


def test_a_check_ends_with_its_caller(server):
    with asking(server, "/v1/compare", SLOW):
        checker = psutil.Process(stalled(server, 1)[0])
    until(lambda: is_gone(checker))
    until(lambda: logged(server, status=499))


def test_one_token_stalls_no_other_and_is_told_when_it_asks_too_much(server):
    greedy = new_token(server.http, "greedy", "deploy")
    with ExitStack() as callers:
        for _ in range(65):
            callers.enter_context(asking(server, "/v1/compare", SLOW, greedy))
        until(lambda: logged(server, status=429))
        stalled(server, 4)
        App(server.http, "shop").release("r1", [job()])
        refusal = server.http.post("/v1/compare", json=SLOW, headers=signed(greedy))
        assert "64 checks" in checked(refusal, 429)["detail"] and refusal.headers["retry-after"]
        assert len(stalled(server, 4)) == 4
    until(lambda: len(logged(server, status=499)) == 64)
    checked(server.http.post("/v1/compare", json={"previous": [], "next": []}, headers=signed(greedy)), 200)


def test_writes_that_wait_for_their_checks_hold_no_connection_and_no_app(server, database_url):
    App(server.http, "billing").release("b1", [job()])
    shop = new_token(server.http, "shop", "deploy")
    sent = SLOW_RELEASE | {"jobs": [job("stall") | {"workerApp": "billing"}]}
    with ExitStack() as callers, session(database_url) as sql:
        # More than there are connections.
        for number in range(30):
            callers.enter_context(asking(server, f"/v1/apps/shop-{number}/releases", sent, shop))
        stalled(server, 4)
        checked(server.http.get("/health"), 200)
        App(server.http, "billing").release("b2", [job(), FAX])
        here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        until(lambda: not sql(f"SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND {here}"))


def test_a_start_whose_caller_has_gone_is_not_recorded(postgres, pair, app_name):
    server, app = pair[0], App(pair[0].http, app_name)
    app.release("r1", [job()])
    start, path = {"environment": "production", "release": "r1"}, f"/v1/apps/{app_name}/deployments"
    for state, status in (("started", 499), ("finished", 201)):
        assert app.get("deployments")["items"] == []
        with session(postgres.url) as sql:
            # Its check is over by then.
            sql("LOCK audit IN EXCLUSIVE MODE")
            with asking(server, path, start | {"state": state}):
                until(lambda: waiting(sql))
            checked(server.http.get("/health"), 200)
        until(lambda status=status: logged(server, path=path, status=status))
    assert app.get("deployments")["items"] != []


def test_a_checker_that_is_killed_gives_no_verdict(server):
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.http.post, "/v1/apps/shop/releases", json=SLOW_RELEASE)
        for count in range(1, 4):
            until(lambda count=count: answer.done() or len(logged(server, message="stalled")) == count)
            if not answer.done():
                psutil.Process(stalled(server, count)[-1]).kill()
        checked(answer.result(), 503)
    assert App(server.http, "shop").get("submissions")["items"] == []


def test_a_slow_registration_holds_up_no_other_token_of_its_app(server):
    app = App(server.http, "shop")
    app.release("r0", [job()])
    with asking(server, "/v1/apps/shop/releases", SLOW_RELEASE, new_token(server.http, "slow", "deploy")):
        stalled(server, 1)
        assert server.http.post(
            "/v1/apps/shop/releases", json={"release": "r2", "jobs": [job(), FAX]}, timeout=20
        ).is_success
