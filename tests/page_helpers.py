"""Short ways to drive the review page."""

import os
import shutil

import pytest
from playwright.sync_api import expect
from server_helpers import REVIEW

NOTE = "😀 Me\u0301nie\u0300re <script>document.title='run'</script> 👍🏽 Has pneumonia. Has angina. Seen today."
DRAFT = REVIEW | {"note_id": "draft", "text": "Has sepsis. Has angina.", "accepted": ["S"], "finished": False}


def program(*names):
    """The path of a browser. Without it the test is skipped, or in CI fails."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no {names[0]} on PATH: install it to test the page")


def row(page, code):
    return page.locator(f'.row[data-code="{code}"]')


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_accepted(page, *codes):
    expect(page.locator("#accepted b")).to_have_text(list(codes))


def expect_status(page, words):
    expect(page.locator("#status")).to_have_text(words)


def expect_open(page, note_id):
    """The note is in hand, with its first code chosen, and no action is under way."""
    expect(page.locator("#note-name")).to_have_text(note_id)
    expect(page.locator(".row.chosen")).to_be_visible()
    settle(page)


def settle(page):
    page.wait_for_selector("body:not([data-busy])")


def finish(page):
    settle(page)
    page.keyboard.press("Control+Enter")


def choose_file(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.locator("#file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def stored(server, note_id):
    return server.get(f"v1/reviews/{note_id}").json()


def hold_requests(page, pattern):
    """Requests to the route wait. The function that is returned lets them, and all later ones, go on."""
    held, is_holding = [], [True]
    page.route(pattern, lambda route: held.append(route) if is_holding else route.continue_())

    def release():
        is_holding.clear()
        for route in held:
            route.continue_()

    return release


def lose_reply(route):
    route.fetch()
    route.abort()
