"""Jobs move while they are read. None may be missed by a scan that calls itself complete."""

import json
import random
import threading
from contextlib import closing, contextmanager

import pytest
from dramatiq import Worker, actor

from jobcompat.frameworks import FRAMEWORKS
from jobcompat.scan.brokers.redis import snapshot
from jobcompat.scan.layout import Setup
from jobcompat.scan.seen_messages import Seen
from scan.support import eventually, message


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """So that a few hundred jobs take as many batches as a long queue does."""
    for name, value in {"BATCH": 10, "END": 5, "MOST_ENTRIES": 20}.items():
        monkeypatch.setattr(snapshot, name, value)


@contextmanager
def connected(db, name, watch=0):
    options = {"separator": "\x06\x16", "unacked_key": "unacked"}
    setup = Setup(framework=name, title=name, watch=watch, options=options)
    kind = FRAMEWORKS[name].part("redis", "Layout")
    with closing(Seen()) as seen, kind.connect(db.read_only, setup, seen) as layout:
        yield layout


def read(db, framework, between=lambda: None, watch=0):
    """The first argument of every job that was read, and the gaps. `between` comes before each command."""
    with connected(db, framework, watch) as layout:
        execute, pipeline = layout.client.execute_command, layout.client.pipeline
        layout.client.execute_command = lambda *a, **k: (between(), execute(*a, **k))[1]
        layout.client.pipeline = lambda *a, **k: (between(), pipeline(*a, **k))[1]
        return {job.forms[0]["args"][0] for job in layout.jobs()}, layout.gaps


@pytest.mark.parametrize("seed", range(8))
def test_celery_jobs_that_are_fetched_restored_and_retried_between_any_two_commands(db, celery, seed):
    app, dice, held = celery(), random.Random(seed), []
    with (
        app.connection() as connection,
        connection.channel() as channel,
        app.producer_or_acquire() as producer,
    ):

        def send(number):
            app.send_task("mail", [number], producer=producer, priority=dice.choice([0, 0, 3]))

        def move():
            for _ in range(dice.randrange(2 + seed)):
                if dice.random() < 0.55 and (fetched := channel.basic_get("celery")):
                    held.append(fetched)
                elif held:
                    one, way = held.pop(dice.randrange(len(held))), dice.randrange(3)
                    if way:
                        channel.qos.restore_by_tag(one.delivery_tag, leftmost=way == 1)
                    else:
                        send(one.decode()[0][0])
                    one.ack()

        for number in range(120):
            send(number)
        found, gaps = read(db, "celery", move)
    assert gaps or found == set(range(120))
    assert not gaps or seed > 2, "a little traffic must not keep a scan from completing"


def test_a_job_that_always_dodges_the_sweep_is_caught(db, broker):
    for number in range(200):
        broker.enqueue(message("mail", number, queue="backlog"))
    # It is never in a hash when that is asked for alone.
    with connected(db, "dramatiq") as layout:
        hscan = layout.client.hscan

        def dodging(key, *arguments, **options):
            broker.flush("default"), broker.flush("default.DQ")
            broker.enqueue(message("mail", "dodger"), delay=None if b".DQ" in key else 1000)
            return hscan(key, *arguments, **options)

        layout.client.hscan = dodging
        assert "dodger" in {job.forms[0]["args"][0] for job in layout.jobs()}
    assert not layout.gaps


def test_a_queue_that_appears_during_the_scan_is_read(db, celery):
    app, commands = celery(), iter(range(1000))
    app.send_task("mail", [1])
    found = read(db, "celery", lambda: next(commands) == 8 and app.send_task("mail", [2], queue="new"))
    assert found == ({1, 2}, set())


def test_a_running_task_is_seen_when_it_retries_within_the_watch(db, celery, monkeypatch):
    app = celery()
    app.send_task("mail", [1])
    pauses, clock = iter(range(1000)), iter(range(1000))
    monkeypatch.setattr(snapshot, "time", type("Clock", (), {}))
    snapshot.time.monotonic = lambda: next(clock)
    snapshot.time.sleep = lambda _: next(pauses) == 3 and app.send_task("mail", [2], countdown=60)
    assert read(db, "celery", watch=10) == ({1, 2}, set())


def test_a_changing_hash_that_is_too_large_to_catch_is_a_gap(db, broker, monkeypatch):
    monkeypatch.setattr(snapshot, "MOST_IDS", 30)
    for number in range(40):
        broker.enqueue(message("mail", number))
    assert not read(db, "dramatiq")[1]
    assert read(db, "dramatiq", lambda: broker.enqueue(message("mail", 0), delay=1000))[1]


def test_jobs_that_a_real_dramatiq_worker_keeps_retrying(db, broker, monkeypatch):
    monkeypatch.setattr(snapshot, "MOST_ENTRIES", 500)
    monkeypatch.setattr("logging.Logger.handle", lambda *_: None)
    tries = []

    @actor(broker=broker, max_retries=10**6, min_backoff=1, max_backoff=2)
    def stubborn(number):
        tries.append(number)
        raise RuntimeError

    for number in range(100):
        stubborn.send(number)
    worker = Worker(broker, worker_threads=2, worker_timeout=20)
    worker.start()
    try:
        eventually(lambda: len(tries) > 150)
        assert [read(db, "dramatiq") for _ in range(5)] == [(set(range(100)), set())] * 5
    finally:
        worker.stop()


def test_a_list_that_another_thread_keeps_turning(db, celery):
    """As retries do: each job leaves at the tail, and comes back at the head as a new message."""
    app, stop = celery(), threading.Event()
    with app.producer_or_acquire() as producer:
        for number in range(300):
            app.send_task("mail", [number], producer=producer)

    def turn():
        while not stop.wait(0.001):
            again = json.loads(db.lindex("celery", -1))
            again["headers"]["retries"] += 1
            db.lpush("celery", json.dumps(again))
            db.rpop("celery")

    (thread := threading.Thread(target=turn)).start()
    try:
        scans = [read(db, "celery") for _ in range(5)]
    finally:
        stop.set()
        thread.join()
    assert all(gaps or found == set(range(300)) for found, gaps in scans)
