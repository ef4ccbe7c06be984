"""A job's versions as payloads and as workers, with those of the apps that `workerApp` links it to."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import Row

from jobcompat.checks.change import Party, Waivers
from jobcompat.checks.history.live_versions import for_registration
from jobcompat.checks.history.records import Job
from jobcompat.checks.history.sides import Parties, own_workers
from jobcompat.errors import InvalidInput
from jobcompat.lab.scenarios import Scenario, scenario_of_parties
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import jobs
from jobcompat.registry.history import load_world, need_job, worker_apps_of
from jobcompat.registry.viewer import Viewer


@dataclass(frozen=True)
class Family:
    """`writers` and `readers` are oldest first."""

    row: Row[Any]
    job: Job
    serving: list[Job]
    parties: Parties
    writers: list[Party]
    readers: list[Party]
    waivers: Waivers


async def load_family(tx: Transaction, viewer: Viewer, app: str, id: str) -> Family:
    row = await need_job(tx.db, app, id)
    worker_apps = await worker_apps_of(tx.db, jobs.c.id == row.id)
    world = await load_world(tx, app, [id], worker_apps)
    job, parties = world.jobs[id], Parties(world, partial(for_registration, now=tx.now))

    visible = filter(viewer.sees, worker_apps)
    serving = [other for name in visible if (other := world.serving.get((name, id)))]
    own = parties.history(job)
    readers = [*own, *(p for other in serving for p in parties.history(other))]
    writers = []
    for party, version in zip(own, job.versions, strict=True):
        if there := party.contract.worker_app:
            party = replace(party, own_workers=own_workers(version, world.serving.get((there, id))))
        writers.append(party)
    senders = [sender for sender in world.sending.get(id, ()) if viewer.sees(sender.app.name)]
    for sender in senders:
        for party, version in zip(parties.history(sender), sender.versions, strict=True):
            if app in (party.contract.worker_app, sender.latest.contract.worker_app):
                writers.append(replace(party, own_workers=own_workers(version, job)))
    writers = sorted((party for party in writers if party.contract.input), key=lambda party: party.age)
    readers = sorted((party for party in readers if party.contract.reads), key=lambda party: party.age)
    waivers = parties.waivers(job, id, job.latest.contract.worker_app)
    return Family(row, job, serving, parties, writers=writers, readers=readers, waivers=waivers)


async def scenario(store: Store, viewer: Viewer, app: str, id: str) -> Scenario:
    async with store.read() as tx:
        family = await load_family(tx, viewer, app, id)
    if app in store.reserved:
        # It would refuse a dropped field, and pass a break in any Protobuf message but the first.
        raise InvalidInput("the lab judges native contracts: for a subject, see the grid on its page")
    return scenario_of_parties(id, family.writers, family.readers)
