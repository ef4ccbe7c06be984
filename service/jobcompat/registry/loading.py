"""Load what the checks need to know of some jobs, in a fixed number of queries."""

from collections.abc import Collection, Iterable
from typing import Any

import msgspec
from sqlalchemy import ARRAY, BigInteger, ColumnElement, Row, Text, any_, bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from jobcompat.checks.change import Waiver
from jobcompat.checks.history.environment import Record
from jobcompat.checks.history.records import OPEN, App, Job, Retirement, Version, World
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Acknowledged
from jobcompat.errors import NotFound
from jobcompat.registry.tables import (
    acknowledgements,
    apps,
    deployments,
    jobs,
    releases,
    retirements,
    versions,
)
from jobcompat.values import Json


def among(column: ColumnElement[Any], values: Iterable[str] | Iterable[int]) -> ColumnElement[bool]:
    """As `IN`, with one parameter however many values there are."""
    kind = Text if isinstance(column.type, Text) else BigInteger
    return column == any_(bindparam(None, list(values), type_=ARRAY(kind)))


def settings(*configs: dict[str, Json]) -> Settings:
    return msgspec.convert({key: value for config in configs for key, value in config.items()}, Settings)


async def find_app(db: AsyncConnection, name: str) -> Row[Any] | None:
    return (await db.execute(select(apps).where(apps.c.name == name))).first()


async def need_app(db: AsyncConnection, name: str) -> Row[Any]:
    if (app := await find_app(db, name)) is None:
        raise NotFound(f"there is no app `{name}`: an app comes to be with its first registration")
    return app


async def need_job(db: AsyncConnection, app: Row[Any], id: str) -> Row[Any]:
    job = (await db.execute(select(jobs).where(jobs.c.app_id == app.id, jobs.c.name == id))).first()
    if job is None:
        raise NotFound(f"the app `{app.name}` has no job `{id}`")
    return job


async def load_world(
    db: AsyncConnection, name: str, ids: Collection[str] | None, worker_apps: Collection[str] = ()
) -> World:
    """An app's jobs `ids`, or all, with the same jobs in `worker_apps` and in the apps that send to it."""
    senders = select(versions.c.job_id).where(versions.c.worker_app == name)
    first_release = (
        select(func.min(releases.c.serial)).where(releases.c.app_id == jobs.c.app_id).scalar_subquery()
    )
    query = select(
        jobs,
        apps.c.name.label("app"),
        apps.c.config.label("app_config"),
        jobs.c.id.in_(senders).label("sends"),
        first_release.label("first_release"),
    ).join(apps)
    if ids is not None:
        query = query.where(among(jobs.c.name, ids))
    named = query.where(among(apps.c.name, [name, *worker_apps]))
    rows = (await db.execute(named.union(query.where(jobs.c.id.in_(senders))).order_by("name"))).all()

    by_name = await _apps(db, {name, *worker_apps, *(row.app for row in rows)})
    loaded = {
        row.id: Job(by_name[row.app], row.name, settings(row.app_config, row.config), row.first_release)
        for row in rows
    }
    if loaded:
        await _add_versions(db, loaded)
        await _add_waivers(db, loaded)
    own = next((row.app_config for row in rows if row.app == name), None)
    if own is None:
        own = await db.scalar(select(apps.c.config).where(apps.c.name == name))
    world = World(by_name.pop(name), settings(own or {}), other_apps=by_name)
    for row in rows:
        if row.app == name:
            world.jobs[row.name] = loaded[row.id]
            continue
        world.serving[row.app, row.name] = loaded[row.id]
        if row.sends:
            world.sending.setdefault(row.name, []).append(loaded[row.id])
    return world


async def _apps(db: AsyncConnection, names: set[str]) -> dict[str, App]:
    records: dict[str, list[Record]] = {name: [] for name in names}
    query = (
        select(deployments, apps.c.name)
        .join(apps)
        .where(among(apps.c.name, names))
        .order_by(deployments.c.serial)
    )
    for row in await db.execute(query):
        records[row.name].append(
            Record(row.serial, row.environment, row.pool, row.role, row.state, row.release, row.created_at)
        )
    return {name: App(name, records[name]) for name in names}


async def _add_versions(db: AsyncConnection, loaded: dict[int, Job]) -> None:
    standing = (retirements.c.version_id == versions.c.id) & ~retirements.c.lifted
    query = (
        select(versions, retirements.c.role, retirements.c.environment, retirements.c.serial)
        .outerjoin(retirements, standing)
        .where(among(versions.c.job_id, loaded))
        .order_by(versions.c.id)
    )
    for row in await db.execute(query):
        job = loaded[row.job_id]
        if not job.versions or job.latest.age != row.id:
            job.versions.append(
                Version(row.number, row.id, range(row.since, row.until or OPEN), row.contract)
            )
        if row.role:
            job.latest.retirements.append(Retirement(row.role, row.environment, row.serial))


async def _add_waivers(db: AsyncConnection, loaded: dict[int, Job]) -> None:
    query = (
        select(acknowledgements)
        .where(among(acknowledgements.c.job_id, loaded))
        .order_by(acknowledgements.c.id)
    )
    for row in await db.execute(query):
        given = Acknowledged(
            row.reason, row.created_by, row.created_at.isoformat(timespec="seconds"), tuple(row.against)
        )
        loaded[row.job_id].waivers[row.key] = Waiver(given, row.upto)
        loaded[row.job_id].reasons.add((row.key, row.reason))
