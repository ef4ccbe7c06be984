"""What people tell the registry: that versions are gone, and how an app rolls out."""

import msgspec
from sqlalchemy import insert, update

from jobcompat.checks.history.environment import ROLES, Environment
from jobcompat.checks.history.live_versions import heard_in
from jobcompat.checks.history.records import Version
from jobcompat.checks.history.settings import Settings
from jobcompat.checks.report import Role
from jobcompat.errors import Conflict, InvalidInput, NotFound
from jobcompat.messages import Configure, JobState, Retire
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import apps, jobs, retirements
from jobcompat.registry.history import load_world, need_app, need_job, settings
from jobcompat.registry.queries import job_state


async def retire(store: Store, app: str, id: str, request: Retire, *, by: str | None = None) -> JobState:
    """All of the listed versions, or none where one is recorded or heard to run."""
    listed = [(role, number) for role in ROLES for number in dict.fromkeys(getattr(request, role))]
    if not listed:
        raise InvalidInput("list the versions to retire, in `workers`, in `payloads` or in both")
    async with store.write([app], by) as tx:
        await need_job(tx.db, app, id)
        job = (await load_world(tx, app, [id])).jobs[id]
        environments = [request.environment] if request.environment else job.app.environments
        for role, number in listed:
            if number > job.latest.number:
                raise NotFound(f"the task `{id}` has no version {number}")
            for name in environments:
                _check_gone(job.versions[number - 1], role, job.app.environment(name))
        serial = (await tx.advance(app)).serial
        shared = {"environment": request.environment, "reason": request.reason, "serial": serial, **tx.stamp}
        rows = [{"version_id": job.versions[n - 1].age, "role": role, **shared} for role, n in listed]
        await tx.db.execute(insert(retirements), rows)
        await tx.audit("retired", app, {"job": id, **msgspec.to_builtins(request)})
        return await job_state(tx, app, id)


def _check_gone(version: Version, role: Role, environment: Environment) -> None:
    if pools := environment.running(role, version.releases):
        who = "workers" if role == "workers" else "producers"
        cause = f"the {who} of version {version.number} are recorded as running in {environment.name}"
        way_out = "record the deployment that replaced or stopped them"
        raise Conflict(f"{cause}, pool {', '.join(pools)}: {way_out}")
    if heard := heard_in(version, role, environment):
        cause = f"workers of version {version.number} are heard to run in {environment.name}"
        way_out = "stop them, and wait two minutes or record what runs there"
        raise Conflict(f"{cause}, pool {', '.join(heard)}: {way_out}")


async def configure(
    store: Store, name: str, id: str | None, request: Configure, *, by: str | None = None
) -> Settings:
    """Change the settings of an app, or of its job `id`. Gives those that then hold."""
    async with store.write([name], by) as tx:
        app = await need_app(tx.db, name)
        table, row = (apps, app) if id is None else (jobs, await need_job(tx.db, name, id))
        changes = msgspec.to_builtins(request)
        config = {key: value for key, value in (row.config | changes).items() if value is not None}
        await tx.db.execute(update(table).where(table.c.id == row.id).values(config=config))
        await tx.audit("configured", name, {"job": id, **changes})
        return settings(config) if id is None else settings(app.config, config)
