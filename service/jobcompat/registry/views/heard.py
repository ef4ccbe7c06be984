"""What is heard from an app's workers, beside what is recorded."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Row, func, select
from sqlalchemy.dialects.postgresql import aggregate_order_by

from jobcompat.checks.history.environment import Environment
from jobcompat.checks.history.hearings import RECENT, Hearing
from jobcompat.messages import Heard, HeardPool, Page, Standing
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import worker_reports
from jobcompat.registry.history import load_apps, need_app
from jobcompat.registry.views.pools import pools_by_role


async def list_heard(store: Store, name: str) -> Page[HeardPool]:
    async with store.read() as tx:
        return Page(await heard_pools(tx, await need_app(tx.db, name)), next=None)


async def heard_pools(tx: Transaction, app: Row[Any]) -> list[HeardPool]:
    """A pool that is gone, with nothing parked, is left out."""
    if not (counts := await _counts(tx, app.id)):
        return []
    history = (await load_apps(tx, {app.name}))[app.name]
    running = await pools_by_role(tx, [app.name])
    recorded = {(each.environment, each.pool): each.releases for each in running if each.role == "worker"}
    found = []
    for (where, pool), group in groupby(counts, lambda row: (row.environment, row.pool)):
        rows, environment = {row.release: row for row in group}, history.environment(where)
        releases = list(_releases(environment, pool, rows))
        parked = [each for each in environment.parked if each.pool == pool]
        asked = max(
            (row for row in rows.values() if row.asked_at), key=lambda row: row.asked_at, default=None
        )
        if releases or parked:
            found.append(
                HeardPool(
                    where,
                    pool,
                    releases,
                    recorded=recorded.get((where, pool), []),
                    parked=asked.parked if asked else None,
                    parked_jobs=[each.job for each in parked if each.job],
                )
            )
    return found


async def _counts(tx: Transaction, app: int) -> list[Row[Any]]:
    report = worker_reports.c
    place = report["environment", "pool", "release"]
    is_recent, has_asked = report.heard_at > tx.now - RECENT, report.parked.is_not(None)
    newest_first = func.array_agg(aggregate_order_by(report.parked, report.heard_at.desc()))
    query = select(
        *place,
        func.count().filter(is_recent).label("workers"),
        func.coalesce(func.sum(report.put_back).filter(is_recent), 0).label("put_back"),
        newest_first.filter(has_asked)[1].label("parked"),
        func.max(report.heard_at).filter(has_asked).label("asked_at"),
    )
    return list(await tx.db.execute(query.where(report.app_id == app).group_by(*place).order_by(*place)))


def _releases(environment: Environment, pool: str, counts: dict[str, Row[Any]]) -> Iterator[Heard]:
    hearings = sorted((each for each in environment.hearings if each.pool == pool), key=lambda each: each.at)
    shown = [(each, _standing(environment, each, is_last=each is hearings[-1])) for each in hearings]
    for hearing, standing in sorted(shown, key=lambda entry: entry[0].release or 0):
        if standing:
            row = counts[hearing.label]
            yield Heard(hearing.label, standing, row.workers, hearing.at, int(row.put_back))


def _standing(environment: Environment, hearing: Hearing, is_last: bool) -> Standing | None:
    """None for a release that is gone, and for a silent one whose place another has taken."""
    if hearing.release in environment.pools["workers"].get(hearing.pool, ()):
        return "recorded" if hearing.is_recent else "silent"
    stray = environment.stray(hearing)
    if stray and stray.state == "running":
        return "unregistered" if hearing.release is None else "unrecorded"
    return "silent" if stray and stray.state == "silent" and is_last else None
