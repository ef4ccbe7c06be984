"""With no token, only this machine's own programs get in. With one, whoever has it."""

import re

import pytest

from api.scenario import App, checked, findings, job, kinds, waive
from jobcompat.api.access import Access
from jobcompat.errors import JobcompatError


@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test:80", "127.0.0.1.other.test", "[::2]:80"]
)
def test_a_foreign_host_is_refused(server, host):
    assert (
        "JOBCOMPAT_ADMIN_TOKEN" in checked(server.http.get("/v1/apps", headers={"Host": host}), 403)["detail"]
    )


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8080", "127.0.0.1:1", "[::1]:8080"])
def test_loopback_has_several_names(server, host):
    checked(server.http.get("/v1/apps", headers={"Host": host}), 200)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_cannot_write(app, headers):
    checked(app.http.post(f"/v1/apps/{app.name}/jobs/mail/versions", json=job("mail"), headers=headers), 403)
    app.get("jobs", 404)
    linked = app.http.get("/v1/apps", headers=headers)
    assert (linked.status_code, linked.headers.get("access-control-allow-origin")) == (200, None)


def test_the_servers_own_page_can_write(server, app):
    headers = {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}
    checked(app.http.post(f"/v1/apps/{app.name}/jobs/mail/versions", json=job("mail"), headers=headers), 201)


def test_another_address_needs_a_token():
    Access("secret").check_address("0.0.0.0")
    with pytest.raises(JobcompatError, match="JOBCOMPAT_ADMIN_TOKEN"):
        Access().check_address("0.0.0.0")


def test_a_token_closes_every_route_but_health_and_the_docs(database_url, start_server):
    http = start_server("--database", database_url, JOBCOMPAT_ADMIN_TOKEN="secret\n").http
    http.headers["Host"] = "registry.test"
    for path in ("/health", "/docs", "/docs/swagger-ui.css", "/openapi.json"):
        assert http.get(path).status_code == 200
    paths = http.get("/openapi.json").json()["paths"]
    for path in paths.keys() - {"/health", "/health/live"}:
        for method in paths[path]:
            answer = http.request(method, re.sub(r"{\w+}", "1", path))
            checked(answer, 401)
            assert answer.headers["www-authenticate"].startswith("Bearer")
    for wrong in (b"Bearer", b"Bearer secre", b"Bearer secrets", b"Basic secret", b"secret", b"Bearer \xff"):
        checked(http.get("/v1/apps", headers={b"Authorization": wrong}), 401)

    http.headers["Authorization"] = "Bearer secret"
    app = App(http, "shop")
    app.register(kinds("a", "b"))
    accepted = app.register(kinds("a"), 201, waive(app.register(kinds("a"), 409)))
    assert [f["acknowledged"]["by"] for f in findings(accepted) if f["acknowledged"]] == ["admin"]
    assert app.get("jobs/sync/versions/2")["createdBy"] == "admin"
    assert app.retire("sync", workers=[1])["retired"][0]["by"] == "admin"
