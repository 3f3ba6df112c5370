import pytest
from playwright.sync_api import expect

from benchmarks.browsing import bring, button
from benchmarks.servers import Server
from cornerpoint.client import Client
from tests.web.steps import (
    PHOTOGRAPH,
    add_lesions,
    assert_accessible,
    card,
    compare,
    refine,
    search,
    shown,
)

ADMIN_KEY = "a-key-that-only-these-tests-use"


@pytest.fixture(scope="module")
def locked(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("locked"), api_key=ADMIN_KEY) as running:
        yield running


@pytest.fixture
def admin(locked):
    with Client(locked.url, ADMIN_KEY) as client:
        yield client
        for collection in client.collections():
            client.delete_collection(collection["name"])


def enter(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def test_a_key_opens_an_empty_service_and_locking_forgets_it(open_page, locked, admin):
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

    page.reload()
    button(page, "Lock").click()
    expect(page.get_by_label("API key")).to_be_focused()
    expect(page.locator(".tile")).to_have_count(0)
    assert ADMIN_KEY not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_a_search_key_is_offered_only_what_it_may_do(open_page, locked, admin, refusals):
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

    refusals.add("401")
    locked.command("keys", "revoke", "reader")
    button(page, "Next case").click()
    expect(page.get_by_label("API key")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
