"""Webhooks of a real server, checked by the Standard Webhooks library."""

import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from standardwebhooks import Webhook

from api.scenario import App, job, waive
from registry.certificates import Certificate
from scan.support import eventually


@pytest.fixture
def server(database_url, start_server):
    return start_server("--database", database_url, "--webhook-networks", "127.0.0.1")


@pytest.fixture
def app(server):
    app = App(server.http, "shop")
    app.release("r1", [job()])
    return app


def test_a_team_hears_of_a_refusal_an_acknowledgement_and_a_no(server, app, receive):
    def webhook(*arguments):
        command = [
            sys.executable,
            "-m",
            "jobcompat",
            "webhook",
            *arguments,
            "--url",
            server.url,
            "--app",
            "shop",
        ]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    receiver, picky, slow = receive(), receive(), receive()
    slow.gate.clear()
    app.call("POST", "webhooks", 201, {"url": slow.url})
    app.call("POST", "webhooks", 201, {"url": picky.url, "events": ["finding.acknowledged"]})
    secret = webhook("add", receiver.url).strip()
    breaking = [job("mail", "to")]
    app.release("r2", breaking, 409, dryRun=True)
    for _ in range(2):
        refusal = app.release("r2", breaking, 409)
    app.release("r2", breaking, acknowledge=waive(refusal, "<!channel> @here [see](x)"))
    app.deploy("r2")
    stopping = {"environment": "production", "role": "worker", "state": "stopped"}
    for _ in range(2):
        app.get("can-i-deploy", 409, **stopping)
    webhook("test", "3")
    eventually(lambda: receiver.events("webhook.test") and picky.requests)

    told = [Webhook(secret).verify(body, headers) for headers, body in receiver.requests]
    assert [each["type"] for each in told] == [
        *["registration.refused", "finding.acknowledged", "deployment.refused", "webhook.test"]
    ]
    assert told[0]["text"].startswith("shop: the release `r2` was refused.\n• PAYLOAD_REJECTED `mail`: ")
    assert server.http.get(told[0]["text"].splitlines()[-1]).status_code == 200
    assert not any(markup in told[1]["text"] for markup in ("<!channel>", "@here", "]("))
    assert (len(picky.requests), len(slow.requests)) == (1, 1)

    listed = webhook("list")
    assert "answered 204" in listed
    webhook("remove", "3")
    assert [each["id"] for each in app.get("webhooks")["items"]] == [1, 2]
    for shown in listed, str(app.get("audit")), str(app.get("webhooks")):
        assert "password" not in shown and secret not in shown


def test_a_start_that_is_refused_is_told(app, receive):
    receiver = receive()
    app.call("POST", "webhooks", 201, {"url": receiver.url})
    app.deploy("r1", 409, state="started", role="producer")
    (event,) = eventually(receiver.events)
    assert event["text"].startswith(
        "shop: `r1` may not start in production, pool default.\n• NO_WORKER_READY"
    )


def test_workers_that_report_through_two_servers_at_once_are_told_of_once(
    database_url, start_server, app, receive
):
    receiver = receive()
    app.call("POST", "webhooks", 201, {"url": receiver.url})
    servers = app.http, start_server("--database", database_url, "--webhook-networks", "127.0.0.1").http

    def report(worker):
        said = {"environment": "production", "release": "r0", "worker": str(worker), "parked": 1}
        return servers[worker % 2].post("/v1/apps/shop/worker-reports", json=said).status_code

    with ThreadPoolExecutor(16) as threads:
        assert set(threads.map(report, range(64))) == {204}
    eventually(lambda: not app.get("webhooks")["items"][0]["waiting"])
    assert sorted(event["type"] for event in receiver.events()) == ["jobs.parked", "workers.differ"]


def test_a_certificate_is_held_to_the_name_and_not_the_address(database_url, start_server, receive, tmp_path):
    authority = Certificate("authority")
    (trusted := tmp_path / "authority.pem").write_bytes(authority.pem)
    options = "--database", database_url, "--webhook-networks", "127.0.0.1"
    app = App(start_server(*options, SSL_CERT_FILE=str(trusted)).http, "shop")
    app.release("r1", [job()])
    for id, name in enumerate(["localhost", "another"], 1):
        own, tls = Certificate(name, authority), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (file := tmp_path / name).write_bytes(own.pem + own.key_pem())
        tls.load_cert_chain(file)
        app.call("POST", "webhooks", 201, {"url": f"https://localhost:{receive(tls=tls).server_port}"})
        app.call("POST", f"webhooks/{id}/test", 202)

    def outcomes():
        return [each["lastOutcome"] for each in app.get("webhooks")["items"]]

    eventually(lambda: all(outcomes()))
    assert outcomes() == ["answered 204", "its certificate is not trusted"]


def test_bad_requests_are_refused(server, app, receive):
    url = receive().url
    App(server.http, "typo").call("POST", "webhooks", 404, {"url": url})
    for body in (
        {"url": "hooks"},
        {"url": url, "events": ["refusal"]},
        {"url": url, "dashboard": "javascript:x"},
    ):
        app.call("POST", "webhooks", 422, body)
    for status in [201] * 10 + [409]:
        app.call("POST", "webhooks", status, {"url": url})
    other = App(server.http, "other")
    other.release("r1", [job()])
    other.call("DELETE", "webhooks/1", 404)
