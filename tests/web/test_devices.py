import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browsing import DESKTOP, bring, button
from tests.web.steps import (
    PHOTOGRAPH,
    add_lesions,
    assert_accessible,
    card,
    circle_on,
    compare,
    png,
    refine,
    search,
    settled,
    shown,
    trace,
    use_profile,
    vertices,
)


def touchscreen(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}


TABLET, PHONE = touchscreen(768, 1024), touchscreen(390, 844)
_CUT_SHORT = """parts => parts.filter((one) =>
    one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight + 1).length"""


def touch(page, *moments):
    """Each moment lists where the fingers are. Playwright itself can only tap."""
    session = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*moments, []], strict=True):
        points = [{"x": x, "y": y} for x, y in fingers]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


@pytest.mark.parametrize("device", [DESKTOP, TABLET], ids=["desktop", "tablet"])
def test_every_screen_is_accessible_and_fits(open_page, device):
    page = open_page(device=device)
    assert_accessible(page)
    button(card(search(page), 0), "Not alike").click()
    button(refine(page), "Filter").click()
    assert_accessible(page)
    for part in (".side .viewer", ".evidence", ".refine-bar"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    dialog = compare(page)
    dialog.locator("summary").first.click()
    assert_accessible(page)
    for part in (".dialog-header", ".pair", ".shares", ".network", ".plot", ".structures"):
        expect(dialog.locator(part)).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Collection").click()
    page.get_by_label("Diagnosis").select_option("synthetic nevus")
    assert_accessible(page)
    page.locator(".browse .tile").first.click()
    assert_accessible(page)


def test_fingers_draw_vote_and_pinch(open_page):
    page = open_page(device=TABLET)
    bring(page, PHOTOGRAPH)
    button(page, "Redraw").tap()
    editor = settled(page).get_by_role("dialog")
    touch(page, *([point] for point in circle_on(editor, 0.5, 0.5, 0.3)))
    button(editor, "Use this outline").tap()
    expect(editor).to_be_hidden()
    outline = vertices(settled(page).locator(".side"), "outline")
    assert np.ptp(outline[:, 1]) == pytest.approx(0.6, abs=0.02)

    liked, vote = shown(page)[1], button(card(page, 1), "Alike in all three")
    assert min(vote.bounding_box()[side] for side in ("width", "height")) >= 44
    vote.tap()
    button(page, "Refine").tap()
    assert shown(page)[0] == liked

    pictures = compare(page).locator(".pair .viewer > svg")
    box = pictures.first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    touch(page, *([(x - gap, y), (x + gap, y)] for gap in (40, 60, 80)))
    assert float(pictures.last.get_attribute("viewBox").split()[3]) == pytest.approx(500, abs=5)


def test_a_tablet_shows_an_upright_photographs_warnings_and_the_whole_comparison(open_page):
    page = open_page(device=touchscreen(820, 1180))
    bring(page, png(Image.open(io.BytesIO(PHOTOGRAPH)).rotate(90, expand=True)))
    button(page, "Redraw").click()
    button(trace(page, 0.5, 0.35, 0.1), "Add").click()
    button(trace(page, 0.5, 0.65, 0.1), "Use this outline").click()
    warning = settled(page).locator(".query .notice", has_text="2 separate parts")
    for part in (
        warning,
        button(page, "Redraw"),
        page.locator(".findings h2").first,
        card(page, 0),
    ):
        expect(part).to_be_in_viewport(ratio=0.99)

    page.set_viewport_size({"width": 1024, "height": 768})
    for control in compare(page).locator("button:visible, select").all():
        expect(control).to_be_in_viewport(ratio=0.99)


def test_a_phone_shows_a_refusal_at_once_under_long_names(open_page, demo, refusals):
    refusals |= {"422"}
    name = "The dermatology clinic's excised lesions from 2019 to this year"
    add_lesions(demo, name, 2)
    page = use_profile(open_page(name, device=PHONE), "A clinician with a very long name")
    bring(page, png(Image.new("RGB", (300, 400), (225, 185, 170))))
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=0.99)
    assert_accessible(page)


def test_cards_show_a_long_site_and_diagnosis_whole(open_page, demo, clinic):
    facts = {"age": 55, "sex": "female", "site": "lower extremity"}
    diagnosis = "Squamous cell carcinoma in situ, Bowen's disease"
    demo.correct_case(
        clinic, "case-1", diagnosis=diagnosis, metadata=facts, lesion_id="HAM_0000118"
    )
    page = search(open_page(clinic, device={"viewport": {"width": 1280, "height": 720}}), "case-0")
    expect(page.locator(".cards")).to_contain_text("lower extremity")
    assert page.locator(".card .caption > *").evaluate_all(_CUT_SHORT) == 0
