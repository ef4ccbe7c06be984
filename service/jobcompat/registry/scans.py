"""What scans of the queues found, kept by broker, and the retirements that follow from them."""

from collections.abc import Collection
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Row, delete, select, update
from sqlalchemy.dialects.postgresql import insert

from jobcompat.errors import InvalidInput, NotFound
from jobcompat.frameworks import SCANNABLE
from jobcompat.messages import (
    UNNAMED_BROKER,
    Counts,
    Decision,
    ForgetScan,
    Page,
    Scan,
    ScanEntry,
    Scanned,
    SenderEntry,
    Senders,
)
from jobcompat.registry.db.conditions import within
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import apps, json_text, retirements, scans
from jobcompat.registry.drains import Drains, OtherScan, payloads_counted
from jobcompat.registry.history import Focus, load_world, need_app
from jobcompat.values import show


async def senders(store: Store, name: str, environment: str) -> Senders:
    async with store.read() as tx:
        app, world = await need_app(tx.db, name), await load_world(tx, name, None)
    items = []
    for job in world.jobs.values():
        counting = {count.version.number for count in payloads_counted(job, environment, tx.now)}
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
    rows = await tx.db.execute(query.order_by(apps.c.name, scans.c.environment, scans.c.broker))
    return [(row.name, _entry(row)) for row in rows]


async def record(store: Store, name: str, scan: Scan, *, by: str | None = None) -> Scanned:
    if scan.counts.framework not in SCANNABLE:
        cause = f"{show(scan.counts.framework)} is not one of {', '.join(sorted(SCANNABLE))}"
        raise InvalidInput(cause, ("counts", "framework"))
    async with store.write([name], by) as tx:
        app = await need_app(tx.db, name)
        here = _in(app.id, scan.environment)
        stored = [(_entry(row), row) for row in await tx.db.execute(select(scans).where(here))]
        replaced = [entry.broker for entry, _ in stored if _replaces(scan, entry)]
        await tx.db.execute(delete(scans).where(here, scans.c.broker.in_(replaced)))
        key = {"app_id": app.id, "environment": scan.environment, "broker": scan.broker}
        row = {**key, "counts": json_text(scan.counts), "serial": scan.serial, **tx.stamp}
        await tx.db.execute(insert(scans).values(row))
        decisions = []
        if scan.retire:
            others = [OtherScan(e, r.serial, r.drained) for e, r in stored if e.broker not in replaced]
            decisions = await _retire(tx, app, Drains(scan, others, app.serial, tx.now))
        retired = [{"job": each.job, "version": each.version} for each in decisions if not each.kept]
        found = {"broker": scan.broker, "total": scan.counts.total, "producersGone": scan.producers_gone}
        await tx.audit("scanned", name, {"environment": scan.environment, **found, "retired": retired})
        return Scanned(decisions)


async def forget(store: Store, name: str, which: ForgetScan, *, by: str | None = None) -> ScanEntry:
    async with store.write([name], by) as tx:
        app = await need_app(tx.db, name)
        gone = delete(scans).where(_in(app.id, which.environment), scans.c.broker == which.broker)
        if not (row := (await tx.db.execute(gone.returning(scans))).first()):
            raise NotFound(f"{which.environment} has no scan of a broker {show(which.broker)}")
        await tx.audit("forgot-scan", name, {"environment": which.environment, "broker": which.broker})
        return _entry(row)


def _in(app_id: int, environment: str) -> ColumnElement[bool]:
    return (scans.c.app_id == app_id) & (scans.c.environment == environment)


def _entry(row: Row[Any]) -> ScanEntry:
    counts = msgspec.json.decode(row.counts, type=Counts)
    return ScanEntry(row.environment, row.broker, counts, row.created_at, row.created_by)


def _replaces(scan: Scan, stored: ScanEntry) -> bool:
    """A scan that named no broker is taken to be of the next one in which the same queues are read."""
    new, old = scan.counts, stored.counts
    is_alike = new.framework == old.framework and set(new.queues) >= set(old.queues) and not new.depths
    return stored.broker == scan.broker or (stored.broker == UNNAMED_BROKER and is_alike)


async def _retire(tx: Transaction, app: Row[Any], drains: Drains) -> list[Decision]:
    scan, jobs = drains.scan, (await load_world(tx, app.name, None, focus=Focus())).jobs.values()
    outcomes = [outcome for job in jobs for outcome in drains.of(job)]
    here, drained = _in(app.id, scan.environment), [each.age for each in outcomes if each.is_drained_here]
    await tx.db.execute(update(scans).where(here, scans.c.broker == scan.broker).values(drained=drained))
    if retired := [each.age for each in outcomes if not each.decision.kept]:
        found, serial = scan.counts, (await tx.advance(app.name)).serial
        reason = f"A scan of the {found.framework} queues found none of its jobs among {found.total}."
        said = {"role": "payloads", "environment": scan.environment, "reason": reason, **tx.stamp}
        rows = [{"version_id": age, "serial": serial, **said} for age in retired]
        await tx.db.execute(insert(retirements), rows)
        # A retirement starts no producer, so the scans that were up to date still are.
        current = (scans.c.app_id == app.id) & (scans.c.serial == app.serial)
        await tx.db.execute(update(scans).where(current).values(serial=serial))
    return [each.decision for each in outcomes]
