"""The pages that show what is stored."""

from litestar import Response

from jobcompat.api.routes import queries, views
from jobcompat.contracts.model import Name
from jobcompat.dashboard.pages import Pages, Screen
from jobcompat.messages import Submission
from jobcompat.registry.db.store import Store
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.app import AppPages
from jobcompat.registry.views.diff import Ends
from jobcompat.registry.views.job import JobPages
from jobcompat.registry.views.overview import OverviewPages
from jobcompat.registry.views.registrations import app_of
from jobcompat.registry.views.search import Search

pages = Pages()


@pages.add("GET", "/")
async def overview(store: Store, viewer: Viewer, query: OverviewPages) -> Screen:
    return _showing("overview.html", await views.view_overview(store, viewer, query))


@pages.add("GET", "/jobs")
async def jobs(store: Store, viewer: Viewer, query: Search) -> Screen:
    return _showing("jobs.html", await views.search_jobs(store, viewer, query))


@pages.add("GET", "/apps/{app}")
async def app(store: Store, viewer: Viewer, app: Name, query: AppPages) -> Screen:
    return _showing("app.html", await views.view_app(store, viewer, app, query))


@pages.add("GET", "/apps/{app}/jobs/{id}")
async def job(store: Store, viewer: Viewer, app: Name, id: Name, query: JobPages) -> Screen:
    return _showing("job.html", await views.view_job(store, viewer, app, id, query))


@pages.add("GET", "/apps/{app}/jobs/{id}/diff")
async def diff(store: Store, app: Name, id: Name, query: Ends) -> Screen:
    return _showing("diff.html", await views.view_diff(store, app, id, query))


@pages.add("GET", "/registrations/{submission}")
async def registration(store: Store, viewer: Viewer, submission: int, query: views.JobsAfter) -> Screen:
    return _showing("registration.html", await views.view_registration(store, viewer, submission, query))


@pages.add("GET", "/registrations/{submission}/report")
async def report(store: Store, viewer: Viewer, submission: int) -> Response[Submission]:
    app = await app_of(store, viewer, submission)
    return Response(await queries.get_submission(store, viewer, app, submission))


@pages.add("GET", "/registrations/{submission}/plan")
async def plan(store: Store, viewer: Viewer, submission: int) -> Screen:
    """A plan takes many checks, so the registration's page fetches it afterwards."""
    planned = await views.plan_registration(store, viewer, submission)
    return _showing("plan.html", planned, id=submission, app=await app_of(store, viewer, submission))


def _showing(template: str, view: object, **more: object) -> Screen:
    return Screen(template, {"view": view, **more}, json=view)
