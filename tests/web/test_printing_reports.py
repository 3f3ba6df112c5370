import re

import pytest

_NARROWER_PAPER = {"width": 688, "height": 960}  # A4 within its margins, in CSS pixels.


@pytest.fixture
def printed(browser, demo):
    """Show a report as the printer gets it."""
    page, requests = browser.new_page(viewport=_NARROWER_PAPER), []
    page.on("request", lambda request: requests.append(request.url))
    page.emulate_media(media="print", color_scheme="dark")

    def shown(**query):
        page.set_content(demo.report("demo", case_id="synthetic-001", **query))
        return page

    yield shown
    page.close()
    assert [url for url in requests if not url.startswith("data:")] == []


def sheets(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_usual_ten_cases_fit_one_sheet_and_more_go_on(printed, paper):
    assert sheets(printed(votes=[{"id": "synthetic-005", "vote": 3}]), paper) == 1
    assert sheets(printed(limit=48), paper) in (2, 3)


def test_it_is_light_shows_every_picture_and_keeps_long_words_on_the_paper(printed):
    page = printed(limit=24, patient_id="W" * 256, filter={"exclude_ids": ["W" * 256]})
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert page.evaluate("[...document.images].filter((image) => image.naturalWidth).length") == 24
    assert page.evaluate("document.documentElement.scrollWidth") <= _NARROWER_PAPER["width"]
