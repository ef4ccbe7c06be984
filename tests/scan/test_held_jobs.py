"""`scan --retire` while a job is in a real worker, or in RedBeat's schedule."""

import datetime
import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import dramatiq
import pytest
from redbeat import RedBeatSchedulerEntry

from api.scenario import App
from jobcompat.frameworks.celery import workers
from jobcompat.frameworks.celery.redis import Layout
from scan.support import TEXT, eventually, places, task

TASKS = """
import json, os, redis
from celery import Celery, signals

app = Celery(broker=os.environ["BROKER"])
app.conf.update(json.loads(os.environ["SETTINGS"]))
signs = redis.Redis.from_url(os.environ["BROKER"])
signals.worker_ready.connect(lambda **_: signs.set("ready", 1), weak=False)
signals.task_received.connect(lambda **_: signs.set("received", 1), weak=False)

@app.task(name="mail")
def mail(user, b=0):
    signs.set("running", 1)
    signs.blpop("finish", 120)
"""
# What docs/scan.md gives a user who may ask the workers.
ASKER = ["~*", "+@read", "+@connection", "+@transaction", "&*celery.pidbox", "+publish"]
ASKER.append("(~*reply.jobcompat.pidbox +sadd +srem +expire +blpop +del)")


@pytest.fixture
def retire(server, app_name, db, run):
    """Version 1 sends one argument, and has given way to version 2. Gives why it is kept, if it is."""
    app = App(server.http, app_name)
    for number in 1, 2:
        app.release(f"r{number}", [task("mail", "user", calls=[{"args": number}], b=0)])
        app.deploy(f"r{number}")
    db.execute_command("ACL", "SETUSER", "asker", "on", ">word", *ASKER)

    def retire(*more, framework="celery", url=None):
        url = url or (db.url.replace("//", "//asker:word@") if "--ask-workers" in more else db.read_only)
        registry = "--url", server.url, "--app", app_name, "--environment", "production"
        options = "--framework", framework, "--watch", 0, "--format", "json", "--retire"
        found = json.loads(run("scan", url, *registry, *options, *more).stdout)
        (decision,) = found["decisions"]
        assert bool(app.get("jobs/mail")["retired"]) == (decision["kept"] is None)
        return " ".join(found["counts"]["gaps"]) or decision["kept"]

    return retire


@pytest.fixture
def worker(db, run):
    with ExitStack() as stack:

        def start(pool="prefork", **settings):
            Path("tasks.py").write_text(TASKS)
            command = f"-m celery -A tasks worker --pool {pool} --concurrency 1 --without-mingle"
            variables = os.environ | {"BROKER": db.url, "SETTINGS": json.dumps(settings)}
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


def test_so_does_a_job_that_only_a_worker_has_until_that_is_idle(worker, retire, celery, db):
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
