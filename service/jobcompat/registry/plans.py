"""Questions that store nothing: which workers a payload must suit, and how to get to a wanted release."""

from functools import partial

from jobcompat.checks.delivery import only_what_is_read
from jobcompat.checks.history.deploy import workers_by_pool
from jobcompat.checks.history.live_versions import for_registration
from jobcompat.checks.history.sides import Parties
from jobcompat.checks.planning.plan import Plan
from jobcompat.checks.planning.planner import plan_submitted
from jobcompat.contracts.model import Contract
from jobcompat.frameworks.pins import pin_for
from jobcompat.messages import Release, Workers
from jobcompat.registry.db.store import Store
from jobcompat.registry.history import load_world, need_job
from jobcompat.registry.releases.draft import draft, worker_apps
from jobcompat.registry.viewer import Viewer


async def workers(store: Store, app: str, id: str, viewer: Viewer) -> Workers:
    """The job's latest contract, and those of the workers that a registration counts."""
    async with store.read() as tx:
        await need_job(tx.db, app, id)
        world = await load_world(tx, app, [id])
        sender = world.jobs[id].latest.contract
        viewer.check_sends_to([sender.worker_app])
        if sender.worker_app:
            world = await load_world(tx, app, [id], [sender.worker_app])
    parties = Parties(world, partial(for_registration, now=tx.now))
    own, serving = world.jobs[id], world.serving.get((sender.worker_app or "", id))
    contracts = {party.label: party.contract for party in parties.workers(own, lambda *_: False)}
    theirs = {party.label: party.contract for party in parties.workers(serving, lambda *_: False)}
    app_of_workers = world.other_apps[sender.worker_app] if sender.worker_app else world.app
    sees_all = viewer.sees(app_of_workers.name)
    contracts |= theirs if sees_all else await store.run(only_what_is_read, theirs)
    environments = own.settings.environments if sender.routing == "shared" else ()
    for name in environments:
        pools = workers_by_pool(
            app_of_workers.environment(name), serving if sender.worker_app else own, world
        )
        for pool, known in pools.items():
            # A release without the job is workers that read no shape of it.
            if None in known:
                contracts[f"{name}/{pool if sees_all else 'some pool'}"] = Contract(id)
    return Workers(sender.document(), {label: contract.document() for label, contract in contracts.items()})


async def plan_release(store: Store, app: str, release: Release, *, whole: bool = True) -> Plan:
    """Without `whole`, the app's other jobs stay as they are, and are left out of the plan."""
    store.check_native({app, *worker_apps(release)})
    release = Release(release.jobs, None, release.acknowledge)
    async with store.read() as tx:
        drafted = await draft(tx, app, release, whole)
    changes = [step.change for step in drafted.steps]
    return await store.run(plan_submitted, drafted.submitted, changes, release.jobs, pin_for)
