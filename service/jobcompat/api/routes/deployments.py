"""What runs where, and whether something else may."""

from typing import Final

from jobcompat.api.operations import Routes
from jobcompat.api.problems import Refused
from jobcompat.contracts.model import Name
from jobcompat.messages import Checked, Deployed, Deployment, Page, Running
from jobcompat.registry import deployments
from jobcompat.registry.db.store import Store
from jobcompat.registry.viewer import Viewer

routes = Routes("Deploy")

_NO_RELEASE: Final = "No such app or release."


@routes.add("GET", "/v1/apps/{app}/can-i-deploy", {200: "Yes.", 404: _NO_RELEASE, 409: "No."})
async def can_i_deploy(store: Store, viewer: Viewer, app: Name, query: Deployment) -> Checked:
    """Ask whether a release can start in a pool.

    Ask before each deploy and rollback. With `state=stopped` and no release, ask whether the pool can stop.
    """
    report = await deployments.can_i_deploy(store, app, query, viewer)
    if report.verdict != "compatible":
        raise Refused(report)
    return Checked(report)


@routes.add(
    "POST",
    "/v1/apps/{app}/deployments",
    {201: "Recorded.", 404: _NO_RELEASE, 409: "The release must not start, and nothing is recorded."},
    role="deploy",
)
async def record_deployment(
    store: Store, by: str | None, viewer: Viewer, app: Name, body: Deployment
) -> Deployed:
    """Record a deployment.

    `started` comes before any new code runs, and is refused where can-i-deploy would say no. `finished`
    and `stopped` are facts, and always stored.
    """
    done = await deployments.record(store, app, body, viewer, by=by)
    if done.report and not done.stored:
        raise Refused(done.report)
    return done


@routes.add("GET", "/v1/apps/{app}/deployments", {200: "Every pool, on one page.", 404: "No such app."})
async def list_deployments(store: Store, app: Name) -> Page[Running]:
    """See what runs in each environment and pool."""
    return await deployments.running(store, app)
