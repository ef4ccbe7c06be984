"""`scan --retire` while a job is in a real worker, or in RedBeat's schedule."""

import datetime
import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import dramatiq
import pytest
from redbeat import RedBeatSchedulerEntry

from jobcompat.frameworks.celery import workers
from jobcompat.frameworks.celery.redis import Layout
from scan.proxy import Proxy
from scan.support import TEXT, eventually, places, task

TASKS = """
import json, os, redis
from celery import Celery, signals

app = Celery(broker=os.environ["BROKER"])
app.conf.update(json.loads(os.environ["SETTINGS"]))
signs = redis.Redis.from_url(os.environ["SIGNS"], socket_timeout=None)
signals.worker_ready.connect(lambda **_: signs.set("ready", 1), weak=False)
signals.task_received.connect(lambda **_: signs.set("received", 1), weak=False)

@app.task(name="mail")
def mail(user, b=0):
    signs.set("running", 1)
    signs.blpop("finish", 120)
"""


@pytest.fixture
def retire(retirable):
    return retirable()


@pytest.fixture
def worker(db, run):
    with ExitStack() as stack:

        def start(pool="prefork", url=db.url, **settings):
            Path("tasks.py").write_text(TASKS)
            command = f"-m celery -A tasks worker --pool {pool} --concurrency 1 --without-mingle"
            variables = os.environ | {"BROKER": url, "SIGNS": db.url, "SETTINGS": json.dumps(settings)}
            process = stack.enter_context(subprocess.Popen([sys.executable, *command.split()], env=variables))
            stack.callback(process.kill)
            stack.callback(db.rpush, "finish", 1)
            eventually(lambda: db.exists("ready"))
            return process

        yield start


def test_a_running_task_keeps_its_version_until_its_worker_has_stopped(worker, retire, celery, db):
    process = worker()
    celery().send_task("mail", [1])
    eventually(lambda: db.exists("running") and not db.exists("unacked"))
    assert "give --ask-workers" in retire()
    assert "may not ask" in retire("--ask-workers", url=db.read_only)
    eventually(lambda: "such as `mail`" in retire("--ask-workers", "--workers-idle"))

    process.terminate()
    eventually(lambda: not db.publish("/0.celery.pidbox", ""))
    assert "give --ask-workers" in retire()
    assert "only 0 of 1 consumers answered" in retire("--ask-workers")

    db.rpush("finish", 1)
    process.wait()
    assert retire() is None


def test_so_does_a_job_that_only_a_worker_has(worker, retire, celery, db):
    options = {"ack_emulation": False, "global_keyprefix": "shop:"}
    worker("threads", broker_transport_options=options)
    app, ask = celery(**options), ("--prefix", "shop:", "--ask-workers")
    app.send_task("mail", [1], countdown=3600)
    eventually(lambda: db.exists("received"))
    assert "give --ask-workers" in retire("--prefix", "shop:")
    assert "such as `mail`" in retire(*ask)
    assert db.keys("*jobcompat*") == []


def test_idle_workers_let_it_go_though_a_newer_job_waits_in_one(worker, retire, celery, db, monkeypatch):
    worker("solo")
    celery().send_task("mail", [1, 2], countdown=3600)
    eventually(lambda: db.exists("received"))
    read_again = Layout.read_again

    def while_a_task_comes_and_goes(layout):
        db.rpush("finish", 1)
        celery().send_task("mail", [1, 2])
        eventually(lambda: not db.exists("finish"))
        return read_again(layout)

    with monkeypatch.context() as patch:
        patch.setattr(Layout, "read_again", while_a_task_comes_and_goes)
        assert "kept starting tasks" in retire("--ask-workers")
    assert retire("--ask-workers") is None


def test_a_worker_that_cannot_tell_needs_someone_to_vouch(worker, retire, celery, db, monkeypatch):
    limit = {"mail": {"rate_limit": "1/s"}}
    worker("solo", broker_transport_options={"ack_emulation": False}, task_annotations=limit)
    assert "rate limit" in retire("--ask-workers")
    celery().send_task("mail", [1, 2])
    eventually(lambda: db.exists("running"))
    monkeypatch.setattr(workers, "PATIENCE", 0)
    assert "only 0 of 1 consumers answered" in retire("--ask-workers")
    assert retire("--workers-idle") is None


@pytest.fixture
def proxy(redis_port):
    with closing(Proxy(redis_port)) as proxy:
        yield proxy


def cut_off(proxy, db):
    proxy.close()
    eventually(lambda: not any(each["cmd"] == "brpop" or int(each["psub"]) for each in db.client_list()))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({}, "`celery@"),
        ({"control_exchange": "shop"}, "`celery@"),
        ({"worker_enable_remote_control": False}, "`celeryev."),
    ],
)
def test_a_worker_that_lost_its_connection_keeps_it_too(worker, retire, celery, db, proxy, settings, named):
    worker("threads", url=proxy.url, **settings)
    celery().send_task("mail", [1])
    eventually(lambda: db.exists("running") and not db.exists("unacked"))
    cut_off(proxy, db)
    for why in retire(), retire("--ask-workers"):
        assert "lost their connection" in why
        assert named in why
    assert retire("--workers-idle") is None


def test_so_does_one_that_is_between_two_connections_when_the_scan_ends(
    worker, retire, db, proxy, monkeypatch
):
    worker("solo", url=proxy.url)
    discover = Layout.discover

    def as_it_unbinds(layout):
        keys = discover(layout)
        cut_off(proxy, db)
        db.delete("_kombu.binding.celery.pidbox")
        return keys

    with monkeypatch.context() as patch:
        patch.setattr(Layout, "discover", as_it_unbinds)
        assert "lost their connection" in retire()
    # All that is left is its binding for events, which also outlasts a reconnection and a clean stop.
    assert db.exists("_kombu.binding.celeryev")
    assert retire() is None


def test_a_running_dramatiq_job_stays_in_redis(retire, broker):
    running, finish = threading.Event(), threading.Event()

    @dramatiq.actor(broker=broker)
    def mail(user):
        running.set()
        finish.wait(120)

    mail.send(1)
    (worker := dramatiq.Worker(broker, worker_threads=1, worker_timeout=20)).start()
    try:
        assert running.wait(120)
        assert retire(framework="dramatiq") == "its jobs are still queued"
        finish.set()
        broker.join("default", interval=10)
        assert retire("--queue", "default", framework="dramatiq") is None
    finally:
        finish.set()
        worker.stop()


def entry(app, url, *args, prefix="redbeat:", **more):
    app.conf.update(redbeat_redis_url=url, redbeat_key_prefix=prefix, redbeat_redis_options={})
    schedule = datetime.timedelta(days=1).total_seconds()
    return RedBeatSchedulerEntry("daily", "mail", schedule, args=args, app=app, **more).save()


@pytest.mark.parametrize("database", [0, 3])
def test_a_redbeat_entry_keeps_its_version(retire, celery, db, database):
    app, url = celery(), f"{db.url[:-1]}{database}"
    app.send_task("mail", [1, 2])
    saved, where = entry(app, url, 1), ["--redbeat-url", url] if database else []
    if database:
        assert "schedule in database 3" in retire()
    assert retire(*where) == "its jobs are still queued"
    saved.delete()
    assert retire(*where) is None


def test_a_contract_that_names_redbeat_needs_its_schedule_to_be_found(retirable, celery, db):
    retire, app = retirable(scheduleStore="redbeat"), celery()
    app.send_task("mail", [1, 2])
    db.zadd("talks:schedule", {"keynote": 2})
    assert "give --redbeat-url" in retire()
    theirs = entry(app, db.url)
    theirs.task = "of_another_app"
    theirs.save()
    assert "give --redbeat-url" in retire()
    entry(app, db.url, 1, 2)
    assert retire() is None


def test_or_to_be_told_where_it_would_be(retirable, celery, db):
    celery().send_task("mail", [1, 2])
    assert retirable(scheduleStore="redbeat")("--redbeat-url", db.read_only) is None


def test_entries_are_read_under_any_prefix_with_their_times_and_callbacks(scan, celery, db):
    app, now = celery(), datetime.datetime(2026, 1, 2)
    app.send_task("later", [1])
    entry(app, db.url, now, prefix="shop", options={"link": app.signature("later")})
    entry(celery(), db.url, now, enabled=False)
    db.zadd("talks:schedule", {"celery": 1, "keynote": 2})
    release = [task("mail", ("at", TEXT | {"format": "date-time"})), task("later", "a")]
    found = scan("celery", "--against", release, "--next", release)
    assert places(found) == {"mail": {"step": 1, "dead": 1}, "later": {"ready": 1, "step": 1}}
    assert found["verdict"] == "compatible"
    assert places(scan("celery", "--against", release, "--redbeat-prefix", "shop"))["mail"] == {"step": 1}


def test_a_result_under_rpc_is_no_job(worker, retire, celery, db):
    worker("solo", result_backend="rpc://")
    db.rpush("finish", 1)
    app = celery()
    app.send_task("mail", [1], reply_to=app.thread_oid)
    eventually(lambda: db.exists(app.thread_oid))
    assert retire("--ask-workers") is None
