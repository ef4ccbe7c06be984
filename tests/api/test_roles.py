"""Every route of the application, with every role. A route that is not listed here takes the safe default."""

import re

import pytest

from api import walk
from api.scenario import checked, new_token, signed

ROLES = ["read", "publish", "deploy", "admin"]
OPEN = {
    "GET /health",
    "GET /health/live",
    "GET /openapi.json",
    "GET /docs",
    "GET /docs/swagger-ui-bundle.js",
    "GET /docs/swagger-ui.css",
    "GET /static/{name}",
    "GET /sign-in",
    "POST /sign-in",
    "POST /sign-out",
}
REPORT = "POST /v1/apps/{app}/worker-reports"
# Any other GET reads, and any other call administers.
LEAST = {
    "POST /lab": "read",
    "POST /lab/contracts": "read",
    "POST /apps/{app}/jobs/{id}/lab": "read",
    "POST /v1/compare": "read",
    "POST /v1/plan": "read",
    "POST /v1/lab": "read",
    "POST /v1/apps/{app}/plan": "read",
    "POST /v1/apps/{app}/jobs/{id}/plan": "read",
    "POST /v1/apps/{app}/jobs/{id}/lab": "read",
    "POST /v1/apps/{app}/jobs/{id}/validate": "read",
    "POST /confluent/subjects/{subject}": "read",
    "POST /confluent/compatibility/subjects/{subject}/versions": "read",
    "POST /confluent/compatibility/subjects/{subject}/versions/{version}": "read",
    "POST /v1/apps/{app}/releases": "publish",
    "POST /v1/apps/{app}/jobs/{id}/versions": "publish",
    "POST /confluent/subjects/{subject}/versions": "publish",
    "POST /v1/apps/{app}/deployments": "deploy",
    "POST /v1/apps/{app}/scans": "deploy",
    "POST /v1/apps/{app}/scans/forget": "deploy",
    REPORT: "deploy",
    "POST /v1/apps/{app}/jobs/{id}/retire": "deploy",
    "GET /v1/tokens": "admin",
    "GET /v1/audit": "admin",
    "GET /v1/apps/{app}/webhooks": "admin",
}
SECRET_APP, SECRET_JOB = "hidden-app", "hidden-job"


@pytest.fixture
def routes():
    return walk.routes()


@pytest.fixture
def http(database_url, start_server):
    http = start_server("--database", database_url, JOBCOMPAT_ADMIN_TOKEN="secret").http
    body = {"release": "r1", "jobs": [{"name": SECRET_JOB, "input": {"schema": {"type": "object"}}}]}
    checked(http.post(f"/v1/apps/{SECRET_APP}/releases", json=body, headers=signed("secret")), 201)
    return http


def visit(http, route, secret):
    method, path = route.split()
    path = re.sub(r"{\w+}", "1", path.replace("{app}", SECRET_APP).replace("{id}", SECRET_JOB))
    http.cookies.clear()
    return http.request(method, path, headers=signed(secret) if secret else {})


def is_refused(answer):
    return answer.status_code in (401, 403) or "sign-in" in answer.headers.get("location", "")


def test_the_lists_name_real_routes(routes):
    assert OPEN | LEAST.keys() <= set(routes)


def test_each_route_takes_its_least_role_and_none_below(routes, http):
    secrets = {None: None, "unknown": "not-a-token"} | {
        role: new_token(http, f"a-{role}", role) for role in ROLES
    }
    for route in sorted(set(routes) - OPEN):
        least = LEAST.get(route, "read" if route.startswith("GET") else "admin")
        let_in = [role for role, secret in secrets.items() if not is_refused(visit(http, route, secret))]
        assert (route, let_in) == (route, ROLES[ROLES.index(least) :])


def test_a_reporter_can_report_and_do_nothing_else(routes, http):
    secret = new_token(http, "ci", "reporter")
    assert [route for route in set(routes) - OPEN if not is_refused(visit(http, route, secret))] == [REPORT]
    assert http.post("/sign-in", data={"token": secret}).status_code == 403


def test_a_reporter_keeps_to_its_apps(http):
    assert visit(http, REPORT, new_token(http, "ci", "reporter", apps=["shop"])).status_code == 403


def test_an_open_route_shows_nothing_stored(http):
    for route in OPEN:
        answer = visit(http, route, None)
        assert (route, answer.status_code < 500, SECRET_APP in answer.text) == (route, True, False)


def test_no_route_shows_another_app(routes, http):
    secret = new_token(http, "ci", "admin", apps=["shop"])
    shown = [route for route in routes if SECRET_APP in visit(http, route, "secret").text]
    assert {"GET /", "GET /v1/apps", "GET /v1/jobs", "GET /v1/registrations/{submission}"} <= set(shown)
    for route in sorted(set(routes) - OPEN):
        answer = visit(http, route, secret)
        if "{app}" in route or "/confluent" in route:
            assert (route, answer.status_code) == (route, 403)
        else:
            assert (route, SECRET_APP in answer.text, SECRET_JOB in answer.text) == (route, False, False)
