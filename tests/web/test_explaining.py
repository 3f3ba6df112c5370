import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.browsing import bring, button
from tests.web.steps import PHOTOGRAPH, QUERY, SlowLink, compare, search, settled, vertices

_CELLS = "cells => cells.map((one) => ['fill-opacity', 'x', 'y'].map((n) => +one.getAttribute(n)))"
_MATCH = """async ([a, b]) => {
  const { match } = await import("./web/scripts/comparison/matching.js");
  const { sides, distance } = await match(a, b);
  return [distance, sides.map((points) => points.map((one) => [one.row, one.partner?.row]))];
}"""


@pytest.fixture
def nearest(demo):
    result = demo.search("demo", case_id=QUERY)
    return result, result["neighbors"][0]


def test_the_shares_by_aspect_are_those_of_the_distance(page, demo, nearest):
    result, neighbor = nearest
    details = demo.collection("demo")["feature_details"]
    dialog = compare(search(page))
    expect(dialog).to_contain_text(f"Distance {neighbor['distance']:.2f}")
    expect(dialog.locator(".verdict")).to_contain_text("Alike above all in")
    for aspect in ("shape", "color", "texture"):
        part = sum(
            weight * neighbor["distances"][name] / result["scales"][name]
            for name, weight in result["weights"].items()
            if details[name]["aspect"] == aspect
        )
        summary = dialog.locator("summary", has_text=aspect)
        expect(summary.locator(".number")).to_have_text(f"{part / neighbor['distance']:.0%}")
    dialog.locator("summary", has_text="shape").click()
    dialog.get_by_role("button", name="Lobes of the outline").click()
    expect(dialog.get_by_label("Diagram", exact=True)).to_have_value("inverse_radius")


def test_a_chosen_point_shows_the_region_that_it_stands_for(page, demo, nearest):
    cases = QUERY, nearest[1]["id"]
    mine, theirs = (demo.diagrams("demo", case)["intensity"] for case in cases)
    dialog = compare(search(page))
    dialog.get_by_label("Diagram", exact=True).select_option("intensity")
    expect(dialog).to_contain_text(f"distance {demo.compare(mine, theirs)['distance']:.3g}")

    # The query's marks are drawn from the most prominent down, and the first is the cornerline.
    row = int(np.argmax([0 if death is None else death - birth for birth, death in mine]))
    marks = dialog.locator(".plot .points.query").get_attribute("d")
    x, y = map(float, re.findall(r"M([\d.]+),([\d.]+)", marks)[1])
    button(settled(page), "Previous structure").click()
    dialog.locator(".plot svg").click(position={"x": x + 4, "y": y})
    path = f"/v1/collections/demo/cases/{QUERY}/region"
    region = demo.call("GET", path, params={"diagram": "intensity", "point": row})
    settled(page)
    for place in (".pair .query", ".close-ups .query"):
        drawn = vertices(dialog.locator(place), "region")
        np.testing.assert_allclose(drawn, np.vstack(region["outline"]))


def test_the_drawn_matching_attains_the_bottleneck_distance(page, demo):
    mine, theirs = (demo.diagrams("demo", case) for case in (QUERY, "synthetic-005"))
    for name in mine:
        distance, sides = page.evaluate(_MATCH, [mine[name], theirs[name]])
        a, b = (np.nan_to_num(np.array(d[name], float), nan=9) for d in (mine, theirs))
        costs = [
            np.ptp(own[row]) / 2 if partner is None else abs(own[row] - other[partner]).max()
            for own, other, side in ((a, b, sides[0]), (b, a, sides[1]))
            for row, partner in side
        ]
        assert max(costs) == pytest.approx(distance), name


def test_zooming_one_picture_zooms_the_other(page):
    pictures = compare(search(page)).locator(".pair .viewer > svg")
    whole = pictures.first.get_attribute("viewBox")
    pictures.first.hover(position={"x": 200, "y": 120})
    page.mouse.wheel(0, -100)
    expect(pictures.last).not_to_have_attribute("viewBox", whole)
    zoomed = pictures.last.get_attribute("viewBox")
    pictures.last.press("ArrowRight")
    assert (
        pictures.first.get_attribute("viewBox") == pictures.last.get_attribute("viewBox") != zoomed
    )
    expect(page.get_by_role("heading", name="Case 1 of 10")).to_be_visible()
    button(page, "Show the whole picture").click()
    expect(pictures.last).to_have_attribute("viewBox", whole)


def test_diagrams_that_fail_leave_nothing_of_the_case_before(page, refusals):
    refusals.add("ERR_FAILED")
    dialog = compare(search(page))
    link = SlowLink(page, "GET", "/diagrams")
    button(dialog, "Next case").click()
    link.fail()
    expect(dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(dialog.get_by_label("Diagram", exact=True)).to_be_disabled()
    expect(dialog.locator(".plot .points, .region")).to_have_count(0)
    button(dialog, "Try again").click()
    expect(dialog).to_contain_text("Bottleneck distance")


def test_the_parts_that_the_network_finds_alike_are_tinted(page, demo, nearest):
    path = f"/v1/collections/demo/cases/{QUERY}/likeness"
    likeness = demo.call("GET", path, params={"case_id": nearest[1]["id"]})
    dialog = compare(search(page))
    expect(dialog.locator("summary").first).to_contain_text("Networks")
    expect(dialog.locator(".pair .heatmap")).to_have_count(0)
    button(dialog, "Enlarge").click()
    for side in ("query", "case"):
        cells = np.array(likeness[side]["cells"])
        for place in (".network", ".pair"):
            lit = dialog.locator(f"{place} .{side} .heatmap g rect").evaluate_all(_CELLS)
            np.testing.assert_allclose(np.array(lit)[:, 0], cells.clip(0).ravel() / cells.max())
            assert lit[0][1:] == pytest.approx([likeness[side]["left"], likeness[side]["top"]])

    page.keyboard.press("Escape")
    bring(page, PHOTOGRAPH)
    expect(compare(page).locator(".network .heatmap")).to_have_count(2)
