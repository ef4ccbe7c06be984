"""BullMQ's layout, on jobs that BullMQ itself enqueued."""

import shutil
import subprocess
from pathlib import Path

import pytest

from jobcompat.frameworks.bullmq.redis import Layout
from scan.support import INT, TEXT, data, places, task, troubles, versions

FOLDER = Path(__file__).with_name("bullmq")
PLACES = {
    "failed": {"dead": 1},
    "active": {"reserved": 1},
    "duplicate": {"step": 1},
    "waiting": {"ready": 2},
    "prioritized": {"ready": 1},
    "delayed": {"delayed": 1},
    "scheduled": {"delayed": 1, "step": 1},
    "parent": {"ready": 1},
    "child": {"ready": 1},
}
ALL = [data(name, user=INT) for name in PLACES]


@pytest.fixture
def enqueue(db, redis_port):
    if not shutil.which("node") or not (FOLDER / "node_modules").exists():
        pytest.skip("BullMQ is not installed: with Node and npm, `make test` does that")
    return lambda prefix="bull": subprocess.run(
        ["node", FOLDER / "enqueue.js", str(redis_port), prefix], check=True, timeout=120
    )


@pytest.mark.parametrize(("prefix", "options"), [("bull", []), ("{shop}:jobs", ["--prefix", "{shop}:jobs"])])
def test_every_state_but_completed_is_read(enqueue, scan, prefix, options):
    enqueue(prefix)
    found = scan("bullmq", "--against", ALL, "--next", ALL, *options)
    assert places(found) == PLACES
    assert found["counts"]["queues"] == ["empty", "mail", "paused"]
    assert versions(found, "waiting") == {"v1": 1, "unknown": 1}
    assert found["counts"]["jobs"]["waiting"]["versions"]["v1.json"]["oldest"] == "2023-11-14T22:13:20Z"
    assert (troubles(found), found["exit"]) == ({("rejected", "waiting"): 1}, 1)
    example = {"id": "custom-id", "queue": "mail", "place": "ready", "why": "`user` must be an integer"}
    assert found["troubles"][0]["examples"] == [example]


def test_a_contract_may_name_the_queue_too_or_only_the_queue(enqueue, scan, db):
    enqueue()
    db.hset("bull:mail:custom-id", "data", "{")
    found = scan("bullmq", "--against", [data(id, user=INT) for id in ("mail", "paused:child", "child")])
    assert (versions(found, "mail"), versions(found, "paused:child")) == ({"v1": 9, "unknown": 1}, {"v1": 1})


def test_a_function_gets_the_data_as_its_one_argument(db, scan):
    db.hset("bull:mail:1", mapping={"name": "send", "data": '{"user": 1}', "timestamp": 1})
    old, new = ([task("mail", ("data", data("", user=kind)["input"]["schema"]))] for kind in (INT, TEXT))
    assert scan("bullmq", "--against", old, "--next", old)["verdict"] == "compatible"
    found = scan("bullmq", "--against", old, "--against", [data("mail", user=INT)], "--next", new)
    assert (versions(found, "mail"), troubles(found)) == ({"v1": 1, "v2": 1}, {("rejected", "mail"): 1})


@pytest.mark.usefixtures("enqueue")
def test_a_repeatable_job_of_version_5_counts_by_its_next_run(redis_port, scan, monkeypatch):
    subprocess.run(["node", FOLDER / "repeat.js", str(redis_port)], check=True, timeout=120)
    digest = [data("digest", user=INT)]
    found = scan("bullmq", "--against", digest, "--next", digest)
    assert (versions(found, "digest"), found["verdict"]) == ({"v1": 2}, "compatible")

    # SCAN need not give a key that is made while it runs.
    batches = Layout.batches

    def without_runs(*arguments):
        return ([key for key in batch if not key[-13:].isdigit()] for batch in batches(*arguments))

    monkeypatch.setattr(Layout, "batches", without_runs)
    assert versions(scan("bullmq", "--against", digest), "digest") == {"v1": 2}
