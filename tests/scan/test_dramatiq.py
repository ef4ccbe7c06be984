"""Dramatiq's layout, on messages that Dramatiq itself sent."""

import pickle

from dramatiq import pipeline
from dramatiq.brokers.redis import RedisBroker

from scan.support import message, places, task, troubles, versions

ONE = [task("mail", "user")]


def test_ready_delayed_reserved_and_dead_jobs_are_read(broker, scan):
    broker.enqueue(message("mail", 1).copy(message_timestamp=1_700_000_000_000))
    for queue in "default", "default", "default", "eu.slow":
        broker.enqueue(message("mail", 1, queue=queue))
    broker.enqueue(message("mail", 1), delay=60_000)
    consumer = broker.consume("default", prefetch=1)
    consumer.nack(next(consumer))
    next(consumer)
    found = scan("dramatiq", "--against", ONE)
    assert places(found) == {"mail": {"ready": 3, "delayed": 1, "reserved": 1, "dead": 1}}
    assert found["counts"]["jobs"]["mail"]["versions"]["v1.json"]["oldest"] == "2023-11-14T22:13:20Z"
    assert found["counts"]["queues"] == ["default", "eu.slow"]


def test_a_dead_job_fails_the_release_unless_it_is_ignored(broker, scan):
    broker.enqueue(message("gone"))
    consumer = broker.consume("default")
    consumer.nack(next(consumer))
    assert scan("dramatiq", "--next", ONE)["exit"] == 1
    assert scan("dramatiq", "--next", ONE, "--ignore-dead")["exit"] == 0


def test_a_namespace_keeps_apps_apart(db, scan):
    RedisBroker(client=db, namespace="dramatiq:shop").enqueue(message("mail", 1))
    assert scan("dramatiq", "--against", ONE, "--queue", "default")["verdict"] == "incomplete"
    assert places(scan("dramatiq", "--against", ONE, "--prefix", "dramatiq:shop")) == {"mail": {"ready": 1}}


def test_an_empty_queue_is_found_only_by_its_name(broker, scan):
    broker.enqueue(message("mail", 1))
    broker.flush("default")
    assert scan("dramatiq", "--next", ONE)["exit"] == 2
    assert scan("dramatiq", "--next", ONE, "--queue", "default")["exit"] == 0


def test_pipelines_and_callbacks_are_queued_jobs(broker, scan):
    alone = message("alone", 1, options={"pipe_ignore": True, "on_failure": "told"})
    pipeline([message("mail", 1), message("fed", 2), alone], broker=broker).run()
    done = {"group_completion_callbacks": [message("alone", 1).asdict()]}
    for _ in range(2):
        broker.enqueue(message("mail", 1, options=done))
    old = [*ONE, task("fed", "a", "result"), task("alone", "a"), task("told", "message", "error")]
    found = scan("dramatiq", "--against", old, "--next", old)
    steps = {"fed": {"step": 1}, "alone": {"step": 2}, "told": {"step": 1}}
    assert places(found) == {"mail": {"ready": 3}, **steps}
    assert found["verdict"] == "compatible"
    new = [old[0], task("fed", "a"), *old[2:]]
    assert troubles(scan("dramatiq", "--against", old, "--next", new)) == {("rejected", "fed"): 1}


def test_a_step_counts_with_its_result_and_without(broker, scan):
    """The actor before it may have `pipe_ignore`."""
    pipeline([message("mail", 1), message("fed", 2)], broker=broker).run()
    found = scan("dramatiq", "--against", [task("fed", "a")], "--against", [task("fed", "a", "result")])
    assert versions(found, "fed") == {"v1": 1, "v2": 1}


def test_a_step_gets_its_result_unless_an_earlier_version_says_otherwise(broker, scan):
    pipeline([message("mail", 1), message("fed", 2)], broker=broker).run()
    bare = [*ONE, task("fed", "a")]
    assert troubles(scan("dramatiq", "--next", bare)) == {("rejected", "fed"): 1}
    assert scan("dramatiq", "--next", [*ONE, task("fed", "a", "result")])["exit"] == 0
    assert scan("dramatiq", "--against", bare, "--next", bare)["exit"] == 0


def test_what_cannot_be_read_is_unknown(db, scan):
    db.hset("dramatiq:default.msgs", "a", '{"actor_name": "mail", "args": 7}')
    found = scan("dramatiq", "--against", ONE)
    assert (versions(found, "mail"), found["verdict"]) == ({"unknown": 1}, "counted")
    db.hset("dramatiq:default.msgs", "b", pickle.dumps(message("mail", 1).asdict()))
    assert scan("dramatiq", "--against", ONE)["verdict"] == "incomplete"
