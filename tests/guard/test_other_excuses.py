"""Each kind of change that the gate excuses on RQ, Huey, arq and Taskiq, and some that it does not."""

import re
from types import SimpleNamespace

import pytest

from guard.other_fleets import FLEETS, ArqFleet, HueyFleet, RqFleet, TaskiqFleet, installed, side_by_side
from scan.support import eventually

pytestmark = installed
UNBOUND = {"longer": ["longer"], "shorter": ["shorter"]}
# What each app sends under these names, and what a new worker then runs.
EXCUSED = {
    RqFleet: UNBOUND
    | {"awaited": ["awaited"], "partial": ["grown"], "limited": ["added"], "added-module": ["added"]}
    | {"grown-method": ["ring"], "added-method": ["close"], "added-class": ["deliver"]},
    HueyFleet: UNBOUND
    | {"within": ["grown"], "delayed": ["added"], "chord": ["grown", "gathered"]}
    | {"added-step": ["same", "added"], "grown-step": ["grown"], "added-handler": ["same"]},
    ArqFleet: UNBOUND | {"delayed": ["added"], "expiring": ["added"], "lasting": ["added"]},
    TaskiqFleet: UNBOUND | {"awaited": ["awaited"], "depending": ["depending"], "twins": ["added", "added"]},
}
NOT_EXCUSED = {RqFleet: ["handed-on", "added-callback"], TaskiqFleet: ["refused-model"]}
NO_JOB = b"\xff"


def put_back(fleet):
    return {id: name for name, id in re.findall(r"Put back (\S+)\[([\w-]+)\]", fleet.log("old"))}


def tell(fleet):
    excused = EXCUSED[type(fleet)]
    for name in (*NOT_EXCUSED.get(type(fleet), ()), *excused):
        fleet.send(f"key:{name}")
    if is_taskiq := isinstance(fleet, TaskiqFleet):
        fleet.redis.lpush("taskiq", NO_JOB)
    fleet.start("old")
    eventually(lambda: len(put_back(fleet)) >= len(excused) + is_taskiq)
    fleet.stop("old")
    lives = {id: fleet.redis.ttl(f"arq:job:{id}") for id in ("expiring", "lasting")}
    fleet.start("new")
    eventually(lambda: len(fleet.notes("ran", worker="new")) >= sum(map(len, excused.values())))
    fleet.stop("new")
    return SimpleNamespace(fleet=fleet, lives=lives, left=fleet.count_stored())


@pytest.fixture(scope="module")
def stories(tmp_path_factory):
    return side_by_side(tmp_path_factory, tell, {name: (cls, {}) for name, cls in FLEETS.items()})


@pytest.mark.parametrize("name", FLEETS)
def test_what_is_excused_waits_and_then_runs_once(stories, name):
    fleet = stories[name].result().fleet
    excused = EXCUSED[type(fleet)]
    runs = {job: [note["task"] for note in fleet.notes("ran", f"key:{job}", worker="new")] for job in excused}
    assert runs == excused
    assert not fleet.keys("failed") & {f"key:{job}" for job in excused}


def test_rq_fails_a_call_that_is_handed_on_and_a_job_with_a_new_callback(stories):
    assert stories["rq"].result().fleet.keys("failed") == {"key:handed-on", "key:added-callback"}


def test_rqs_jobs_are_known_by_the_ids_of_their_contracts(stories):
    names = {"partial": "shop.grown", "added-method": "rq_app.Till.close", "added-class": "shop.Van.deliver"}
    assert names.items() <= put_back(stories["rq"].result().fleet).items()


def test_taskiq_runs_a_job_whose_model_fails(stories):
    assert stories["taskiq"].result().fleet.notes("ran", worker="old", task="poured a dict")


def test_taskiq_closes_dependencies_and_keeps_what_it_cannot_read(stories):
    story = stories["taskiq"].result()
    assert len(story.fleet.notes("opened")) == len(story.fleet.notes("closed")) > 1
    assert story.left == 1


def test_arq_keeps_a_stated_expiry_and_lifts_its_own(stories):
    lives = stories["arq"].result().lives
    assert 0 < lives["expiring"] <= 600 and lives["lasting"] == -1
