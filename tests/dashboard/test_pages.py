"""The pages over plain HTTP: their headers, their links, their errors, and who may see them."""

import html
import re
from urllib.parse import urldefrag, urljoin

import httpx
import pytest

from api.scenario import App, checked, job, kinds, step
from dashboard import hostile
from jobcompat.dashboard.site import PAGES


def test_every_link_leads_somewhere_and_stays_under_a_proxys_prefix(demo):
    prefix = "http://proxy.test/registry"
    waiting, seen = [f"{prefix}/"], {f"{prefix}/", f"{prefix}/docs"}
    for address in waiting:
        answer = demo.http.get(address.removeprefix(prefix))
        assert answer.status_code == 200, address
        if "html" in answer.headers["content-type"]:
            assert "unsafe" not in answer.headers["content-security-policy"]
            assert not re.search(r"<style|<script(?![^>]* src=)|<[^>]* (style|on\w+)=", answer.text), address
            links = re.findall(r' (?:href|src|action)="([^"]*)"', answer.text)
            new = {urldefrag(urljoin(address, html.unescape(link))).url for link in links} - seen
            assert all(link.startswith(f"{prefix}/") for link in new), address
            waiting += new
            seen |= new
    assert len(seen) > 100


def test_users_text_stays_text(server, app_name):
    for path in hostile.fill(server.http, app_name):
        answer = server.http.get(path)
        assert (answer.status_code, "&lt;img" in answer.text) == (200, True), path
        assert not re.search("<img[^>]*injected", answer.text), path


def test_a_name_cannot_put_a_command_of_its_own_on_a_copy_button(server, app_name):
    app, name = App(server.http, app_name), "a` run `jobcompat retire b; c"
    app.register(job(name))
    app.register(job(name) | {"queue": "slow"})
    hold, _ = app.get(f"jobs/{step(name)}/overview")["holds"]
    assert hold["wayOut"] == {
        "words": "once they are gone, retire them; or record your deployments.",
        "command": f"jobcompat retire '{name}' --app {app_name} --workers 1 --reason WHY",
    }


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/apps/nobody", 404),
        ("/apps/nobody/jobs/mail/lab", 404),
        (f"/registrations/{'9' * 30}", 404),
        ("/registrations/first", 422),
        ("/static/..%2Fsite.py", 404),
        ("/apps/%00", 422),
        ("/apps/%ff", 422),
        ("/jobs?q=%00", 422),
        ("/jobs?after=-1", 422),
        ("/?migrations=x", 422),
        (f"/?unknownJobs={'9' * 18}&utm_source=chat", 200),
    ],
)
def test_a_wrong_address_gets_a_page(server, path, status):
    answer = server.http.get(path)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert "default-src 'none'" in answer.headers["content-security-policy"]


def test_a_refused_first_registration_has_a_page_with_no_dead_link(app):
    refusal = app.register(kinds("a") | {"reads": [kinds("b")["input"]]}, 409)
    page = app.http.get(refusal["page"])
    assert (page.status_code, f'apps/{app.name}"' in page.text) == (200, False)


def test_signing_in(database_url, start_server):
    server = start_server("--database", database_url, JOBCOMPAT_ADMIN_TOKEN="secret")
    admin = server.http
    admin.headers["Authorization"] = "Bearer secret"
    App(admin, "mine").register(job())
    App(admin, "theirs").register(job() | {"workerApp": "mine"})
    hidden = App(admin, "theirs").register(job("mail", "to") | {"workerApp": "nobody"}, 409)["page"]
    token = checked(admin.post("/v1/tokens", json={"name": "one", "role": "publish", "apps": ["mine"]}), 201)

    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        for page in PAGES:
            answer = browser.request(page.method, re.sub(r"{\w+}", "1", page.path))
            assert page.open or (answer.status_code == 303 and "sign-in" in answer.headers["location"])
        assert {page.path for page in PAGES if page.open} == {"/sign-in", "/sign-out", "/static/{name}"}
        assert browser.get("/apps/mine?q=a").headers["location"] == "../sign-in?next=apps%2Fmine%3Fq%3Da"

        def sign_in(secret, next="", **headers):
            return browser.post("/sign-in", data={"token": secret, "next": next}, headers=headers)

        for refused in sign_in("wrong"), sign_in(""), sign_in("secret", **{"Sec-Fetch-Site": "cross-site"}):
            assert (refused.status_code, "set-cookie" in refused.headers) == (403, False)
        for elsewhere in ("//other.test", "https://other.test", "\\other.test", "a\r\nX: y"):
            assert sign_in("secret", elsewhere).headers["location"] == "./"
        assert sign_in("secret", Origin="https://registry.test").headers["set-cookie"].endswith("; Secure")

        signed = sign_in(token["secret"], "apps/mine")
        assert signed.headers["location"] == "./apps/mine"
        assert signed.headers["set-cookie"].endswith("HttpOnly; SameSite=Lax")
        for path in ("/", "/jobs", "/lab", "/apps/mine", "/apps/mine/jobs/mail", "/apps/mine/jobs/mail/lab"):
            answer = browser.get(path)
            assert (answer.status_code, "theirs" in answer.text) == (200, False), path
        assert [browser.get(path).status_code for path in ("/apps/theirs", hidden, f"{hidden}/plan")] == [
            *(403, 404, 404)
        ]

        cookie = browser.cookies["jobcompat"]
        assert token["secret"] not in cookie
        checked(browser.post("/v1/apps/mine/jobs/other/versions", json=job("other")), 401)
        checked(browser.get("/v1/apps", headers={"Authorization": f"Bearer {cookie}"}), 401)
        for forged in (cookie[:-8].encode(), token["secret"].encode(), b"\xff"):
            assert browser.get("/", headers={b"Cookie": b"jobcompat=" + forged}).status_code == 303
        browser.post("/sign-out")
        assert browser.get("/").status_code == 303
