import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.browsing import DESKTOP, bring, button
from tests.web.steps import (
    PHOTOGRAPH,
    assert_accessible,
    card,
    circle_on,
    compare,
    refine,
    search,
    settled,
    shown,
    vertices,
)

TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True}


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
    for part in (".side .viewer", ".tally", ".refine-bar"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    dialog = compare(page)
    dialog.locator("summary").first.click()
    assert_accessible(page)
    for part in (".dialog-header", ".pair", ".shares", ".plot", ".close-ups"):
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
