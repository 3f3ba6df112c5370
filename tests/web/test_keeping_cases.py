import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.browsing import bring, button
from tests.web.steps import (
    PHOTOGRAPH,
    assert_accessible,
    browse,
    compare,
    lesion,
    open_case,
    search,
    settled,
    shown,
    stored_mask,
    told,
    trace,
    vertices,
)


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
    assert len(shown(page)) == 10


def test_a_case_is_added_corrected_and_deleted(open_page, demo, clinic, refusals):
    refusals |= {"404", "409"}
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


def test_a_stored_mask_is_corrected_and_taken_back(open_page, demo, clinic):
    first = stored_mask(demo, clinic, "case-1")
    before = demo.case(clinic, "case-1")["vectors"]
    page = search(open_page(clinic), "case-1")
    button(page, "Redraw").click()
    editor = trace(page, 0.45, 0.5, 0.2)
    button(editor, "Save this outline").click()
    expect(editor).to_be_hidden()
    mask = stored_mask(demo, clinic, "case-1")
    assert mask.sum() == pytest.approx(np.pi * (0.2 * mask.shape[0]) ** 2, rel=0.06)
    assert np.argwhere(mask).mean(0) / mask.shape == pytest.approx([0.5, 0.45], abs=0.01)
    assert demo.case(clinic, "case-1")["vectors"] != before
    outline = vertices(settled(page).locator(".side"), "outline")
    assert np.ptp(outline[:, 1]) == pytest.approx(0.4, abs=0.02)
    button(page, "Undo outline").click()
    told(page, "case-1 has its earlier outline again")
    np.testing.assert_array_equal(stored_mask(demo, clinic, "case-1"), first)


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
    expect(page.get_by_role("dialog").get_by_label(markup)).to_have_value(markup)
    expect(page.locator("b, img[src=x]")).to_have_count(0)


def test_adding_a_case_that_is_stored_asks_first_and_keeps_its_other_labels(
    open_page, demo, clinic, refusals
):
    refusals.add("409")
    stored = demo.correct_case(clinic, "case-1", metadata={"site": "ear", "age": 40})
    page = open_page(clinic)
    bring(page, lesion(1)[0], "case-1.jpg")
    expect(page.get_by_text("This photograph is stored already, as case-1")).to_be_visible()
    button(page, "Add case…").click()
    page.get_by_role("dialog").get_by_label("Diagnosis").fill("melanoma")
    page.get_by_label("Age").fill("61")
    button(page, "Add case").click()
    question = page.get_by_role("dialog", name="This case is stored already")
    expect(question).to_contain_text("Diagnosis would be “melanoma”")
    button(question, "Cancel").click()
    assert demo.case(clinic, "case-1") == stored
    button(settled(page), "Add case").click()
    button(question, "Change its labels").click()
    told(page, "case-1 was corrected")
    stored = demo.case(clinic, "case-1")
    assert (stored["diagnosis"], stored["metadata"]) == ("melanoma", {"site": "ear", "age": 61})


def test_age_sex_and_site_are_corrected_from_a_result(open_page, demo, clinic):
    demo.correct_case(clinic, "case-1", metadata={"age": 40, "site": "ear", "extra": {"a": 1}})
    page = search(open_page(clinic), "case-0")
    button(compare(page, shown(page).index("case-1")), "Correct…").click()
    dialog = page.get_by_role("dialog", name="case-1")
    for label, text in [("Age", "41"), ("Sex", "female"), ("Site", "")]:
        dialog.get_by_label(label).fill(text)
    button(dialog, "Save").click()
    expect(page.get_by_role("dialog", name="Comparison")).to_contain_text("age 41 · female")
    expected = {"age": 41, "sex": "female", "extra": {"a": 1}}
    assert demo.case(clinic, "case-1")["metadata"] == expected


def test_a_correction_is_offered_to_the_lesions_other_pictures(open_page, demo, clinic):
    for case in ("case-1", "case-2"):
        demo.correct_case(clinic, case, lesion_id="L1", diagnosis="nevus")
    demo.correct_case(clinic, "case-3", patient_id="another", lesion_id="L1")
    page = open_page(clinic)
    open_case(page, "case-1").get_by_label("Diagnosis").fill("Nevus")
    button(page, "Save").click()
    told(page, "Nothing was changed: the diagnosis is spelled “nevus”")

    open_case(page, "case-1").get_by_label("Diagnosis").fill("melanoma")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 other picture: case-2 (nevus)")
    button(page, "Set to melanoma").click()
    told(page, "Lesion L1 was corrected")
    assert demo.case(clinic, "case-2")["diagnosis"] == "melanoma"


def test_names_that_cannot_be_used_are_refused_in_plain_words(open_page, clinic):
    page = open_page(clinic)
    browse(page)
    button(page, "New collection").click()
    for name, words in [
        (clinic.upper(), f"There is a collection “{clinic}” already"),
        ("2026/27", "cannot have a slash"),
        ("  ", "Enter a name"),
    ]:
        page.get_by_label("Name").fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(words)
    page.keyboard.press("Escape")
    with page.expect_file_chooser() as chooser:
        button(page, "Add a case").click()
    chooser.value.set_files({"name": " .jpg", "mimeType": "image/jpeg", "buffer": PHOTOGRAPH})
    button(page, "Add case").click()
    expect(page.get_by_role("alert")).to_contain_text("Enter a case id")


def test_cases_are_found_by_part_of_an_id_and_by_lacking_a_diagnosis(open_page, demo, clinic):
    demo.correct_case(clinic, "case-4", diagnosis=None)
    page = open_page(clinic)
    tiles = browse(page)
    page.get_by_role("searchbox").fill("SE-2")
    expect(tiles.locator("small")).to_have_text(["case-2"])
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Diagnosis").select_option(label="No diagnosis (1)")
    expect(tiles.locator("small")).to_have_text(["case-4"])


def test_families_are_shown_and_their_mapping_is_edited(open_page, demo, clinic):
    demo.correct_case(clinic, "case-1", diagnosis="mel", confirmed=True)
    demo.correct_case(clinic, "case-2", diagnosis="ink")
    page = search(open_page(clinic), "case-0")
    expect(page.locator(".cards")).to_contain_text("melanoma · malignant · by histopathology")
    browse(page)
    button(page, "Families").click()
    expect(page.get_by_label("Family of mel", exact=True)).to_have_value("melanoma")
    page.get_by_label("New family").fill("tattoo")
    page.get_by_label("Its nature").select_option("benign")
    button(page, "Add family").click()
    page.get_by_label("Family of ink").select_option("tattoo")
    expect(page.get_by_label("Nature of ink")).to_have_value("benign")
    assert_accessible(page)
    assert demo.case(clinic, "case-2")["family"] == "tattoo"
