"""The pages that show what is stored."""

from jobcompat.api.routes import views
from jobcompat.contracts.model import Name
from jobcompat.dashboard.cookie import is_https
from jobcompat.dashboard.pages import Apps, Pages, Screen, Visit
from jobcompat.registry.store import Store
from jobcompat.registry.views.app import AppPages
from jobcompat.registry.views.diff import Ends
from jobcompat.registry.views.job import JobPages
from jobcompat.registry.views.overview import OverviewPages
from jobcompat.registry.views.search import Search

pages = Pages()


@pages.add("GET", "/")
async def overview(store: Store, apps: Apps, request: Visit, query: OverviewPages) -> Screen:
    url = f"{'https' if is_https(request) else 'http'}://{request.headers.get('host', 'localhost')}"
    return Screen("overview.html", {"view": await views.view_overview(store, apps, query), "url": url})


@pages.add("GET", "/jobs")
async def jobs(store: Store, apps: Apps, query: Search) -> Screen:
    return Screen("jobs.html", {"found": await views.search_jobs(store, apps, query)})


@pages.add("GET", "/apps/{app}")
async def app(store: Store, app: Name, query: AppPages) -> Screen:
    return Screen("app.html", {"view": await views.view_app(store, app, query)})


@pages.add("GET", "/apps/{app}/jobs/{id}")
async def job(store: Store, apps: Apps, app: Name, id: Name, query: JobPages) -> Screen:
    return Screen("job.html", {"view": await views.view_job(store, apps, app, id, query)})


@pages.add("GET", "/apps/{app}/jobs/{id}/diff")
async def diff(store: Store, app: Name, id: Name, query: Ends) -> Screen:
    return Screen("diff.html", {"view": await views.view_diff(store, app, id, query)})


@pages.add("GET", "/registrations/{submission}")
async def registration(store: Store, apps: Apps, submission: int, query: views.JobsAfter) -> Screen:
    return Screen(
        "registration.html", {"view": await views.view_registration(store, apps, submission, query)}
    )


@pages.add("GET", "/registrations/{submission}/plan")
async def plan(store: Store, apps: Apps, submission: int) -> Screen:
    """A plan takes many checks, so the registration's page fetches it afterwards."""
    return Screen(
        "plan.html", {"plan": await views.plan_registration(store, apps, submission), "id": submission}
    )
