"""Questions that store nothing: the way to a wanted release, and whether one payload is readable."""

from typing import Final

from jobcompat.api.operations import Routes
from jobcompat.api.problems import Unreadable
from jobcompat.api.routes.releases import NewVersion
from jobcompat.checks import offline
from jobcompat.checks.delivery import Validation, validate_as_sent_by, validate_payload
from jobcompat.checks.planning.plan import Plan
from jobcompat.contracts.model import Name
from jobcompat.errors import InvalidInput
from jobcompat.frameworks.pins import pin_for
from jobcompat.messages import Comparison, Payload, Release, Workers
from jobcompat.registry import plans
from jobcompat.registry.db.store import Store
from jobcompat.registry.redaction import redact_plan
from jobcompat.registry.viewer import Viewer

routes = Routes("Plan and validate")

_PLANNED: Final = {200: "The releases; or, where `found` is false, the dead ends."}
_NO_JOB: Final = "No such app or task."


@routes.add("POST", "/v1/plan", _PLANNED, stateless=True)
async def plan(store: Store, body: Comparison) -> Plan:
    """Plan the safe releases from one set of contracts to another.

    The previous contracts are both the workers and the queued jobs. Nothing is read or stored.
    """
    return await store.run(
        offline.plan, body.previous, body.next, body.rollout, body.acknowledge, None, pin_for
    )


@routes.add("POST", "/v1/apps/{app}/plan", _PLANNED, role="read")
async def plan_release(store: Store, viewer: Viewer, app: Name, body: Release) -> Plan:
    """Plan the safe releases from the live versions to all of an app's wanted tasks."""
    viewer.check_sends_to(job.worker_app for job in body.jobs)
    return redact_plan(viewer, await plans.plan_release(store, app, body))


@routes.add("POST", "/v1/apps/{app}/jobs/{id}/plan", _PLANNED, role="read")
async def plan_job(store: Store, viewer: Viewer, app: Name, id: Name, body: NewVersion) -> Plan:
    """Plan the safe versions of one task. The app's other tasks are left out."""
    viewer.check_sends_to([body.worker_app])
    release = Release((body.contract(id),), acknowledge=body.acknowledge)
    return redact_plan(viewer, await plans.plan_release(store, app, release, whole=False))


@routes.add(
    "POST",
    "/v1/apps/{app}/jobs/{id}/validate",
    {200: "The workers of every live version read it.", 404: _NO_JOB, 409: "Some do not: see `objections`."},
    role="read",
)
async def validate(store: Store, viewer: Viewer, app: Name, id: Name, body: Payload) -> Validation:
    """Ask whether the workers of every live version read one payload."""
    if body.contract is not None and body.contract.id != id:
        raise InvalidInput(f"this is the task `{body.contract.id}`, and the path names `{id}`", ("contract",))
    latest, workers = (await plans.workers(store, app, id, viewer)).contracts()
    if body.contract is None:
        validation = await store.run(validate_payload, body.payload, latest, workers)
    else:
        validation = await store.run(validate_as_sent_by, body.contract, body.payload, workers)
    if not validation.valid:
        raise Unreadable(validation.objections)
    return validation


@routes.add("GET", "/v1/apps/{app}/jobs/{id}/workers", {200: "The contracts.", 404: _NO_JOB})
async def get_workers(store: Store, viewer: Viewer, app: Name, id: Name) -> Workers:
    """Get the contracts of the live versions' workers, to validate payloads with no further request."""
    return await plans.workers(store, app, id, viewer)
