"""An old worker gets every kind of job, and parks those that it cannot start. Then a new one gets them."""

import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from kombu import Exchange, Queue

from scan.support import eventually

SECRET = "s3cret"
NEW = {"colour": SECRET}
# By name: the task, its keywords, and the options of the call.
MISFITS = {
    "unknown": ("added", {}, {}),
    **{
        task: (task, NEW, {})
        for task in (
            "grown",
            "bound",
            "retrying",
            "based",
            "decorated",
            "decorated_retrying",
            "classy",
            "popped",
        )
    },
    "invalid": ("validated", {"order": {"number": SECRET}}, {}),
    "zipped": ("grown", NEW, {"compression": "gzip"}),
    "zipped-based": ("based", NEW, {"compression": "gzip"}),
    "pickled": ("grown", {"colour": {SECRET, b"\xff"}}, {"serializer": "pickle"}),
    "pickled-based": ("based", {"colour": {SECRET, b"\xff"}}, {"serializer": "pickle"}),
    "accented": ("grown", {"colour": "grün ☃"}, {}),
}
DETAILED = {"detailed-unknown": ("added", {}), "detailed": ("grown", NEW), "detailed-based": ("based", NEW)}
FITS = {
    "fit-based": ("based", {"trace": 1}),
    "fit-decorated": ("decorated", {"trace": 1}),
    "fit-popped": ("popped", {"tenant": 1}),
    "fit-popped-late": ("popped_late", {"tenant": 1}),
    "fit-classy": ("classy", {}),
    "fit-valid": ("validated", {"order": {"number": 1}}),
}
FAULTS = ["own", "inline", "run", "eager", "recursive", "sending", "model"]
ERRBACKS = ["errback_by_id", "bound_errback"]
WAITING = {*MISFITS, *DETAILED, "topic"}
QUORUM = {"task_default_queue_type": "quorum"}
SETUPS = {
    "redis-prefork": {"pool": "prefork", "connects_late": True},
    "rabbitmq-prefork": {"pool": "prefork"},
    "redis-threads": {"pool": "threads"},
    "rabbitmq-solo": {"pool": "solo", "celery": {"task_acks_late": True, **QUORUM}},
}


def topic(*names):
    events = Exchange("events", "topic")
    queues = [Queue(name, events, "order.*") for name in names]
    return {"exchange": events, "routing_key": "order.paid", "declare": queues}


def send_all(fleet, eta):
    def send(id, task, kwargs, **options):
        options.setdefault("link_error", fleet.job("errback"))
        fleet.app.send_task(task, [f"key:{id}"], kwargs, task_id=id, **options)

    for id, (task, kwargs, options) in MISFITS.items():
        send(id, task, kwargs, **options)
    for id, (task, kwargs) in DETAILED.items():
        send(id, task, kwargs, priority=6, retries=2, eta=eta, expires=eta + timedelta(hours=1))
    for id, (task, kwargs) in FITS.items():
        send(id, task, kwargs)
    for how in FAULTS:
        send(f"fault-{how}", "faulty", {"how": how})
    for errback in ERRBACKS:
        send(errback, "faulty", {"how": "own"}, link_error=fleet.job(errback))
    send("topic", "added", {}, **topic("audit", "billing"))


@pytest.fixture(scope="module", params=SETUPS)
def story(request, new_fleet, new_registry):
    kind, pool = request.param.split("-")
    with (
        new_fleet(kind, park_after=1.5, **SETUPS[request.param]) as fleet,
        new_registry(hangs=pool != "prefork") as registry,
    ):
        story = SimpleNamespace(fleet=fleet, registry=registry, eta=datetime.now(UTC) + timedelta(seconds=1))
        send_all(fleet, story.eta)
        fleet.start("old", "-Q", "celery,billing", JOBCOMPAT_POOL="mail", **registry.variables)

        def is_settled():
            ended = {key.removeprefix("key:") for key in fleet.keys("ran") | fleet.keys("failed")}
            has_called_back = len(fleet.notes("errback")) >= len(FAULTS + ERRBACKS)
            return has_called_back and {*WAITING, *FITS} <= {*fleet.logged("Parked"), *ended}

        eventually(is_settled)
        eventually(lambda: registry.reports)
        if not registry.hangs:
            # The second report from now was begun after the last job was parked.
            enough = len(registry.reports) + 2
            eventually(lambda: len(registry.reports) >= enough)
        fleet.stop("old")
        ids = [*WAITING, *(f"fault-{how}" for how in FAULTS)]
        story.states = {id: fleet.app.backend.get_state(id) for id in ids}
        fleet.start("new", "-Q", "celery,audit,billing")
        story.listed = fleet.command("list")
        story.sent_first = fleet.command("send", "--job", "based")
        story.sent_then = fleet.command("send")
        sent = len(story.sent_first + story.sent_then)
        eventually(lambda: len(fleet.notes("ran", worker="new")) > sent)
        fleet.drain()
    return story


def test_a_job_that_cannot_start_runs_once_on_a_newer_worker(story):
    runs = [note for note in story.fleet.notes("ran") if note["id"] in {*MISFITS, *DETAILED}]
    assert sorted((note["id"], note["worker"]) for note in runs) == sorted(
        (id, "new") for id in {*MISFITS, *DETAILED}
    )


def test_it_keeps_its_priority_times_and_retries(story):
    for id in DETAILED:
        (run,) = story.fleet.notes("ran", f"key:{id}")
        assert (run["id"], run["priority"], run["retries"]) == (id, 6, 2)
        assert datetime.fromisoformat(run["eta"]) == story.eta
        assert datetime.fromisoformat(run["expires"]) == story.eta + timedelta(hours=1)


def test_it_has_not_failed_and_uses_no_retry(story):
    assert {story.states[id] for id in WAITING} == {"PENDING"}
    for event in "failed", "on_failure", "errback", "retried":
        assert not story.fleet.keys(event) & {f"key:{id}" for id in WAITING}
    for id in "retrying", "decorated_retrying":
        assert story.fleet.notes("ran", f"key:{id}", retries=0)


def test_it_goes_back_to_its_own_queue_and_not_to_the_exchange(story):
    assert [queue for _, id, queue, _ in story.listed if id == "topic"] == ["billing"]
    assert len(story.fleet.notes("ran", "key:topic")) == 2


def test_arguments_that_others_pass_or_take_hold_nothing_back(story):
    assert {f"key:{id}" for id in FITS} <= story.fleet.keys("ran", worker="old")


def test_an_error_in_a_body_fails_as_ever(story):
    for how in FAULTS:
        for event in "ran", "failed", "on_failure", "errback":
            assert len(story.fleet.notes(event, f"key:fault-{how}", worker="old")) == 1, (how, event)
        assert story.states[f"fault-{how}"] == "FAILURE"


def test_an_errback_that_takes_an_id_still_gets_it(story):
    assert set(ERRBACKS) <= story.fleet.keys("errback")


def test_the_command_lists_parked_jobs_and_sends_them_again(story):
    assert sorted(id for _, id, _, _ in story.listed) == sorted(WAITING)
    assert story.sent_first == [job for job in story.listed if job[0] == "based"]
    assert story.sent_then == [job for job in story.listed if job[0] != "based"]
    assert SECRET not in str(story.listed)


def test_each_event_is_logged_once_without_the_payload(story):
    assert sorted(story.fleet.logged("Put back")) == sorted(story.fleet.logged("Parked")) == sorted(WAITING)
    assert SECRET not in story.fleet.log("old")


def test_the_worker_reports_and_no_job_waits_for_that(story):
    reports = story.registry.reports
    if story.registry.hangs:
        assert len(reports) == 1
        return
    last = reports[-1]
    assert (last["path"], last["token"]) == ("/v1/apps/shop/worker-reports", "Bearer t0ken")
    assert last["body"] == {
        "environment": "production",
        "pool": "mail",
        "release": "v1",
        "worker": last["body"]["worker"],
        "putBack": len(WAITING),
        "parked": len(WAITING),
        "parkedJobs": last["body"]["parkedJobs"],
    }
    assert last["body"]["worker"].endswith(f":{story.fleet.workers['old'].pid}")
    assert {name for report in reports for name in report["body"]["parkedJobs"]} == {
        name for name, *_ in story.listed
    }


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("redis", {}),
        ("redis", {"worker_eta_task_limit": 10}),
        ("rabbitmq", {}),
        ("rabbitmq", QUORUM),
    ],
    ids=["redis", "eta-limit", "rabbitmq", "quorum"],
)
def test_waiting_jobs_take_no_place_of_others(new_fleet, kind, settings):
    with new_fleet(kind, celery=settings) as fleet:
        # So each would pause for minutes.
        headers = {"jobcompat_waiting": f"{time.time() - 1000}/0"}
        for _ in range(20):
            fleet.app.send_task("added", headers=headers)
        fleet.start("old")
        fleet.drain()


@pytest.mark.parametrize(("kind", "acks_late"), [("redis", False), ("rabbitmq", True)])
def test_a_job_that_is_refused_while_its_worker_stops_goes_back_once(new_fleet, kind, acks_late):
    with new_fleet(kind, celery={"task_acks_late": acks_late}) as fleet:
        fleet.app.send_task("slow", ["key:slow"], NEW, **topic("billing"))
        fleet.start("old", "-Q", "billing")
        eventually(lambda: fleet.notes("called"))
        fleet.workers["old"].terminate()
        eventually(lambda: "Warm shutdown" in fleet.log("old"))
        (fleet.folder / "go").touch()
        fleet.workers["old"].wait(60)
        with fleet.app.connection_for_read() as connection:
            queue = Queue("billing", channel=connection.default_channel)
            eventually(lambda: queue.queue_declare().message_count)
            assert queue.queue_declare().message_count == 1
