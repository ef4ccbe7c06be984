"""What workers say they run."""

from jobcompat.api.operations import Routes
from jobcompat.contracts.model import Name
from jobcompat.messages import HeardPool, Page, WorkerReport
from jobcompat.registry import worker_reports
from jobcompat.registry.db.store import Store
from jobcompat.registry.views import heard

routes = Routes("Workers")


@routes.add("POST", "/v1/apps/{app}/worker-reports", {204: "Heard.", 404: "No such app."}, role="reporter")
async def report_worker(store: Store, app: Name, body: WorkerReport) -> None:
    """Report that a worker runs a release.

    The guard sends this every 30 seconds. The release is then taken to run for two minutes, whatever the
    deployment records say. The roles `deploy` and `admin` may report too.
    """
    await worker_reports.record(store, app, body)


@routes.add("GET", "/v1/apps/{app}/worker-reports", {200: "Every pool, on one page.", 404: "No such app."})
async def list_heard(store: Store, app: Name) -> Page[HeardPool]:
    """See what is heard from each pool's workers, and where that differs from the records."""
    return await heard.list_heard(store, app)
