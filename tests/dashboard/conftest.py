import os
import re
import shutil
from contextlib import closing

import pytest

from api.scenario import App
from servers import own_server

# The path of a Firefox to use in place of Chromium.
FIREFOX = os.environ.get("JOBCOMPAT_TEST_FIREFOX")


@pytest.fixture
def app(server, app_name):
    return App(server.http, app_name)


@pytest.fixture(scope="session")
def demo(postgres_url):
    """A server with the examples. Tests only read from it."""
    with own_server(postgres_url, "--examples") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright keeps an event loop running, beside which `asyncio.run` fails."""
    if FIREFOX:
        kind, program, options = "firefox", FIREFOX, {"channel": "moz-firefox"}
    else:
        programs = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
        kind, program, options = "chromium", next(filter(None, programs), None), {}
    if not program:
        pytest.skip("this needs a browser: put `chromium` on the PATH")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        closing(playwright[kind].launch(executable_path=program, **options)) as opened,
    ):
        yield opened


@pytest.fixture
def visit(browser):
    """`visit(url, **options)` gives a page. A console error or a request to another origin fails the test."""
    contexts, faults = [], []

    def visit(url, **options):
        origin = "/".join(url.split("/")[:3]) + "/"

        def refuse(route):
            faults.append(route.request.url)
            route.abort()

        contexts.append(browser.new_context(**options))
        # In Firefox, Playwright never ends a redirect while it intercepts requests.
        if not FIREFOX:
            contexts[-1].route(re.compile(f"^(?!{re.escape(origin)})"), refuse)
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
