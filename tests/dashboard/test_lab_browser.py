"""The lab in Chromium: that its answer is for the texts as they are, and that those are never lost."""

import json
from contextlib import closing

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect

from api.scenario import job

PHONE = {"width": 360, "height": 740}
OLD, BREAKING = json.dumps(job("whispered", "to")), json.dumps(job("whispered", "to", "cc"))

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", autouse=True)
def _started(server):
    """The server starts before the browser does, and ends after it."""


@pytest.fixture
def page(browser, server):
    """Unlike `visit`, it takes the console's word of a failed request for no fault."""
    with closing(browser.new_context(viewport=PHONE)) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{server.url}/lab/contracts")
        yield page
    assert faults == []


def compare(page, next):
    page.get_by_label("Previous contracts").fill(OLD)
    page.get_by_label("Next contracts").fill(next)
    page.get_by_role("button", name="Compare them").click()


def leave_and_go_back(page):
    page.get_by_role("link", name="A registered task").click()
    page.wait_for_url("**/lab/jobs")
    page.go_back()


def expect_outcome(page, text):
    expect(page.locator("#outcome")).to_contain_text(text)


def expect_text(page, next):
    expect(page.get_by_label("Next contracts")).to_have_value(next)


@pytest.mark.parametrize("script", [True, False])
def test_run_and_download_judge_the_text_as_it_is(visit, server, script):
    page = visit(f"{server.url}/lab/contracts", java_script_enabled=script)
    compare(page, OLD)
    expect_outcome(page, "Compatible.")
    page.get_by_label("Next contracts").fill(BREAKING)
    if script:
        expect(page.locator("[data-verdict], .phases")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the worksheet").click()
    assert "**Incompatible.**" in download.value.path().read_text()
    page.get_by_role("button", name="Run").click()
    expect_outcome(page, "Incompatible.")


@pytest.mark.parametrize("script", [True, False])
def test_the_texts_survive_back(visit, server, script):
    page = visit(f"{server.url}/lab/contracts", java_script_enabled=script)
    compare(page, BREAKING)
    expect_outcome(page, "Incompatible.")
    leave_and_go_back(page)
    expect_outcome(page, "Incompatible.")
    expect_text(page, BREAKING)

    page.get_by_label("Next contracts").fill("name: not-yet-compared")
    leave_and_go_back(page)
    expect_text(page, "name: not-yet-compared")
    assert "whispered" not in page.url + server.errors + str(page.context.storage_state())


def test_the_texts_survive_a_lost_connection_an_error_and_a_reload(page):
    address = page.url
    compare(page, OLD)
    expect_outcome(page, "Compatible.")
    page.context.set_offline(True)
    compare(page, BREAKING)
    expect_outcome(page, "The server cannot be reached")
    page.context.set_offline(False)
    page.route("**/lab/contracts", lambda route: route.fulfill(status=502, body="Bad Gateway"), times=1)
    page.get_by_role("button", name="Download the worksheet").click()
    expect_outcome(page, "The server gave no verdict")
    away = {"status": 303, "headers": {"Location": "../sign-in"}}
    page.route("**/lab/contracts", lambda route: route.fulfill(**away), times=1)
    page.get_by_role("button", name="Try again").click()
    expect_outcome(page, "Your sign-in has ended")
    page.get_by_role("button", name="Try again").click()
    expect_outcome(page, "Incompatible.")
    page.route("**/lab/contracts", lambda route: route.abort(), times=1)
    with page.expect_event("load"), pytest.raises(Error):
        page.reload()
    page.goto(address)
    expect_outcome(page, "Incompatible.")
    expect_text(page, BREAKING)


def test_on_a_phone_a_typo_and_the_verdict_are_in_sight(page, browser):
    with closing(browser.new_context(viewport=PHONE, java_script_enabled=False)) as context:
        plain = context.new_page()
        plain.goto(page.url)
        for each in plain, page:
            compare(each, "name: mail\nqeue: slow")
            expect(each.locator("#outcome").get_by_text("line 2")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Go to the text").click()
    page.keyboard.insert_text("queue: slow")
    expect_text(page, "name: mail\nqueue: slow")

    compare(page, json.dumps([job("other"), json.loads(BREAKING)]))
    expect(page.get_by_role("heading", name="Incompatible.")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert [v["id"] for v in Axe().run(page).response["violations"]] == []
    page.get_by_role("combobox", name="Task").select_option("other")
    expect(page.locator("#sent")).not_to_contain_text("cc")


def test_an_amount_is_mended_where_it_is_typed(page, server):
    page.goto(f"{server.url}/lab")
    amount = page.get_by_label("amountMinor")
    amount.fill("12,00")
    expect(page.locator("[data-mistake]")).to_be_in_viewport()
    expect(page.locator(".phases")).to_have_count(0)
    for key in ("ArrowLeft", "ArrowLeft", "Backspace", "5"):
        page.keyboard.press(key)
    expect(page.locator(".trials .cell").first).to_contain_text("12500")
    expect(amount).to_be_focused()
    page.get_by_role("combobox", name="currency").select_option("EUR")
    expect(page.locator("[data-journey]")).to_contain_text("5 of 5")
    page.get_by_role("button", name="Why").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("V1 has no room for currency")
