"""A seeded walk of clicks, keys, reloads and dropped requests. The database must equal what the page calls saved."""

import os
import random
from collections import Counter

import pytest
from helpers import notes
from page_helpers import lose_reply
from playwright.sync_api import Error
from server_helpers import exported, load, wait_until

STEPS = 60
SEEDS = range(int(os.environ.get("HICU_WALKS", "1")))
# Each time that the page calls something saved, a copy of what it shows is kept where a reload does not lose it.
WATCH = """
new MutationObserver(() => {
  const words = (id) => document.getElementById(id)?.textContent;
  if (words("status") !== "Saved") return;
  const codes = (selector) => [...document.querySelectorAll(selector)].map((item) => item.dataset.code);
  const claim = JSON.stringify({
    note_id: words("note-name"),
    text: document.getElementById("note").value,
    accepted: codes("#accepted li"),
    rejected: codes(".row.rejected").sort(),
    finished: words("note-state").startsWith("Finished"),
  });
  const claims = JSON.parse(sessionStorage.claims ?? "[]");
  if (claims.at(-1) !== claim) sessionStorage.claims = JSON.stringify([...claims, claim]);
}).observe(document, { subtree: true, childList: true, attributes: true });
"""
KEYS = ["a", "a", "r", "1", "ArrowDown", "Shift+ArrowUp", "Control+z", "Control+y", "Escape", "Control+s"]
CONTROLS = [".accept", ".reject", "#accept-all", "#finish", "#finish", "#next", "#worklist button", "#notice button"]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_database_always_equals_what_the_page_called_saved(server, visit, database, seed):
    chance, network, dropped = random.Random(seed), random.Random(-seed - 1), Counter()
    worklist = load(server, [("id", "text"), *((note.id, note.text) for note in notes(30, seed=9))])
    page = visit(server, f"?list={worklist['id']}#n9-0")
    page.add_init_script(WATCH)
    page.reload()
    page.wait_for_selector("body[data-ready]")

    under_way = []

    def unreliably(route):
        is_save = route.request.url.endswith("/reviews")
        fate = network.choices(["arrives", "request lost", "reply lost"], [3 if is_save else 25, 1, 1])[0]
        dropped[is_save, fate] += 1
        under_way.append(route)
        try:
            if fate == "request lost":
                route.abort()
            elif fate == "reply lost":
                lose_reply(route)
            elif is_save:
                route.fulfill(response=route.fetch())
            else:
                route.continue_()
        except Error:  # the page has withdrawn it
            return
        finally:
            under_way.remove(route)

    def click():
        selector = "dialog[open] button" if page.locator("dialog[open]").count() else chance.choice(CONTROLS)
        boxes = page.locator(selector).evaluate_all("all => all.map((one) => one.getBoundingClientRect().toJSON())")
        if boxes := [box for box in boxes[:6] if box["width"]]:
            box = chance.choice(boxes)
            page.mouse.click(box["x"] + 8, box["y"] + 8, click_count=chance.choice([1, 1, 2]))

    def search():
        page.keyboard.press("/")
        page.keyboard.insert_text(chance.choice(["asthma", "H1.2", "L"]))
        page.keyboard.press("Enter")
        page.keyboard.press(chance.choice(["Control+Enter", "Escape"]))

    def leave():
        """The page may go in the middle of a save. That save has arrived, or never will, when this returns."""
        page.goto(f"{server.base_url}icon.svg")
        wait_until(lambda: page.evaluate("true") and not under_way)  # a call to the page lets the routes' handlers run

    def reload():
        address = page.url
        leave()
        page.goto(address)
        page.wait_for_selector("body[data-ready]")

    def versions():
        with database.reading() as connection:
            note_ids = [row[0] for row in connection.execute("SELECT DISTINCT note_id FROM reviews")]
        return {name: server.get("v1/history", params={"note_id": name}).json()["versions"] for name in note_ids}

    def decisions(review):
        return review["accepted"], sorted(review["rejected"]), review["finished"]

    def claims():
        return page.evaluate("JSON.parse(sessionStorage.claims ?? '[]').map((claim) => JSON.parse(claim))")

    def has_met_everything():
        return exported(server) and dropped[True, "reply lost"] and dropped[True, "request lost"] and len(claims()) > 3

    page.route("**/v1/**", unreliably)
    steps = [
        click,
        lambda: page.keyboard.press(chance.choice(KEYS)),
        search,
        lambda: page.keyboard.type("a rash"),
        reload,
    ]
    taken = 0
    while taken < STEPS or not has_met_everything():
        chance.choices(steps, [20, 20, 4, 1, 1])[0]()
        taken += 1
        assert taken < 20 * STEPS
        if page.locator("#status").text_content() == "Saved":
            claim = claims()[-1]
            latest = server.get(f"v1/reviews/{claim['note_id']}").json()
            is_still_saved = page.locator("#status").text_content() == "Saved" and claims()[-1] == claim
            assert not is_still_saved or (latest["text"], decisions(latest)) == (claim["text"], decisions(claim))

    said = claims()
    leave()
    history = versions()
    for note_id, stored in history.items():
        remaining = list(map(decisions, stored))
        for claim in (claim for claim in said if claim["note_id"] == note_id):  # each was a version, in this order
            remaining = remaining[remaining.index(decisions(claim)) :]
        finished = [version["finished"] for version in stored]
        assert finished == sorted(finished)  # no note left the export
    assert {claim["note_id"] for claim in said} <= history.keys()
