import re

import pytest
from playwright.sync_api import expect

from benchmarks.browsing import CHROMIUM, DESKTOP, chromium, visit
from tests.conftest import skip_outside_ci
from tests.web.steps import add_lesions, settled

_PATIENCE_MS = 30_000


# Playwright keeps an event loop running, which must be gone before other tests start theirs.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        skip_outside_ci("Chromium is not installed (Debian's package is `chromium`)")
    expect.set_options(timeout=_PATIENCE_MS)
    with chromium() as running:
        yield running


@pytest.fixture
def refusals():
    """The statuses that a test provokes. Chromium itself logs each refused request."""
    return set()


@pytest.fixture
def open_page(browser, sqlite_server, refusals):
    """Open the page. Every test fails on a console error, and on a request to another origin."""
    contexts, complaints = [], []

    def opened(collection="demo", server=sqlite_server, device=DESKTOP):
        def check_origin(request):
            if not request.url.removeprefix("blob:").startswith(f"{server.url}/"):
                complaints.append(request.url)

        def check_message(message):
            refused = re.match(r"Failed to load resource: .*?(\d{3}|ERR_\w+)", message.text)
            if message.type in {"error", "warning"} and not (refused and refused[1] in refusals):
                complaints.append(message.text)

        contexts.append(browser.new_context(**device, reduced_motion="reduce"))
        page = contexts[-1].new_page()
        page.set_default_timeout(_PATIENCE_MS)
        page.on("request", check_origin)
        page.on("console", check_message)
        page.on("pageerror", lambda error: complaints.append(error.stack))
        visit(page, server.url, collection)
        return settled(page)

    yield opened
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def page(open_page):
    """The welcome screen of the demo collection."""
    return open_page()


@pytest.fixture
def clinic(demo, name):
    """A collection that a test may change, of the cases `case-0` to `case-5`."""
    add_lesions(demo, name, 6)
    return name
