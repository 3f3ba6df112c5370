"""What a user does on the page, and what is then to be seen."""

import io
import re
from functools import cache

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browsing import PENDING, button
from cornerpoint.imaging.synthetic import synthetic_lesion

PATIENCE_MS = 90_000
QUERY = "synthetic-001"
PHOTOGRAPH, PHOTOGRAPH_MASK, _ = synthetic_lesion(901)
lesion = cache(synthetic_lesion)
_HISTORY_IS_WRITTEN = "() => Boolean(history.state.under) === !!document.querySelector('dialog')"


def png(picture):
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def stored_mask(client, collection, case_id):
    return np.array(Image.open(io.BytesIO(client.picture(collection, case_id, "mask")))) > 0


def add_lesions(client, collection, count):
    client.create_collection(collection)
    for seed in range(count):
        image, mask, kind = lesion(seed)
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
    return page.locator("ol .card").evaluate_all("cards => cards.map(card => card.dataset.id)")


def votes(page):
    """Return the pressed vote buttons, by case."""
    pressed = """buttons => buttons.map((one) =>
        [one.closest(".card").dataset.id, one.ariaLabel ?? one.textContent])"""
    found = {}
    for case, choice in settled(page).locator(".card [aria-pressed=true]").evaluate_all(pressed):
        found.setdefault(case, choice)
    return found


def browse(page):
    page.get_by_role("navigation").get_by_role("link", name="Collection").click()
    expect(page.locator(".browse")).to_be_visible()
    return settled(page).locator(".browse .tile")


def open_case(page, case_id):
    browse(page).filter(has_text=case_id).click()
    return settled(page).get_by_role("dialog", name=case_id)


def use_profile(page, name):
    page.locator("#account button").first.click()
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    return settled(page)


def reload(page):
    """Reload once the history has caught up with the page, as it has before a hand can."""
    page.wait_for_function(_HISTORY_IS_WRITTEN)
    page.reload()
    return settled(page)


def back(page):
    page.wait_for_function(_HISTORY_IS_WRITTEN)
    page.go_back()
    return settled(page)


def told(page, text):
    expect(page.locator("#toast")).to_contain_text(text)


class SlowLink:
    """Holds back the page's requests of a method and a path, until they are let go or broken."""

    def __init__(self, page, method, path):
        self._held, self._is_open = [], False
        self._page = page

        def hold(route):
            if self._is_open or route.request.method != method:
                route.fallback()
            else:
                self._held.append(route)
                page.evaluate("window.isHeld = true")

        page.evaluate("window.isHeld = false")
        page.route(re.compile(f"{path}($|\\?)"), hold)

    def wait(self):
        self._page.wait_for_function("() => window.isHeld")
        return self

    def release(self):
        for route in self._open():
            route.continue_()

    def fail(self):
        for route in self._open():
            route.abort()

    def _open(self):
        self.wait()._is_open = True
        return self._held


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


def stroke(editor, x, y, radius):
    points, mouse = circle_on(editor, x, y, radius), editor.page.mouse
    mouse.move(*points[0])
    mouse.down()
    for point in points:
        mouse.move(*point)
    mouse.up()


def trace(page, x, y, radius):
    """Draw a circle in the outline editor, and wait until the service has taken it."""
    editor = settled(page).get_by_role("dialog", name="Outline")
    stroke(editor, x, y, radius)
    expect(editor.locator(".stroke .core")).to_have_attribute("d", "")
    return editor


def assert_accessible(page):
    """axe-core finds nothing of any impact, and nothing sticks out of the window."""
    findings = Axe().run(settled(page))
    assert findings.violations_count == 0, findings.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
