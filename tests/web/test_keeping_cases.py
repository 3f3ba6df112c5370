import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browsing import bring, button
from tests.web.steps import (
    PHOTOGRAPH,
    assert_accessible,
    compare,
    search,
    settled,
    shown,
    trace,
    vertices,
)


def browse(page):
    page.get_by_role("link", name="Collection", exact=True).click()
    expect(page.locator(".browse")).to_be_visible()
    return settled(page).locator(".browse .tile")


def test_a_collection_is_browsed_by_pages_and_by_diagnosis(page, demo):
    tiles = browse(page)
    expect(tiles).to_have_count(48)
    button(page, "Show more").click()
    expect(tiles.locator("small")).to_have_text([case["id"] for case in demo.cases("demo")])
    page.get_by_label("Diagnosis").select_option("synthetic angioma")
    expect(tiles.locator("strong")).to_have_text(["synthetic angioma"] * 20)
    tiles.first.click()
    button(page, "Find similar cases").click()
    expect(page.get_by_role("heading", name="synthetic-003")).to_be_visible()
    assert len(shown(page)) == 12


def test_a_case_is_added_corrected_and_deleted(open_page, demo, clinic, refusals):
    refusals.add("409")
    page = open_page(clinic)
    bring(page, PHOTOGRAPH, "case-1.jpg")
    button(page, "Add case…").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Diagnosis").fill("nevus")
    dialog.get_by_label("Age").fill("61")
    button(page, "Add case").click()
    expect(page.get_by_role("alert")).to_contain_text("Another case has this id")
    assert_accessible(page)
    dialog.get_by_label("Case id").fill("new")
    button(page, "Add case").click()
    expect(page.get_by_text("new was added.")).to_be_visible()
    stored = demo.case(clinic, "new")
    assert (stored["diagnosis"], stored["metadata"]) == ("nevus", {"age": 61})

    tile = browse(page).filter(has_text="new")
    tile.click()
    dialog.get_by_label("Diagnosis").fill("melanoma")
    button(page, "Save").click()
    expect(tile).to_contain_text("melanoma")
    assert demo.case(clinic, "new")["diagnosis"] == "melanoma"

    tile.click()
    button(settled(page), "Delete…").click()
    button(page, "Delete case").click()
    expect(tile).to_have_count(0)
    assert demo.collection(clinic)["count"] == 6


def test_a_stored_mask_is_corrected(open_page, demo, clinic):
    before = demo.case(clinic, "case-1")["vectors"]
    page = search(open_page(clinic), "case-1")
    button(page, "Redraw").click()
    editor = trace(page, 0.45, 0.5, 0.2)
    button(editor, "Save this outline").click()
    expect(editor).to_be_hidden()
    mask = np.array(Image.open(io.BytesIO(demo.picture(clinic, "case-1", "mask")))) > 0
    assert mask.sum() == pytest.approx(np.pi * (0.2 * mask.shape[0]) ** 2, rel=0.06)
    assert np.argwhere(mask).mean(0) / mask.shape == pytest.approx([0.5, 0.45], abs=0.01)
    assert demo.case(clinic, "case-1")["vectors"] != before
    outline = vertices(settled(page).locator(".side"), "outline")
    assert np.ptp(outline[:, 1]) == pytest.approx(0.4, abs=0.02)


def test_markup_in_labels_stays_text(open_page, demo, clinic):
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    demo.correct_case(clinic, "case-1", diagnosis=markup, metadata={markup: markup})
    demo.put_image(clinic, markup, PHOTOGRAPH, diagnosis=markup, metadata={markup: "other"})
    page = search(open_page(clinic), "case-0")
    button(page, "Filter").click()
    for place in (".cards", ".tally", ".filters"):
        expect(page.locator(place)).to_contain_text(markup)
    expect(compare(page, shown(page).index(markup))).to_contain_text(markup)
    expect(page.locator("b, img[src=x]")).to_have_count(0)
    page.keyboard.press("Escape")
    browse(page).filter(has_text="case-1").click()
    expect(page.locator(".facts > *")).to_have_text([markup, markup])
    expect(page.locator("b, img[src=x]")).to_have_count(0)
