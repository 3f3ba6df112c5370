import re

import pytest
from playwright.sync_api import expect

from benchmarks.browsing import button
from cornerpoint.errors import NotFoundError
from tests.web.steps import (
    QUERY,
    SlowLink,
    assert_accessible,
    card,
    ids,
    refine,
    reload,
    rows,
    search,
    settled,
    shown,
    told,
    use_profile,
    votes,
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
    button(card(page, 9), "Shape").click()
    button(card(page, 9), "Color").click()
    button(card(page, 3), "Texture").click()
    button(card(page, 3), "Texture").click()  # Taken back.
    cast = [{"id": first[0], "vote": 0}, {"id": first[9], "shape": True, "color": True}]
    result = demo.feedback("demo", cast, case_id=QUERY)

    assert shown(refine(page)) == ids(result)
    marked = page.locator(".card:has(.badge.new)").all()
    new = [case for case in ids(result) if case not in first]
    assert [one.get_attribute("data-id") for one in marked] == new != []
    details = demo.collection("demo")["feature_details"]
    for group, figures in rows(page.locator(".weights")):
        weights = [
            weight
            for name, weight in result["weights"].items()
            if (details[name]["aspect"] or "networks") == group.lower()
        ]
        assert float(re.search(r"(\d+)%$", figures)[1]) / 100 == pytest.approx(
            sum(weights), abs=0.01
        )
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
    cast = [
        {"id": first[1], "shape": True, "texture": True},
        {"id": first[4], "vote": 3},
        {"id": first[0], "vote": 0},
    ]
    assert shown(page) == ids(demo.feedback("demo", cast, case_id=QUERY))
    assert first[0] not in shown(page)

    card(page, 0).locator(".tile").press("Enter")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("heading", name="Case 10 of 10")).to_be_visible()
    page.keyboard.press("c")
    page.keyboard.press("Escape")
    expect(button(card(page, 9), "Color")).to_have_attribute("aria-pressed", "true")
    expect(card(page, 9).locator(".tile")).to_be_focused()


def test_a_profile_learns_and_is_reset(open_page, demo, clinic):
    page = search(open_page(clinic), "case-0")
    told(use_profile(page, "Dr Ada"), "“Dr Ada” is a new profile")
    expect(page.get_by_role("heading", name="Weights of Dr Ada")).to_be_visible()
    button(card(settled(page), 0), "Not alike").click()
    button(card(page, 4), "Alike in all three").click()
    refine(page)
    path = f"/v1/collections/{clinic}/profiles/Dr Ada"
    assert demo.call("GET", path)["votes"] == 2

    reload(page)
    button(page, "Dr Ada").click()
    expect(page.get_by_role("dialog")).to_contain_text("has learned from 2 votes")
    assert_accessible(page)
    button(page, "Reset…").click()
    button(page, "Reset profile").click()
    expect(page.get_by_text("The profile was reset.")).to_be_visible()
    with pytest.raises(NotFoundError):
        demo.call("GET", path)


def test_keys_act_on_a_case_in_view(open_page):
    page = search(open_page(device={"viewport": {"width": 1280, "height": 720}}))
    first = shown(page)
    button(card(page, 9), "Color").click()
    page.keyboard.press("r")
    expect(page.get_by_text("Refined by your votes")).to_be_visible()
    top = shown(page)[0]
    page.keyboard.press("n")
    assert votes(page) == {first[9]: "Color", top: "Not alike"}

    button(page, "No profile").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    for _ in range(4):  # A key that is held down.
        page.keyboard.down("s")
    assert votes(page)[top] == "Shape"


def test_new_marks_are_on_the_cases_that_were_never_shown(page, refusals):
    refusals.add("ERR_FAILED")
    search(page).get_by_label("How many cases").select_option("24")
    seen = shown(page)
    page.get_by_label("How many cases").select_option("6")
    for rank in range(3):
        button(card(settled(page), rank), "Not alike").click()
    link = SlowLink(page, "POST", "/feedback")
    button(page, "Refine").click()
    link.fail()
    button(page, "Try again").click()
    for count in ("6", "48"):
        page.get_by_label("How many cases").select_option(count)
        new = [case for case in shown(page) if case not in seen]
        marked = page.locator(".card:has(.badge.new)").all()
        assert [one.get_attribute("data-id") for one in marked] == new
    assert new


def test_under_a_profile_every_round_has_the_same_before(page, name):
    def before():
        was = [figures.split(" → ")[0] for _, figures in rows(settled(page).locator(".weights"))]
        return was, rows(page.locator(".tally"))

    first = shown(use_profile(search(page), name))
    start = before()
    for _ in range(2):
        button(card(page, 0), "Not alike").click()
        button(card(page, 9), "Shape").click()
        expect(refine(page).locator(".weights")).to_contain_text("→")
        for count in ("24", "10"):
            settled(page).get_by_label("How many cases").select_option(count)
        assert before() == start
        button(page, "Clear votes").click()
        assert shown(page) == first


def test_a_vote_is_saved_without_refining_or_said_not_to_be(page, demo, name, refusals):
    refusals.add("ERR_FAILED")
    button(card(search(use_profile(page, name)), 0), "Not alike").click()
    button(page, "New search").click()
    button(card(search(page, "synthetic-002"), 0), "Not alike").click()
    expect(page.locator(".refine-bar")).to_contain_text(f"1 case, saved to {name}")
    assert demo.call("GET", f"/v1/collections/demo/profiles/{name}")["votes"] == 2

    link = SlowLink(page, "POST", "/feedback")
    button(card(page, 1), "Not alike").click()
    link.fail()
    told(page, f"Your votes were not saved to {name}")
    button(page, "New search").click()
    told(page, "Go back and refine to save them")


def test_a_profile_is_found_under_another_spelling(open_page, demo, clinic):
    demo.feedback(clinic, [{"id": "case-1", "vote": 3}], case_id="case-0", profile="Zo\u00eb")
    page = use_profile(open_page(clinic), "zoe\u0308 ")
    told(page, "That name has a profile already")
    expect(button(page, "Zo\u00eb")).to_be_visible()


def test_a_vote_that_is_taken_back_leaves_the_profile(page, demo, name):
    def taught():
        settled(page)
        return demo.call("GET", f"/v1/collections/demo/profiles/{name}")["votes"]

    first = shown(search(use_profile(page, name)))
    button(card(page, 0), "Not alike").click()
    button(card(page, 1), "Color").click()
    assert first[0] not in shown(refine(page))
    assert taught() == 2
    button(page.locator(".voted .card", has_text=first[0]), "Not alike").click()
    assert (taught(), votes(refine(page))) == (1, {first[1]: "Color"})
    button(page, "Clear votes").click()
    assert taught() == 0
