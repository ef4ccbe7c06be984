"""The JSON behind each page of the dashboard."""

from typing import Final

from jobcompat.api.operations import Routes
from jobcompat.checks.planning.plan import Plan
from jobcompat.contracts.model import Model, Name
from jobcompat.messages import Page
from jobcompat.registry.db.store import Store
from jobcompat.registry.paging import Cursor
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views import registrations
from jobcompat.registry.views.app import AppPages, AppView, app_view
from jobcompat.registry.views.diff import Diff, Ends, diff
from jobcompat.registry.views.job import JobPages, JobView, job_view
from jobcompat.registry.views.overview import Overview, OverviewPages, overview
from jobcompat.registry.views.search import JobSummary, Search, search

routes = Routes("Dashboard")

_REGISTRATION: Final = {200: "The view.", 404: "No such registration."}


class JobsAfter(Model, frozen=True):
    jobs: Cursor = None


@routes.add("GET", "/v1/overview", {200: "The view."})
async def view_overview(store: Store, viewer: Viewer, query: OverviewPages) -> Overview:
    """See the apps, the rollouts under way and what needs attention."""
    return await overview(store, viewer, query)


@routes.add("GET", "/v1/jobs", {200: "A page."})
async def search_jobs(store: Store, viewer: Viewer, query: Search) -> Page[JobSummary]:
    """Search the tasks of all apps, by id and by app."""
    return await search(store, viewer.apps, query)


@routes.add("GET", "/v1/apps/{app}/overview", {200: "The view.", 404: "No such app."})
async def view_app(store: Store, viewer: Viewer, app: Name, query: AppPages) -> AppView:
    """See an app's tasks, releases and settings, and what runs where."""
    return await app_view(store, viewer, app, query)


@routes.add("GET", "/v1/apps/{app}/jobs/{id}/overview", {200: "The view.", 404: "No such app or task."})
async def view_job(store: Store, viewer: Viewer, app: Name, id: Name, query: JobPages) -> JobView:
    """See a task's timeline, and a window on its grid of payloads and readers."""
    return await job_view(store, viewer, app, id, query)


@routes.add("GET", "/v1/apps/{app}/jobs/{id}/diff", {200: "The diff.", 404: "No such app, task or version."})
async def view_diff(store: Store, app: Name, id: Name, query: Ends) -> Diff:
    """Compare two versions of a task, line by line."""
    return await diff(store, app, id, query)


@routes.add("GET", "/v1/registrations/{submission}", _REGISTRATION)
async def view_registration(
    store: Store, viewer: Viewer, submission: int, query: JobsAfter
) -> registrations.RegistrationView:
    """See one registration, with the worst of it first."""
    return await registrations.registration(store, viewer, submission, query.jobs)


@routes.add("GET", "/v1/registrations/{submission}/plan", _REGISTRATION)
async def plan_registration(store: Store, viewer: Viewer, submission: int) -> Plan:
    """Plan the safe releases from the versions that count now to what a registration wanted."""
    return await registrations.plan(store, viewer, submission)
