"""Evidence from the queues. Only counts come here, never a payload."""

from typing import Annotated

from msgspec import Meta

from jobcompat.api.operations import Routes
from jobcompat.contracts.model import Model, Name
from jobcompat.messages import ForgetScan, Page, Scan, ScanEntry, Scanned, Senders
from jobcompat.registry import scans
from jobcompat.registry.db.store import Store

routes = Routes("Scans")


class Where(Model, frozen=True):
    environment: Annotated[Name, Meta(description="The environment that `counts` is about.")] = "production"


@routes.add("GET", "/v1/apps/{app}/senders", {200: "All versions.", 404: "No such app."})
async def list_senders(store: Store, app: Name, query: Where) -> Senders:
    """Get every version of an app's tasks at once, to count queued jobs by."""
    return await scans.senders(store, app, query.environment)


@routes.add("POST", "/v1/apps/{app}/scans", {200: "Stored.", 404: "No such app."}, role="deploy")
async def record_scan(store: Store, by: str | None, app: Name, body: Scan) -> Scanned:
    """Store a scan's counts in place of the last of that broker in that environment.

    With `retire`, this also retires there the payloads of old versions that have drained, and says why each
    of the others is kept.
    """
    return await scans.record(store, app, body, by=by)


@routes.add("GET", "/v1/apps/{app}/scans", {200: "One for each broker.", 404: "No such app."})
async def list_scans(store: Store, app: Name) -> Page[ScanEntry]:
    """Get the latest scan of each broker of each environment."""
    return await scans.latest(store, app)


@routes.add("POST", "/v1/apps/{app}/scans/forget", {200: "Forgotten.", 404: "No such scan."}, role="deploy")
async def forget_scan(store: Store, by: str | None, app: Name, body: ForgetScan) -> ScanEntry:
    """Forget the scan of a broker that is out of use, so that it holds no version back."""
    return await scans.forget(store, app, body, by=by)
