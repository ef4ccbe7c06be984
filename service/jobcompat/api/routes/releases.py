"""Comparing contracts, and registering them."""

from typing import Annotated, Final

from litestar import Response
from msgspec import Meta
from msgspec.structs import replace

from jobcompat.api.operations import Routes
from jobcompat.api.problems import Refused
from jobcompat.checks import offline
from jobcompat.checks.report import Part, Report
from jobcompat.contracts.model import Acknowledgement, Contract, Model, Name
from jobcompat.errors import InvalidInput
from jobcompat.messages import Comparison, Registered, Release, path_of
from jobcompat.registry.db.store import Store
from jobcompat.registry.redaction import redact_report
from jobcompat.registry.releases import registration
from jobcompat.registry.viewer import Viewer

routes = Routes("Check and register")

_OUTCOMES: Final = {
    201: "Compatible, and stored.",
    200: "Compatible, and nothing new is stored: a repeat or a dry run.",
    409: "Refused, and nothing is published; or the release's label is stored with other contracts.",
}
_JOB_OUTCOMES: Final = _OUTCOMES | {409: "Refused: nothing is published."}


class Trial(Model, frozen=True):
    dry_run: Annotated[bool, Meta(description="Check in the same way, and store nothing.")] = False


class NewVersion(Contract, frozen=True):
    """A contract, with the breaks in it that are intended."""

    acknowledge: tuple[Acknowledgement, ...] = ()

    def contract(self, id: str) -> Contract:
        """`id` is the job that the path names."""
        if self.id != id:
            key = "name" if self.id_source == "name" and self.id == self.name else "id"
            raise InvalidInput(f"the contract's id is `{self.id}`, and the path names `{id}`", (key,))
        return Contract(**{name: getattr(self, name) for name in Contract.__struct_fields__})


class RegisteredJob(Part, frozen=True):
    """`stored` is false for a dry run and a repeat."""

    version: int
    report: Report
    stored: bool
    submission: int | None


@routes.add("POST", "/v1/compare", {200: "The report, whatever its verdict."}, stateless=True)
async def compare(store: Store, body: Comparison) -> Report:
    """Compare two releases.

    The previous contracts are both the workers and the queued jobs. Nothing is read or stored.
    """
    return await store.run(offline.compare, body.previous, body.next, body.rollout, body.acknowledge)


@routes.add("POST", "/v1/apps/{app}/releases", _OUTCOMES, role="publish")
async def register_release(
    store: Store, by: str | None, viewer: Viewer, app: Name, query: Trial, body: Release
) -> Response[Registered]:
    """Register all of an app's tasks.

    Each changed task is checked against every live version, and a task that is left out is removed.
    The release is stored whole or not at all.
    """
    viewer.check_sends_to(job.worker_app for job in body.jobs)
    done = await registration.register_release(store, app, body, dry_run=query.dry_run, by=by)
    done = replace(done, report=redact_report(viewer, done.report))
    return Response(done, status_code=_status(done, app))


@routes.add("POST", "/v1/apps/{app}/jobs/{id}/versions", _JOB_OUTCOMES, role="publish")
async def register_job(
    store: Store, by: str | None, viewer: Viewer, app: Name, id: Name, query: Trial, body: NewVersion
) -> Response[RegisteredJob]:
    """Register one task.

    It is checked against every live version. The app's other tasks stay as they are.
    """
    viewer.check_sends_to([body.worker_app])
    contract = body.contract(id)
    done = await registration.register_job(
        store, app, contract, body.acknowledge, dry_run=query.dry_run, by=by
    )
    done = replace(done, report=redact_report(viewer, done.report))
    status = _status(done, app, "jobs", id)
    job = RegisteredJob(done.versions[id], done.report, done.stored, done.submission)
    return Response(job, status_code=status)


def _status(done: Registered, *subject: str) -> int:
    if done.report.verdict != "compatible":
        raise Refused(done.report, done.submission, path_of("v1", "apps", *subject, "plan"))
    return 201 if done.stored else 200
