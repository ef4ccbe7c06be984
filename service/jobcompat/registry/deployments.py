"""Deployment records, and the gate before them."""

from contextlib import suppress
from functools import partial
from typing import Final

from msgspec.structs import asdict
from sqlalchemy import insert, select

from jobcompat.checks.history.deploy import Deploy
from jobcompat.checks.report import Report, Role
from jobcompat.errors import InvalidInput, NotFound
from jobcompat.messages import Deployed, Deployment, DeployRole, Page, Running
from jobcompat.registry.db.callers import check_still_there
from jobcompat.registry.db.connections import Unavailable
from jobcompat.registry.db.store import Store, Transaction
from jobcompat.registry.db.tables import deployments, jobs, releases
from jobcompat.registry.gate import report_on
from jobcompat.registry.history import need_app, worker_apps_of
from jobcompat.registry.viewer import UNLIMITED, Viewer
from jobcompat.registry.views.pools import pools_by_role
from jobcompat.registry.webhooks import events
from jobcompat.registry.webhooks.outbox import announce

_ROLES: Final[dict[DeployRole, tuple[Role, ...]]] = {
    "worker": ("workers",),
    "producer": ("payloads",),
    "both": ("workers", "payloads"),
}


async def can_i_deploy(store: Store, app: str, deployment: Deployment, viewer: Viewer = UNLIMITED) -> Report:
    """With the state `stopped`, whether the pool can stop."""
    async with store.read() as tx:
        deploy, worker_apps = await _resolved(tx, app, deployment)
        report = await report_on(store, tx, app, deploy, worker_apps=worker_apps, viewer=viewer)
    if report.verdict != "compatible":
        # The no stands even where nothing can be written.
        with suppress(Unavailable):
            async with store.write((), None) as tx:
                await _tell_of_the_no(tx, app, deployment, report)
    return report


async def record(
    store: Store, app: str, deployment: Deployment, viewer: Viewer = UNLIMITED, *, by: str | None = None
) -> Deployed:
    """`started` is refused where can-i-deploy would say no. The other two states are facts."""
    async with store.read() as tx:
        # A release never changes, so the apps that its jobs name can be known before they are locked.
        deploy, worker_apps = await _resolved(tx, app, deployment)
    begin = partial(store.write, {app, *worker_apps}, by)
    if deployment.state != "started":
        async with begin() as tx:
            await _insert(tx, app, deployment, deploy)
        return Deployed(stored=True)

    async def start(tx: Transaction) -> Deployed:
        report = await report_on(store, tx, app, deploy, worker_apps=worker_apps, viewer=viewer)
        if report.verdict != "compatible":
            await _tell_of_the_no(tx, app, deployment, report)
            return Deployed(stored=False, report=report)
        await _insert(tx, app, deployment, deploy)
        # Who has not heard the yes deploys nothing, and would never record an end to this start.
        await check_still_there()
        return Deployed(stored=True, report=report)

    async with store.turn_to_check(by, app):
        return await store.with_checks(begin, start)


async def _tell_of_the_no(tx: Transaction, app: str, deployment: Deployment, report: Report) -> None:
    await announce(tx, app, lambda is_linked: [events.barred(app, deployment, report, is_linked)])


async def _insert(tx: Transaction, app: str, deployment: Deployment, deploy: Deploy) -> None:
    owner = await tx.advance(app)
    place = {"environment": deploy.environment, "pool": deploy.pool}
    said = {"state": deployment.state, "release": deploy.release}
    row = {"app_id": owner.id, "serial": owner.serial, **place, **said, **tx.stamp}
    await tx.db.execute(insert(deployments), [row | {"role": role} for role in deploy.roles])
    await tx.audit("deployed", app, asdict(deployment))


async def running(store: Store, name: str) -> Page[Running]:
    async with store.read() as tx:
        await need_app(tx.db, name)
        pools = await pools_by_role(tx, [name], by_age=True)
    pools.sort(key=lambda pool: (pool.environment, pool.role != "worker", pool.pool))
    items = [
        Running(p.environment, p.pool, "worker" if p.role == "worker" else "producer", p.releases)
        for p in pools
    ]
    return Page(items, next=None)


async def _resolved(tx: Transaction, name: str, deployment: Deployment) -> tuple[Deploy, list[str]]:
    """The deployment with its release's serial, and the apps whose workers run jobs of this one."""
    if deployment.state != "stopped" and not deployment.release:
        raise InvalidInput("name the release that is deployed", ("release",))
    app, serial = await need_app(tx.db, name), None
    if deployment.state != "stopped":
        query = select(releases.c.serial).where(releases.c.app_id == app.id)
        if (serial := await tx.db.scalar(query.where(releases.c.label == deployment.release))) is None:
            raise NotFound(f"the app `{name}` has no release `{deployment.release}`: register it first")
    deploy = Deploy(deployment.environment, deployment.pool, _ROLES[deployment.role], serial)
    return deploy, await worker_apps_of(tx.db, jobs.c.app_id == app.id)
