"""The gate against simulated queues and pools. `--hypothesis-profile=long` runs more seeds."""

import asyncio
import random
from collections import Counter
from dataclasses import replace

from hypothesis import settings

from jobcompat.registry.db.database import connect
from registry.machine import POOLS, RETENTION, Machine
from registry.world import PRODUCER_APP, WORKERS_APP, Code, Shape

STEPS = 32
NEW = Shape("amount", 1000)


def test_a_team_that_obeys_the_gate_harms_no_job_and_can_always_migrate(database_url):
    counts = asyncio.run(simulate(database_url, range(settings().max_examples // 10)))

    for question in ("register", "deploy", "rollback", "stop"):
        assert min(counts[f"{question} accepted"], counts[f"{question} refused"]) >= 5, counts
    codes = ["PAYLOAD_REJECTED", "NO_WORKER_READY", "GENERATION_STILL_NEEDED", "JOB_REMOVED"]
    assert all(counts[event] for event in [*codes, "failed rollout", "retired", "producers followed"]), counts
    early = [
        f"{step} {severity} NO_WORKER_READY"
        for step in ("register", "deploy")
        for severity in ("error", "warning")
    ]
    assert all(counts[event] for event in [*early, "hotfix"]), counts


async def simulate(url, seeds):
    counts = Counter()
    async with connect(url) as engine:
        for seed in seeds:
            machine = Machine(engine, random.Random(seed), f"seed-{seed}-")
            machine.log.append(f"seed {seed}")
            await machine.begin()
            for _ in range(STEPS):
                await machine.step()
            counts += machine.counts
            await converge(machine)
            await migrate(machine)
    return counts


async def converge(machine):
    """Bring the latest release to every pool. If the gate objects, let the queues run empty first."""
    build = machine.latest()
    for environment in machine.environments:
        if not await deploy(machine, environment, build, "worker"):
            for app in filter(machine.builds.get, machine.builds):
                for pool in dict.fromkeys(POOLS):
                    machine.require(await machine.stop(environment, app, "producer", pool))
            await wait_for_the_queues(machine)
            machine.require(await deploy(machine, environment, build, "worker"))
        machine.require(await deploy(machine, environment, build, "producer"))
    # The versions that this passed over count as if their producers had just left.
    await wait_for_the_queues(machine)


async def migrate(machine):
    """Read both shapes, write the new one, drop the old one. Nothing on this path may be refused."""
    old = machine.latest().jobs["charge"]
    await ship(machine, WORKERS_APP, replace(old, reads=(NEW, *old.reads)))
    await ship(machine, WORKERS_APP, Code(NEW, (NEW, *old.reads)))
    if machine.builds[PRODUCER_APP]:
        await ship(machine, PRODUCER_APP, Code(NEW))
    await wait_for_the_queues(machine)
    await ship(machine, WORKERS_APP, Code(NEW, (NEW,)))


async def ship(machine, app, charge):
    machine.require(await machine.register(app, machine.latest(app).jobs | {"charge": charge}))
    for environment in machine.environments:
        machine.require(await deploy(machine, environment, machine.latest(app), "both"))


async def deploy(machine, environment, build, role):
    for pool in dict.fromkeys(POOLS):
        if not await machine.start(environment, build, role, pool):
            return False
        await machine.finish(environment, build, role, pool)
    return True


async def wait_for_the_queues(machine):
    """With a `retention`, time is enough. Without one, a person has to say that the jobs are gone."""
    machine.wait(RETENTION)
    if machine.expires:
        return
    for environment in machine.environments:
        environment.queue.clear()
        machine.happened("drained", environment.name)
        for app, builds in machine.builds.items():
            for job, version in sorted({each for build in builds for each in build.versions.items()}):
                await machine.retire(app, job, version, "payloads", environment)
