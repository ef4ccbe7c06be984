"""Load what the checks need to know of some jobs, in a fixed number of queries."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Any, Final, NamedTuple

import msgspec
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    CompoundSelect,
    Row,
    Select,
    Text,
    bindparam,
    case,
    func,
    select,
)
from sqlalchemy.ext.asyncio import AsyncConnection

from jobcompat.checks.change import Waiver
from jobcompat.checks.history.environment import Record
from jobcompat.checks.history.live_versions import may_have_workers
from jobcompat.checks.history.records import OPEN, App, Job, Retirement, Version, World
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Acknowledged
from jobcompat.contracts.model import ANY_FUNCTION
from jobcompat.errors import NotFound
from jobcompat.registry.db import tables
from jobcompat.registry.db.conditions import among_given
from jobcompat.registry.db.store import Transaction
from jobcompat.registry.db.tables import IS_A_JOB, apps, deployments, jobs, releases, retirements, versions
from jobcompat.registry.hearings import load_hearings
from jobcompat.values import Json


class Focus(NamedTuple):
    """What a request is about. With one, `*` has only the versions that a check can ask for.

    That contract is large, and most releases bring a new version of it.
    """

    release: int | None = None
    environment: str | None = None


@cache
def _jobs_query(only_ids: bool) -> CompoundSelect[Any]:
    senders = select(versions.c.job_id).where(versions.c.worker_app == bindparam("app"))
    first = select(func.min(releases.c.serial)).where(releases.c.app_id == jobs.c.app_id).scalar_subquery()
    of_app = apps.c.name.label("app"), apps.c.config.label("app_config")
    sends = jobs.c.id.in_(senders).label("sends")
    query = select(jobs, *of_app, sends, first.label("first_release")).join(apps)
    if only_ids:
        query = query.where(among_given(jobs.c.name, "ids"))
    named = query.where(among_given(apps.c.name, "apps"))
    return named.union(query.where(jobs.c.id.in_(senders))).order_by("name")


_APP_CONFIG: Final = select(apps.c.config).where(apps.c.name == bindparam("app"))
_BYTES_OF_A_WRITE: Final = 300
_from = func.unnest(bindparam("apps", type_=ARRAY(Text)), bindparam("serials", type_=ARRAY(BigInteger)))
_FROM: Final = _from.table_valued("name", "serial").render_derived()
_RECORDS: Final = (
    select(deployments, apps.c.name)
    .select_from(_FROM.join(apps, apps.c.name == _FROM.c.name).join(deployments))
    .where(deployments.c.serial >= _FROM.c.serial)
    .order_by(deployments.c.serial, deployments.c.role)
)
_BROUGHT_IT: Final = (releases.c.app_id == jobs.c.app_id) & (releases.c.serial == versions.c.since)
_RETIRED: Final = (
    *retirements.c["role", "environment", "serial"],
    retirements.c.created_at.label("retired_at"),
)
_TEXT: Final = case((IS_A_JOB | bindparam("whole"), versions.c.contract), else_="").label("contract")
_BESIDE_TEXT: Final = versions.c["id", "job_id", "number", "since", "until", "created_at"]
_VERSIONS: Final[Select[Any]] = (
    select(*_BESIDE_TEXT, _TEXT, releases.c.label, *_RETIRED)
    .select_from(versions.join(jobs).outerjoin(releases, _BROUGHT_IT))
    .outerjoin(retirements, (retirements.c.version_id == versions.c.id) & ~retirements.c.lifted)
    .where(among_given(versions.c.job_id, "jobs"))
    .order_by(versions.c.id)
)
_TEXTS: Final = select(versions.c.id, versions.c.contract).where(among_given(versions.c.id, "versions"))
_waivers = tables.acknowledgements
_WAIVERS: Final = select(_waivers).where(among_given(_waivers.c.job_id, "jobs")).order_by(_waivers.c.id)


def settings(*configs: dict[str, Json]) -> Settings:
    return msgspec.convert({key: value for config in configs for key, value in config.items()}, Settings)


async def find_app(db: AsyncConnection, name: str) -> Row[Any] | None:
    return (await db.execute(select(apps).where(apps.c.name == name))).first()


async def need_app(db: AsyncConnection, name: str) -> Row[Any]:
    if (app := await find_app(db, name)) is None:
        raise no_app(name)
    return app


def no_app(name: str) -> NotFound:
    return NotFound(f"there is no app `{name}`: an app comes to be with its first registration")


async def need_job(db: AsyncConnection, app: str, id: str) -> Row[Any]:
    query = select(jobs).join(apps).where(apps.c.name == app, jobs.c.name == id)
    if (job := (await db.execute(query)).first()) is None:
        await need_app(db, app)
        raise NotFound(f"the app `{app}` has no task `{id}`")
    return job


async def worker_apps_of(db: AsyncConnection, which: ColumnElement[bool]) -> list[str]:
    """The apps that any version of some jobs names as its `workerApp`. `which` is a condition on the job."""
    query = select(versions.c.worker_app).join(jobs).where(which, versions.c.worker_app.is_not(None))
    return list(await db.scalars(query.distinct()))


async def load_world(
    tx: Transaction,
    name: str,
    ids: Collection[str] | None,
    worker_apps: Collection[str] = (),
    focus: Focus | None = None,
) -> World:
    """An app's jobs `ids`, or all, with the same jobs in `worker_apps` and in the apps that send to it."""

    async def load() -> World:
        world, by_row = await load_bare_jobs(tx, name, ids, worker_apps)
        await add_histories(tx, by_row, focus)
        return world

    if worker_apps:
        return await load()
    return await tx.recall(("world", name, ids if ids is None else tuple(ids), focus), load, _size_of)


def _size_of(world: World) -> int:
    """Decoded, a contract takes ten times its text."""
    texts = sum(len(version.text) for job in world.jobs.values() for version in job.versions)
    return 10 * texts + _size_of_records(world.app)


def _size_of_records(app: App) -> int:
    return _BYTES_OF_A_WRITE * app.last[0].serial if app.last else 0


async def load_bare_jobs(
    tx: Transaction, name: str, ids: Collection[str] | None, worker_apps: Collection[str]
) -> tuple[World, dict[int, Job]]:
    """As `load_world`, with no versions yet. Also gives the jobs by their rows."""
    db = tx.db
    asked = {"app": name, "apps": [name, *worker_apps], "ids": list(ids or ())}
    rows = (await db.execute(_jobs_query(only_ids=ids is not None), asked)).all()

    by_name = await load_apps(tx, {name, *worker_apps, *(row.app for row in rows)})
    loaded = {
        row.id: Job(by_name[row.app], row.name, settings(row.app_config, row.config), row.first_release)
        for row in rows
    }
    own = next((row.app_config for row in rows if row.app == name), None)
    if own is None:
        own = await db.scalar(_APP_CONFIG, {"app": name})
    world = World(by_name.pop(name), settings(own or {}), other_apps=by_name)
    for row in rows:
        if row.app == name:
            world.jobs[row.name] = loaded[row.id]
            continue
        world.serving[row.app, row.name] = loaded[row.id]
        if row.sends:
            world.sending.setdefault(row.name, []).append(loaded[row.id])
    return world, loaded


async def add_histories(tx: Transaction, loaded: dict[int, Job], focus: Focus | None = None) -> None:
    if loaded:
        await add_versions(tx, loaded, focus)
        await _add_waivers(tx.db, loaded)


def version_of(row: Row[Any], label: str | None = None) -> Version:
    return Version(
        row.number, row.id, range(row.since, row.until or OPEN), row.contract, row.created_at, label
    )


def record_of(row: Row[Any]) -> Record:
    return Record(row.serial, row.environment, row.pool, row.role, row.state, row.release, at=row.created_at)


async def load_apps(tx: Transaction, names: set[str]) -> dict[str, App]:
    recorded = await load_records(tx, names)
    hearings, parked = await load_hearings(tx, names)
    return {app.name: replace(app, hearings=hearings.get(app.name, ()), parked=parked) for app in recorded}


async def load_records(tx: Transaction, names: Collection[str]) -> list[App]:
    """The apps, as if no worker had reported."""
    return await _with_new_records(tx, [tx.memory.get(("records", name)) or App(name) for name in names])


async def _with_new_records(tx: Transaction, known: list[App]) -> list[App]:
    """The last that is known is read again. It is gone after a restore, and then all are."""
    records: dict[str, list[Record]] = {app.name: [] for app in known}
    asked = {"apps": list(records), "serials": [app.last[0].serial if app.last else 0 for app in known]}
    for row in await tx.db.execute(_RECORDS, asked):
        records[row.name].append(record_of(row))
    current, outdated = [], []
    for app in known:
        if tuple(records[app.name][: len(app.last)]) == app.last:
            current.append(later := app.after(records[app.name][len(app.last) :]))
            tx.memory.keep(("records", app.name), later, _size_of_records(later))
        else:
            outdated.append(App(app.name))
    return current + (await _with_new_records(tx, outdated) if outdated else [])


async def add_versions(tx: Transaction, loaded: dict[int, Job], focus: Focus | None = None) -> None:
    for row in await tx.db.execute(_VERSIONS, {"jobs": list(loaded), "whole": focus is None}):
        job = loaded[row.job_id]
        if not job.versions or job.latest.age != row.id:
            job.versions.append(version_of(row, row.label))
        if row.role:
            job.latest.retirements.append(Retirement(row.role, row.environment, row.serial, row.retired_at))
    for job in loaded.values():
        if focus and job.id == ANY_FUNCTION:
            await _narrow(tx, job, focus)


async def _narrow(tx: Transaction, index: Job, focus: Focus) -> None:
    environments = {*index.settings.environments, *index.app.environments, *filter(None, [focus.environment])}
    named = filter(None, [index.latest, index.at(index.first_release), index.at(focus.release)])
    numbers = may_have_workers(index, environments, tx.now) | {version.number for version in named}
    kept = {version.age: version for version in index.versions if version.number in numbers}
    for row in await tx.db.execute(_TEXTS, {"versions": list(kept)}):
        kept[row.id].text = row.contract
    index.versions = list(kept.values())


async def _add_waivers(db: AsyncConnection, loaded: dict[int, Job]) -> None:
    for row in await db.execute(_WAIVERS, {"jobs": list(loaded)}):
        job, at = loaded[row.job_id], row.created_at.isoformat(timespec="seconds")
        given = Acknowledged(row.reason, row.created_by, at, tuple(row.against), job.app.name)
        job.waivers[row.key] = Waiver(given, row.upto, frozenset([job.app.name, *row.other_apps]))
        job.reasons.add((row.key, row.reason))
