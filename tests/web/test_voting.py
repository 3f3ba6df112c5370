import pytest
from playwright.sync_api import expect

from benchmarks.browsing import button
from cornerpoint.errors import NotFoundError
from tests.web.steps import (
    QUERY,
    assert_accessible,
    card,
    ids,
    refine,
    rows,
    search,
    settled,
    shown,
)


def test_a_newcomer_has_a_result_and_a_refinement_in_three_clicks(page):
    expect(page.get_by_text("These lesions are synthetic")).to_be_in_viewport()
    expect(page.get_by_text("Not a certified medical device")).to_be_in_viewport()
    page.locator(".tile").first.click()
    button(card(page, 2), "Alike in all three").click()
    liked = shown(page)[2]
    assert shown(refine(page))[0] == liked


def test_refining_shows_the_answer_of_the_api_its_new_cases_and_its_weights(page, demo):
    first = shown(search(page))
    tally = rows(page.locator(".tally"))
    button(card(page, 0), "Not alike").click()
    button(card(page, 11), "Shape").click()
    button(card(page, 11), "Color").click()
    button(card(page, 3), "Texture").click()
    button(card(page, 3), "Texture").click()  # Taken back.
    votes = [{"id": first[0], "vote": 0}, {"id": first[11], "shape": True, "color": True}]
    result = demo.feedback("demo", votes, case_id=QUERY, limit=12)

    assert shown(refine(page)) == ids(result)
    marked = page.locator(".card:has(.badge.new)").all()
    new = [case for case in ids(result) if case not in first]
    assert [one.get_attribute("data-id") for one in marked] == new != []
    details = demo.collection("demo")["feature_details"]
    for aspect, figures in rows(page.locator(".weights")):
        weights = [
            w for n, w in result["weights"].items() if details[n]["aspect"] == aspect.lower()
        ]
        assert figures.endswith(f"{sum(weights):.0%}")
    expect(page.locator(".weights")).to_contain_text("→")
    assert rows(page.locator(".tally")) == tally

    button(page, "Clear votes").click()
    assert shown(page) == first
    expect(page.locator(".votes [aria-pressed=true]")).to_have_count(0)


def test_the_keyboard_alone_votes_refines_and_compares(page, demo):
    first = shown(search(page))
    for key in [
        "ArrowRight",
        "ArrowRight",
        "s",
        "t",
        "ArrowDown",
        "a",
        "ArrowUp",
        "ArrowLeft",
        "n",
    ]:
        page.keyboard.press(key)
    page.keyboard.press("r")
    votes = [
        {"id": first[1], "shape": True, "texture": True},
        {"id": first[4], "vote": 3},
        {"id": first[0], "vote": 0},
    ]
    assert shown(page) == ids(demo.feedback("demo", votes, case_id=QUERY, limit=12))
    assert first[0] not in shown(page)
    expect(card(page, 0).locator(".tile")).to_be_focused()  # The focused card has gone.

    page.keyboard.press("Enter")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("heading", name="Case 12 of 12")).to_be_visible()
    page.keyboard.press("c")
    page.keyboard.press("Escape")
    expect(button(card(page, 11), "Color")).to_have_attribute("aria-pressed", "true")
    expect(card(page, 0).locator(".tile")).to_be_focused()


def test_a_profile_learns_and_is_reset(open_page, demo, clinic):
    page = search(open_page(clinic), "case-0")
    button(page, "No profile").click()
    page.get_by_label("Your name").fill("Dr Ada")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Weights of Dr Ada")).to_be_visible()
    button(card(settled(page), 0), "Not alike").click()
    button(card(page, 4), "Alike in all three").click()
    refine(page)
    path = f"/v1/collections/{clinic}/profiles/Dr Ada"
    assert demo.call("GET", path)["votes"] == 2

    page.reload()
    button(page, "Dr Ada").click()
    expect(page.get_by_role("dialog")).to_contain_text("has learned from 2 votes")
    assert_accessible(page)
    button(page, "Reset…").click()
    button(page, "Reset profile").click()
    expect(page.get_by_text("The profile was reset.")).to_be_visible()
    with pytest.raises(NotFoundError):
        demo.call("GET", path)
