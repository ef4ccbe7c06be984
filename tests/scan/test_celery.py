"""Celery's layout, on messages that Celery itself sent."""

import datetime
import decimal
import json
import uuid
from pathlib import Path

import pytest
from celery import chain, chord, group
from kombu import Exchange, Queue

from scan.support import TEXT, places, task, troubles, versions

ONE = [task("mail", "user")]


def test_every_queue_and_priority_is_read(celery, scan):
    app = celery()
    for priority in 0, 3, 6, 9:
        app.send_task("mail", [1], priority=priority)
    app.send_task("mail", [1], queue="slow", countdown=60)
    found = scan("celery", "--against", ONE)
    assert places(found) == {"mail": {"ready": 4, "delayed": 1}}
    assert (found["counts"]["queues"], found["verdict"], found["exit"]) == (["celery", "slow"], "counted", 0)


def test_fetched_jobs_are_read_and_an_emptied_queue_is_still_found(celery, scan, db):
    app = celery()
    app.send_task("mail", [1])
    app.send_task("mail", [2], countdown=60)
    with app.connection() as connection, connection.SimpleQueue("celery") as queue:
        queue.get_nowait(), queue.get_nowait()
        assert not db.exists("celery")
        found = scan("celery", "--against", ONE)
    assert places(found) == {"mail": {"reserved": 1, "delayed": 1}}
    assert found["counts"]["queues"] == ["celery"]


def test_a_prefix_keeps_apps_apart(celery, scan):
    celery(global_keyprefix="shop[1]:").send_task("mail", [1], priority=3)
    assert scan("celery", "--against", ONE)["exit"] == 2
    celery().send_task("other", [1])
    assert places(scan("celery", "--against", ONE, "--prefix", "shop[1]:")) == {"mail": {"ready": 1}}
    assert places(scan("celery", "--against", ONE)) == {"other": {"ready": 1}}


def test_another_separator_must_be_named(celery, scan):
    celery(sep=":", priority_steps=list(range(10))).send_task("mail", [1], priority=5)
    assert "--separator" in scan("celery", "--against", ONE)["counts"]["gaps"][0]
    found = scan("celery", "--against", ONE, "--separator", ":")
    assert (found["counts"]["queues"], found["counts"]["total"], found["exit"]) == (["celery"], 1, 0)


def test_an_unbound_queue_is_read_and_other_lists_are_not(celery, scan, db):
    app = celery()
    app.send_task("mail", [1])
    db.lpush("foreign", *[db.rpop("celery")] * 2500)
    db.lpush("recent-visitors", "ann", '{"body": "hello"}')
    with app.connection() as connection:
        replies = Queue("abc.reply.celery.pidbox", Exchange("reply.celery.pidbox"), "abc")
        connection.Producer().publish({"ok": 1}, "abc", exchange=replies.exchange, declare=[replies])
    found = scan("celery", "--against", ONE)
    assert (found["counts"]["queues"], places(found)) == (["celery", "foreign"], {"mail": {"ready": 2500}})


@pytest.mark.parametrize("compression", [None, "zlib", "bzip2", "lzma"])
@pytest.mark.parametrize("protocol", [1, 2])
def test_tagged_values_fit_their_annotations(celery, scan, compression, protocol):
    app, now = celery(), datetime.datetime(2026, 1, 2, 3, 4, 5)
    app.conf.task_protocol = protocol
    values = [uuid.uuid4(), now, now.astimezone(), now.date(), now.time()]
    app.send_task("rich", [*values, decimal.Decimal("1.5"), b"\xff"], compression=compression)
    formats = enumerate(["uuid", "date-time", "date-time", "date", "time"])
    rich = [task("rich", *((f"p{n}", TEXT | {"format": f}) for n, f in formats), ("d", TEXT), ("b", TEXT))]
    found = scan("celery", "--against", rich, "--next", rich)
    assert (versions(found, "rich"), found["verdict"]) == ({"v1": 1}, "compatible")


def test_a_key_that_new_workers_need_is_looked_for_in_the_real_jobs(celery, scan):
    def needing(*keys):
        parameter = {"name": "event", "uses": {"properties": {key: {} for key in keys}, "required": keys}}
        schema = {"parameters": [parameter], "calls": [{"args": 1}], "traced": True}
        return [{"name": "hook", "input": {"format": "call", "schema": schema}}]

    app = celery()
    for event in {"id": 1, "type": "a"}, {"id": 2}:
        app.send_task("hook", [event])
    found = scan("celery", "--against", needing("id"), "--next", needing("id", "type"))
    assert (troubles(found), found["exit"]) == ({("rejected", "hook"): 1}, 1)


def test_a_body_that_decompresses_without_end_is_unknown(celery, scan):
    celery().send_task("mail", ["x" * 17 * 2**20], compression="zlib")
    found = scan("celery", "--against", ONE, "--next", ONE)
    assert (versions(found, "mail"), found["exit"]) == ({"unknown": 1}, 1)
    assert "16 MiB" in json.dumps(found["troubles"])


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_a_pickle_is_never_loaded_and_never_passes(celery, scan):
    celery().send_task("mail", [Trap()], serializer="pickle")
    found = scan("celery", "--against", ONE, "--next", ONE)
    assert (troubles(found), found["counts"]["gaps"], found["exit"]) == ({("unreadable", "mail"): 1}, [], 1)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    "raw", [b"\xff\x00", b"[]", b'{"body": "e30=", "properties": {"delivery_info": {}}}']
)
def test_a_message_with_no_id_makes_the_scan_incomplete(celery, scan, db, raw):
    celery().send_task("mail", [1])
    db.lpush("celery", raw)
    found = scan("celery", "--against", ONE)
    assert (found["counts"]["nameless"], found["verdict"], found["exit"]) == (1, "incomplete", 2)


def test_so_does_a_pickle_that_carries_other_jobs(celery, scan):
    app = celery()
    app.send_task("mail", [1], serializer="pickle", link=app.signature("later"))
    assert scan("celery", "--against", ONE)["verdict"] == "incomplete"


def test_later_steps_are_queued_jobs(celery, scan):
    app = celery()

    def s(name, *args, **options):
        return app.signature(name, args, **options)

    second = s("fed", 1).on_error(s("errback"))
    chain(s("first", 1), second, s("alone", 1, immutable=True), group(s("fed", 2), s("fed", 3))).delay()
    s("first", 1).apply_async(link=chord([s("fed", 4)], s("body"), app=app) | s("fed", 5))
    for _ in range(2):
        app.send_task("first", [1], chord=s("body", task_id="shared"))
    app.send_task("celery.chord_unlock", ["group-id", s("body")])
    app.send_task("celery.starmap", kwargs={"task": s("fed"), "it": [[1, 2], [3, 4]]})
    release = [task(name, "a") for name in ("first", "alone", "body", "errback")] + [task("fed", "a", "b")]
    found = scan("celery", "--against", release, "--next", release)
    steps = {"fed": 7, "alone": 1, "body": 3, "errback": 1}
    assert places(found) == {"first": {"ready": 4}} | {name: {"step": n} for name, n in steps.items()}
    assert (found["troubles"], found["verdict"]) == ([], "compatible")


@pytest.mark.parametrize(
    ("new", "kind"),
    [
        (task("fed", "b"), "rejected"),
        (task("fed", ("a", {"type": "integer", "minimum": -5}), "b"), "rejected"),
        (task("fed", "b", "a"), "misread"),
        (task("renamed", "a", "b"), "unknown"),
    ],
)
def test_a_later_step_is_tried_with_any_result(celery, scan, new, kind):
    app = celery()
    (app.signature("mail", [1]) | app.signature("fed", [2])).delay()
    found = scan("celery", "--against", [*ONE, task("fed", "a", "b")], "--next", [*ONE, new])
    assert (troubles(found), found["exit"]) == ({(kind, "fed"): 1}, 1)
