"""On RQ, Huey, arq and Taskiq, a release goes out, is rolled back and goes out again, with kills."""

from collections import Counter

import pytest

from guard.other_fleets import FLEETS, installed, side_by_side
from scan.support import eventually

pytestmark = installed
SAME, ADDED, GROWN = ("same", {}), ("added", {}), ("grown", {"colour": 1})


def flows(fleet):
    found = {"same": [SAME], "added": [ADDED], "grown": [GROWN]}
    if fleet.pickles:
        found["parcel"] = [("carrier", {"parcel": 1})]
    if fleet.has_later_steps:
        found |= {"to-added": [SAME, ADDED], "from-grown": [GROWN, SAME]}
    return found


class Load:
    def __init__(self, fleet):
        self.fleet, self.expected = fleet, {}

    def send(self, *names):
        """Gives the key of the last."""
        for name in names or flows(self.fleet):
            key, steps = f"key:{len(self.expected)}-{name}", flows(self.fleet)[name]
            self.expected[key] = Counter(task for task, _ in steps)
            self.fleet.send(key, *steps)
        return key

    def pass_through(self):
        """Once such a job has run, workers have taken those before it."""
        key = self.send("same")
        eventually(lambda: self.fleet.notes("ran", key))

    def runs(self):
        runs = {key: Counter() for key in self.expected}
        for note in self.fleet.notes("ran"):
            runs[note["key"]][note["task"]] += 1
        return runs

    def unfinished(self):
        return {key for key, runs in self.runs().items() if self.expected[key] - runs}


def roll(fleet):
    load, is_guarded = Load(fleet), fleet.settings["is_guarded"]

    def serve(name):
        fleet.start(name)
        load.send()
        load.pass_through()

    def kill(name):
        load.send()
        # Without the guard, only an empty queue shows that the worker has no job in hand.
        fleet.kill(name, (lambda: len(load.unfinished())) if is_guarded else int)

    serve("old1")
    load.pass_through()  # And their second steps.
    kill("old1")
    serve("new1")
    serve("old2")
    kill("new1")
    load.send()
    kill("old2")
    serve("new2")
    eventually(lambda: not fleet.count_stored() and not (is_guarded and load.unfinished()))
    load.pass_through()  # So that a second copy of any job has run too.
    return load


@pytest.fixture(scope="module")
def rolled(tmp_path_factory):
    kinds = {
        f"{name}-{is_guarded}": (cls, {"is_guarded": is_guarded})
        for name, cls in FLEETS.items()
        for is_guarded in (True, False)
    }
    return side_by_side(tmp_path_factory, roll, kinds)


@pytest.mark.parametrize("name", FLEETS)
def test_every_job_runs(rolled, name):
    load = rolled[f"{name}-True"].result()
    assert not load.fleet.notes("failed")
    assert not load.unfinished()
    # arq runs a job again if its worker was killed, and nothing was made to wait for that.
    assert name == "arq" or load.runs() == load.expected


@pytest.mark.parametrize("name", FLEETS)
def test_without_the_guard_each_kind_of_new_job_is_lost(rolled, name):
    load = rolled[f"{name}-False"].result()
    assert {key.partition("-")[2] for key in load.unfinished()} >= set(flows(load.fleet)) - {"same"}
