"""What people tell the registry: that versions are gone, and how an app rolls out."""

import msgspec
from sqlalchemy import insert, update

from jobcompat.checks.history.environment import ROLES
from jobcompat.checks.history.settings import Settings
from jobcompat.errors import Conflict, InvalidInput, NotFound
from jobcompat.messages import Configure, JobState, Retire
from jobcompat.registry.db.store import Store
from jobcompat.registry.db.tables import apps, jobs, retirements
from jobcompat.registry.history import load_world, need_app, need_job, settings
from jobcompat.registry.queries import job_state


async def retire(store: Store, app: str, id: str, request: Retire, *, by: str | None = None) -> JobState:
    """All of the listed versions, or none where one is recorded as running."""
    listed = [(role, number) for role in ROLES for number in dict.fromkeys(getattr(request, role))]
    if not listed:
        raise InvalidInput("list the versions to retire, in `workers`, in `payloads` or in both")
    async with store.write([app], by) as tx:
        await need_job(tx.db, app, id)
        job = (await load_world(tx.db, app, [id])).jobs[id]
        environments = [request.environment] if request.environment else job.app.environments
        for role, number in listed:
            if number > job.latest.number:
                raise NotFound(f"the job `{id}` has no version {number}")
            for name in environments:
                if pools := job.app.environment(name).running(role, job.versions[number - 1].releases):
                    who = "workers" if role == "workers" else "producers"
                    cause = f"the {who} of version {number} are recorded as running in {name}"
                    way_out = "record the deployment that replaced or stopped them"
                    raise Conflict(f"{cause}, pool {', '.join(pools)}: {way_out}")
        serial = (await tx.advance(app)).serial
        shared = {"environment": request.environment, "reason": request.reason, "serial": serial, **tx.stamp}
        rows = [{"version_id": job.versions[n - 1].age, "role": role, **shared} for role, n in listed]
        await tx.db.execute(insert(retirements), rows)
        await tx.audit("retired", app, {"job": id, **msgspec.to_builtins(request)})
        return await job_state(tx, app, id)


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
