"""What others do to the collection while the page is open."""

import pytest
from playwright.sync_api import expect

from benchmarks.browsing import button
from tests.web.steps import (
    PHOTOGRAPH,
    SlowLink,
    browse,
    card,
    compare,
    open_case,
    search,
    shown,
    told,
    votes,
)


@pytest.fixture(autouse=True)
def deleted_and_changed_cases_are_refused(refusals):
    refusals |= {"404", "409"}


def test_imports_corrections_and_deletions_show_by_themselves(open_page, demo, clinic):
    page = search(open_page(clinic), "case-0")
    demo.put_image(clinic, "imported", PHOTOGRAPH, diagnosis="rare")
    expect(page.get_by_text("Among 7 diagnosed cases")).to_be_visible()
    expect(page.locator(".cards")).to_contain_text("imported")
    demo.correct_case(clinic, "case-1", diagnosis="corrected")
    expect(page.locator(".cards")).to_contain_text("corrected")

    compare(page, shown(page).index("imported"))
    demo.delete_case(clinic, "imported")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".cards")).not_to_contain_text("imported")
    demo.delete_case(clinic, "case-0")
    expect(page.get_by_role("alert")).to_contain_text("There is no such case")
    expect(page.locator(".viewer")).to_have_count(0)

    dialog = open_case(page, "case-2")
    demo.delete_case(clinic, "case-2")
    expect(dialog).to_contain_text("This case has been deleted")
    expect(page.locator(".viewer")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(browse(page)).to_have_count(4)


def test_a_vote_on_a_deleted_case_is_dropped(open_page, demo, clinic):
    page = search(open_page(clinic), "case-0")
    deleted, kept = shown(page)[:2]
    for rank in (0, 1):
        button(card(page, rank), "Color").click()
    SlowLink(page, "GET", "/v1/collections")  # So that Refine comes before the news.
    demo.delete_case(clinic, deleted)
    button(page, "Refine").click()
    told(page, f"Your vote on {deleted} was dropped")
    expect(page.get_by_text("Refined by your votes")).to_be_visible()
    assert votes(page) == {kept: "Color"}


def test_an_edit_does_not_overwrite_a_newer_one_unasked(open_page, demo, clinic):
    page = open_page(clinic)
    dialog = open_case(page, "case-1")
    dialog.get_by_label("Diagnosis").fill("mine")
    link = SlowLink(page, "GET", "/v1/collections").wait()  # So that Save comes before the news.
    demo.correct_case(clinic, "case-1", diagnosis="theirs", metadata={"site": "ear"})
    with page.expect_response("**/cases/case-1?*"):
        button(dialog, "Save").click()
    link.release()
    expect(dialog.get_by_role("alert")).to_contain_text("Someone else changed this case first")
    expect(dialog).to_contain_text("Diagnosis is now “theirs”")
    assert demo.case(clinic, "case-1")["diagnosis"] == "theirs"
    button(dialog, "Save over it").click()
    told(page, "case-1 was corrected")
    stored = demo.case(clinic, "case-1")
    assert (stored["diagnosis"], stored["metadata"]) == ("mine", {"site": "ear"})
