"""What an operator sees of a server: its log, its metrics and its probes."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from api.scenario import App, checked, job
from databases import execute, new_database
from faults.tools import STALLING, until
from jobcompat.cli import main
from servers import Server

TOKEN = "the-secret-token-of-the-administrator"


@pytest.fixture(scope="module")
def database(postgres_url):
    with new_database(postgres_url) as url:
        yield url


@pytest.fixture(scope="module")
def watched(database):
    options = "--database", database, "--trusted-proxies", "192.0.2.0/24, 127.0.0.1", "--check-seconds", 2
    with closing(Server(*options, JOBCOMPAT_ADMIN_TOKEN=TOKEN, PYTHONPATH=STALLING)) as server:
        server.http.headers["Authorization"] = f"Bearer {TOKEN}"
        yield server


def logged(server, answer):
    """The request's lines, once its own, which is the last, is there."""

    def lines():
        events = map(json.loads, server.errors.split("\n")[:-1])
        own = [event for event in events if event.get("requestId") == answer.headers["x-request-id"]]
        return own if own and own[-1]["message"] == "request" else None

    return until(lines)


def samples(server, name):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    found = [sample for family in families for sample in family.samples if sample.name == name]
    return {tuple(value for _, value in sorted(sample.labels.items())): sample.value for sample in found}


def test_a_request_is_a_line_with_its_id(watched):
    answer = watched.http.get("/v1/apps/none/jobs", headers={"X-Request-Id": "deploy-7"})
    (line,) = logged(watched, answer)
    assert line == {
        "time": line["time"],
        "level": "info",
        "message": "request",
        "method": "GET",
        "path": "/v1/apps/none/jobs",
        "route": "/v1/apps/{app}/jobs",
        "status": 404,
        "ms": line["ms"],
        "client": "127.0.0.1",
        "requestId": "deploy-7",
    }


@pytest.mark.parametrize("given", [b"", b"two words", b"x" * 129, b'"quoted"', b"\xe9"])
def test_an_id_that_is_not_well_formed_is_replaced(watched, given):
    answer = watched.http.get("/nowhere", headers={b"X-Request-Id": given})
    assert re.fullmatch("[0-9a-f]{32}", answer.headers["x-request-id"])


def test_only_a_trusted_proxy_says_who_the_client_is(watched, server):
    headers = {"X-Forwarded-For": "203.0.113.9, 198.51.100.7, 192.0.2.1"}
    clients = [logged(s, s.http.get("/v1/apps", headers=headers))[-1]["client"] for s in (watched, server)]
    assert clients == ["198.51.100.7", "127.0.0.1"]


def test_a_fault_is_logged_under_the_id_and_without_what_was_sent(watched, database):
    execute(database, "ALTER TABLE versions ADD CONSTRAINT broken CHECK (contract NOT LIKE '%hush%')")
    answer = watched.http.post("/v1/apps/shop/jobs/mail/versions?dryRun=false", json=job("mail", "hush"))
    checked(answer, 500)
    fault, request = logged(watched, answer)
    assert (fault["level"], request["status"]) == ("error", 500)
    assert 'constraint "broken"' in fault["error"]
    assert [secret for secret in ("hush", "dryRun", TOKEN) if secret in watched.errors] == []


def test_requests_are_counted_by_template_and_checks_by_verdict(watched, app_name):
    app = App(watched.http, app_name)
    before = samples(watched, "jobcompat_check_seconds_count")
    app.release("r1", [job("mail")])
    app.release("r2", [job("mail", "to")], 409)
    watched.http.request("PURGE", f"/{app_name}")
    requests = samples(watched, "jobcompat_request_seconds_count")
    assert requests["POST", "/v1/apps/{app}/releases", "201"] == 1
    assert requests["POST", "/v1/apps/{app}/releases", "409"] == 1
    assert requests["other", "unmatched", "404"] == 1
    after = samples(watched, "jobcompat_check_seconds_count")
    for labels in (("check_submitted", "compatible"), ("check_submitted", "incompatible")):
        assert after[labels] == before.get(labels, 0) + 1
    assert app_name not in watched.http.get("/metrics").text


def test_a_check_is_stopped_at_the_limit_and_counted(watched):
    assert samples(watched, "jobcompat_checks_stopped_total") == {(): 0}
    answer = watched.http.post("/v1/compare", json={"previous": [], "next": [job("stall")]})
    assert checked(answer, 200)["verdict"] == "unproven"
    assert samples(watched, "jobcompat_checks_stopped_total") == {(): 1}


def test_the_probes_are_open_and_the_metrics_are_not(watched):
    paths = "/health", "/health/live", "/metrics"
    assert [watched.http.get(p, headers={"Authorization": ""}).status_code for p in paths] == [200, 200, 401]


def test_a_log_that_nobody_reads_stops_nothing():
    script = """
from jobcompat.server.logs import log, logging_as_json
with logging_as_json("info"):
    for number in range(100_000):
        log("info", "a line")
"""
    unread, full = os.pipe()
    with os.fdopen(unread), os.fdopen(full, "w") as stream:
        assert subprocess.run([sys.executable, "-c", script], stderr=stream, timeout=60).returncode == 0


@pytest.mark.parametrize(
    "option", [("--trusted-proxies", "proxy.test"), ("--keep-refused", "90"), ("--workers", "0")]
)
def test_a_bad_option_is_named(option):
    result = CliRunner().invoke(main, ["serve", *option])
    assert (result.exit_code, option[0] in result.output) == (2, True)
