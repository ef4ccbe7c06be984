"""What scans of the queues found, and the versions that they show to have drained."""

from collections.abc import Collection, Iterator
from datetime import datetime

import msgspec
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from jobcompat.checks.history.live_versions import Count, counted, parked_of
from jobcompat.checks.history.reasons import why
from jobcompat.checks.history.records import Job
from jobcompat.errors import InvalidInput
from jobcompat.frameworks import FRAMEWORKS, SCANNABLE
from jobcompat.messages import Counts, Decision, Page, Scan, ScanEntry, Scanned, SenderEntry, Senders
from jobcompat.registry.db.conditions import within
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import apps, json_text, retirements, scans
from jobcompat.registry.history import load_world, need_app
from jobcompat.values import show


async def senders(store: Store, name: str, environment: str) -> Senders:
    async with store.read() as tx:
        app, world = await need_app(tx.db, name), await load_world(tx, name, None)
    items = []
    for job in world.jobs.values():
        counting = {count.version.number for count in _counted(job, environment, tx.now)}
        for v in job.versions:
            items.append(SenderEntry(job.id, v.number, msgspec.json.decode(v.text), v.number in counting))
    return Senders(app.serial, items)


async def latest(store: Store, name: str) -> Page[ScanEntry]:
    async with store.read() as tx:
        await need_app(tx.db, name)
        return Page([scan for _, scan in await last_scans(tx, [name])], next=None)


async def last_scans(tx: Transaction, names: Collection[str] | None) -> list[tuple[str, ScanEntry]]:
    """Those of some apps, or of all, each with its app's name."""
    query = select(scans, apps.c.name).join(apps).where(within(apps.c.name, names))
    rows = await tx.db.execute(query.order_by(apps.c.name, scans.c.environment))
    decode = msgspec.json.Decoder(Counts).decode
    return [(r.name, ScanEntry(r.environment, decode(r.counts), r.created_at, r.created_by)) for r in rows]


async def record(store: Store, name: str, scan: Scan, *, by: str | None = None) -> Scanned:
    if scan.counts.framework not in SCANNABLE:
        cause = f"{show(scan.counts.framework)} is not one of {', '.join(sorted(SCANNABLE))}"
        raise InvalidInput(cause, ("counts", "framework"))
    async with store.write([name], by) as tx:
        app = await need_app(tx.db, name)
        row = {"counts": json_text(scan.counts), **tx.stamp}
        first = insert(scans).values(app_id=app.id, environment=scan.environment, **row)
        await tx.db.execute(first.on_conflict_do_update(constraint=scans.primary_key, set_=row))
        decisions = await _retire(tx, name, scan, app.serial) if scan.retire else []
        retired = [{"job": each.job, "version": each.version} for each in decisions if not each.kept]
        found = {"total": scan.counts.total, "producersGone": scan.producers_gone}
        await tx.audit("scanned", name, {"environment": scan.environment, **found, "retired": retired})
        return Scanned(decisions)


async def _retire(tx: Transaction, name: str, scan: Scan, serial: int) -> list[Decision]:
    decisions, drained = [], []
    for job in (await load_world(tx, name, None)).jobs.values():
        counts = _counted(job, scan.environment, tx.now)
        for count in counts:
            if count.version is not job.latest:
                kept = next(_objections(job, count, counts, scan=scan, serial=serial), None)
                decisions.append(Decision(job.id, count.version.number, kept))
                if not kept:
                    drained.append(count.version.age)
    if drained:
        found = scan.counts
        reason = f"A scan of the {found.framework} queues found none of its jobs among {found.total}."
        said = {"role": "payloads", "environment": scan.environment, "reason": reason, **tx.stamp}
        said["serial"] = (await tx.advance(name)).serial
        await tx.db.execute(insert(retirements), [{"version_id": age, **said} for age in drained])
    return decisions


def _counted(job: Job, environment: str, now: datetime) -> list[Count]:
    return list(counted(job, "payloads", job.app.environment(environment), now, ahead=True))


def _objections(job: Job, count: Count, counts: list[Count], scan: Scan, serial: int) -> Iterator[str]:
    """Why the payloads of a version that is not the latest must go on counting."""
    found, version, where = scan.counts, count.version, scan.environment
    if found.gaps or found.nameless or not found.queues:
        yield "the scan is incomplete"
    # Producers may have come and gone, or a version have come that was not counted.
    if serial != scan.serial:
        yield "the app changed in the registry during the scan: scan again"
    if tally := found.jobs.get(job.id):
        if (waiting := tally.versions.get(str(version.number))) and waiting.count:
            yield "its jobs are still queued"
        if tally.unknown.count:
            yield "some queued jobs fit no version or cannot be read, and may be its own"
    if count.reason.kind in ("running", "heard"):
        yield why("payloads", count.reason)
    if parked_of(job, version, job.app.environment(where)):
        yield f"workers in {where} report parked jobs, which may be its own"
    oldest = job.app.environment(where).oldest["payloads"]
    # With no record of any producer, `pools` marks those that are assumed to run.
    may_be_ahead = oldest or not count.pools
    if may_be_ahead and version.releases.start > oldest:
        yield f"it is newer than the oldest that runs in {where}, so it may be on its way"
    unrecorded = (c for c in counts if c.reason.kind in ("assumed", "heard", "silent"))
    if any(c.version.number <= version.number for c in unrecorded) and not scan.producers_gone:
        yield f"old producers may still run in {where}: record a deployment, or give --producers-gone"
    contract, framework = version.contract, FRAMEWORKS[found.framework]
    own = contract.id if framework.queue_can_be_id and contract.id in found.queues else None
    if contract.input and contract.input.format == "call" and not framework.carries_calls:
        yield f"it is a function's call, which {framework.title} does not carry"
    # A scan of Celery's queues is incomplete without the schedules. No other reads them.
    if found.framework != "celery" and any(each.contract.schedule_store for each in job.versions):
        yield f"it has a `scheduleStore`, which a scan for {framework.title} does not read"
    if (queue := contract.queue or own or scan.default_queue) is None:
        yield "its contract has no `queue`: give --default-queue"
    elif queue not in found.queues:
        way = "name it with --queue" if contract.queue else "name it with --queue, or give --default-queue"
        yield f"the scan did not cover its queue `{queue}`: if it is in this Redis, {way}"
