"""Questions that store nothing: whether one payload is readable, and how to get to a wanted release."""

from functools import partial

from jobcompat.checks.delivery import Validation, validate_payload
from jobcompat.checks.history.counting import for_registration
from jobcompat.checks.history.gate import workers_by_pool
from jobcompat.checks.history.parties import Parties
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.planning.planner import plan_submitted
from jobcompat.contracts.model import Contract
from jobcompat.messages import Release, Workers
from jobcompat.registry.drafting import draft
from jobcompat.registry.loading import load_world, need_app, need_job
from jobcompat.registry.store import Store
from jobcompat.values import Json


async def workers(store: Store, app: str, id: str) -> Workers:
    """The job's latest contract, and those of the workers that a registration counts."""
    async with store.read() as tx:
        await need_job(tx.db, await need_app(tx.db, app), id)
        world = await load_world(tx.db, app, [id])
        sender = world.jobs[id].latest.contract
        if sender.worker_app:
            world = await load_world(tx.db, app, [id], [sender.worker_app])
    parties = Parties(world, partial(for_registration, now=tx.now))
    jobs = world.jobs[id], world.serving.get((sender.worker_app or "", id))
    counted = (party for job in jobs for party in parties.workers(job, lambda *_: False))
    contracts = {party.label: party.contract for party in counted}
    app_of_workers = world.other_apps[sender.worker_app] if sender.worker_app else world.app
    for name in world.jobs[id].settings.environments if sender.routing == "shared" else ():
        pools = workers_by_pool(app_of_workers.environment(name), jobs[bool(sender.worker_app)])
        # A release without the job is workers that read no shape of it.
        contracts |= {f"{name}/{pool}": Contract(id) for pool, known in pools.items() if None in known}
    return Workers(sender.document(), {label: contract.document() for label, contract in contracts.items()})


async def validate(store: Store, app: str, id: str, payload: Json) -> Validation:
    return await store.run(validate_payload, payload, *(await workers(store, app, id)).contracts())


async def plan_release(store: Store, app: str, release: Release, *, whole: bool = True) -> Plan:
    """Without `whole`, the app's other jobs stay as they are, and are left out of the plan."""
    release = Release(release.jobs, None, release.acknowledge)
    async with store.read() as tx:
        drafted = await draft(tx, app, release, whole)
    return await store.run(
        plan_submitted, drafted.submitted, [step.change for step in drafted.steps], release.jobs
    )
