"""An environment may have several brokers. None of their scans replaces or outvotes another."""

import pytest

from api.scenario import App
from databases import execute
from scan.support import task

NONE = {"count": 0, "oldest": None}
QUEUED = {"mail": {"places": {"ready": 1}, "versions": {"1": NONE | {"count": 1}}, "unknown": NONE}}
UNOPENED = {"other": {"ready": 0, "unacknowledged": 1}}


def mail(number, serializers=(), **keys):
    contract = task("mail", "user", calls=[{"args": number}], queue="default", b=0) | keys
    contract["input"]["schema"] |= {"serializers": serializers, "accepts": serializers}
    return contract


def released(http, name, contract=mail, **keys):
    app = App(http, name)
    for number in 1, 2:
        app.release(f"r{number}", [contract(number, **keys)])
        app.deploy(f"r{number}")
    return app


@pytest.fixture
def app(server, app_name):
    return released(server.http, app_name)


def scan(app, broker, retire=True, environment="production", **found):
    """Gives why version 1 is kept, if it is."""
    empty = {"framework": "celery", "queues": ["default"], "gaps": [], "total": 0, "nameless": 0, "jobs": {}}
    body = {"environment": environment, "serial": app.get("senders")["serial"], "counts": empty | found}
    answer = app.call(
        "POST", "scans", 200, body | {"retire": retire} | ({"broker": broker} if broker else {})
    )
    return answer["decisions"][0]["kept"] if retire else None


def brokers(app):
    return [each["broker"] for each in app.get("scans")["items"]]


@pytest.mark.parametrize(
    ("found", "why"),
    [
        ({"jobs": QUEUED}, "in the broker `a`, its jobs are still queued"),
        ({"depths": UNOPENED}, "in the broker `a`, the queue `other` has messages"),
        ({"gaps": ["it is a replica"]}, "`a` does not show that it has drained"),
        ({"retire": False}, "`a` does not show that it has drained"),
        ({"jobs": QUEUED, "framework": "rq"}, "in the broker `a`, its jobs are still queued"),
    ],
)
def test_a_version_is_retired_once_every_broker_shows_it_drained(app, found, why):
    scan(app, "a", **found)
    assert why in scan(app, "b")
    assert (brokers(app), app.get("jobs/mail")["retired"]) == (["a", "b"], [])
    assert scan(app, "a") is None
    assert len(app.get("jobs/mail")["retired"]) == 1


def test_a_scan_from_before_a_deployment_does_not_vouch(app):
    scan(app, "a", jobs=QUEUED), scan(app, "b")
    app.deploy("r1"), app.deploy("r2")
    assert "`b` is out of date" in scan(app, "a")
    assert scan(app, "b") is None


def test_nor_does_an_old_one(database_url, start_server):
    app = released(start_server("--database", database_url).http, "shop")
    scan(app, "a", jobs=QUEUED), scan(app, "b")
    execute(database_url, "UPDATE scans SET created_at = created_at - interval '2 hours'")
    assert "`b` is out of date" in scan(app, "a")


def test_another_environment_has_no_say(app):
    scan(app, "a", retire=False, environment="staging", jobs=QUEUED)
    assert scan(app, "b") is None


def test_the_brokers_together_must_cover_the_queues_of_a_job(server, app_name):
    app = released(server.http, app_name, otherQueues=["slow"])
    assert "did not cover its queue `slow`" in scan(app, "a")
    assert scan(app, "b", queues=["slow"]) is None


def test_only_the_scans_of_a_jobs_framework_speak_for_it(server, app_name):
    app = released(server.http, app_name, serializers=["celery:json"])
    assert "sent through Celery" in scan(app, "a", framework="rq", depths=UNOPENED)
    assert scan(app, "b") is None


def test_a_job_of_two_frameworks_needs_the_scans_of_both(server, app_name):
    app = released(server.http, app_name, serializers=["celery:json", "rq:pickle"])
    assert "also sent through RQ" in scan(app, "a")
    assert scan(app, "b", framework="rq") is None


def test_bullmq_carries_only_a_call_with_one_argument(app, server):
    assert "does not carry" in scan(app, "a", framework="bullmq")

    def handler(number):
        return task("mail", "job", calls=[{"args": [{"const": number}]}], queue="default")

    assert scan(released(server.http, f"{app.name}-2", handler), "a", framework="bullmq") is None


def test_a_broker_that_is_out_of_use_can_be_forgotten(app):
    scan(app, "a", jobs=QUEUED)
    assert "--forget a" in scan(app, "b")
    for status in 200, 404:
        app.call("POST", "scans/forget", status, {"environment": "production", "broker": "a"})
    assert app.get("audit")["items"][0]["action"] == "forgot-scan"
    assert scan(app, "b") is None


def test_a_scan_with_no_name_gives_way_only_to_one_of_the_same_queues(app):
    scan(app, None, jobs=QUEUED)
    for other in {"queues": ["slow"]}, {"framework": "rq"}, {"depths": UNOPENED}:
        scan(app, "a", **other)
        assert brokers(app) == ["a", "unnamed"]
    assert (scan(app, "a"), brokers(app)) == (None, ["a"])


def test_the_pages_show_each_broker(app):
    scan(app, "old-redis", jobs=QUEUED), scan(app, "new-rabbit", depths=UNOPENED)
    for page in f"/apps/{app.name}", f"/apps/{app.name}/jobs/mail":
        html = app.http.get(page).text
        assert [word for word in ("old-redis", "new-rabbit", "counted") if word not in html] == []
