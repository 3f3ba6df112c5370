"""Driving the review page in a real Chromium, for its benchmark and its tests."""

import base64
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Locator, Page, sync_playwright

# The headless shell draws no window, so it comes first.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
CHROMIUM = next(filter(None, map(shutil.which, _PROGRAMS)), None)
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PENDING = "[aria-busy=true], .loading, [data-state=loading]"

_BRING = """([how, name, content]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
  const init = { bubbles: true, cancelable: true, dataTransfer: transfer, clipboardData: transfer };
  document.body.dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, init));
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def visit(page: Page, url: str, collection: str) -> None:
    """Open the page as someone who chose `collection` on an earlier visit."""
    page.add_init_script(f"localStorage['cornerpoint.collection'] ??= {json.dumps(collection)}")
    page.goto(url)


def button(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("button", name=name, exact=True)


def bring(page: Page, content: bytes, name: str = "lesion.jpg", how: str = "drop") -> None:
    """Give the page a file by a drop or paste event."""
    page.evaluate(_BRING, [how, name, base64.b64encode(content).decode()])
