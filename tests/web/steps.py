"""What a user does on the page, and what is then to be seen."""

import re

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.browsing import PENDING, button
from cornerpoint.imaging.synthetic import synthetic_lesion

QUERY = "synthetic-001"
PHOTOGRAPH, PHOTOGRAPH_MASK, _ = synthetic_lesion(901)


def add_lesions(client, collection, count):
    client.create_collection(collection)
    for seed in range(count):
        image, mask, kind = synthetic_lesion(seed)
        client.put_image(collection, f"case-{seed}", image, mask, diagnosis=kind)


def settled(page):
    expect(page.locator(PENDING)).to_have_count(0)
    return page


def search(page, case_id=QUERY):
    page.get_by_label("Case id").fill(case_id)
    page.keyboard.press("Enter")
    expect(page.locator(".results")).to_be_visible()
    return settled(page)


def card(page, rank):
    return page.locator(".card").nth(rank)


def shown(page):
    settled(page)
    return page.locator(".card").evaluate_all("cards => cards.map(card => card.dataset.id)")


def ids(result):
    return [neighbor["id"] for neighbor in result["neighbors"]]


def refine(page):
    button(page, "Refine").click()
    expect(page.get_by_text("Refined by your votes")).to_be_visible()
    return settled(page)


def compare(page, rank=0):
    card(page, rank).locator(".tile").click()
    expect(page.locator(".reading")).not_to_be_empty()
    return settled(page).get_by_role("dialog")


def rows(table):
    return [
        row.locator("th, td:not(.wide)").all_text_contents()
        for row in table.locator("tbody").first.locator("tr").all()
    ]


def vertices(viewer, kind):
    """Return those of a viewer's "outline" or "region", shape (n, 2), as shares of the frame."""
    path = viewer.locator(f".{kind} .core")
    expect(path).to_have_attribute("d", re.compile("M"))
    return np.array(re.findall(r"([\d.]+),([\d.]+)", path.get_attribute("d")), float)


def circle_on(viewer, x, y, radius):
    """Return screen points around (x, y), shares of the frame. `radius` is one of its height."""
    box = viewer.locator("image").bounding_box()
    center = box["x"] + x * box["width"] + 1j * (box["y"] + y * box["height"])
    points = center + radius * box["height"] * np.exp(2j * np.pi * np.arange(16) / 16)
    return [(point.real, point.imag) for point in points.tolist()]


def trace(page, x, y, radius):
    """Draw a circle in the outline editor, and wait until the service has taken it."""
    editor = settled(page).get_by_role("dialog", name="Outline")
    points = circle_on(editor, x, y, radius)
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points:
        page.mouse.move(*point)
    page.mouse.up()
    expect(editor.locator(".stroke .core")).to_have_attribute("d", "")
    return editor


def assert_accessible(page):
    """axe-core finds nothing of any impact, and nothing sticks out of the window."""
    findings = Axe().run(settled(page))
    assert findings.violations_count == 0, findings.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
