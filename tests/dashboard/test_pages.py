"""The pages over plain HTTP: their headers, their links, their errors, and who may see them."""

import hmac
import html
import re
import time
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from urllib.parse import urldefrag, urljoin

import httpx
import pytest
from cryptography.fernet import Fernet

from api.scenario import App, checked, example, job, kinds, new_token, step
from dashboard import hostile
from dashboard.reading import commands, text
from jobcompat.dashboard.site import PAGES
from scan.support import eventually
from servers import own_server

BROWSER = {"Accept": "text/html,*/*;q=0.8"}


def test_every_link_leads_somewhere_and_stays_under_a_proxys_prefix(demo):
    prefix = "http://proxy.test/registry"
    waiting, seen = [f"{prefix}/"], {f"{prefix}/", f"{prefix}/docs"}
    for address in waiting:
        answer = demo.http.get(address.removeprefix(prefix))
        assert answer.status_code == 200, address
        if "html" in answer.headers["content-type"]:
            assert "unsafe" not in answer.headers["content-security-policy"]
            assert not re.search(r"<style|<script(?![^>]* src=)|<[^>]* (style|on\w+)=", answer.text), address
            words = re.sub("<[^>]*>", " ", answer.text)
            assert "/lab" in address or not re.search(r"\b(counts?|counted|stand-in)\b", words), address
            for command in commands(answer.text):
                assert command.startswith("--acknowledge ") or {"--url", "--app"} <= set(command.split())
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
        ("/aps/mine", 404),
        ("/apps", 404),
        ("/sign-out", 404),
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
    answer = server.http.get(path, headers=BROWSER)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert "default-src 'none'" in answer.headers["content-security-policy"]


def test_a_program_that_strays_gets_a_problem(server):
    checked(server.http.get("/registry/v1/apps"), 404)
    checked(server.http.get("/v1/aps", headers=BROWSER), 404)
    assert server.http.get("/confluent/subject", headers=BROWSER).json()["error_code"] == 404


def test_a_page_past_the_end_of_a_list_does_not_call_it_empty(demo):
    for path in ("/?migrations=99", "/?rollouts=99", "/?refusals=1", "/apps/accounting?pools=99"):
        assert "The list ends before this page." in text(demo.http, path), path


def test_a_command_has_the_address_that_a_proxy_passes_on(app):
    app.register(job())
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/a b/", "Host": "localhost"}
    page = app.http.get(f"/apps/{app.name}", headers=headers)
    assert {"--url 'https://localhost/a b' " in command for command in commands(page.text)} == {True}


def test_a_refused_first_registration_has_a_page_with_no_dead_link(app):
    refusal = app.register(kinds("a") | {"reads": [kinds("b")["input"]]}, 409)
    page = app.http.get(refusal["page"])
    assert (page.status_code, f'apps/{app.name}"' in page.text) == (200, False)


@pytest.fixture(scope="module")
def locked(postgres_url):
    """Its `http` is an admin's."""
    with own_server(postgres_url, JOBCOMPAT_ADMIN_TOKEN="secret") as server:
        server.http.headers["Authorization"] = "Bearer secret"
        yield server


@contextmanager
def signed_in(server, name, **more):
    token = new_token(server.http, name, "read", **more)
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        browser.post("/sign-in", data={"token": token})
        yield browser


def test_a_signed_in_browser_gets_each_pages_json(locked, app_name):
    app = App(locked.http, app_name)
    app.release("r1", [kinds("a")])
    app.deploy("r1", environment="staging")
    refusal = app.release("r2", [kinds("b")], 409)
    own, page = f"/apps/{app_name}", refusal["page"]
    with signed_in(locked, "json", apps=[app_name]) as browser:
        for path in ("/", "/jobs?q=s", own, f"{own}/jobs/sync/diff", page, f"{page}/plan"):
            assert linked_json(browser, path).keys(), path
        view = linked_json(browser, f"{own}/jobs/sync?environment=staging")
        assert view["timeline"]["environment"] == "staging"
        assert linked_json(browser, own) == app.get("overview")
        assert browser.get(f"{page}/report").json() == app.get(f"submissions/{refusal['submission']}")


def linked_json(browser, path):
    link = re.search('href="([^"]*)">This page as JSON', browser.get(path).text)[1]
    return checked(browser.get(urljoin(path, html.unescape(link))), 200)


def test_a_token_whose_app_is_not_registered_is_told_just_that(locked, app_name):
    App(locked.http, app_name).register(job())
    with signed_in(locked, "early", apps=["later"]) as browser:
        assert "Your token is for later, which is not registered yet." in text(browser, "/")
        assert "--app later --release r1" in text(browser, "/")
        assert "No task of your token's apps is registered yet." in text(browser, "/jobs")


def test_a_hold_does_not_name_an_app_that_the_token_is_not_for(locked, app_name):
    app = App(locked.http, app_name)
    app.release("r1", [example("charge/1-read-both")])
    App(locked.http, "unseen").register(example("charge/0-start") | {"workerApp": app_name})
    app.release("r2", [example("charge/2-write-new")])
    with signed_in(locked, "workers", apps=[app_name]) as browser:
        for path, card in ("/", "migrations"), (f"/apps/{app_name}/jobs/charge", "holds"):
            said = text(browser, path, card)
            assert ("another app's producers" in said, "unseen" in said) == (True, False)


def test_a_cookie_ends_after_twelve_hours_or_with_its_token(locked):
    seal = Fernet(urlsafe_b64encode(hmac.digest(b"secret", b"the dashboard's cookie", "sha256")))

    def status(hours_old):
        cookie = seal.encrypt_at_time(b"secret", int(time.time() - hours_old * 3600)).decode()
        return locked.http.get(
            "/", headers={"Authorization": "", "Cookie": f"jobcompat={cookie}"}
        ).status_code

    assert (status(11.9), status(12.1)) == (200, 303)
    assert "Max-Age=43200;" in locked.http.post("/sign-in", data={"token": "secret"}).headers["set-cookie"]
    with signed_in(locked, "brief", expiresIn="3s") as browser:
        assert browser.cookies["jobcompat"]
        eventually(lambda: browser.get("/?migrations=5").status_code == 303)
        assert browser.get("/?migrations=5").headers["location"] == "./sign-in?next=%3Fmigrations%3D5"
        back = browser.post("/sign-in", data={"token": "secret", "next": "?migrations=5"})
        assert back.headers["location"] == "./?migrations=5"


def test_signing_in(locked):
    server, admin = locked, locked.http
    App(admin, "mine").register(job())
    App(admin, "theirs").register(job() | {"workerApp": "mine"})
    hidden = App(admin, "theirs").register(job("mail", "to") | {"workerApp": "nobody"}, 409)["page"]
    token = new_token(admin, "one", "publish", apps=["mine"])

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

        signed = sign_in(token, "apps/mine")
        assert signed.headers["location"] == "./apps/mine"
        assert signed.headers["set-cookie"].endswith("HttpOnly; SameSite=Lax")
        for path in ("/", "/jobs", "/lab", "/apps/mine", "/apps/mine/jobs/mail", "/apps/mine/jobs/mail/lab"):
            answer = browser.get(path)
            assert (answer.status_code, "theirs" in answer.text) == (200, False), path
        assert [browser.get(path).status_code for path in ("/apps/theirs", hidden)] == [403, 404]
        assert [browser.get(f"{hidden}/{part}").status_code for part in ("plan", "report")] == [404, 404]

        cookie = browser.cookies["jobcompat"]
        assert token not in cookie
        checked(browser.post("/v1/apps/mine/jobs/other/versions", json=job("other")), 401)
        checked(browser.get("/v1/apps", headers={"Authorization": f"Bearer {cookie}"}), 401)
        for forged in (cookie[:-8].encode(), token.encode(), b"\xff"):
            assert browser.get("/", headers={b"Cookie": b"jobcompat=" + forged}).status_code == 303
        browser.post("/sign-out")
        assert browser.get("/").status_code == 303
