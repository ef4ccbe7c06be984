"""The client, against a real registry."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from enum import StrEnum

import pytest

from jobcompat import Client, InvalidInput
from jobcompat.assets import asset
from jobcompat.client.connection import Connection
from scenarios import INT, TEXT, avro, job, obj, proto, shape

CHARGE = asset("schemas") / "examples/charge"


@pytest.fixture
def connect(server, app_name):
    clients = []
    yield lambda **more: clients.append(Client(server.url, app_name, **more)) or clients[-1]
    for client in clients:
        client.close()


def force(client, contract, label):
    findings = client.check(contract).report.jobs[0].findings
    assert client.register(contract, label, [{"key": f.key, "reason": "Meant."} for f in findings])


def test_importing_the_package_leaves_the_client_for_later():
    code = "import sys, jobcompat; print('httpx' in sys.modules, jobcompat.Client.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False Client\n"


def test_a_no_is_false_and_has_its_report(connect):
    client = connect()
    assert client.register(CHARGE / "0-start", "r1").versions == {"charge": 1}
    assert client.record_deployment("production", "r1")
    refused = client.check(str(CHARGE / "shortcut"))
    assert (bool(refused), refused.report.verdict) == (False, "incompatible")
    first, second, _ = client.plan(CHARGE / "shortcut").releases
    for label, release in (("r2", first), ("r3", second)):
        assert client.register(release.contracts, label)
        assert client.record_deployment("production", label, state="started")
        assert client.record_deployment("production", label)
    assert client.can_i_deploy("production", "r2")
    assert not client.can_i_deploy("production", "r1")
    assert not client.record_deployment("production", "r1", state="started")
    assert [pool.releases for pool in client.running()] == [["r3"], ["r3"]]


def test_a_complaint_about_a_file_has_its_line(connect, tmp_path):
    (tmp_path / "a.job.yaml").write_text("name: a\ninput:\n  schema: {minProperties: few}\n")
    for call in (connect().check, connect().plan, lambda path: connect(contracts=path)):
        with pytest.raises(InvalidInput, match=r"a\.job\.yaml:3: "):
            call(tmp_path)


def test_a_payload_must_suit_every_worker_that_counts_and_a_refresh_sees_one_go(connect):
    client = connect(ttl=0)
    client.register(CHARGE / "0-start", "r1")
    client.register(CHARGE / "1-read-both", "r2")
    new = {"customer": "c", "price": {"minor": 1, "currency": "EUR"}}
    assert client.validate("charge", {"customer": "c", "cents": 1})
    assert [objection.version for objection in client.validate("charge", new).objections] == ["1"]
    client.record_deployment("production", "r2")
    for _ in range(1000):
        if answer := client.validate("charge", new):
            break
        client.running()
    assert answer.valid


def test_threads_go_on_validating_once_the_registry_is_gone(start_server, database_url):
    server = start_server("--database", database_url)
    contracts = [
        job(each) | {"name": name}
        for name, each in {
            "json": shape(obj("n", n=INT), n="payload.n"),
            "avro": avro(n="int", intent={"n": "payload.n"}),
            "proto": proto("int32 n = 1;", n="payload.n"),
        }.items()
    ]
    with Client(server.url, "shop", contracts=contracts, ttl=0, retries=0) as client:
        client.register(contracts, "r1")
        client.prefetch()
        server.stop()
        cases = [(contract["name"], n) for contract in contracts for n in (1, "one")] * 50
        with ThreadPoolExecutor(8) as threads:
            answers = threads.map(lambda case: client.validate(case[0], {"n": case[1]}).valid, cases)
            assert list(answers) == [n == 1 for _, n in cases]


def test_a_request_that_is_under_way_outlives_the_close():
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        connection = Connection(f"http://127.0.0.1:{listener.getsockname()[1]}", None, retries=0)
        asked = thread.submit(connection.send, "GET", "health")
        with listener.accept()[0] as peer:
            peer.recv(4096)
            connection.close()
            peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n")
            peer.sendall(b"ok")
            assert asked.result().text == "ok"
    with pytest.raises(RuntimeError, match="closed"):
        connection.send("GET", "health")


@pytest.mark.parametrize(
    ("old", "new"), [(obj("a", a=TEXT), obj("b", b=TEXT)), (avro(a="string"), avro(b="string"))]
)
def test_a_producer_is_judged_by_its_own_contract(connect, old, new):
    first, second = job(old, routing="pinned"), job(new, routing="pinned", taskVersion=2)
    connect().register(first, "r1")
    force(connect(), second, "r2")
    answers = [
        connect(contracts=own).validate("job", {key: "x"}).valid for own in (first, None) for key in "ab"
    ]
    assert answers == [True, False, False, True]
    with pytest.raises(InvalidInput, match="did you mean `job`"):
        connect(contracts=first).validate("jobs", {})


@pytest.mark.parametrize(
    ("payload", "complaint"),
    [
        ({"due": [date(2026, 1, 1)]}, r"payload\.due\[0\]: a date is not a JSON value"),
        (b"{}", "payload: a bytes is not a JSON value"),
        ({1: 2}, "the key 1 is not text"),
        ({"n": float("nan")}, r"payload\.n: this is not a number"),
    ],
)
def test_a_payload_that_is_not_json_is_named(connect, payload, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        connect().validate("job", payload)


def test_an_enum_is_its_value(connect):
    client = connect()
    client.register(job(shape(obj("kind", kind={"enum": ["red"]}), kind="payload.kind + '!'")), "r1")
    assert client.validate("job", {"kind": StrEnum("Kind", "RED").RED})
