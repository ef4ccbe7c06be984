"""Retiring versions, and the settings of apps and jobs."""

from typing import Final

from jobcompat.api.operations import Routes
from jobcompat.checks.history.settings import Settings
from jobcompat.contracts.model import Name
from jobcompat.messages import Configure, JobState, Retire
from jobcompat.registry import config, queries
from jobcompat.registry.db.store import Store

routes = Routes("Retire and configure")

_OF_APP: Final = {200: "The settings that now hold.", 404: "No such app."}
_OF_JOB: Final = _OF_APP | {404: "No such app or task."}
_RETIRED: Final = {
    200: "Retired. The task as it now stands.",
    404: "No such app, task or version.",
    409: "One of the versions is recorded as running, so none is retired.",
}


@routes.add("POST", "/v1/apps/{app}/jobs/{id}/retire", _RETIRED, role="deploy")
async def retire(store: Store, by: str | None, app: Name, id: Name, body: Retire) -> JobState:
    """Say that some versions' workers are gone, or that their jobs have drained.

    With no `environment`, this holds for all. A version that is submitted or deployed again is live again.
    """
    return await config.retire(store, app, id, body, by=by)


@routes.add("GET", "/v1/apps/{app}/config", _OF_APP)
async def get_app_config(store: Store, app: Name) -> Settings:
    """Get an app's settings."""
    return await queries.get_config(store, app)


@routes.add("PUT", "/v1/apps/{app}/config", _OF_APP)
async def configure_app(store: Store, by: str | None, app: Name, body: Configure) -> Settings:
    """Change some of an app's settings."""
    return await config.configure(store, app, None, body, by=by)


@routes.add("GET", "/v1/apps/{app}/jobs/{id}/config", _OF_JOB)
async def get_job_config(store: Store, app: Name, id: Name) -> Settings:
    """Get a task's settings: its own, else its app's."""
    return await queries.get_config(store, app, id)


@routes.add("PUT", "/v1/apps/{app}/jobs/{id}/config", _OF_JOB)
async def configure_job(store: Store, by: str | None, app: Name, id: Name, body: Configure) -> Settings:
    """Change some of a task's settings."""
    return await config.configure(store, app, id, body, by=by)
