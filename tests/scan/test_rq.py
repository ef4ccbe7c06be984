"""RQ's layout, on jobs that RQ itself enqueued, and against what its workers then do."""

import json
import os
import pickle
import subprocess
import textwrap
import uuid
import zlib

import pytest

from api.scenario import App
from jobcompat.frameworks.rq import redis as layout
from scan.rq_changes import CHANGES, HEADER
from scan.support import places, task, troubles, versions

QUEUES = """
import os
from redis import Redis
from rq import Queue
from rq.serializers import JSONSerializer
redis = Redis.from_url(os.environ["REDIS_URL"])
queue = Queue(connection=redis)
json_queue = Queue("json", connection=redis, serializer=JSONSerializer)
"""
WORK = """
import json
from rq import SimpleWorker
from rq.job import Job
for each in queue, json_queue:
    SimpleWorker([each], serializer=each.serializer).work(burst=True, logging_level="CRITICAL")
failed = [*queue.failed_job_registry.get_job_ids(), *json_queue.failed_job_registry.get_job_ids()]
print(json.dumps([redis.hget(Job.key_for(id), "sender").decode() for id in failed]))
"""


@pytest.fixture
def rq(db, tmp_path, frameworks_python):
    """Runs code with the real RQ, in a folder that has `shop.queues`."""

    def rq(code, folder=tmp_path, **variables):
        (folder / "shop").mkdir(parents=True, exist_ok=True)
        (folder / "shop/__init__.py").touch()
        (folder / "shop/queues.py").write_text(QUEUES)
        command = [frameworks_python, "-c", f"from shop.queues import *\n{textwrap.dedent(code)}"]
        variables = os.environ | {"REDIS_URL": db.url} | variables
        return subprocess.check_output(command, cwd=folder, env=variables, timeout=120)

    return rq


@pytest.fixture
def enqueue(db):
    """Stores a job as RQ does, and gives its id."""

    def enqueue(name, *args, **fields):
        id, data = uuid.uuid4().hex, zlib.compress(pickle.dumps((name, None, args, {})))
        db.sadd("rq:queues", "rq:queue:default")
        db.hset(f"rq:job:{id}", mapping={"data": data, "origin": "default", "status": "queued"} | fields)
        return id

    return enqueue


def test_a_scan_tells_what_the_new_workers_then_do(rq, scan, tmp_path):
    for index, release in enumerate(["old", "new"]):
        (tmp_path / release / "shop").mkdir(parents=True)
        for name, change in CHANGES.items():
            (tmp_path / release / f"shop/{name}.py").write_text(HEADER + change[index])
    send = f"""
        for name in {list(CHANGES)}:
            __import__(f"shop.{{name}}", fromlist=["send"]).send()
            for id in queue.job_ids + json_queue.job_ids:
                redis.hsetnx(f"rq:job:{{id}}", "sender", name)
    """
    rq(send, tmp_path / "old")
    rq("", tmp_path / "new")
    found = scan("rq", "--against", "old", "--next", "new")
    failed = json.loads(rq(WORK, tmp_path / "new"))

    said = {job.split(".")[1]: kind for kind, job in troubles(found)}
    assert said == {name: kind for name, (*_, kind) in CHANGES.items() if kind}
    assert set(failed) <= set(said)
    # These raise nothing.
    assert set(said) - set(failed) == {"swapped", "other_default"}


EVERYWHERE = """
from datetime import UTC, datetime, timedelta
from rq import Repeat, Retry, SimpleWorker
from rq.rate_limit import RateLimit
from rq_scheduler import Scheduler
scheduler, later = Scheduler(connection=redis), timedelta(hours=1)
queue.enqueue("math.floor", 1)
queue.enqueue("math.ceil", 1, repeat=Repeat(3, 3600))
queue.enqueue("no.failed", 1)
queue.enqueue("no.retried", 1, retry=Retry(3, 3600))
scheduler.enqueue_job(scheduler.schedule(datetime.now(UTC), "math.sqrt", [1], interval=3600))
twice = queue.enqueue("math.exp", 1)
worker = SimpleWorker([queue])
worker.work(burst=True, logging_level="CRITICAL")
queue.push_job_id(twice.id)
started = queue.enqueue("no.started", 1)
queue.remove(started), worker.prepare_job_execution(started)
queue.enqueue("no.deferred", 1, depends_on=queue.enqueue("no.ready", 1))
queue.enqueue("no.canceled", 1).cancel()
queue.enqueue("no.deleted", 1).delete()
Queue("other", connection=redis).enqueue_in(later, "no.scheduled", 1)
for _ in range(2):
    queue.enqueue("no.limited", 1, rate_limit=RateLimit("key", 1))
scheduler.enqueue_in(later, "no.once", 1), scheduler.cron("0 0 * * *", "no.cron", [1])
"""
PLACES = {
    **{id: {"ready": 1} for id in ("no.ready", "math.exp")},
    **{id: {"delayed": 1} for id in ("math.ceil", "math.sqrt", "no.retried", "no.deferred", "no.scheduled")},
    **{id: {"delayed": 1} for id in ("no.once", "no.cron")},
    **{id: {"dead": 1} for id in ("no.failed", "no.canceled")},
    "no.started": {"reserved": 1},
    "no.limited": {"ready": 1, "delayed": 1},
}


@pytest.mark.parametrize(("prefix", "options"), [("rq", []), ("{shop}:rq", ["--prefix", "{shop}:rq"])])
def test_a_job_is_found_wherever_it_waits(rq, scan, prefix, options):
    rq(EVERYWHERE, RQ_KEY_PREFIX=prefix)
    found = scan("rq", "--next", [task(id, "a") for id in PLACES], *options)
    assert places(found) == PLACES
    assert (found["verdict"], found["counts"]["queues"]) == ("compatible", ["default", "other"])
    assert found["counts"]["jobs"]["no.ready"]["versions"]["v1.json"]["oldest"]


def test_a_repeating_job_is_seen_while_its_scheduler_has_it_in_hand(db, enqueue, scan, monkeypatch):
    id = enqueue("mail", 1, status="finished", meta="interval")
    monkeypatch.setattr(layout.time, "sleep", lambda _: db.zadd("rq:scheduler:scheduled_jobs", {id: 1}))
    assert places(scan("rq", "--against", [task("mail", "a")])) == {"mail": {"delayed": 1}}


@pytest.mark.parametrize(
    ("accepts", "kind"),
    [
        ("rq:pickle", None),
        ("rq:json", "rejected"),
        ("celery:pickle", "rejected"),
        ("rq:<code #1>", "unchecked"),
    ],
)
def test_workers_must_have_the_serializer_of_the_job(enqueue, scan, accepts, kind):
    enqueue("mail", 1)
    new = task("mail", "a")
    new["input"]["schema"]["accepts"] = [accepts]
    found = scan("rq", "--against", [task("mail", "a")], "--next", [new])
    assert troubles(found) == ({(kind, "mail"): 1} if kind else {})


@pytest.mark.parametrize(
    "data", [b"", b"\x80\x05K", b"[1]", b"\x93\xa1a", zlib.compress(bytes(2**24))], ids=len
)
def test_a_job_that_cannot_be_read_makes_the_scan_incomplete(enqueue, scan, data):
    enqueue("mail", data=data)
    found = scan("rq", "--against", [task("mail")])
    assert (found["verdict"], troubles(found)) == ("incomplete", {("unreadable", None): 1})


def test_a_version_is_retired_once_its_jobs_have_finished(enqueue, retirable, db):
    retire = retirable()
    assert "there is no RQ queue here" in retire(framework="rq")
    id = enqueue("mail", 1, status="failed")
    assert retire(framework="rq") == "its jobs are still queued"
    db.hset(f"rq:job:{id}", "status", "finished")
    # Workers run the function by any path that leads to it.
    id = enqueue("shop.views.mail", 1)
    assert retire(framework="rq") == "its jobs are still queued"
    db.delete(f"rq:job:{id}")
    enqueue("mail", 1, 2)
    assert retire(framework="rq") is None


def test_the_contract_of_functions_is_no_row(enqueue, scan, scan_text, server, app_name):
    app = App(server.http, app_name)
    for number in 1, 2:
        functions = {f"shop.f{each}": task("", "a")["input"]["schema"] for each in range(number)}
        app.release(f"r{number}", [task("mail", "a"), {"name": "*", "functions": functions}])
        app.deploy(f"r{number}")
    enqueue("shop.f0", 1), enqueue("*", 1)
    registry = "--url", server.url, "--app", app_name, "--environment", "production", "--retire"
    found = scan("rq", *registry)
    assert versions(found, "shop.f0") == {"function": 1}
    assert (troubles(found), found["decisions"]) == ({("unknown", "*"): 1}, [])
    assert "shop.f0  function" in scan_text("rq", *registry).output
