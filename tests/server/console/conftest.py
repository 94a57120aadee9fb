"""Chromium, with a new server for each test. A script error, breach of the content policy or outside request fails."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import program
from tests.server.console.browsing import DESKTOP, PHONE

PATIENCE_MILLISECONDS = 60_000


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def site(fresh_site):
    return fresh_site


@pytest.fixture
def address(site):
    """Where the browser finds the server."""
    return site.url


@pytest.fixture
def page(browser, address):
    context, faults = browser.new_context(base_url=address, viewport=DESKTOP, ignore_https_errors=True), []
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on(
        "console", lambda said: said.type != "error" or "Failed to load" in said.text or faults.append(said.text)
    )
    context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def any_screen(request, page):
    page.set_viewport_size(request.param)
