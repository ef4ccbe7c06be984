"""The scan cards, from a live Redis, and that no page offers to retire what a scan has seen."""

import pytest
import redis
from dramatiq.brokers.redis import RedisBroker

from api.scenario import App
from dashboard.reading import commands, markup, migrations, run, text
from scan.support import message, task

OLD, NEW = (task("mail", "user", calls=[{"args": count}], locale=0) for count in (2, 1))


@pytest.fixture
def scan(server, redis_port):
    """Scans a broker that has just these messages."""

    def scan(app, *messages, environment="production"):
        with redis.Redis("127.0.0.1", redis_port, protocol=2) as db:
            db.flushall()
            broker = RedisBroker(client=db)
            for each in messages:
                broker.enqueue(each)
        where = f"--url {server.url} --app {app.name} --environment {environment} --broker-name main"
        result = run(
            f"jobcompat scan redis://127.0.0.1:{redis_port}/0 --framework dramatiq --watch 0 {where}"
        )
        assert result.exit_code == 0, result.output

    return scan


@pytest.fixture
def page(app):
    for label, contract in ("r1", OLD), ("r2", NEW):
        app.release(label, [contract])
        app.deploy(label)
    return f"/apps/{app.name}/jobs/mail"


def old_jobs(count):
    return [message("mail", number, 1) for number in range(count)]


def retirements(app, page):
    """The commands that retire payloads, on the task's page and on the overview."""
    holds = migrations(app)["mail"]["holds"]
    offered = [*commands(markup(app.http, page)), *(hold["wayOut"]["command"] or "" for hold in holds)]
    return [command for command in offered if "--payloads" in command]


def test_the_cards_show_what_is_in_redis(app, page, scan):
    scan(app, *old_jobs(37), message("mail", 1), message("stray"))
    card = text(app.http, page, "scans")
    assert all(part in card for part in ("broker main", "38 ready", "fit v1 37", "fit v2 1")), card
    assert "39 queued jobs of dramatiq 1 unknown" in text(app.http, f"/apps/{app.name}", "scans")
    unknown = app.http.get("/v1/overview").json()["totals"]["unknown"]
    scan(app, message("stray"), message("stray"))
    assert app.http.get("/v1/overview").json()["totals"]["unknown"] == unknown + 1
    assert "found no queued job of this task" in text(app.http, page, "scans")


def test_what_a_scan_saw_is_not_offered_for_retiring(app, page, scan):
    refusal = app.release("r3", [task("mail", "user", calls=[{"args": 1}])], 409)
    assert len(retirements(app, page)) == 3
    scan(app, *old_jobs(37))
    assert retirements(app, page) == []
    assert "found 37 queued jobs that version 1 could have sent" in migrations(app)["mail"]["holds"][0]["why"]
    assert "jobcompat retire" not in text(app.http, refusal["page"])
    scan(app, message("mail", 1, 2, 3, 4))
    assert retirements(app, page) == []
    scan(app, message("mail", 1))
    scan(app, *old_jobs(1), environment="staging")
    assert len(retirements(app, page)) == 3


def test_nor_is_what_the_workers_app_saw_of_a_senders_jobs(app, page, scan):
    sender = App(app.http, f"{app.name}-shop")
    sender.register(OLD | {"workerApp": app.name})
    own = f"/apps/{sender.name}/jobs/mail"
    assert commands(markup(app.http, own, "timeline"))
    scan(app, *old_jobs(2))
    assert retirements(app, page) == commands(markup(app.http, own, "timeline")) == []


def test_old_jobs_that_outlive_their_retention_hold_a_migration_up(app, page, scan):
    app.configure(retention="0s")
    scan(app, message("mail", 1))
    assert migrations(app)["mail"]["holds"] == []
    scan(app, *old_jobs(3), *(message("mail", number) for number in range(5)))
    (hold,) = migrations(app)["mail"]["holds"]
    assert "found 3 queued jobs that version 1 could have sent. No check protects them" in hold["why"]
    assert "No check protects them" in text(app.http, page, "holds")
