"""A plan is carried out through registration and the gate, with only the waits that it names."""

import random

import pytest
from hypothesis import settings
from msgspec import convert

from jobcompat.checks import offline
from jobcompat.contracts.model import Contract
from registry.team import job, need

MAIL = job("m", name="mail")


def contracts(documents):
    return convert(documents, list[Contract])


def carry_out(team, plan, wanted, latest="r1", rollout="mixed"):
    """Under `mixed`, a rollout is left unfinished until the plan waits for it."""
    team.configure(retention="1h")
    assert plan.found
    for release in plan.releases:
        waits = {wait.role for wait in release.wait_for}
        if "workers" in waits:
            team.record(latest, role="worker")
        if "payloads" in waits:
            team.record(latest, role="producer")
            team.wait(hours=1)
        latest = f"step-{release.number}"
        assert not team.register(latest, *release.contracts, acknowledge=release.acknowledge), release
        assert not team.start(latest), release
        if rollout == "workers-first":
            team.record(latest)
    assert not team.plan(*wanted).releases
    assert not team.register("wanted", *wanted)
    assert not team.ask("wanted")


def some_shape(random):
    fields = random.sample(["cents", "price", "note"], random.randint(1, 2))
    kinds = [{"type": "string"}, {"type": "integer"}, {"type": "integer", "maximum": 9}]
    required = [field for field in fields if random.random() < 0.7]
    properties = {field: random.choice(kinds) for field in fields}
    return {"schema": {"type": "object", "required": required, "properties": properties}}


def some_jobs(random):
    jobs = []
    for name in random.sample(["charge", "refund", "mail"], random.randint(1, 3)):
        sent, other = some_shape(random), some_shape(random)
        forms = [{"input": sent}] * 3 + [{"input": sent, "reads": [sent, other]}, {"reads": [other]}]
        jobs.append(
            {"name": name, **random.choice(forms), **random.choice([{}, {}, {"dedupeScope": "user"}])}
        )
    return jobs


@pytest.mark.parametrize("source", ["registry", "offline"])
@pytest.mark.parametrize("rollout", ["mixed", "workers-first"])
def test_random_plans_pass_the_gate(team, source, rollout):
    lengths = []
    for seed in range(settings().max_examples // 12):
        app, dice = team.other(f"seed-{seed}"), random.Random(seed)
        today, wanted = some_jobs(dice), some_jobs(dice)
        app.ship("r1", *today)
        app.configure(rollout=rollout)
        if source == "registry":
            plan = app.plan(*wanted)
        else:
            plan = offline.plan(contracts(today), contracts(wanted), rollout)
        if plan.found:
            carry_out(app, plan, wanted, rollout=rollout)
            lengths.append(len(plan.releases))
    assert sum(length > 1 for length in lengths) >= 4


@pytest.mark.parametrize("rollout", ["mixed", "workers-first"])
def test_a_new_id_is_planned_as_a_new_job(team, rollout):
    team.ship("r1", job("a"))
    team.configure(rollout=rollout)
    wanted = [job("a", id="sync.v2")]
    carry_out(team, team.plan(*wanted), wanted, rollout=rollout)


def test_workers_first_has_no_plan_for_a_release_that_rejects_its_own_jobs():
    plan = offline.plan(contracts([job("a")]), contracts([job("ab", "a")]), "workers-first")
    assert not plan.found


def test_a_plan_made_again_halfway_still_waits_for_the_workers(team):
    team.ship("r1", MAIL)
    wanted = [MAIL, job("a")]
    need(team.register("r2", *team.plan(*wanted).releases[0].contracts) or team.start("r2"))
    carry_out(team, team.plan(*wanted), wanted, latest="r2")


def test_a_plan_brings_back_a_removed_job(team):
    team.ship("r1", MAIL, job("", "a"))
    need(team.register("r2", MAIL))
    assert team.plan(MAIL, job("", "a")).releases


def test_there_is_no_plan_to_remove_a_job_that_another_app_sends(team):
    team.ship("r1", MAIL, job("", "a"))
    team.other("shop").ship("s1", job("a", workerApp=team.name))
    assert not team.plan(MAIL).found


def test_a_job_can_move_to_the_workers_of_another_app(team):
    workers = team.other("workers")
    workers.ship("w1", job("", "a"))
    team.ship("r1", job("a"))
    wanted = [job("a", workerApp=workers.name)]
    carry_out(team, team.plan(*wanted), wanted)


def test_there_is_no_plan_to_remove_a_job_with_only_a_hash(team):
    team.ship("r1", MAIL, {"name": "sync", "inputSchemaHash": "9f2c"})
    plan = team.plan(MAIL)
    assert (plan.found, [end.job for end in plan.dead_ends]) == (False, ["sync"])
