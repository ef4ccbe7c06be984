"""Checks run in processes of their own, which are stopped wherever they are."""

import asyncio
import os
import pickle
from pathlib import Path

import pytest

from jobcompat import InvalidInput
from jobcompat.checks import offline
from jobcompat.contracts.parser import parse_contracts
from jobcompat.messages import Deployment, Release
from jobcompat.registry.checkers.pool import Checkers
from jobcompat.registry.db.store import Store
from jobcompat.registry.deployments import can_i_deploy, record
from jobcompat.registry.releases.registration import register_release
from registry import team as teams
from registry.hard_work import check_after_a_pause, check_killed_once, check_with_a_stall, own_process, stall
from scenarios import INT, TEXT, job, obj

JOBS = parse_contracts([job(obj(n=INT)) | {"name": name} for name in ("a", "hard", "z")])


@pytest.fixture(autouse=True)
def checkers_find_the_tests(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))


def with_checkers(scenario, seconds=60):
    async def run():
        async with Checkers(seconds) as checkers:
            return await scenario(checkers)

    return asyncio.run(run())


def test_a_report_and_an_error_come_back_as_they_are():
    async def scenario(run):
        assert await run(offline.compare, JOBS, JOBS[:1]) == offline.compare(JOBS, JOBS[:1])
        with pytest.raises(InvalidInput) as raised:
            await run(offline.compare, [], parse_contracts(job({"type": "int"})))
        assert raised.value.place == ("next", 0, "input", "schema", "type")

    with_checkers(scenario)


@pytest.mark.parametrize("how", ["native code", "memory"])
def test_a_job_that_runs_past_a_limit_is_unproven_and_the_others_are_judged(how):
    report = with_checkers(lambda run: run(check_with_a_stall, JOBS, how), seconds=2)
    assert [(job.id, job.verdict) for job in report.jobs] == [
        ("a", "compatible"),
        ("hard", "unproven"),
        ("z", "compatible"),
    ]
    assert "was stopped" in report.jobs[1].findings[0].message


def test_time_without_the_processor_does_not_count():
    assert with_checkers(lambda run: run(check_after_a_pause, JOBS, 2.5), seconds=2).verdict == "compatible"


def test_a_check_whose_process_is_killed_is_tried_again(tmp_path):
    assert with_checkers(lambda run: run(check_killed_once, JOBS, tmp_path / "mark")).verdict == "compatible"


def test_what_cannot_be_given_up_is_refused_with_the_limit():
    with pytest.raises(InvalidInput, match="takes more than 1 seconds"):
        with_checkers(lambda run: run(stall, "native code"), seconds=1)


def test_a_stalled_check_holds_up_no_other_and_its_process_ends_with_its_request():
    async def scenario(run):
        first = await run(own_process)
        stalled = asyncio.create_task(run(stall, "native code"))
        await asyncio.sleep(0)
        assert await run(own_process) != first
        assert not stalled.done()
        stalled.cancel()
        await asyncio.gather(stalled, return_exceptions=True)
        with pytest.raises(ProcessLookupError):
            os.kill(first, 0)

    with_checkers(scenario)


def test_a_contract_keeps_its_digest_on_the_way_to_a_checker():
    assert (
        pickle.loads(pickle.dumps(parse_contracts(job(INT))[0])).digest == parse_contracts(job(INT))[0].digest
    )


def test_no_connection_is_held_during_a_check(engine_and_runner, app_name):
    engine, runner = engine_and_runner
    held = []

    async def run(function, *arguments):
        held.append(engine.pool.checkedout())
        return function(*arguments)

    async def scenario(store):
        await register_release(store, app_name, Release(tuple(JOBS), "r1"))
        await record(store, app_name, Deployment("production", "r1"))
        await register_release(store, app_name, Release(tuple(JOBS[:1])), dry_run=True)
        await can_i_deploy(store, app_name, Deployment("production", state="stopped"))
        await record(store, app_name, Deployment("staging", "r1", role="producer", state="started"))

    runner.run(scenario(Store(engine, run)))
    assert held == [0, 0, 0, 0]


def test_a_write_is_checked_again_where_another_came_during_its_check(team):
    async def run(function, *arguments):
        # Another server's. It suits the first release, and not the one that is being checked.
        await register_release(team.store, team.name, release("r2", n=TEXT))
        return function(*arguments)

    def release(label, **fields):
        return Release(tuple(parse_contracts(job(obj(**fields)))), label)

    team.call(register_release, release("r1"))
    done = team.run(register_release(Store(team.store.engine, run), team.name, release("r3", n=INT)))
    assert (done.report.verdict, done.stored) == ("incompatible", False)


def test_other_writes_have_only_the_jobs_that_they_touch_checked_again(team):
    shop, checked = team.other("shop"), []
    team.ship("w1", teams.job("", "ab"), teams.job("a", name="mail"))
    shop.ship("s1", teams.job("a", workerApp=team.name))

    async def run(function, submitted, changes):
        checked.append([change.id for change in changes])
        # A new pool changes why a version counts, and no verdict.
        await record(shop.store, shop.name, Deployment("production", "s1", pool=f"pool-{len(checked)}"))
        if len(checked) == 1:
            await register_release(shop.store, shop.name, release("s2", teams.job("b", workerApp=team.name)))
        return function(submitted, changes)

    def release(label, *jobs):
        return Release(tuple(parse_contracts(list(jobs))), label)

    wider = release("w2", teams.job("", "abc"), teams.job("a", "ab", name="mail"))
    done = team.run(register_release(Store(team.store.engine, run, wait=5), team.name, wider))
    assert (done.stored, checked) == (True, [["sync", "mail"], ["sync"]])
