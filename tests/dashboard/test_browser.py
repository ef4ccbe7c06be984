"""The dashboard in Chromium. `visit` also fails a test for a console error or a request to another host."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from api.scenario import App, job
from dashboard import hostile
from dashboard.proxy import PREFIX, tls_proxy
from servers import own_server

PHONE = {"width": 360, "height": 740}
FITS = "document.documentElement.scrollWidth <= innerWidth"
# The rules whose answer depends on the colours or the width.
AGAIN = """axe.run({
    runOnly: ["color-contrast", "link-in-text-block", "scrollable-region-focusable"],
    resultTypes: ["violations"]
}).then(results => results.violations)"""
CHARGE = "/apps/accounting/jobs/charge_card"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", autouse=True)
def locked(postgres_url, demo, server):
    """An empty registry that needs a token. The servers start before the browser does, and end after it."""
    with own_server(postgres_url, JOBCOMPAT_ADMIN_TOKEN="secret") as locked:
        yield locked


def assert_usable(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    found = Axe().run(page).response["violations"]
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    found += page.evaluate(AGAIN)
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [(v["id"], node["html"]) for v in serious for node in v["nodes"]] == [], page.url
    assert page.evaluate(FITS), page.url


def expect_phases(page, figures):
    expect(page.locator(".phases .figure")).to_have_text(figures.split())


def test_from_the_overview_to_a_refusals_witness_and_plan(visit, demo):
    page = visit(demo.url, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="accounting · 9a6d374").click()
    expect(page.get_by_role("figure", name="Witness")).to_contain_text('"cents": 4250')
    expect(page.locator("#plan")).to_contain_text("wait for the old queued jobs of charge_card")
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == f"jobcompat plan --url {demo.url} PATH --app accounting --output .plan"


def test_a_cell_opens_by_keyboard(visit, demo):
    page = visit(demo.url)
    page.get_by_role("searchbox").fill("charge_c")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="charge_card").press("Enter")
    expect(page.get_by_role("heading", name="Timeline")).to_be_visible()
    assert_usable(page)
    cell = page.get_by_role("button", name="Rejected")
    cell.press("Enter")
    expect(page.get_by_role("dialog", name="v3 payloads on v1 workers")).to_contain_text('"minor": 4250')
    assert_usable(page)
    page.keyboard.press("Escape")
    expect(cell).to_be_focused()


def test_the_lab_in_both_currencies(visit, demo):
    page = visit(f"{demo.url}/lab")
    expect_phases(page, "0/1 2/4 1/2 1/2 1/2")
    expect(page.locator(".trials .cell")).to_have_count(12)
    page.get_by_role("button", name="Another payload is misread").click()
    expect(page.get_by_role("dialog", name="V2 payloads on the Loose reader")).to_contain_text(
        re.compile(r'Intended.*"EUR".*Read.*"USD"', re.DOTALL)
    )
    page.keyboard.press("Escape")

    page.get_by_role("combobox", name="currency").select_option("EUR")
    expect_phases(page, "1/1 3/4 1/2 2/2 1/2")
    page.get_by_label("amountMinor").fill("4321")
    expect(page.locator(".trials .cell").first).to_contain_text("4321")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the worksheet").click()
    worksheet = download.value.path().read_text()
    assert "| rollback | 2/2 | 0 |" in worksheet
    assert '| V2 | Loose reader | changes-intent | {"amountMinor": 4321, "currency": "EUR"} |' in worksheet
    assert page.url == f"{demo.url}/lab"
    assert page.evaluate("localStorage.length + sessionStorage.length + document.cookie.length") == 0


def test_the_lab_needs_no_script(visit, demo):
    page = visit(f"{demo.url}/lab/contracts", java_script_enabled=False)
    page.get_by_role("button", name="Compare them").click()
    expect_phases(page, "0/1 2/4 1/2 1/2 1/2")
    page.get_by_role("combobox", name="currency").select_option("EUR")
    page.get_by_role("button", name="Run").click()
    expect_phases(page, "1/1 3/4 1/2 2/2 1/2")


def test_the_lab_on_a_registered_job(visit, demo):
    page = visit(demo.url + CHARGE)
    page.get_by_role("link", name="Open in the lab").click()
    expect_phases(page, "0/1 0/4 0/2 0/2 0/2")
    page.get_by_label("Previous reader").select_option("v1")
    expect_phases(page, "0/1 1/4 0/2 1/2 0/2")


def test_every_page_is_accessible_and_fits_wide_and_light_or_narrow_and_dark(visit, demo):
    page = visit(demo.url)
    for path in (
        "/",
        "/jobs",
        "/apps/dispatch",
        f"{CHARGE}/diff",
        "/lab",
        "/lab/contracts",
        "/registrations/10",
    ):
        page.goto(demo.url + path)
        expect(page.locator("[data-include]")).to_have_count(0)
        assert_usable(page)


def test_hostile_text_is_shown_as_it_is(visit, server, app_name):
    first, *others = hostile.fill(server.http, app_name)
    page = visit(server.url + first, viewport=PHONE)
    page.get_by_role("link", name=hostile.JOB).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(hostile.JOB)
    for path in (first, *others):
        page.goto(server.url + path)
        expect(page.locator("[data-include], #injected")).to_have_count(0)
        assert page.evaluate(FITS), path


def test_a_job_named_like_a_folder_has_a_page(visit, server, app_name):
    App(server.http, app_name).register(job(".."))
    page = visit(f"{server.url}/apps/{app_name}")
    page.get_by_role("link", name="..", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("..")


def test_an_empty_registry_behind_a_sign_in(visit, locked):
    page = visit(f"{locked.url}/lab")
    assert_usable(page)
    page.get_by_label("Token").fill("secret")
    page.keyboard.press("Enter")
    page.get_by_role("combobox", name="currency").select_option("EUR")
    expect_phases(page, "1/1 3/4 1/2 2/2 1/2")
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("--release r1").first).to_contain_text(locked.url)
    assert_usable(page)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_signing_in_behind_a_tls_proxy_under_a_prefix(visit, locked, tmp_path):
    with tls_proxy(locked.url, tmp_path) as url:
        page = visit(f"{url}/jobs?q=a", ignore_https_errors=True)
        page.get_by_label("Token").fill("secret")
        page.keyboard.press("Enter")
        expect(page).to_have_url(f"{url}/jobs?q=a")
        (cookie,) = page.context.cookies()
        assert (cookie["path"].rstrip("/"), cookie["secure"], cookie["httpOnly"]) == (PREFIX, True, True)

        page.get_by_role("link", name="Overview").click()
        expect(page.get_by_text("--release r1").first).to_contain_text(f"--url {url} jobs --app")
        address = page.get_by_role("link", name="This page as JSON").evaluate("link => link.href")
        assert page.request.get(address).json()["totals"]["apps"] == 0
        assert "no app <code>a/b</code>" in page.request.get(f"{url}/apps/a%2Fb").text()

        page.get_by_role("button", name="Sign out").click()
        expect(page).to_have_url(f"{url}/sign-in")
        assert page.context.cookies() == []
        page.close()  # Before the proxy goes, from which it may still be loading.


def test_an_app_shows_what_its_workers_report(visit, server, app):
    for label in ("r1", "r2"):
        app.release(label, [job()])
        app.deploy(label)
    app.report("r1", putBack=1200, parked=3, parkedJobs={"mail": "2026-12-30T10:00:00+00:00"})
    app.report("r2", worker="host:2", parked=3)
    app.report("<b>dev</b>", pool="reports")
    page = visit(f"{server.url}/apps/{app.name}")
    badges = ["Not recorded", "As recorded", "3 jobs parked", "Not registered"]
    expect(page.locator("#heard .badge")).to_have_text(badges)
    expect(page.locator("#heard")).to_contain_text("<b>dev</b>")
    expect(page.locator("#pools")).to_contain_text("Its workers report another release.")
    assert_usable(page)
