"""An old worker gets every kind of job, and parks those that it cannot start. Then a new one gets them."""

import re
from types import SimpleNamespace

import pytest

from guard.other_fleets import (
    ArqFleet,
    DjangoRqFleet,
    HueyFleet,
    RqFleet,
    TaskiqFleet,
    installed,
    side_by_side,
)
from scan.support import eventually

pytestmark = installed
SECRET = "s3cret"
KINDS = {
    "rq": (RqFleet, {}),
    "django-rq": (DjangoRqFleet, {"worker": "SimpleWorker"}),
    "huey": (HueyFleet, {}),
    "huey-sqlite": (HueyFleet, {"storage": "sqlite", "worker": "process"}),
    "arq": (ArqFleet, {}),
    "taskiq": (TaskiqFleet, {"is_stream": True}),
}
FAULTS = ("own", "inline", "recursive")


def misfits(fleet):
    unloadable = {"carrier": {"parcel": SECRET}} if fleet.pickles else {}
    return {"added": {}, "grown": {"colour": SECRET}, "decorated": {"colour": SECRET}} | unloadable


def logged(fleet, what):
    return sorted(re.findall(rf"{what} (?:shop\.)?(\w+)\[([\w-]+)\]", fleet.log("old")))


def tell(fleet, registry):
    story = SimpleNamespace(fleet=fleet, misfits=sorted(misfits(fleet)), reports=registry.reports)
    options = {"priority": 7} if isinstance(fleet, HueyFleet) else {}
    for name, kwargs in misfits(fleet).items():
        later = [("same", {})] if fleet.has_later_steps else []
        fleet.send(f"key:{name}", (name, kwargs), *later, retries=2, **options)
    fleet.send("key:fit", ("decorated", {"trace": 1}))
    for how in FAULTS:
        fleet.send(f"key:{how}", ("faulty", {"how": how}))
    fleet.start("old", **registry.variables)
    eventually(lambda: len(logged(fleet, "Parked")) >= len(story.misfits))
    eventually(lambda: reported(story) == (len(story.misfits), len(story.misfits), story.misfits))
    fleet.stop("old")
    fleet.start("new")
    story.sent_first = fleet.command("send", "--job", "grown")
    story.listed = fleet.command("list")
    story.sent_then = fleet.command("send")
    steps = len(story.misfits) * (2 if fleet.has_later_steps else 1)
    eventually(lambda: len(fleet.notes("ran", worker="new")) >= steps)
    eventually(lambda: len(fleet.keys("done", worker="new")) == len(story.misfits))
    fleet.stop("new")
    return story


def reported(story):
    bodies = [report["body"] for report in story.reports]
    last = {body["worker"]: body["putBack"] for body in bodies}
    names = sorted({name.removeprefix("shop.") for body in bodies for name in body["parkedJobs"]})
    # A worker that is stopping may no longer be able to count.
    counts = [body["parked"] for body in bodies if body["parked"] is not None]
    return sum(last.values()), counts and counts[-1], names


@pytest.fixture(scope="module")
def stories(tmp_path_factory, new_registry):
    def play(fleet):
        with new_registry() as registry:
            return tell(fleet, registry)

    kinds = {kind: (cls, settings | {"park_after": 1.5}) for kind, (cls, settings) in KINDS.items()}
    return side_by_side(tmp_path_factory, play, kinds)


@pytest.fixture(params=KINDS)
def story(request, stories):
    return stories[request.param].result()


def test_a_job_that_cannot_start_runs_once_on_a_newer_worker_with_its_id_and_retries(story):
    for name in story.misfits:
        (done,) = story.fleet.notes("done", f"key:{name}", id=name)
        assert (done["worker"], done["retries"], done.get("priority", 7)) == ("new", 2, 7)
        steps = [(note["task"], note["worker"]) for note in story.fleet.notes("ran", f"key:{name}")]
        assert steps == [(name, "new"), ("same", "new")][: 1 + story.fleet.has_later_steps]


def test_arguments_that_a_decorator_passes_or_takes_hold_nothing_back(story):
    assert story.fleet.notes("done", "key:fit", worker="old")


def test_only_an_error_in_a_body_is_a_failure(story):
    assert sorted(note["key"] for note in story.fleet.notes("failed")) == [f"key:{h}" for h in sorted(FAULTS)]


def test_the_command_lists_parked_jobs_and_sends_them_again(story):
    assert [job[1] for job in story.sent_first] == ["grown"]
    others = [(name, name) for name in story.misfits if name != "grown"]
    assert sorted((job[0].removeprefix("shop."), job[1]) for job in story.listed) == others
    assert sorted(story.sent_then) == sorted(story.listed)


def test_each_event_is_logged_once_without_the_payload(story):
    assert logged(story.fleet, "Put back") == logged(story.fleet, "Parked") == [(n, n) for n in story.misfits]
    log = story.fleet.log("old")
    assert "colour'" not in log and "Parcel" not in log
    # arq's own line for a job that it starts has the arguments.
    assert SECRET not in re.sub(r".* → .*", "", log)


def test_the_worker_reports(story):
    assert reported(story) == (len(story.misfits), len(story.misfits), story.misfits)


def test_arq_ends_what_its_hook_has_started(stories):
    fleet = stories["arq"].result().fleet
    assert len(fleet.notes("opened", "key:grown")) == len(fleet.notes("closed", "key:grown")) > 2
