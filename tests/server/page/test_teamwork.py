"""Worklists, tokens and the lead's page."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from page_helpers import DRAFT, button, choose_file, expect_accepted, expect_open, expect_status, finish, row, settle
from playwright.sync_api import expect
from server_helpers import REVIEW, TOKEN, as_csv, counts, exported, load, numbered_rows, save, take

import hicu
from hicu.server.store import users

FILE = as_csv([("id", "text"), ("sure", "Has sepsis. Seen today."), ("unsure", "wheezy chest today")])


def load_on_the_page(page, content=FILE):
    choose_file(page, "notes.csv", content)
    button(page, "Load").click()


def test_two_coders_who_load_one_file_get_different_notes_and_cannot_touch_each_others(server, visit):
    first, second = visit(server), visit(server, reviewer="R2")
    for page, note_id in ((first, "unsure"), (second, "sure")):
        load_on_the_page(page)
        expect_open(page, note_id)
    second.keyboard.press("a")
    finish(second)
    expect(second.locator("#message")).to_have_text("Finished sure. No other note of this list is free.")
    expect(second.locator("#progress-words")).to_have_text("1 of 2 finished")
    second.locator('#worklist [data-id="unsure"]').click()
    expect_open(second, "unsure")
    expect(second.locator("#notice")).to_contain_text("R1 has this note")
    second.keyboard.press("a")
    expect_accepted(second)
    expect(button(second, "Finish")).to_be_disabled()


def test_after_a_reload_the_list_has_its_true_count_and_the_draft_is_there(server, visit):
    worklist = load(server, numbered_rows(250))
    for _ in range(6):
        save(server, take(server, worklist))
    page = visit(server, f"?list={worklist['id']}")
    button(page, "Next note").click()
    expect(page.locator(".row.chosen")).to_be_visible()
    page.get_by_label("Accept S").click()
    expect_status(page, "Saved")
    page.reload()
    expect(page.locator("#progress-words")).to_have_text("6 of 250 finished · 1 draft")
    expect_accepted(page, "S")
    page.get_by_label("Show", exact=True).select_option("finished")
    expect(page.locator("#worklist button")).to_have_count(6)
    page.get_by_label("Show", exact=True).select_option("all")
    page.get_by_label("Search the list").fill("visit 249")
    expect(page.locator("#worklist button span:first-child")).to_have_text(["n249"])


def test_a_double_finish_finishes_one_note_even_if_the_next_is_a_draft(server, visit):
    worklist = load(server, numbered_rows(3))
    for _ in range(3):
        note = take(server, worklist, skip=[review["note_id"] for review in server.get("v1/reviews").json()])
        save(server, note, finished=False)
    page = visit(server, f"?list={worklist['id']}#n0")
    expect_open(page, "n0")
    page.evaluate("performance.now = () => 1e9")  # the clock stands still, long after this note was opened
    button(page, "Finish").click()
    expect_open(page, "n1")
    page.keyboard.press("Control+Enter")
    page.evaluate("performance.now = () => 2e9")
    button(page, "Finish").dispatch_event("click", {"detail": 2})  # a double click's second, however late
    settle(page)
    assert counts(server, worklist) == (3, 1, 2)


def test_reading_a_draft_that_was_given_back_keeps_it_reserved(serve, visit):
    server = serve(reservation_seconds=3)
    worklist = load(server, numbered_rows(1))
    save(server, take(server, worklist, "R2"), "R2", finished=False)
    server.post("v1/assignments", json={"note_id": "n0", "reviewer": "R2"})
    page = visit(server, f"?list={worklist['id']}#n0")
    expect_open(page, "n0")
    with page.expect_request("**/v1/reservations"):
        page.keyboard.press("ArrowDown")


@pytest.mark.parametrize("wrong", ["0123456789abcdeg", f"“{TOKEN}”"])
def test_a_wrong_token_is_called_wrong_and_another_can_be_tried(serve, visit, wrong):
    page = visit(serve(token=TOKEN), reviewer=None)
    page.locator("#token").fill(wrong)
    page.keyboard.press("Enter")
    expect(page.locator("#token-problem")).to_contain_text("That token is wrong")
    page.locator("#token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.locator("#name").fill("Ann")
    page.keyboard.press("Enter")
    page.wait_for_selector("body[data-ready]")
    page.get_by_label("Note text").fill("Has sepsis.")
    expect(row(page, "S")).to_be_visible()


def test_a_bad_file_gets_advice_that_can_be_followed_on_the_page(server, visit):
    page = visit(server)
    for name, content, words in [
        ("a.png", b"\x89PNG", "an image"),
        ("a.csv", b"", "empty"),
        ("a.csv", "id,text\n", "no rows"),
    ]:
        choose_file(page, name, content)
        expect(page.locator("#load-words")).to_contain_text(words)
        expect(button(page, "Load")).to_be_disabled()
        button(page, "Cancel").click()
    rows = [("No", "Report"), ("1", "Ménière. Has sepsis."), ("2", "x" * 32_767), ("3", "")]
    choose_file(page, "ward.csv", as_csv(rows).encode("cp1252"))
    expect(page.locator("#load-words")).to_contain_text("Choose the file's encoding")
    page.get_by_label("Encoding").select_option("cp1252")
    page.get_by_label("Text column").select_option("report")
    page.get_by_label("Id column").select_option("no")
    page.route("**/v1/worklists?*", lambda route: route.abort(), times=1)
    button(page, "Load").click()
    expect(page.locator("#load-words")).to_contain_text("Load it again")
    button(page, "Load").click()
    expect(page.locator("#progress-words")).to_contain_text("0 of 2 finished")
    expect(page.locator("#list-remarks li")).to_contain_text(['"3" has no text', "cut off its end"])
    expect(page.locator("#worklist")).to_contain_text("Ménière")


def test_a_lead_sees_a_history_and_reassigns_a_draft(server, visit, database):
    server.post("v1/reviews", json=DRAFT)
    tokens = {name: users.add(database, name, role) for name, role in {"Lee": "lead", "Bo": "coder"}.items()}
    pages = {name: visit(server, "#draft", reviewer=None) for name in tokens}
    for name, page in pages.items():
        page.locator("#token").fill(tokens[name])
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text("R1 has this note")
    for name in ("History", "Take it over"):
        expect(button(pages["Bo"], name)).to_be_hidden()
    settle(pages["Lee"])
    button(pages["Lee"], "History").click()
    expect(pages["Lee"].locator("#history-rows")).to_contain_text("R1 (name typed)")
    pages["Lee"].get_by_label("Reassign to").fill("Bo")
    pages["Lee"].keyboard.press("Enter")
    expect(pages["Lee"].locator("#notice")).to_contain_text("Bo has this note")
    pages["Bo"].reload()
    pages["Bo"].get_by_label("Accept H2").click()
    expect(pages["Bo"].locator("#note-state")).to_have_text("Draft by Bo")


def test_a_finished_phrase_is_offered_and_a_lead_plots_approves_and_exports(server, visit, tmp_path):
    suggested = [{"code": code, "score": 0.9, "in_answer": True} for code in ("L1", "L2")]
    server.post(
        "v1/reviews", json=REVIEW | {"text": "<i>tight</i> chest", "accepted": ["H2", "L1"], "suggested": suggested}
    )
    page = visit(server, reviewer="Lee")
    page.get_by_label("Note text").fill("<i>Tight</i> chest")
    expect(page.locator("#codes > li")).to_contain_text(["Finished before by R1", "H2", "L1"])
    page.get_by_role("link", name="Lead's page").click()
    expect(page.locator(".legend")).to_have_text("R1: 1")
    expect(page.locator(".bars")).to_contain_text(["50% of 2", "H2 Angina <img", "L2 Pneumonia"])
    button(page, "Approve <i>tight</i> chest").click()
    expect(page.locator("#approved-rows")).to_contain_text("Lee")
    for name in ("Export finished", "Export the list"):
        with page.expect_download() as download:
            button(page, name).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert [json.loads((tmp_path / "reviews.jsonl").read_text())] == exported(server)
    assert len(hicu.read_corpus(tmp_path / "reviews.jsonl")) == 1
    assert "<i>tight</i> chest,H2;L1" in (tmp_path / "synonyms.csv").read_text("utf-8")


def test_axe_finds_no_violation_in_any_state(server, visit):
    worklist = load(server, [*numbered_rows(2), ("blank", "")])
    server.post("v1/reviews", json=REVIEW | {"suggested": [{"code": "L2", "score": 0.9, "in_answer": True}]})
    save(server, {"note_id": "n0", "text": "Has sepsis. Visit 0."}, accepted=["S", "L"], finished=False)
    page = visit(server, f"?list={worklist['id']}#n0")

    def check():
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()

    expect_open(page, "n0")
    expect(page.locator("#errors li")).to_be_visible()
    page.locator("#list-remarks summary").click()
    check()
    page.emulate_media(color_scheme="dark")
    page.get_by_label("Add a code").fill("H1")
    expect(page.get_by_role("option", name="Cardiomyopathy")).to_be_visible()
    check()
    for name, dialog in [("History", "history"), ("Finish", "question"), ("? All keys", "keys")]:
        button(page, name).click()
        expect(page.locator(f"#{dialog}-dialog")).to_be_visible()
        check()
        page.keyboard.press("Escape")
        settle(page)
    choose_file(page, "notes.csv", FILE)
    expect(button(page, "Load")).to_be_enabled()
    check()
    page.emulate_media(color_scheme="light")
    page.goto(f"{server.base_url}lead.html")
    page.wait_for_selector("body[data-ready]")
    check()
