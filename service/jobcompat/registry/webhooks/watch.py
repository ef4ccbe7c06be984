"""Noticing that a hold has ended, which time alone can cause.

What was so at the last look is stored. An event goes in with the change to that, so each is told once.
"""

from datetime import datetime, timedelta
from typing import Any, Final

from msgspec import Struct, convert, to_builtins
from sqlalchemy import Row, or_, select, update
from sqlalchemy.dialects.postgresql import insert

from jobcompat.checks.history.environment import Environment
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import IS_LATEST, apps, jobs, versions, webhook_watches, webhooks
from jobcompat.registry.history import load_records, settings
from jobcompat.registry.views.migrations import under_way
from jobcompat.registry.webhooks import events
from jobcompat.registry.webhooks.outbox import announce, viewer_for

EVERY: Final = timedelta(seconds=30)


class _Held(Struct, frozen=True):
    job: str
    latest: int
    next_step: str


class _Seen(Struct, frozen=True):
    held: frozenset[_Held] = frozenset()


async def watch(store: Store) -> None:
    """Looks at each app that has a webhook, unless a server has just done so."""
    async with store.read() as tx:
        is_due = or_(webhook_watches.c.at.is_(None), webhook_watches.c.at <= tx.now - EVERY)
        listening = select(webhooks.c.app_id).where(~webhooks.c.is_gone)
        query = select(apps, *webhook_watches.c["at", "seen"]).outerjoin(webhook_watches)
        due = (await tx.db.execute(query.where(apps.c.id.in_(listening), is_due))).all()
    for app in due:
        await _look_at(store, app)


async def _look_at(store: Store, app: Row[Any]) -> None:
    async with store.read() as tx:
        migrations, (records,) = await under_way(tx, viewer_for(app.name)), await load_records(tx, [app.name])
        listed = select(*jobs.c["name", "latest", "config"], versions.c.since).join(versions, IS_LATEST)
        rows = await tx.db.execute(listed.where(jobs.c.app_id == app.id, ~jobs.c.removed))
        tasks = {(row.name, row.latest): row for row in rows}
    held = {convert(each, _Held, from_attributes=True) for each in migrations if each.holds}
    steps, news = {(each.job, each.next_step) for each in held}, []
    for was in convert(app.seen or {}, _Seen).held:
        # Where the task has a new version or is removed, its team has gone on already.
        if not (task := tasks.get((was.job, was.latest))) or (was.job, was.next_step) in steps:
            continue
        environments = settings(app.config, task.config).environments
        if any(_stopped_before(task.since, records.environment(name)) for name in environments):
            held.add(was)
        else:
            news.append(events.hold_ended(app.name, was.job, was.latest, was.next_step, environments))
    async with store.write((), None) as tx:
        if await _replace(tx, app.id, app.at, _Seen(frozenset(held))):
            await announce(tx, app.name, lambda _: news)


def _stopped_before(release: int, environment: Environment) -> bool:
    """Whether all workers stopped on an older release. That is no step of a migration: they may come back."""
    return not environment.pools["workers"] and 0 < environment.oldest["workers"] < release


async def _replace(tx: Transaction, app: int, last_look: datetime | None, seen: _Seen) -> bool:
    """False where another server has looked meanwhile, and so tells of it."""
    row = {"at": tx.now, "seen": to_builtins(seen)}
    if last_look is None:
        first = insert(webhook_watches).values(app_id=app, **row).on_conflict_do_nothing()
        return bool((await tx.db.execute(first)).rowcount)
    same = webhook_watches.c.app_id == app, webhook_watches.c.at == last_look
    return bool((await tx.db.execute(update(webhook_watches).where(*same).values(row))).rowcount)
