import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browsing import bring, button
from cornerpoint.imaging.synthetic import synthetic_lesion
from tests.web.steps import (
    PHOTOGRAPH,
    QUERY,
    SlowLink,
    assert_accessible,
    card,
    compare,
    ids,
    png,
    refine,
    rows,
    search,
    settled,
    shown,
    trace,
    vertices,
)


def test_a_stored_case_gets_the_neighbors_and_the_tally_of_the_api(page, demo):
    result = demo.search("demo", case_id=QUERY)
    assert shown(search(page)) == ids(result)
    expect(page.locator(".card [data-state=shown] img")).to_have_count(10)
    diagnoses = [neighbor["diagnosis"] for neighbor in result["neighbors"]]
    expect(page.locator(".card strong")).to_have_text(diagnoses)
    assert rows(page.locator(".tally")) == [
        [n, str(c)] for n, c in Counter(diagnoses).most_common()
    ]
    # A bar lies in its track, and not over the numbers beside it.
    assert page.locator(".bar").first.evaluate("b => getComputedStyle(b, '::before').left") == "0px"
    page.get_by_label("How many cases").select_option("6")
    assert shown(page) == ids(result)[:6]


def test_a_photograph_is_dropped_pasted_or_picked_and_never_stored(page, demo):
    count = demo.collection("demo")["count"]
    for seed, how in enumerate(["pick", "drop", "paste"], start=901):
        image = synthetic_lesion(seed)[0]
        if how == "pick":
            with page.expect_file_chooser() as chooser:
                button(page, "Choose a photograph").click()
            chooser.value.set_files({"name": "pick", "mimeType": "image/jpeg", "buffer": image})
        else:
            bring(page, image, how, how)
        expect(page.get_by_role("heading", name=how)).to_be_visible()
        assert shown(page) == ids(demo.search_image("demo", image))
        assert vertices(page.locator(".side"), "outline").mean(0) == pytest.approx(0.5, abs=0.12)
    assert demo.collection("demo")["count"] == count


def test_filters_narrow_by_diagnosis_and_metadata(page, demo):
    def expected(**conditions):
        return ids(demo.search("demo", case_id=QUERY, filter=conditions))

    button(search(page), "Filter").click()
    page.get_by_role("checkbox", name="synthetic nevus").check()
    assert shown(page) == expected(diagnosis="synthetic nevus")
    expect(page.get_by_text("Not counted under a filter on diagnosis")).to_be_visible()
    page.get_by_label("Sex").select_option(label="male")
    page.get_by_label("Age from").fill("50")
    page.keyboard.press("Tab")
    metadata = {"sex": "male", "age": {"gte": 50}}
    assert shown(page) == expected(diagnosis="synthetic nevus", metadata=metadata) != []
    page.get_by_label("Age to").fill("10")
    page.keyboard.press("Tab")
    expect(page.get_by_text("No case passes the filters")).to_be_visible()
    button(page, "Clear filters").click()
    assert shown(page) == expected()


def test_cases_without_a_diagnosis_appear_only_when_asked_for(open_page, demo, clinic):
    demo.correct_case(clinic, "case-4", diagnosis=None)
    page = search(open_page(clinic), "case-0")
    assert sorted(shown(page)) == ["case-1", "case-2", "case-3", "case-5"]
    button(page, "Filter").click()
    page.get_by_label("Include cases without a diagnosis").check()
    assert "case-4" in shown(page)


def test_errors_say_what_to_do_next(page, refusals):
    refusals |= {"404", "415", "422", "ERR_INTERNET_DISCONNECTED"}
    for typed, words in [(" ", "Enter a case id"), ("nobody", "No case has the id “nobody”")]:
        page.get_by_label("Case id").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(words)

    bring(page, b"no picture")
    expect(page.get_by_role("alert")).to_contain_text("This file cannot be used")
    bring(page, b"")
    expect(page.get_by_role("alert")).to_contain_text("This file is empty")
    assert_accessible(page)

    bring(page, png(Image.new("RGB", (400, 300), (225, 185, 170))))
    expect(page.get_by_role("alert")).to_contain_text("No lesion was found")
    expect(button(page, "Draw around the lesion")).to_be_visible()

    bring(page, PHOTOGRAPH)
    before = shown(page)
    page.context.set_offline(True)
    page.get_by_label("How many cases").select_option("6")
    expect(page.locator(".state")).to_contain_text("cannot be reached")
    expect(page.get_by_text("what you see may be out of date")).to_be_visible()
    page.context.set_offline(False)
    button(page.locator(".state"), "Try again").click()
    assert shown(page) == before[:6]
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_request_that_hangs_says_so_and_can_be_given_up(page, refusals):
    refusals.add("ERR_FAILED")
    outline, described = SlowLink(page, "POST", "/segment"), SlowLink(page, "POST", "/search/image")
    bring(page, PHOTOGRAPH)
    expect(page.get_by_text("The service is slow to answer")).to_be_visible()
    button(page, "Stop waiting").click()
    expect(page.locator(".state")).to_contain_text("It was cancelled")
    outline.fail()
    described.fail()
    button(page.locator(".state"), "Try again").click()
    assert len(shown(page)) == 10

    expect(page.locator(".query")).to_contain_text("The outline cannot be shown")
    button(page.locator(".query"), "Try again").click()
    assert len(vertices(page.locator(".side"), "outline")) > 8


def test_a_visit_is_left_out_by_its_case_or_lesion_in_any_letter_case(
    open_page, demo, clinic, refusals
):
    refusals.add("404")
    for case in ("case-1", "case-2"):
        demo.correct_case(clinic, case, lesion_id="Mole-7")
    page = search(open_page(clinic), "case-0")
    expect(page.locator(".cards")).to_contain_text("lesion Mole-7")
    everything = set(shown(page))
    button(page, "Filter").click()
    for typed, remark, gone in [
        ("mole-7", "lesion Mole-7 are left out", {"case-1", "case-2"}),
        ("CASE-3", "case-3 is left out", {"case-3"}),
        ("case-2", "lesion Mole-7 are left out", {"case-1", "case-2"}),
        ("mole-8", "no such lesion", set()),
    ]:
        page.get_by_label("Leave out earlier visits of").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(".state")).to_contain_text(remark)
        assert set(shown(page)) == everything - gone


def test_a_redrawn_outline_is_what_the_search_uses(page):
    bring(page, PHOTOGRAPH)
    before = shown(page)
    button(page, "Redraw").click()
    editor = trace(page, 0.5, 0.5, 0.1)
    assert np.ptp(vertices(editor, "outline")[:, 1]) == pytest.approx(0.2, abs=0.02)
    button(editor, "Add").click()
    assert vertices(trace(page, 0.5, 0.62, 0.1), "outline")[:, 1].max() > 0.7
    button(editor, "Remove").click()
    assert vertices(trace(page, 0.5, 0.35, 0.15), "outline")[:, 1].min() > 0.43
    assert_accessible(page)
    button(editor, "Undo").click()
    drawn = vertices(settled(editor), "outline")
    assert drawn[:, 1].min() == pytest.approx(0.4, abs=0.02)
    button(editor, "Use this outline").click()
    expect(editor).to_be_hidden()
    assert shown(page) != before
    np.testing.assert_array_equal(vertices(page.locator(".side"), "outline"), drawn)
    region = vertices(compare(page).locator(".pair .query"), "region")
    assert (region > drawn.min(0) - 0.03).all()
    assert (region < drawn.max(0) + 0.03).all()


def test_a_collection_of_diagrams_is_searched_and_explained_without_pictures(open_page, demo, name):
    rng = np.random.default_rng(0)
    demo.create_collection(name, diagrams=["a"], k=3)
    cases = [{"id": f"c/{i}", "diagrams": {"a": np.sort(rng.random((6, 2)))}} for i in range(5)]
    demo.put_cases(name, cases)
    page = search(open_page(name), "c/0")
    assert shown(page) == ids(demo.search(name, case_id="c/0"))
    expect(compare(page)).to_contain_text("Bottleneck distance")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog", include_hidden=True)).to_have_count(0)
    bring(page, PHOTOGRAPH)
    expect(settled(page).get_by_text("This collection takes no photographs.")).to_be_visible()


def test_every_site_of_the_archive_can_be_chosen(open_page, demo, name):
    demo.create_collection(name, diagrams=["a"], k=1)
    sites = [f"site {i % 30}" for i in range(250)] + ["ear"]  # The last is the farthest.
    cases = [
        {"id": f"c{i}", "vectors": {"a": [i, 0]}, "metadata": {"site": site}}
        for i, site in enumerate(sites)
    ]
    demo.put_cases(name, cases)
    page = search(open_page(name), "c0")
    button(page, "Filter").click()
    page.get_by_label("Site").select_option("ear")
    assert shown(page) == ["c250"]


def test_the_report_is_of_the_search_as_it_stands(page):
    bring(page, PHOTOGRAPH)
    settled(page).get_by_label("How many cases").select_option("6")
    button(card(settled(page), 0), "Not alike").click()
    refined = shown(refine(page))
    button(page, "Report").click()
    report = page.frame_locator("iframe")
    pictures = report.get_by_alt_text(re.compile("^Case "))
    expect(pictures).to_have_count(6)
    assert [one.get_attribute("alt") for one in pictures.all()] == [f"Case {id}" for id in refined]
    expect(pictures.first).not_to_have_js_property("naturalWidth", 0)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save as a file").click()
    assert f"Case {refined[0]}" in saved.value.path().read_text("utf-8")
    expect(button(page, "Print")).to_be_enabled()
