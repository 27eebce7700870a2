from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser.harness import chromium, serving

PATIENCE_MILLISECONDS = 90_000  # a first run compiles, perhaps on a busy machine
expect.set_options(timeout=PATIENCE_MILLISECONDS)


@pytest.fixture(scope="package")
def server():
    with serving("--model", "transformer") as running:
        yield running
        assert "Traceback" not in running.log


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Open the app as a new visitor. No page may raise an error, open a dialog, or ask another host."""
    contexts, faults = [], []

    def open_page(link="", *, at=server, size=(1366, 768), dark=False, **settings):
        context = browser.new_context(
            viewport={"width": size[0], "height": size[1]}, color_scheme="dark" if dark else "light"
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        own = (at.url, "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(at.url + (link or f"/?{urlencode(settings)}"))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
