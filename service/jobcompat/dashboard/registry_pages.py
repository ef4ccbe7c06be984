"""The pages that show what is stored."""

from jobcompat.api.routes import views
from jobcompat.contracts.model import Name
from jobcompat.dashboard.login_cookie import is_https
from jobcompat.dashboard.pages import Pages, Screen, Visit
from jobcompat.registry.db.store import Store
from jobcompat.registry.viewer import Viewer
from jobcompat.registry.views.app import AppPages
from jobcompat.registry.views.diff import Ends
from jobcompat.registry.views.job import JobPages
from jobcompat.registry.views.overview import OverviewPages
from jobcompat.registry.views.search import Search

pages = Pages()


@pages.add("GET", "/")
async def overview(store: Store, viewer: Viewer, request: Visit, query: OverviewPages) -> Screen:
    url = f"{'https' if is_https(request) else 'http'}://{request.headers.get('host', 'localhost')}"
    return Screen("overview.html", {"view": await views.view_overview(store, viewer, query), "url": url})


@pages.add("GET", "/jobs")
async def jobs(store: Store, viewer: Viewer, query: Search) -> Screen:
    return Screen("jobs.html", {"found": await views.search_jobs(store, viewer, query)})


@pages.add("GET", "/apps/{app}")
async def app(store: Store, viewer: Viewer, app: Name, query: AppPages) -> Screen:
    return Screen("app.html", {"view": await views.view_app(store, viewer, app, query)})


@pages.add("GET", "/apps/{app}/jobs/{id}")
async def job(store: Store, viewer: Viewer, app: Name, id: Name, query: JobPages) -> Screen:
    return Screen("job.html", {"view": await views.view_job(store, viewer, app, id, query)})


@pages.add("GET", "/apps/{app}/jobs/{id}/diff")
async def diff(store: Store, app: Name, id: Name, query: Ends) -> Screen:
    return Screen("diff.html", {"view": await views.view_diff(store, app, id, query)})


@pages.add("GET", "/registrations/{submission}")
async def registration(store: Store, viewer: Viewer, submission: int, query: views.JobsAfter) -> Screen:
    view = await views.view_registration(store, viewer, submission, query)
    return Screen("registration.html", {"view": view})


@pages.add("GET", "/registrations/{submission}/plan")
async def plan(store: Store, viewer: Viewer, submission: int) -> Screen:
    """A plan takes many checks, so the registration's page fetches it afterwards."""
    planned = await views.plan_registration(store, viewer, submission)
    return Screen("plan.html", {"plan": planned, "id": submission})
