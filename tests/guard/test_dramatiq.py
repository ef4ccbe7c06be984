"""An old worker gets every kind of job, and parks those that it cannot start. Then a new one gets them."""

from types import SimpleNamespace

import pytest
from dramatiq.results.backends import RedisBackend

from scan.support import eventually

SECRET = "s3cret"
MISFITS = {
    "added": {},
    **{actor: {"colour": SECRET} for actor in ("grown", "async", "served", "decorated", "generic")},
}
FITS = {"served": {"trace": 1}, "decorated": {"trace": 1}, "generic": {}, "async": {}}
FAULTS = {how: ("faulty", {"how": how}) for how in ("own", "inline", "recursive")} | {
    "async": ("faulty_async", {})
}


def send(fleet, id, actor, kwargs, delay=None, **options):
    options |= {"on_failure": "callback", "on_success": "callback"}
    fleet.broker.enqueue(
        fleet.job(actor, f"key:{id}", **kwargs).copy(message_id=id, options=options), delay=delay
    )


@pytest.fixture(scope="module")
def story(new_fleet, new_registry):
    with new_fleet("dramatiq", park_after=1.5) as fleet, new_registry() as registry:
        story = SimpleNamespace(fleet=fleet, reports=registry.reports)
        for actor, kwargs in MISFITS.items():
            send(fleet, actor, actor, kwargs, delay=1, retries=2)
        for actor, kwargs in FITS.items():
            send(fleet, f"fit-{actor}", actor, kwargs)
        for how, (actor, kwargs) in FAULTS.items():
            send(fleet, f"fault-{how}", actor, kwargs)
        fleet.start("old", **registry.variables)
        fleet.drain()
        enough = len(registry.reports) + 2
        eventually(lambda: len(registry.reports) >= enough)
        fleet.stop("old")
        jobs = {id: fleet.job(id).copy(message_id=id) for id in MISFITS}
        jobs["fit"] = fleet.job("generic").copy(message_id="fit-generic")
        results = RedisBackend(client=fleet.redis)
        story.stored = {id for id, job in jobs.items() if fleet.redis.exists(results.build_message_key(job))}
        fleet.start("new")
        story.listed = fleet.command("list")
        story.sent_first = fleet.command("send", "--job", "grown")
        story.sent_then = fleet.command("send")
        fleet.drain()
    return story


def test_a_job_that_cannot_start_runs_once_on_a_newer_worker_with_its_id_and_retries(story):
    runs = [(run["id"], run["retries"]) for run in story.fleet.notes("ran", worker="new")]
    assert sorted(runs) == [(actor, 2) for actor in sorted(MISFITS)]


def test_it_has_no_outcome_until_then(story):
    for actor in MISFITS:
        (callback,) = story.fleet.notes("callback", f"key:{actor}")
        assert (callback["worker"], callback["outcome"]) == ("new", f"key:{actor}")
    assert story.stored == {"fit"}


def test_arguments_that_others_pass_or_take_hold_nothing_back(story):
    assert {f"key:fit-{actor}" for actor in FITS} <= story.fleet.keys("ran", worker="old")


def test_an_error_in_a_body_fails_as_ever(story):
    assert story.fleet.keys("failed") == {f"key:fault-{how}" for how in FAULTS}
    for how in FAULTS:
        (callback,) = story.fleet.notes("callback", f"key:fault-{how}")
        assert callback["outcome"]["type"] == "TypeError"


def test_the_command_lists_parked_jobs_and_sends_them_again(story):
    assert sorted(job[:3] for job in story.listed) == [[actor, actor, "default"] for actor in sorted(MISFITS)]
    assert story.sent_first == [job for job in story.listed if job[0] == "grown"]
    assert story.sent_then == [job for job in story.listed if job[0] != "grown"]


def test_each_event_is_logged_once_without_the_payload(story):
    assert sorted(story.fleet.logged("Put back")) == sorted(story.fleet.logged("Parked")) == sorted(MISFITS)
    assert SECRET not in story.fleet.log("old")


def test_the_worker_reports(story):
    last = story.reports[-1]["body"]
    assert (last["pool"], last["putBack"], last["parked"]) == ("default", len(MISFITS), len(MISFITS))
    assert {name for report in story.reports for name in report["body"]["parkedJobs"]} == set(MISFITS)


def test_waiting_jobs_take_no_place_of_other_delayed_ones(new_fleet):
    with new_fleet("dramatiq") as fleet:
        for number in range(5):
            send(fleet, str(number), "added", {}, delay=3_600_000, jobcompat_waiting="1.000/0")
        send(fleet, "other", "same", {}, delay=1)
        fleet.start("old", dramatiq_delay_queue_prefetch="2")
        eventually(lambda: fleet.notes("ran", "key:other"))
