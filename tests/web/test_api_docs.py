import pytest
from playwright.sync_api import expect

from benchmarks.browsing import button
from tests.web.steps import PATIENCE_MS, PHOTOGRAPH


@pytest.fixture
def page(browser):
    """Swagger UI logs warnings of its own, so the console is not watched."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


def test_the_example_of_adding_many_photographs_runs_as_it_stands(page, served, clinic):
    page.goto(f"{served.url}/docs")
    operation = page.locator(".opblock-post:has([data-path$='/images'])")
    operation.locator(".opblock-summary-control").click()
    operation.locator("[data-param-name=name] input").fill(clinic)
    file = {"name": "lesion.jpg", "mimeType": "image/jpeg", "buffer": PHOTOGRAPH}
    operation.locator("[data-property-name=image] input[type=file]").set_input_files(file)
    button(operation, "Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text(
        "200"
    )
