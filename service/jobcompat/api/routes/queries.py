"""Reading what is stored."""

from typing import Final, Literal

from msgspec.structs import replace

from jobcompat import messages
from jobcompat.api.operations import Routes
from jobcompat.contracts.model import Name
from jobcompat.messages import JobState, Number, Page, Submission, VersionEntry
from jobcompat.registry import queries
from jobcompat.registry.db.store import Store
from jobcompat.registry.paging import Paging
from jobcompat.registry.redaction import redact_report
from jobcompat.registry.viewer import Viewer

routes = Routes("Browse")

_NO_APP: Final = {200: "A page.", 404: "No such app."}
_NO_JOB: Final = "No such app or task."
_VERSION: Final = {200: "The version.", 404: "No such app, task or version."}
_SUBMISSION: Final = {200: "The submission.", 404: "No such submission."}


@routes.add("GET", "/v1/apps", {200: "A page."})
async def list_apps(store: Store, viewer: Viewer, query: Paging) -> Page[messages.AppEntry]:
    """List the apps, by name."""
    return await queries.list_apps(store, viewer.apps, query)


@routes.add("GET", "/v1/apps/{app}/jobs", _NO_APP)
async def list_jobs(store: Store, app: Name, query: Paging) -> Page[messages.JobEntry]:
    """List an app's tasks, by id."""
    return await queries.list_jobs(store, app, query)


@routes.add("GET", "/v1/apps/{app}/jobs/{id}", {200: "The task.", 404: _NO_JOB})
async def get_job(store: Store, app: Name, id: Name) -> JobState:
    """See which versions of a task are live, and why."""
    return await queries.get_job(store, app, id)


@routes.add("GET", "/v1/apps/{app}/jobs/{id}/versions", {200: "A page.", 404: _NO_JOB})
async def list_versions(store: Store, app: Name, id: Name, query: Paging) -> Page[VersionEntry]:
    """List a task's versions, oldest first."""
    return await queries.list_versions(store, app, id, query)


@routes.add("GET", "/v1/apps/{app}/jobs/{id}/versions/{version}", _VERSION)
async def get_version(store: Store, app: Name, id: Name, version: Number | Literal["latest"]) -> VersionEntry:
    """Get one version's contract, by its number or as `latest`."""
    return await queries.get_version(store, app, id, None if version == "latest" else version)


@routes.add("GET", "/v1/apps/{app}/releases", _NO_APP)
async def list_releases(store: Store, app: Name, query: Paging) -> Page[messages.ReleaseEntry]:
    """List an app's releases, newest first."""
    return await queries.list_releases(store, app, query)


@routes.add("GET", "/v1/apps/{app}/submissions", {200: "A page."})
async def list_submissions(store: Store, app: Name, query: Paging) -> Page[messages.SubmissionEntry]:
    """List an app's registrations, accepted and refused, newest first."""
    return await queries.list_submissions(store, app, query)


@routes.add("GET", "/v1/apps/{app}/submissions/{submission}", _SUBMISSION)
async def get_submission(store: Store, viewer: Viewer, app: Name, submission: int) -> Submission:
    """Get one registration, with its contracts and its report."""
    stored = await queries.get_submission(store, app, submission)
    return replace(stored, report=redact_report(viewer, stored.report))
