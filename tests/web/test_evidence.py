"""The page gives the service's own account of how far to trust an answer."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browsing import bring, button
from tests.web.steps import (
    assert_accessible,
    card,
    png,
    refine,
    rows,
    search,
    settled,
    trace,
)


@pytest.fixture
def archive(demo, name):
    """Melanomas and nevi that overlap, of which a filter on site changes the mixture."""
    rng = np.random.default_rng(0)
    demo.create_collection(name, diagrams=["a"], k=1)
    cases = [
        {
            "id": f"c{i}",
            "vectors": {"a": rng.normal(1.5 * (i % 4 == 0), 1, 2)},
            "diagnosis": "nv" if i % 4 else "mel",
            "metadata": {"site": "back" if i % 2 else "face"},
        }
        for i in range(200)
    ]
    demo.put_cases(name, cases)
    return name


def test_evidence_is_the_services_at_the_base_rates_of_the_cases_searched(open_page, demo, archive):
    def assert_as_answered(base_rate, **options):
        result = demo.search(archive, case_id="c1", **options)
        table = rows(settled(page).locator(".evidence"))
        assert [row[0] for row in table] == ["Any malignant", *list(result["evidence"])[1:]]
        _, share, interval, base = table[0]
        shown_numbers = [float(n.strip("<>%")) / 100 for n in (share, *interval.split(" to "))]
        answered = [result["evidence"]["malignant"][part] for part in ("share", "low", "high")]
        assert (shown_numbers, base) == (pytest.approx(answered, abs=0.01), base_rate)
        expect(page.locator(".findings")).to_contain_text(result["evidence_note"])
        return table

    page = search(open_page(archive), "c1")
    before = assert_as_answered("25%")
    assert_accessible(page)
    button(card(page, 0), "Not alike").click()
    assert rows(refine(page).locator(".evidence")) == before
    button(page, "Filter").click()
    page.get_by_label("Site").select_option("face")
    assert_as_answered("50%", filter={"metadata": {"site": "face"}})
    page.get_by_role("checkbox", name="melanoma").check()
    expect(page.locator(".findings")).to_contain_text("they would only repeat what was chosen")
    expect(page.locator(".evidence")).to_have_count(0)


def test_a_small_collection_gives_the_reason_and_plain_base_rates(open_page, demo, clinic):
    page = search(open_page(clinic), "case-0")
    note = demo.search(clinic, case_id="case-0")["evidence_note"]
    expect(page.locator(".findings")).to_contain_text(note)
    assert ["synthetic nevus", "1", "33%"] in rows(page.locator(".tally"))


def test_the_warnings_are_the_services(open_page, demo, archive):
    demo.put_cases(archive, [{"id": "remote", "vectors": {"a": [30, -30]}}])
    (warning,) = demo.search(archive, case_id="remote", filter={"labeled": True})["warnings"]
    page = search(open_page(archive), "remote")
    expect(page.locator(".state .notice")).to_have_text(f"{warning['title']} {warning['message']}")
    assert_accessible(page)
    button(page, "New search").click()
    expect(search(page, "c1").locator(".state .notice")).to_have_count(0)


def test_a_picture_without_a_lesion_gets_no_tally_until_one_is_drawn(page, refusals):
    refusals.add("422")
    skin = np.random.default_rng(0).normal((225, 185, 170), 1.5, (300, 400, 3))
    bring(page, png(Image.fromarray(skin.astype(np.uint8))))
    expect(page.get_by_role("alert")).to_contain_text("No lesion was found")
    expect(page.locator(".tally, .evidence, .card")).to_have_count(0)
    button(page, "Draw around the lesion").click()
    button(trace(page, 0.5, 0.5, 0.2), "Use this outline").click()
    expect(page.locator("ol .card")).to_have_count(10)
