"""Can I deploy? One environment as it is, against a release that would start in one of its pools."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from jobcompat.checks.change import Change, Party
from jobcompat.checks.classes import with_classes
from jobcompat.checks.history.deploy import Deploy, Gate
from jobcompat.checks.history.heard_workers import beside_recorded, unregistered
from jobcompat.checks.history.live_versions import Count, counted
from jobcompat.checks.history.records import Job, World
from jobcompat.checks.history.sides import Parties, own_workers
from jobcompat.checks.history.strangers import strangers_in
from jobcompat.checks.report import Role
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.added_and_removed_jobs import JOB_REMOVED
from jobcompat.checks.rules.ready_workers import NO_WORKER_READY, sent_by_workers, unready
from jobcompat.checks.rules.stranded_jobs import stranded
from jobcompat.checks.rules.unloaded_tasks import in_deploy, known_fault


def changes_of(
    world: World, jobs: Iterable[Job], deploy: Deploy, now: datetime, shows: Callable[[str], bool]
) -> dict[Job, Change | None]:
    """For each of these jobs of the world, None where the deploy cannot affect it."""

    def live(job: Job, role: Role) -> Iterator[Count]:
        return counted(job, role, job.app.environment(deploy.environment), now)

    gate = Gate(deploy, Parties(world, live), shows)
    changes = {job: _change(gate, job) for job in jobs if not job.latest.contract.is_an_index}
    if any(
        app.environment(deploy.environment).heard_running for app in (world.app, *world.other_apps.values())
    ):
        by_records = Gate(deploy, Parties(world.as_recorded(), live), shows)
        for job, change in changes.items():
            if change and change.notices:
                recorded = _change(by_records, by_records.parties.world.jobs[job.id])
                notices = beside_recorded(gate, change.notices, recorded.notices if recorded else ())
                changes[job] = replace(change, notices=notices)
        for job, notice in _unregistered(gate):
            change = changes[job] or Change(job.id)
            changes[job] = replace(change, notices=(*change.notices, notice))
    return changes


def _unregistered(gate: Gate) -> Iterator[tuple[Job, Notice]]:
    """It is the same for all jobs that go to one app's workers, so only the first of them gets it."""
    world, seen = gate.parties.world, set()
    for job in world.jobs.values() if "payloads" in gate.deploy.roles else ():
        version = job.at(gate.deploy.release)
        if version and version.contract.is_sent:
            worker_app = version.contract.worker_app
            for notice in unregistered(gate, job, world.other_apps[worker_app] if worker_app else world.app):
                if (worker_app, notice.severity) not in seen:
                    seen.add((worker_app, notice.severity))
                    yield job, notice


def _change(gate: Gate, job: Job) -> Change | None:
    deploy, parties, world = gate.deploy, gate.parties, gate.parties.world

    def is_lenient(job: Job, count: Count) -> bool:
        return gate.replaces_workers_first(job) and set(count.pools) == {deploy.pool}

    version = job.at(deploy.release)
    worker_app = version.contract.worker_app if version else None
    serving = world.serving.get((worker_app, job.id)) if worker_app else job
    own = own_workers(version, serving) if version else None
    new = Party("next", version.contract, version.age, new=True, own_workers=own) if version else None
    if not version and (function := world.function_at(deploy.release, job.latest.contract)):
        new = Party("next", *function, new=True)
    writers, readers = [], []
    notices: list[Notice] = []
    if "workers" in deploy.roles:
        payloads = parties.payloads(job, job.id)
        local = [party for party in payloads if party.contract.worker_app in (None, world.app.name)]
        local = [party for party in local if not party.contract.lacks_workers]
        notices += in_deploy(local, new.contract) if new else ()
        notices += stranded(gate, job, local, new, serving)
        if new and not worker_app:
            writers += [party for party in payloads if party.age != new.age]
            readers.append(new)
            notices += sent_by_workers(gate, job, new)
    if "payloads" in deploy.roles and new and new.contract.enqueues:
        app = world.other_apps[worker_app] if worker_app else world.app
        if new.contract.lacks_workers:
            notices += known_fault(new.contract)
        elif new.contract.is_sent:
            notices += unready(gate, job, app, serving, new)
        workers = parties.workers(job, is_lenient) if worker_app else []
        workers += parties.workers(serving, is_lenient) + parties.importers(new.contract, is_lenient)
        readers = [party for party in workers if party.age != new.age] + readers
        writers.append(new)
    codes = {notice.rule for notice in notices}
    strangers: tuple[str, ...] = ()
    if new is None and JOB_REMOVED in codes:
        writers, strangers = local, ("next",)
    elif (
        NO_WORKER_READY in codes
        and not worker_app
        and strangers_in(job.app.environment(deploy.environment), job, world, job.latest.contract)
    ):
        strangers = ("previous",)
    if not notices and all(party.new for party in writers + readers):
        return None
    change = Change(
        version.contract.id if version else job.id,
        writers=tuple(writers),
        readers=tuple(readers),
        history=parties.history(job),
        notices=tuple(notices),
        waivers=parties.waivers(job, job.id, worker_app),
        strangers=strangers,
    )
    index = world.index_at(deploy.release)
    return with_classes(change, parties.indexes(), index.contract) if index else change
