import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browsing import button
from tests.web.steps import (
    assert_accessible,
    browse,
    lesion,
    open_case,
    png,
    search,
    settled,
    shown,
    told,
)

_VISITS = {
    "case-1": ("P1", "L1", "2025-03-01"),
    "case-2": ("P1", "L1", "2023-11-20"),
    "case-3": ("P1", "L2", "2024-06-30"),
    "case-4": ("P2", "L1", "2022-01-05"),
}


@pytest.fixture
def patients(demo, clinic):
    for case, (patient, mole, day) in _VISITS.items():
        demo.correct_case(clinic, case, patient_id=patient, lesion_id=mole, taken=day)
    return clinic


def test_a_case_joins_a_patients_lesion_in_the_order_of_its_date(open_page, demo, patients):
    page = open_page(patients)
    dialog = open_case(page, "case-5")
    for label, text in [("Patient id", "P1"), ("Lesion id", "L1"), ("Taken on", "2024-02-29")]:
        dialog.get_by_label(label).fill(text)
    dialog.get_by_label("Confirmed by histopathology").select_option("Yes")
    button(dialog, "Save").click()
    told(page, "case-5 was corrected")
    assert demo.case(patients, "case-5")["confirmed"] is True

    browse(page)
    page.get_by_role("searchbox").fill("p1")
    page.get_by_role("link", name="P1").click()
    expect(settled(page).locator(".lesion h3")).to_have_text(["Lesion L1", "Lesion L2"])
    expect(page.locator(".lesion").first.locator("small")).to_have_text(
        ["2023-11-20", "case-2", "2024-02-29", "case-5", "2025-03-01", "case-1"]
    )
    assert_accessible(page)


def test_a_search_is_filtered_by_patient_and_date(open_page, patients):
    page = search(open_page(patients), "case-0")
    button(page, "Filter").click()

    def after(label, text):
        page.get_by_label(label).fill(text)
        page.get_by_label(label).blur()
        return set(shown(page))

    assert after("Taken to", "2023-12-31") == {"case-2", "case-4"}
    assert after("Only of patient", "p2") == {"case-4"}
    button(page, "Clear filters").click()
    assert after("Leave out earlier visits of", "p1") == {"case-4", "case-5"}
    assert after("Leave out earlier visits of", "case-1") == {"case-3", "case-4", "case-5"}
    after("Leave out earlier visits of", "L1")
    expect(page.get_by_role("alert")).to_contain_text("Several patients have a lesion")


def test_two_visits_are_laid_over_each_other_or_said_not_to_align(open_page, demo, patients):
    def taken_again(file, **fill):
        return Image.open(io.BytesIO(file)).rotate(40, Image.Resampling.BICUBIC, **fill)

    def middle_of(picture):
        seen = Image.open(io.BytesIO(picture.screenshot())).convert("RGB").resize((40, 30))
        return np.array(seen, float)[8:22, 12:28]

    image, mask, _ = lesion(2)
    later = taken_again(image, fillcolor=(215, 170, 150)).point(lambda level: int(0.85 * level))
    labels = {"patient_id": "P1", "lesion_id": "L1", "taken": "2026-01-01"}
    demo.put_image(patients, "later", png(later), png(taken_again(mask)), **labels)
    page = open_page(patients)
    button(open_case(page, "later"), "This patient’s lesions").click()
    button(page, "Compare visits").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("turned by 40°")
    expect(settled(dialog)).to_contain_text("Bottleneck distance")
    first, second = map(middle_of, dialog.locator(".viewer").all())
    assert abs(first - second).mean() < 4
    dialog.get_by_label("Match colors").uncheck()
    assert abs(first - middle_of(dialog.locator(".viewer").last)).mean() > 10
    assert_accessible(page)

    button(dialog, "In turn").click()
    for opacity in "10":
        expect(dialog.locator(".laid")).to_have_attribute("opacity", opacity)
    dialog.get_by_label("Second visit").select_option("case-1")
    expect(dialog).to_contain_text("They could not be aligned")
    expect(dialog.locator(".viewer")).to_have_count(2)


def test_a_patient_is_erased_after_a_question_that_says_what_goes(
    open_page, demo, clinic, refusals
):
    refusals.add("404")
    # Erasure reaches copies in every collection, so no other test has these.
    patient = f"of-{clinic}"
    for seed in (701, 702):
        demo.put_image(clinic, f"visit-{seed}", *lesion(seed)[:2], patient_id=patient)
    page = open_page(clinic)
    button(open_case(page, "visit-701"), "This patient’s lesions").click()
    button(page, "Erase patient…").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"erases 2 cases in “{clinic}”")
    assert demo.collection(clinic)["count"] == 8
    button(page, "Erase patient").click()
    told(page, "was erased: 2 cases")
    expect(page.locator(".browse .tile")).to_have_count(6)
    assert patient not in page.url
