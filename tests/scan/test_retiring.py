"""`scan --retire` against a real registry."""

import json

import pytest

from api.scenario import App
from jobcompat.client import Client
from scan.support import PASSWORD, message, task


def mail(number, queue=None):
    """Every version reads them all, and each sends a call of its own."""
    return task("mail", "user", calls=[{"args": number}], queue=queue, b=0, c=0, d=0)


@pytest.fixture
def app(server, app_name):
    return App(server.http, app_name)


@pytest.fixture
def released(app, broker):
    """Four versions, of which those in `deployed` have run one after the other. A job of the last waits."""

    def released(*deployed, queue=None):
        for number in range(1, 5):
            app.release(f"r{number}", [mail(number, queue), task("other", "a")])
        for number in deployed:
            app.deploy(f"r{number}")
        broker.enqueue(message("mail", 1, 1, 1, 1))

    return released


@pytest.fixture
def registry(server, app):
    return "--url", server.url, "--app", app.name, "--environment", "production"


@pytest.fixture
def retire(scan, registry, app):
    """Gives the versions that the registry then has as retired. `why` has the reasons for the others."""

    def retire(*more):
        found = scan("dramatiq", *registry, "--retire", *more)
        retire.why = {each["version"]: each["kept"] for each in found["decisions"]}
        stored = [each["version"] for each in app.get("jobs/mail")["retired"]]
        assert {version for version, kept in retire.why.items() if not kept} <= set(stored)
        return stored

    return retire


def test_a_version_that_is_heard_or_may_be_parked_is_kept(released, retire, app):
    released(1, 2, 3, 4)
    app.report("r4", parked=1, parkedJobs={"mail": "2026-12-30T10:00:00+00:00"})
    assert retire() == []
    assert "parked jobs" in retire.why[1]
    app.report("r2", parked=0)
    assert retire() == [1]
    assert "were heard" in retire.why[2]


def test_drained_versions_are_retired_in_that_environment(released, retire, broker, app):
    released(1, 2, 3, 4)
    broker.enqueue(message("mail", 1, 1), delay=60_000)
    assert retire() == [1, 3]
    assert retire.why == {1: None, 2: "its jobs are still queued", 3: None}
    first = app.get("jobs/mail")["retired"][0]
    assert (first["role"], first["environment"]) == ("payloads", "production")
    assert first["reason"].startswith("A scan of the dramatiq queues")
    assert retire() == [1, 3]


def test_never_the_latest_version(released, retire, broker):
    released(4)
    broker.flush("default")
    assert retire("--queue", "default") == [1, 2, 3]


def test_never_one_that_runs_or_may_be_on_its_way(released, retire):
    released(1, 2)
    assert retire("--producers-gone") == [1]
    assert "their producers run" in retire.why[2]
    assert "on its way" in retire.why[3]


def test_with_no_record_someone_must_vouch_that_the_producers_are_gone(released, retire):
    released()
    assert retire() == []
    assert retire("--producers-gone") == [1, 2, 3]


def test_a_job_that_fits_no_version_keeps_them_all(released, retire, broker):
    released(4)
    broker.enqueue(message("mail", "ann"))
    assert retire() == []


def test_so_does_one_that_cannot_be_read(released, retire, db):
    released(4)
    db.hset("dramatiq:default.XQ.msgs", "a", '{"actor_name": "mail"}')
    assert retire() == []


def test_a_later_step_in_another_queue_keeps_its_version(released, retire, broker):
    released(4)
    step = message("mail", 1, options={"pipe_ignore": True})
    broker.enqueue(message("stranger", queue="theirs", options={"pipe_target": step.asdict()}))
    assert retire("--queue", "default") == [2, 3]


def test_an_incomplete_scan_retires_nothing(released, retire, db):
    released(4)
    assert retire("--prefix", "mistyped") == []
    db.hset("dramatiq:default.msgs", "a", b"\x80")
    assert retire() == []
    assert retire.why[1] == "the scan is incomplete"


def test_nor_does_one_that_did_not_cover_the_jobs_queue(released, retire):
    released(4, queue="mail")
    assert retire() == retire("--queue", "default") == []
    assert "did not cover its queue `mail`" in retire.why[1]
    assert retire("--queue", "mail") == [1, 2, 3]


def test_nor_one_during_which_old_producers_came_and_went(released, retire, app, monkeypatch):
    released(4)
    record = Client.record_scan

    def late(client, scan):
        app.deploy("r1"), app.deploy("r4")
        return record(client, scan)

    monkeypatch.setattr(Client, "record_scan", late)
    assert retire() == []


def test_the_registry_keeps_the_latest_counts_and_nothing_else(released, scan, registry, app, broker):
    released(4)
    scan("dramatiq", *registry)
    scan("dramatiq", *registry[:-1], "staging")
    broker.enqueue(message("mail", "ann@example.com").copy(message_id="a-message"))
    found = scan("dramatiq", *registry, "--show-payloads")
    production, staging = app.get("scans")["items"]
    assert (production["counts"], staging["counts"]["total"]) == (found["counts"], 1)
    assert [word for word in ("ann@", "a-message", PASSWORD, "127.0") if word in json.dumps(production)] == []
    assert app.get("jobs/mail")["retired"] == []


def test_a_scan_of_an_unknown_framework_is_refused(server):
    counts = {"framework": "cron", "queues": [], "gaps": [], "total": 0, "nameless": 0, "jobs": {}}
    answer = server.http.post("/v1/apps/a/scans", json={"environment": "a", "serial": 1, "counts": counts})
    assert (answer.status_code, "is not one of bullmq, celery" in answer.text) == (422, True)


def test_the_text(released, scan_text, registry, broker, snapshot):
    released(1, 2, 3)
    broker.flush("default")
    broker.enqueue(message("mail", 1, 1).copy(message_timestamp=1_700_000_000_000))
    assert scan_text("dramatiq", *registry, "--retire").output == snapshot


def test_each_database_is_a_broker_of_its_own(released, retire, run, registry, db, app):
    released(4)
    elsewhere = run("scan", db.read_only[:-1] + "1", "--framework", "dramatiq", *registry, "--format", "json")
    assert retire() == []
    assert len(app.get("scans")["items"]) == 2
    name = json.loads(elsewhere.stdout)["broker"]
    assert f"--forget {name}" in retire.why[1]
    assert run("scan", *registry, "--forget", name).output == f"Forgot the scan of {name}, in production.\n"
    assert retire() == [1, 2, 3]
