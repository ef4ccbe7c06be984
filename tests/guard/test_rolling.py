"""A release goes out, is rolled back and goes out again, under load and with kills."""

from collections import Counter

import dramatiq
import pytest
from celery import chain, chord, chunks

from scan.support import eventually

KINDS = ["redis", "rabbitmq", "dramatiq"]


def celery_flows(fleet, key):
    """Each with what sends it, and the tasks that it runs."""
    job, app = fleet.job, fleet.app
    return {
        "same": (lambda: job("same", key).delay(), ["same"]),
        "added": (lambda: job("added", key).delay(), ["added"]),
        "grown": (lambda: job("grown", key, colour=1).delay(), ["grown"]),
        "based": (lambda: job("based", key, colour=1).delay(), ["based"]),
        "to-added": (
            lambda: chain(job("same", key), job("added"), job("bound"), app=app).delay(),
            ["same", "added", "bound"],
        ),
        "to-grown": (
            lambda: chain(job("same", key), job("grown", colour=1), job("bound"), app=app).delay(),
            ["same", "grown", "bound"],
        ),
        "chord": (
            lambda: chord(
                [job("same", key), job("grown", key, colour=1)], job("added_total"), app=app
            ).delay(),
            ["same", "grown", "added_total"],
        ),
        "chord-to-added": (
            lambda: chord([job("same", key), job("bound", key)], job("added_total"), app=app).delay(),
            ["same", "bound", "added_total"],
        ),
        "chunks-added": (lambda: chunks(job("added"), [(key,)] * 4, 2, app=app).apply_async(), ["added"] * 4),
        "chunks-grown": (
            lambda: chunks(job("grown"), [(key, 1)] * 4, 2, app=app).apply_async(),
            ["grown"] * 4,
        ),
    }


def dramatiq_flows(fleet, key):
    job = fleet.job

    def flow(*steps):
        return dramatiq.pipeline(steps, broker=fleet.broker).run, [step.actor_name for step in steps]

    return {
        "same": flow(job("same", key)),
        "added": flow(job("added", key)),
        "grown": flow(job("grown", key, colour=1)),
        "to-added": flow(job("same", key), job("added"), job("generic")),
        "to-grown": flow(job("same", key), job("grown", colour=1), job("generic")),
    }


class Load:
    def __init__(self, fleet, flows):
        self.fleet, self.flows, self.expected = fleet, flows, {}

    def send(self, rounds=1):
        for name in [*self.flows(self.fleet, "")] * rounds:
            key = f"key:{len(self.expected)}-{name}"
            send, tasks = self.flows(self.fleet, key)[name]
            self.expected[key] = Counter(tasks)
            send()

    def runs(self):
        runs = {key: Counter() for key in self.expected}
        for note in self.fleet.notes("ran"):
            runs.get(note["key"], Counter())[note["task"]] += 1
        return runs

    def unfinished(self):
        return {key for key, runs in self.runs().items() if self.expected[key] - runs}

    def settle(self, waiting_on=None, excused=frozenset()):
        """Until each flow has ended or failed, or else waits at that worker."""

        def is_settled():
            waiting = self.fleet.keys("seen", worker=waiting_on, is_marked=True)
            return self.unfinished() <= self.fleet.keys("failed") | waiting | excused

        eventually(is_settled)


def roll(fleet, load):
    """Gives the flows that a killed worker had to do with."""
    fleet.start("old1")
    load.send(2)
    load.settle(waiting_on="old1")
    start(fleet, "new1")
    load.send(2)
    hit = fleet.kill("old1", load.send)

    start(fleet, "old2")
    load.send(2)
    hit |= fleet.kill("new1", load.send)
    # Without the guard, a worker may have died between failing a job and noting that.
    excused = set() if fleet.settings["is_guarded"] else hit
    load.send(2)
    load.settle(waiting_on="old2", excused=excused)

    fleet.stop("old2")
    start(fleet, "new2")
    load.settle(excused=excused)
    if fleet.settings["is_guarded"]:  # So that a second copy of any job has run too.
        fleet.drain()
        fleet.stop("new2")
    return hit


def start(fleet, name):
    fleet.start(name)
    eventually(lambda: "ready" in fleet.log(name))


@pytest.fixture(params=KINDS)
def rolled(request, new_fleet):
    def rolled(is_guarded):
        is_celery = request.param != "dramatiq"
        # Without it, Celery loses the job that a killed worker was running.
        settings = {"celery": {"task_acks_late": True}} if is_celery else {}
        with new_fleet(request.param, is_guarded=is_guarded, **settings) as fleet:
            load = Load(fleet, celery_flows if is_celery else dramatiq_flows)
            return load, roll(fleet, load)

    return rolled


def test_every_job_runs_and_none_twice_unless_its_worker_was_killed(rolled):
    load, hit = rolled(is_guarded=True)
    assert not load.fleet.notes("failed")
    assert not load.unfinished()
    assert {key for key, runs in load.runs().items() if runs != load.expected[key]} <= hit
    # So the graceful stop is held to exactly once.
    assert load.fleet.keys("seen", worker="old2", is_marked=True) - hit


def test_without_the_guard_each_kind_of_new_job_is_lost(rolled):
    load, _ = rolled(is_guarded=False)
    lost = {key.partition("-")[2] for key in load.unfinished() & load.fleet.keys("failed")}
    assert lost == set(load.flows(load.fleet, "")) - {"same"}
