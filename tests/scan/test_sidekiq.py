"""Sidekiq's layout, on jobs that Sidekiq and Active Job themselves enqueued."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest

from api.scenario import App
from jobcompat.frameworks.sidekiq import redis as layout
from scan.support import eventually, places, troubles, versions

APP = Path(__file__).with_name("sidekiq") / "app.rb"
WORKER = f"""
require "sidekiq/cli"
require "sidekiq/launcher"
Sidekiq::Launcher.send(:remove_const, :BEAT_PAUSE)
Sidekiq::Launcher::BEAT_PAUSE = 0.2
Sidekiq::CLI.instance.tap {{ |cli| cli.parse(["-r", "{APP}", "-c", "2", "-t", "1"]) }}.run
"""


def perform(id, *parameters, calls=()):
    """The parameters are written as in Ruby: `a`, `a=`, `a:`, or `a:=` for a keyword with a default."""
    listed = [
        {"name": each.rstrip(":="), "kind": "keyword-only" if ":" in each else "positional-only"}
        | ({"default": None} if "=" in each else {})
        for each in parameters
    ]
    schema = {"parameters": listed, "binding": "ruby", "calls": [*calls]}
    return {"name": id, "input": {"format": "call", "schema": schema}}


def message(name, *args, **more):
    return json.dumps({"class": name, "args": args, "jid": uuid.uuid4().hex, "queue": "default"} | more)


@pytest.fixture(scope="session")
def ruby():
    gems = 'gem "sidekiq"; gem "activejob"; gem "actionmailer"'
    if not shutil.which("ruby") or subprocess.run(["ruby", "-e", gems], capture_output=True).returncode:
        pytest.skip("Ruby with the gems sidekiq, activejob and actionmailer is not installed")
    return lambda url, code: subprocess.Popen(["ruby", "-e", code], env=os.environ | {"REDIS_URL": url})


@pytest.fixture
def enqueue(ruby, db):
    def enqueue(code):
        assert ruby(db.url, f'require "{APP}"\n{code}').wait(120) == 0

    return enqueue


@pytest.fixture
def push(db):
    def push(raw, queue="default", prefix=""):
        db.sadd(f"{prefix}queues", queue)
        db.lpush(f"{prefix}queue:{queue}", raw)

    return push


@pytest.fixture
def retire(server, app_name, scan):
    """Gives why version 1 of `Export`, which sends one argument, is kept, if it is."""
    app = App(server.http, app_name)
    for number in 1, 2:
        app.release(f"r{number}", [perform("Export", "a", "b=", calls=[{"args": number}])])
        app.deploy(f"r{number}")

    def retire(*more):
        registry = "--url", server.url, "--app", app_name, "--environment", "production"
        retire.found = found = scan("sidekiq", *registry, "--retire", *more)
        return " ".join(found["counts"]["gaps"]) or found["decisions"][0]["kept"]

    return retire


def test_each_job_is_read_as_its_worker_would_be_called(enqueue, scan):
    enqueue("""
        Billing::Charge.perform_async(1, "currency" => "EUR")
        Billing::Charge.set(queue: "slow").perform_in(60, 2)
        Sidekiq::DeadSet.new.kill(Sidekiq.dump_json("class" => "Export", "args" => [3], "jid" => "a"))
        Billing::Refund.perform_later(User.new, :full, Date.new(2026, 1, 2), note: { "a" => 1 })
        Billing::Refund.set(wait: 60).perform_later({ note: 1 })
        Billing::Refund.perform_later({ a: 1 }.with_indifferent_access, "b" => 2)
        UserMailer.welcome(4, locale: "de").deliver_later
        UserMailer.with(shop: 1).welcome(5).deliver_later
        ActionMailer::DeliveryJob.perform_later("UserMailer", "welcome", "deliver_now", 6)
    """)
    found = scan("sidekiq", "--against", [perform("Other")], "--show-payloads")
    calls = {
        each["job"]: sorted(([*one["payload"].values()] for one in each["examples"]), key=str)
        for each in found["troubles"]
    }
    assert calls == {
        "Billing::Charge": [[[1, {"currency": "EUR"}], {}], [[2], {}]],
        "Billing::Refund": [
            [["gid://shop/User/7", ":full", "2026-01-02"], {"note": {'"a"': 1}}],
            [[{"a": 1, '"a"': 1}], {'"b"': 2}],
            [[{"note": 1}], {}],
        ],
        "Export": [[[3], {}]],
        "UserMailer#welcome": [[[4], {"locale": "de"}], [[5], {"with": {"shop": 1}}], [[6], {}]],
    }
    waiting = {"ready": 1, "delayed": 1}
    assert [*places(found).values()] == [waiting, waiting | {"ready": 2}, {"dead": 1}, {"ready": 3}]
    assert found["counts"]["queues"] == ["default", "mailers", "slow"]


def wrapped(name, *arguments, **keywords):
    """As Sidekiq 8 has a job of Active Job."""
    last = [keywords | {"_aj_ruby2_keywords": [*keywords]}] if keywords else []
    job = {"job_class": name, "arguments": [*arguments, *last]}
    return message("Sidekiq::ActiveJob::Wrapper", job, wrapped=name, created_at=1_700_000_000_000)


@pytest.mark.parametrize(
    ("raw", "old", "new", "kind"),
    [
        (message("::Job", 1), ["a"], ["b", "c="], None),
        (message("Job", 1), ["a"], ["a", "b"], "rejected"),
        (message("Job", {"a": 1}), ["options"], ["a:"], "rejected"),
        (message("Job", 1, 2), ["a", "b"], ["b", "a"], "misread"),
        (message("Job", 1, "secret", encrypt=True), ["a", "b"], ["a", "b"], "unreadable"),
        (wrapped("Job", 1, b=2), ["a", "options="], ["a", "b:="], None),
        (wrapped("Job", 1, b=2), ["a", "b:"], ["a", "c:="], "rejected"),
        (wrapped("Job", 1, b=2), ["a", "b:"], ["a", "b="], "misread"),
        (wrapped("Job", {"b": 2, "_aj_symbol_keys": ["b"]}), ["options"], ["b:"], "rejected"),
    ],
    ids=range(9),
)
def test_a_call_is_bound_as_ruby_binds_it(push, scan, raw, old, new, kind):
    push(raw)
    calls = [{"args": 1, "kwargs": ["b"]}] if "_aj_ruby2_keywords" in raw else []
    found = scan(
        "sidekiq", "--against", [perform("Job", *old, calls=calls)], "--next", [perform("Job", *new)]
    )
    assert (troubles(found), found["exit"]) == (({(kind, "Job"): 1}, 1) if kind else ({}, 0))


@pytest.mark.parametrize(("shown", "name"), [("Report.build", "Report.build"), ("#<User:0x01>.sync", None)])
def test_a_delayed_method_cannot_be_read(push, scan, shown, name):
    push(message("Sidekiq::Extensions::DelayedClass", "---", display_class=shown))
    assert troubles(scan("sidekiq", "--against", [perform("Report.build")])) == {("unreadable", name): 1}


def test_a_class_that_changes_its_framework_cannot_run_its_jobs(push, scan):
    push(wrapped("Job"))
    new = perform("Job")
    new["input"]["schema"]["accepts"] = ["sidekiq:json"]
    assert troubles(scan("sidekiq", "--next", [new])) == {("rejected", "Job"): 1}


@pytest.mark.parametrize(("key", "verdict"), [("b", "compatible"), ("c", "incompatible")])
def test_with_no_earlier_version_a_job_still_needs_the_keys_that_are_read(push, scan, key, verdict):
    push(message("Job", {"b": 1}))
    new = perform("Job", "options")
    new["input"]["schema"]["parameters"][0]["uses"] = {"type": "object", "required": [key]}
    assert scan("sidekiq", "--next", [new])["verdict"] == verdict


def test_a_record_of_another_class_cannot_be_tried(push, scan):
    push(wrapped("Job", {"_aj_globalid": "gid://shop/User/7"}))
    old, new = ([perform("Job", "a", calls=[{"args": [{"x-stand-in": cls}]}])] for cls in ("User", "Account"))
    for (contract,) in old, new:
        contract["input"]["schema"]["traced"] = True
    assert scan("sidekiq", "--against", old, "--next", old)["verdict"] == "compatible"
    assert troubles(scan("sidekiq", "--against", old, "--next", new)) == {("unchecked", "Job"): 1}


@pytest.mark.parametrize("parameters", [["a"], ["a", "with:"]])
def test_a_contract_may_or_may_not_have_the_params_of_a_mailer(push, scan, parameters):
    options = {"params": {"shop": 1, "_aj_symbol_keys": ["shop"]}, "args": [1]}
    push(wrapped("ActionMailer::MailDeliveryJob", "UserMailer", "welcome", "deliver_now", **options))
    mailer = [perform("UserMailer#welcome", *parameters)]
    found = scan("sidekiq", "--against", mailer, "--next", mailer)
    assert (versions(found, "UserMailer#welcome"), found["verdict"]) == ({"v1": 1}, "compatible")


def test_the_jobs_of_rails_itself_are_passed_over(push, scan):
    push(wrapped("ActiveStorage::AnalyzeJob", 1)), push(wrapped("Job"))
    found = scan("sidekiq", "--next", [perform("Job")])
    assert (found["verdict"], found["counts"]["total"]) == ("compatible", 1)
    assert found["counts"]["jobs"]["Job"]["versions"]["v1.json"]["oldest"] == "2023-11-14T22:13:20Z"


@pytest.mark.parametrize("raw", [b"\xff", "[]", '{"class": 1, "args": []}', "[" * 100_000], ids=len)
def test_a_message_that_cannot_be_read_makes_the_scan_incomplete(push, scan, raw):
    push(raw)
    assert scan("sidekiq", "--against", [perform("Job")])["verdict"] == "incomplete"


def test_apps_may_share_a_database(push, scan):
    push(message("Ours")), push(message("Theirs"), prefix="blog:")
    assert [*places(scan("sidekiq", "--against", [perform("Job")]))] == ["Ours"]
    assert [*places(scan("sidekiq", "--against", [perform("Job")], "--prefix", "blog"))] == ["Theirs"]


def test_a_job_is_found_where_an_extension_keeps_it(push, db, scan):
    push(message("Job"), "unlisted"), db.delete("queues")
    db.lpush("queue:sq|host:1|default", message("Job")), db.lpush("working:queue:default:1", message("Job"))
    db.zadd("failed", {message("Job"): 1}), db.lpush("not-a-queue", "text")
    assert places(scan("sidekiq", "--against", [perform("Job")])) == {
        "Job": {"ready": 1, "reserved": 2, "dead": 1}
    }


def test_a_stored_schedule_counts_as_a_job(push, db, scan):
    push(message("Other"))
    db.hset("cron_job:default:a", mapping={"klass": "::Cron", "args": "[1]", "date_as_argument": "true"})
    db.hset("cron_job:b", mapping={"klass": "Cron", "args": '{"a": 1}', "status": "disabled"})
    db.hset("schedules", "Every", json.dumps({"every": "1h", "args": 1}))
    db.hset("schedules", "paused", json.dumps({"cron": "* * * * *", "class": "Every", "args": [1, 2]}))
    db.hset("sidekiq-scheduler:states", "paused", '{"enabled": false}')
    one, two = ([perform(id, *names) for id in ("Cron", "Every")] for names in ("a", "ab"))
    found = scan("sidekiq", "--against", one, "--against", two)
    for id in "Cron", "Every":
        assert (places(found)[id], versions(found, id)) == ({"step": 1, "dead": 1}, {"v1": 1, "v2": 1})


def test_a_running_job_keeps_its_version(ruby, push, db, retire):
    push(message("Billing::Charge", retry=True)), push(message("Export", 1))
    with ruby(db.url, WORKER) as worker:
        try:
            eventually(lambda: db.get("started") and db.zcard("retry"))
            assert retire() == "its jobs are still queued"
            assert places(retire.found) == {"Billing::Charge": {"delayed": 1}, "Export": {"reserved": 1}}
            db.set("go", 1)
            assert eventually(lambda: retire() is None)
        finally:
            worker.kill()


def test_a_process_that_has_gone_silent_may_hold_a_job(push, db, retire, monkeypatch):
    monkeypatch.setattr(layout, "PATIENCE", 0.2)
    push(message("Export", 1, 2))
    db.sadd("processes", "host:1"), db.hset("host:1", "beat", 1)
    assert "`host:1` have sent no heartbeat" in retire()
    assert retire("--workers-idle") is None


def test_a_job_that_fails_unseen_is_found_among_the_retries(push, db, retire, monkeypatch):
    push(message("Export", 1, 2))
    db.sadd("processes", "host:1"), db.hset("host:1", "beat", 1)
    waiting = {message("Export", 1, 2): 4e9 + number for number in range(300)}
    db.zadd("retry", waiting)

    def fail_and_beat(_):
        db.zadd("retry", {message("Export", 1): 5e9}), db.hincrby("host:1", "beat")

    monkeypatch.setattr(layout.time, "sleep", fail_and_beat)
    assert retire() == "its jobs are still queued"


def test_a_scan_for_another_framework_retires_no_job_in_ruby(retire, scan, server, app_name, db):
    db.sadd("rq:queues", "rq:queue:default")
    found = scan("rq", "--url", server.url, "--app", app_name, "--environment", "production", "--retire")
    assert found["decisions"][0]["kept"] == "it is sent through Sidekiq, and this is a scan for RQ"
