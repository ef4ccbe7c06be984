"""What counts as time passes, and after acknowledgements, renames and moves between apps."""

import pytest

from registry.team import job, need

MAIL = job("m", name="mail")
REJECTED = {"PAYLOAD_REJECTED"}


@pytest.fixture
def migrating(team):
    """r1 sent `a` and r2 sends `b`. Both run, and a job lives for an hour."""
    team.ship("r1", job("a", "ab"))
    team.configure(retention="1h")
    need(team.register("r2", job("b", "ab")) or team.start("r2"))
    return team


def test_retention_runs_from_when_the_last_producer_left(migrating):
    migrating.record("r1", role="producer", pool="cron")
    migrating.record("r2")
    migrating.wait(days=1)
    assert migrating.register("r3", job("b")) == REJECTED
    migrating.record(None, pool="cron", state="stopped")
    migrating.wait(minutes=59, seconds=59)
    assert migrating.register("r3", job("b")) == REJECTED
    migrating.wait(seconds=1)
    assert not migrating.register("r3", job("b"))


def test_a_rollback_starts_the_retention_again(migrating):
    migrating.record("r2")
    migrating.wait(hours=1)
    need(migrating.register("r3", job("b")) or migrating.start("r1"))
    migrating.record("r2")
    migrating.wait(minutes=59)
    assert migrating.ask("r3") == REJECTED
    migrating.wait(minutes=1)
    assert not migrating.ask("r3")


@pytest.mark.parametrize("id", [None, "sync"])
def test_a_longer_retention_brings_payloads_back(migrating, id):
    migrating.record("r2")
    migrating.wait(days=3000)
    migrating.configure(id, retention="forever")
    assert migrating.register("r3", job("b")) == REJECTED


@pytest.mark.parametrize(
    "first_pool",
    [
        "default",
        "canary",
    ],
)
def test_a_version_that_is_passed_over_counts_from_that_moment(team, first_pool):
    need(team.register("r1", job("a", "ab")))
    team.configure(retention="1h")
    team.record("r1", pool=first_pool)
    need(team.register("r2", job("b", "ab")) or team.register("r3", job("a", "ab")))
    team.record("r3", pool="canary")
    team.wait(hours=2)
    team.record("r3")
    assert team.register("r4", job("a")) == REJECTED
    team.wait(hours=1)
    assert not team.register("r4", job("a"))


@pytest.mark.parametrize("pool", ["default", "canary"])
def test_assumed_workers_that_do_not_know_a_job_block_its_producers(team, pool):
    need(team.register("r1", MAIL) or team.register("r2", MAIL, job("", "a")))
    need(team.register("r3", MAIL, job("a")))
    assert team.ask("r3", pool=pool) == {"NO_WORKER_READY"}


def test_a_generation_is_not_enqueued_while_its_only_pool_may_fall_back_to_another(team):
    team.ship("r1", job("a", routing="pinned", taskVersion=1))
    team.record("r1", role="worker", pool="spare")
    team.force("r2", job("b", routing="pinned", taskVersion=2))
    need(team.ask("r2", role="worker") or team.ask("r2", pool="green"))
    assert team.ask("r2") == {"NO_WORKER_READY"}


@pytest.fixture
def narrowed(team):
    """It was acknowledged that r2 cannot read the `b` of r1. Those jobs are long gone."""
    team.ship("r1", job("ab"))
    team.force("r2", job("a"))
    team.record("r2")
    team.retire("sync", payloads=(1,))
    return team


def test_an_acknowledgement_does_not_let_a_later_version_send_the_payload_again(narrowed):
    assert narrowed.register("r3", job("ab")) == REJECTED


def test_an_acknowledgement_does_not_allow_a_rollback_onto_later_jobs(narrowed):
    narrowed.ship("r3", job("a", "ab"))
    narrowed.ship("r4", job("ab"))
    assert narrowed.ask("r2") == REJECTED


def test_an_acknowledgement_does_not_excuse_workers_that_reject_their_own_release(narrowed):
    narrowed.ship("r3", job("a", "ab"))
    assert narrowed.register("r4", job("ab", "a")) == REJECTED


def test_acknowledging_a_rename_lets_it_out_and_not_back(team):
    team.ship("r1", job("a", name="old"))
    team.force("r2", job("a", name="new"))
    team.ship("r3", job("a", name="new", queue="slow"))
    assert team.ask("r1", role="worker") == {"JOB_REMOVED"}


def test_a_producer_that_turns_to_another_job_leaves_its_queued_jobs_protected(team):
    shop, fax = team.other("shop"), job("", "a", name="fax")
    team.ship("w1", job("", "a"), fax)
    shop.ship("s1", job("a", workerApp=team.name))
    shop.force("s2", job("a", name="fax", workerApp=team.name))
    assert team.register("w2", fax) == {"JOB_REMOVED"}


def test_workers_cannot_hand_on_a_job_that_another_app_still_sends_them(team):
    shop, successor = team.other("shop"), team.other("successor")
    team.ship("w1", job("a"))
    successor.ship("n1", job("", "a"))
    shop.ship("s1", job("a", workerApp=team.name))
    assert team.register("w2", job("a", workerApp=successor.name))


def test_a_producer_cannot_pin_a_job_whose_workers_are_shared(team):
    shop = team.other("shop")
    team.ship("w1", MAIL)
    need(team.register("w2", MAIL, job("", "a")))
    team.record("w2", pool="canary")
    need(shop.register("s1", job("a", workerApp=team.name, routing="pinned")))
    assert shop.ask("s1") == {"NO_WORKER_READY"}


def test_a_producer_need_not_repeat_that_the_workers_are_pinned(team):
    shop = team.other("shop")
    team.ship("w1", MAIL)
    need(team.register("w2", MAIL, job("a", routing="pinned")))
    team.record("w2", pool="canary")
    need(team.ask("w2", role="producer") or shop.register("s1", job("a", workerApp=team.name)))
    assert not shop.ask("s1")
