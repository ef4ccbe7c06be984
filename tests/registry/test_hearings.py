"""What counts because workers report it."""

from random import Random

import pytest
from sqlalchemy import select

from jobcompat.errors import Conflict
from jobcompat.messages import Deployment
from jobcompat.registry import deployments, queries
from jobcompat.registry.db.tables import apps, worker_reports
from jobcompat.registry.upkeep import fold_reports
from jobcompat.registry.views.heard import list_heard
from registry.team import blocking, job, need

REJECTED, NOT_READY = {"PAYLOAD_REJECTED"}, {"NO_WORKER_READY"}
MAIL = job("m", name="mail")


def counts(team, id="sync"):
    """Why each version but the latest counts."""
    state = team.call(queries.get_job, id)
    return {(c.version, c.role): c.reason.kind for c in state.counts if c.version != str(state.latest)}


def refusals(team, label, **more):
    return blocking(team.call(deployments.can_i_deploy, Deployment("production", label, **more)))


def standings(team):
    return {each.release: each.standing for pool in team.call(list_heard).items for each in pool.releases}


@pytest.fixture
def widened(team):
    """The workers of r1 read only `a`, and r3 would send `b`. r2 is about to replace r1."""
    team.ship("r1", job("a"))
    team.configure(retention="1h")
    need(team.register("r2", job("a", "ab")) or team.start("r2"))
    return team


@pytest.fixture
def switched(team):
    """r1 sent `a`, and r2 has just replaced it. r3 reads only `b`."""
    team.ship("r1", job("a", "ab"), MAIL)
    team.configure(retention="1h")
    team.ship("r2", job("b", "ab"), MAIL)
    return team


def drop_a(team):
    return team.register("r3", job("b"), MAIL)


def test_an_ordinary_deploy_is_not_held_up_by_the_last_reports_of_old_workers(widened):
    widened.report("r1")
    widened.record("r2")
    assert counts(widened) == {("1", "payloads"): "queued"}
    assert standings(widened) == {}
    assert not widened.register("r3", job("b", "ab"))


def test_a_release_that_is_heard_after_its_end_runs_for_two_minutes(widened):
    widened.record("r2")
    need(widened.register("r3", job("b", "ab")))
    widened.report("r1")
    widened.wait(seconds=118)
    assert widened.register("r4", job("ab")) == widened.start("r3") == REJECTED
    (count,) = refusals(widened, "r3")[0].still_counts
    assert "were heard in production, pool default, at 2030-01-01 00:00:01 UTC" in count.why
    assert "stop those workers" in count.until
    widened.wait(seconds=1)
    assert not widened.ask("r3")


def test_a_new_record_ends_what_was_heard_before_it(widened):
    widened.record("r2")
    widened.report("r1")
    widened.record("r2", role="producer")
    widened.record("r2", pool="other")
    assert counts(widened)["1", "workers"] == "heard"
    widened.record("r2")
    assert ("1", "workers") not in counts(widened)


def test_retention_runs_from_the_last_hearing(switched):
    switched.wait(days=1)
    switched.report("r1")
    switched.wait(minutes=59, seconds=58)
    switched.record("r2")
    assert drop_a(switched) == REJECTED
    switched.wait(seconds=1)
    assert not drop_a(switched)


def test_silence_does_not_end_a_recorded_release(widened):
    widened.report("r1")
    widened.wait(days=1)
    assert counts(widened) == {("1", "workers"): "running", ("1", "payloads"): "running"}
    assert standings(widened) == {"r1": "silent"}


def test_silence_does_not_end_a_release_that_no_record_has_ended(team):
    team.ship("r1", job("a", "ab"))
    team.configure(retention="1h")
    need(team.register("r2", job("b", "ab")))
    team.retire("sync", payloads=(2,))
    need(team.register("r3", job("a")))
    team.report("r2")
    team.wait(days=1)
    assert refusals(team, "r3")[0].still_counts[0].reason.kind == "silent"
    team.record("r1")
    team.wait(minutes=59)
    assert team.ask("r3") == REJECTED
    team.wait(minutes=1)
    assert not team.ask("r3")


def test_a_release_that_the_records_have_only_as_workers_is_no_producer(team):
    team.ship("r1", job("a", "ab"))
    team.configure(retention="1h")
    need(team.register("r2", job("b", "ab")))
    team.record("r2", role="producer")
    team.wait(days=1)
    team.report("r1", pool="other")
    assert counts(team) == {("1", "workers"): "running"}
    team.record("r2", role="worker")
    team.report("r1")
    assert counts(team) == {("1", "workers"): "heard"}


def test_another_environment_is_not_concerned(switched):
    switched.wait(days=1)
    switched.report("r1", environment="staging", parked=1)
    assert not drop_a(switched)


def test_a_heard_version_cannot_be_retired_and_a_retired_one_counts_again(switched):
    switched.retire("sync", payloads=(1,))
    switched.report("r1")
    for role in ("workers", "payloads"):
        with pytest.raises(Conflict, match="heard to run in production, pool default"):
            switched.retire("sync", **{role: (1,)})
    switched.wait(minutes=2)
    assert drop_a(switched) == REJECTED
    switched.retire("sync", payloads=(1,))
    assert not drop_a(switched)


def test_heard_workers_that_lack_a_job_are_not_ready_for_it(team):
    team.ship("r1", MAIL)
    team.ship("r2", MAIL, job("", "a"))
    need(team.register("r3", MAIL, job("a")))
    team.report("r1")
    (finding,) = refusals(team, "r3", role="producer")
    assert finding.code == "NO_WORKER_READY"
    assert "`r1` in pool default" in finding.message
    assert team.register("r4", MAIL, job("a", "ab")) == NOT_READY


def test_to_be_heard_is_no_proof_that_a_pool_serves_a_job(team):
    need(team.register("r1", job("a")))
    team.record(None, state="stopped")
    team.report("r1")
    assert team.ask("r1", role="producer") == NOT_READY


def test_an_accepted_finding_on_heard_workers_does_not_hide_that_there_are_none(team):
    team.ship("r1", MAIL)
    team.force("r2", MAIL, job("a"))
    team.record(None, state="stopped")
    team.report("r1")
    assert [finding.code for finding in refusals(team, "r2", role="producer")] == ["NO_WORKER_READY"] * 2


def test_a_heard_release_is_not_the_base_of_a_hotfix(switched):
    switched.wait(days=1)
    need(drop_a(switched))
    switched.record("r3")
    switched.report("r1")
    assert switched.register("r4", job("a", "ab"), MAIL) == REJECTED


def test_producers_are_unproven_until_a_heard_label_is_registered(switched):
    switched.report("dev")
    assert standings(switched) == {"dev": "unregistered"}
    (finding,) = refusals(switched, "r2")
    assert (finding.code, "`dev` in pool default" in finding.message) == ("UNPROVEN", True)
    assert not switched.ask("r2", role="worker")
    need(switched.register("dev", job("b", "ab"), MAIL))
    assert not switched.ask("r2")


def test_the_workers_of_another_app_are_heard_too(team):
    sender = team.other("shop")
    team.ship("r1", job("", "a"))
    sender.ship("s1", job("a", workerApp=team.name))
    team.report("dev")
    assert sender.ask("s1") == {"UNPROVEN"}


@pytest.mark.parametrize("seed", range(4))
def test_no_report_turns_a_no_into_a_yes(team, seed):
    random, deaf = Random(seed), team.other("deaf")
    releases = {
        "r1": [MAIL],
        "r2": [MAIL, job("a")],
        "r3": [MAIL, job("b", "ab", workersEnqueue=True)],
        "r4": [job("b", routing="pinned", taskVersion=2)],
    }
    for each in (team, deaf):
        for label, jobs in releases.items():
            each.force(label, *jobs)
        each.configure(retention="1h", rollout="workers-first" if seed % 2 else "mixed")

    def move():
        role, state = (
            random.choice(["worker", "producer", "both"]),
            random.choice(["finished"] * 4 + ["stopped"]),
        )
        return random.choice([*releases]), {
            "role": role,
            "pool": random.choice(["default", "b"]),
            "state": state,
        }

    for _ in range(15):
        label, how = move()
        for each in (team, deaf):
            each.record(label, **how)
        team.wait(minutes=random.choice([0, 5, 90]))
        team.report(random.choice([*releases]), pool=random.choice(["default", "b", "c"]))
        for label, how in (move() for _ in range(4)):
            assert team.ask(label, **how) or not deaf.ask(label, **how)


def park(team, id="sync"):
    """A job is put back now, and parked a day later."""
    since = team.store.now()
    team.wait(days=1)
    team.report("r2", parked=1, parked_jobs={id: since})


def test_parked_jobs_count_until_their_pool_has_none(switched):
    park(switched)
    switched.wait(days=30)
    for said in ({"parked": None}, {"parked": 1}, {"parked": 0, "pool": "other"}):
        switched.report("r2", **said)
        assert counts(switched) == {("1", "payloads"): "parked"}
    assert drop_a(switched) == REJECTED
    switched.report("r2", worker="host:2", parked=0)
    assert not drop_a(switched)


def test_retiring_gives_parked_jobs_up(switched):
    park(switched)
    switched.retire("sync", payloads=(1,))
    assert not drop_a(switched)


def test_parked_jobs_do_not_hold_a_version_that_had_drained_or_came_later(switched):
    switched.wait(hours=1)
    park(switched)
    need(drop_a(switched))
    switched.record("r3")
    switched.ship("r4", job("b", "bc"), MAIL)
    switched.wait(days=1)
    assert counts(switched) == {("2", "payloads"): "parked"}


def test_parked_jobs_of_one_id_do_not_hold_another(switched):
    park(switched, "mail")
    assert not drop_a(switched)


@pytest.mark.parametrize(("hours", "is_held"), [(24, True), (25, False)])
def test_parked_jobs_with_no_id_hold_all_from_a_day_before(switched, hours, is_held):
    switched.wait(hours=hours)
    switched.report("r2", parked=2)
    switched.wait(days=1)
    switched.report("r2", parked=2, parked_jobs={"mail": switched.store.now()})
    assert bool(counts(switched)) == is_held


def test_an_id_that_comes_just_after_the_count_explains_it(switched):
    switched.wait(hours=2)
    switched.report("r2", worker="host:2", parked=1)
    switched.report("r2", parked=1, parked_jobs={"mail": switched.store.now()})
    assert not counts(switched)


def test_parked_jobs_hold_the_versions_of_the_app_that_sent_them(team):
    sender = team.other("shop")
    team.ship("r2", job("", "ab"))
    sender.ship("s1", job("a", workerApp=team.name))
    sender.configure(retention="1h")
    sender.ship("s2", job("b", workerApp=team.name))
    park(team)
    assert team.register("r3", job("", "b")) == REJECTED


def test_silent_workers_are_folded_into_the_last_of_their_release(switched):
    async def workers():
        async with switched.store.read() as tx:
            query = select(worker_reports.c.worker).join(apps).where(apps.c.name == switched.name)
            return set(await tx.db.scalars(query))

    switched.wait(days=1)
    for label, worker in ("r1", "a"), ("r1", "b"), ("r2", "c"):
        switched.report(label, worker)
    switched.wait(minutes=5)
    for worker in "de":
        switched.report("r2", worker)
    before = switched.call(queries.get_job, "sync")
    switched.run(fold_reports(switched.store))
    assert switched.run(workers()) == {"b", "d", "e"}
    assert switched.call(queries.get_job, "sync") == before
