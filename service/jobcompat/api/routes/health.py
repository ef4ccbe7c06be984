"""Whether the server is alive, and whether it can do its work."""

from typing import Literal

from jobcompat.api.operations import Routes
from jobcompat.checks.report import Part
from jobcompat.registry.db.store import Store

routes = Routes("Server")


class Health(Part, frozen=True):
    status: Literal["ok"]


@routes.add("GET", "/health", {200: "The database answers."}, open=True)
async def health(store: Store) -> Health:
    """Ask whether the server is ready."""
    await store.ping()
    return Health("ok")


@routes.add("GET", "/health/live", {200: "The process answers."}, open=True)
async def live() -> Health:
    """Ask whether the server is alive.

    The database is not asked: restarting the server would not bring it back.
    """
    return Health("ok")
