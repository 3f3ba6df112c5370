import pytest
from playwright.sync_api import expect

from benchmarks.browsing import bring, button
from cornerpoint.client import Client
from tests.web.steps import (
    PHOTOGRAPH,
    add_lesions,
    assert_accessible,
    card,
    compare,
    open_case,
    refine,
    reload,
    search,
    shown,
    told,
    use_profile,
)

ADMIN_KEY = "a-key-that-only-these-tests-use"


@pytest.fixture(scope="module")
def locked(browser, new_server):
    with new_server(api_key=ADMIN_KEY) as running:
        yield running


@pytest.fixture
def admin(locked):
    with Client(locked.url, ADMIN_KEY) as client:
        for collection in client.collections():
            client.delete_collection(collection["name"])
        yield client


def enter(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def test_a_key_opens_an_empty_service_and_locking_forgets_it(open_page, locked, admin, refusals):
    refusals.add("404")
    page = open_page(server=locked)
    enter(page, "mistyped")
    expect(page.get_by_role("alert")).to_contain_text("This key is unknown")
    assert_accessible(page)
    enter(page, ADMIN_KEY)
    button(page, "Create a collection").click()
    page.get_by_label("Name").fill("clinic")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No cases yet")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        button(page, "Add a case").click()
    chooser.value.set_files({"name": "first.jpg", "mimeType": "image/jpeg", "buffer": PHOTOGRAPH})
    button(page, "Add case").click()
    expect(page.locator(".browse .tile img")).to_be_visible()
    assert [case["id"] for case in admin.cases("clinic")] == ["first"]

    button(reload(page), "Lock").click()
    expect(page.get_by_label("API key")).to_be_focused()
    expect(page.locator(".tile")).to_have_count(0)
    assert ADMIN_KEY not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_lock_closes_every_tab_and_leaves_the_next_user_a_working_page(open_page, locked, admin):
    add_lesions(admin, "clinic", 4)
    page = open_page("clinic", locked)
    other = open_page("clinic", locked, beside=page)
    for tab in (page, other):
        enter(tab, ADMIN_KEY)
        use_profile(tab, "first user")
    open_case(other, "case-1")
    button(page, "Lock").click()
    expect(other.get_by_label("API key")).to_be_visible()
    expect(other.get_by_role("dialog")).to_have_count(0)
    assert "case-1" not in other.url

    enter(page, ADMIN_KEY)
    expect(button(page, "No profile")).to_be_visible()
    assert len(shown(search(reload(page), "case-0"))) == 3
    assert len(shown(reload(use_profile(use_profile(page, "second user"), " ")))) == 3


def test_a_key_that_is_revoked_during_an_edit_loses_it_aloud(open_page, locked, admin, refusals):
    refusals.add("401")
    add_lesions(admin, "clinic", 2)
    page = open_page("clinic", locked)
    enter(page, locked.command("keys", "create", "writer", "--role", "write").stdout.strip())
    open_case(use_profile(page, "first user"), "case-1").get_by_label("Diagnosis").fill("other")
    locked.command("keys", "revoke", "writer")
    told(page, "Your changes to case-1 were not saved")
    expect(page.get_by_text("was revoked")).to_be_visible()
    enter(page, ADMIN_KEY)
    expect(page.get_by_role("dialog").get_by_label("Diagnosis")).not_to_have_value("other")
    expect(page.locator("#account")).to_contain_text("No profile")


def test_a_phone_shows_all_of_lock_beside_a_long_collection_name(open_page, locked, admin):
    admin.create_collection("The dermatology clinic's excised lesions from 2019 to this year")
    page = open_page(server=locked, device={"viewport": {"width": 360, "height": 740}})
    enter(page, ADMIN_KEY)
    word = button(page, "Lock").locator("span")
    expect(word).to_be_in_viewport(ratio=0.99)
    assert word.evaluate("word => word.scrollWidth <= word.clientWidth")


def test_a_search_key_is_offered_only_what_it_may_do(open_page, locked, admin):
    add_lesions(admin, "clinic", 4)
    page = open_page("clinic", locked)
    enter(page, locked.command("keys", "create", "reader").stdout.strip())
    assert len(shown(search(page, "case-0"))) == 3
    expect(button(page, "Redraw")).to_have_count(0)
    expect(page.get_by_role("link", name="Collection")).to_have_count(0)
    bring(page, PHOTOGRAPH)
    expect(button(page, "Redraw")).to_be_visible()
    expect(button(page, "Add case…")).to_have_count(0)
    button(card(page, 0), "Not alike").click()
    compare(refine(page))
