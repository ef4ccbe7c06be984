"""Telling of the stray workers and the parked jobs that a report shows, once in each episode.

An episode has a row. Of reports that come together, the one that writes it tells. Rows are read first, so
that later reports wait for no other.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Final, TypeAlias

from sqlalchemy import ColumnElement, Table, and_, bindparam, delete, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from jobcompat.checks.history.hearings import RECENT, Hearing
from jobcompat.messages import WorkerReport
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import ANY_JOB, parked_jobs, releases, worker_reports
from jobcompat.registry.db.tables import webhook_episodes as episodes
from jobcompat.registry.history import load_records
from jobcompat.registry.views.pools import pools_by_role
from jobcompat.registry.webhooks import events
from jobcompat.registry.webhooks.events import Event
from jobcompat.registry.webhooks.outbox import announce

_Pool: TypeAlias = Mapping[str, Any]

_NO_RELEASE: Final = ""


def _in(table: Table, pool: _Pool) -> ColumnElement[bool]:
    return and_(*(table.c[name] == value for name, value in pool.items()))


_GIVEN: Final[_Pool] = {name: bindparam(name) for name in ("app_id", "environment", "pool")}
_LABELLED: Final = releases.c.app_id == bindparam("app_id"), releases.c.label == bindparam("label")
_OF_THE_POOL: Final = select(episodes.c.heard_at).where(_in(episodes, _GIVEN))
_KNOWN: Final = select(
    select(releases.c.serial).where(*_LABELLED).label("serial"),
    _OF_THE_POOL.where(episodes.c.release == bindparam("label")).label("strayed_at"),
    _OF_THE_POOL.where(episodes.c.release == _NO_RELEASE).exists().label("had_parked"),
)


async def tell(tx: Transaction, app: str, pool: _Pool, report: WorkerReport, has_parked: bool | None) -> None:
    """After the report is stored. `has_parked` is None where it does not say."""
    known = (await tx.db.execute(_KNOWN, {**pool, "label": report.release})).one()
    news = []
    if has_parked and not known.had_parked:
        news.append(await _parked(tx, app, pool, report))
    elif has_parked is False and known.had_parked:
        await tx.db.execute(delete(episodes).where(_in(episodes, pool), episodes.c.release == _NO_RELEASE))
    news.append(await _strays(tx, app, pool, report, known.serial, known.strayed_at))
    if any(news):
        await announce(tx, app, lambda _: filter(None, news))


async def _parked(tx: Transaction, app: str, pool: _Pool, report: WorkerReport) -> Event | None:
    beginning = insert(episodes).values(**pool, release=_NO_RELEASE, heard_at=tx.now)
    if not (await tx.db.execute(beginning.on_conflict_do_nothing())).rowcount:
        return None
    named = select(parked_jobs.c.job).where(_in(parked_jobs, pool), parked_jobs.c.job != ANY_JOB)
    return events.parked(app, report, list(await tx.db.scalars(named.order_by(parked_jobs.c.job))))


async def _strays(
    tx: Transaction, app: str, pool: _Pool, report: WorkerReport, serial: int | None, last: datetime | None
) -> Event | None:
    """`last` is when the release was last heard as a stray in this pool."""
    (records,) = await load_records(tx, [app])
    environment = records.environment(report.environment)
    hearing = Hearing(report.environment, report.pool, report.release, serial, tx.now, is_recent=True)
    if not (stray := environment.stray(hearing)) or stray.state != "running":
        return None
    # An earlier episode is over if the workers fell silent, or if the records have had their release since.
    left = environment.left("workers", range(serial, serial + 1)) if serial else None
    over = max(filter(None, [tx.now - RECENT, left]))
    key = {**pool, "release": report.release}
    if last and last > over:
        free = select(*episodes.primary_key).where(_in(episodes, key)).with_for_update(skip_locked=True)
        going_on = update(episodes).where(tuple_(*episodes.primary_key).in_(free))
        await tx.db.execute(going_on.values(heard_at=tx.now))
        return None
    row = insert(episodes).values(**key, heard_at=tx.now)
    beginning = row.on_conflict_do_update(
        constraint=episodes.primary_key, set_={"heard_at": tx.now}, where=episodes.c.heard_at <= over
    )
    if not (await tx.db.execute(beginning)).rowcount:
        return None
    heard = select(func.count()).where(_in(worker_reports, key), worker_reports.c.heard_at > tx.now - RECENT)
    workers = (await tx.db.execute(heard)).scalar_one()
    running = {(p.environment, p.pool, p.role): p.releases for p in await pools_by_role(tx, [app])}
    recorded = running.get((report.environment, report.pool, "worker"), [])
    return events.workers_differ(app, report, workers, recorded, is_registered=serial is not None)
