"""The verdicts, held against real workers of an old and a new release."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from scan.support import message, troubles

SETUPS = {
    "celery": """
from celery import Celery, signals
app = Celery(broker=os.environ["BROKER"])

@signals.task_failure.connect
def failed(exception, **_):
    report(failed=type(exception).__name__)
""",
    "dramatiq": """
import dramatiq
from dramatiq.brokers.redis import RedisBroker

class Failures(dramatiq.Middleware):
    def after_process_message(self, broker, message, *, result=None, exception=None):
        if exception:
            report(failed=type(exception).__name__)

dramatiq.set_broker(RedisBroker(url=os.environ["BROKER"], middleware=[Failures()]))
""",
}
REPORT = """
import json, os, redis

def report(**what):
    redis.Redis.from_url(os.environ["RESULTS"]).rpush("results", json.dumps(what))
"""
# For each task, its parameters and a call of it: in the old release, and in the new one.
TASKS = {
    "invoice": [("number: int", "number"), ("number: int, currency: str", "number, text")],
    "refund": [("order: int, user: int", "number, other"), ("user: int, order: int", "other, number")],
    "remind": [("user: int", "number"), ("user: int, days: int = 1", "number, days=other")],
    "welcome": [("user: int", "number"), ("user: int, locale: str = 'en'", "number")],
}
WORKERS = {
    "celery": "celery -A tasks worker --pool solo --without-mingle --without-gossip --without-heartbeat",
    "dramatiq": "dramatiq tasks --processes 1 --threads 1 --worker-shutdown-timeout 1000",
}
OLD, NEW = 0, 1


def source(framework, release):
    text = REPORT + SETUPS[framework]
    for name, releases in TASKS.items():
        parameters, arguments = releases[release]
        decorator, send = (
            (f"app.task(name={name!r})", "delay") if framework == "celery" else ("dramatiq.actor", "send")
        )
        text += f"\n@{decorator}\ndef {name}({parameters}):\n    report(**locals())\n"
        text += f"\ndef ask_{name}(number, other, text):\n    {name}.{send}({arguments})\n"
    return text


class Releases:
    """Each has a worker, on a database of its own. The one that scans read has none."""

    def __init__(self, framework, db, run, stack):
        self.framework, self.db = framework, db
        for release in OLD, NEW:
            (folder := Path(f"release-{release}")).mkdir()
            (folder / "tasks.py").write_text(source(framework, release))
            variables = os.environ | {"BROKER": f"{db.url[:-1]}{release + 1}", "RESULTS": db.url}
            command = [sys.executable, "-m", *WORKERS[framework].split()]
            worker = stack.enter_context(subprocess.Popen(command, cwd=folder, env=variables))
            stack.callback(worker.terminate)
            assert run("extract", folder, "--output", f"{release}.yaml").exit_code == 0

    def work(self, release):
        """Hands the queue, with its one job, to a release's worker. Gives what that reports."""
        keys = ["celery"] if self.framework == "celery" else ["dramatiq:default.msgs", "dramatiq:default"]
        for key in keys:
            assert self.db.copy(key, key, destination_db=release + 1, replace=True)
        return json.loads(self.db.blpop("results", 60)[1])


@pytest.mark.parametrize("framework", ["celery", "dramatiq"])
def test_witnesses_fail_or_misbind_and_a_compatible_change_runs(framework, db, run, scan, celery, broker):
    def enqueue(name, payload):
        db.delete("celery", "dramatiq:default", "dramatiq:default.msgs")
        if framework == "celery":
            celery().send_task(name, payload["args"], payload["kwargs"])
        else:
            broker.enqueue(message(name, *payload["args"], **payload["kwargs"]))

    def scanned(written, read):
        return troubles(scan(framework, "--against", f"{written}.yaml", "--next", f"{read}.yaml"))

    with ExitStack() as stack:
        releases = Releases(framework, db, run, stack)
        report = json.loads(run("check", "1.yaml", "--against", "0.yaml", "--format", "json").stdout)
        jobs = {job["id"]: job for job in report["jobs"]}

        def witness(name, writer, reader):
            (pair,) = (p for p in jobs[name]["pairs"] if (p["writer"], p["reader"]) == (writer, reader))
            return pair["witness"]

        enqueue("invoice", old := witness("invoice", "previous", "next"))
        assert releases.work(OLD) == {"number": old["args"][0]}
        assert releases.work(NEW) == {"failed": "TypeError"}
        assert scanned(OLD, NEW) == {("rejected", "invoice"): 1}

        enqueue("remind", new := witness("remind", "next", "previous"))
        assert releases.work(NEW) == {"user": new["args"][0], **new["kwargs"]}
        assert releases.work(OLD) == {"failed": "TypeError"}
        assert scanned(NEW, OLD) == {("rejected", "remind"): 1}

        enqueue("refund", witness("refund", "previous", "next"))
        meant, read = releases.work(OLD), releases.work(NEW)
        assert (read["order"], read["user"]) == (meant["user"], meant["order"])
        assert read != meant
        assert scanned(OLD, NEW) == {("misread", "refund"): 1}

        assert jobs["welcome"]["verdict"] == "compatible"
        enqueue("welcome", {"args": [7], "kwargs": {}})
        assert (releases.work(OLD), releases.work(NEW)) == ({"user": 7}, {"user": 7, "locale": "en"})
        assert scanned(OLD, NEW) == scanned(NEW, OLD) == {}
