"""Reading a note and deciding on its codes."""

from page_helpers import (
    DRAFT,
    NOTE,
    button,
    expect_accepted,
    expect_open,
    expect_status,
    finish,
    row,
    stored,
)
from playwright.sync_api import expect
from server_helpers import exported


def test_review_a_note_by_keyboard_with_its_evidence_highlighted_and_reload_it(server, visit):
    page = visit(server)
    page.get_by_label("Note text").fill(NOTE)
    row(page, "L2").click()
    expect(page.locator("mark.chosen").first).to_contain_text("pneumonia")
    assert page.locator("mark.chosen").first.text_content() in ("pneumonia", "Has pneumonia")
    sizes = page.evaluate("['note', 'marks'].map((id) => document.getElementById(id)).map((box) => box.clientWidth)")
    assert sizes[0] == sizes[1]  # or their lines would break in different places
    expect(row(page, "L2")).to_contain_text("Lung diseases")
    expect(row(page, "H2")).to_contain_text("<img src=x")
    page.keyboard.press("a")
    page.get_by_label("Reject H2").click()
    page.keyboard.press("/")
    page.keyboard.type("systolic fail")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#message")).to_contain_text("Finished note-")
    expect(page.get_by_label("Note text")).not_to_be_editable()
    assert [(note["text"], note["codes"]) for note in exported(server)] == [(NOTE, ["L2", "H1.1"])]

    page.reload()
    expect(page.get_by_label("Note text")).to_have_value(NOTE)
    expect_accepted(page, "L2", "H1.1")
    expect(page.get_by_label("Reject H2")).to_have_attribute("aria-pressed", "true")
    assert (page.title(), page.locator("main script, main img").count()) == ("hicu review", 0)


def test_typing_never_changes_a_decision_and_a_locked_note_says_so(server, visit):
    server.post("v1/reviews", json=DRAFT)
    page = visit(server, "#draft")
    expect_open(page, "draft")
    # However slow the machine is, the letters of a word then follow each other at once.
    page.evaluate("void Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 0 })")
    expect(page.get_by_text("Text locked")).to_be_visible()
    page.get_by_label("Note text").click()
    page.keyboard.type(" Has asthma.")
    expect(page.locator("#message")).to_contain_text("locked")
    page.get_by_label("Patient", exact=True).click()
    page.keyboard.press("Tab")
    page.keyboard.type(" Has asthma.")
    for words in (" Has asthma.", "Arrhythmia, 3 years"):
        page.keyboard.press("Escape")
        expect(page.locator(".row.chosen")).to_be_focused()
        page.keyboard.type(words)
        expect(page.locator("#message")).to_contain_text("Typing here changes nothing")
    expect(page.locator("#message")).to_contain_text("took back the last 3 decisions")
    expect_accepted(page, "S")
    page.get_by_label("Add a code").fill("L1")
    page.keyboard.press("Enter")
    expect_accepted(page, "S", "L1")
    page.keyboard.type(" Has asthma.")
    finish(page)
    expect(page.locator("#message")).to_have_text("Finished draft.")
    review = stored(server, "draft")
    assert (review["text"], review["accepted"], review["rejected"]) == (DRAFT["text"], ["S", "L1"], [])


def test_every_decision_and_change_of_order_has_a_key_and_can_be_undone(server, visit):
    server.post("v1/reviews", json=DRAFT)
    page = visit(server, "#draft")
    expect_open(page, "draft")
    page.keyboard.press("Alt+a")
    expect_accepted(page, "S", "H2")
    row(page, "H2").click()
    for key, codes in [
        ("Shift+ArrowUp", ["H2", "S"]),
        ("r", ["S"]),
        ("Control+z", ["H2", "S"]),
        ("Control+z", ["S", "H2"]),
        ("Control+z", ["S"]),
        ("Control+y", ["S", "H2"]),
    ]:
        page.keyboard.press(key)
        expect_accepted(page, *codes)
    page.keyboard.press("?")
    expect(page.locator("#keys-dialog")).to_contain_text("Next note")


def test_every_button_has_a_key(server, visit):
    page = visit(server)
    keys = page.locator("header :is(button, a), main button").evaluate_all(
        "all => all.map((b) => [b.id, b.ariaKeyShortcuts])"
    )
    assert [name for name, key in keys if not key] == ["undo", "redo", "save", "finish"]  # which have Ctrl keys
    taken = page.locator("[aria-keyshortcuts]").evaluate_all("all => all.map((control) => control.ariaKeyShortcuts)")
    assert len(taken) == len(set(taken))


def test_dragging_puts_the_principal_diagnosis_first(server, visit):
    server.post("v1/reviews", json=DRAFT | {"accepted": ["S", "H2", "L1"], "setting": "inpatient"})
    page = visit(server, "#draft")
    expect_open(page, "draft")
    chips = page.locator("#accepted li")
    chips.last.drag_to(chips.first)
    expect(chips).to_have_text(["PrincipalL1", "S", "H2"])
    expect_status(page, "Saved")
    assert stored(server, "draft")["accepted"] == ["L1", "S", "H2"]


def test_a_pick_beneath_a_back_off_replaces_it_and_a_double_click_is_one_pick(serve, visit):
    page = visit(serve(database=None))
    page.get_by_label("Note text").fill("wheezy chest")
    expect(row(page, "L1")).to_be_visible()
    page.locator("#confidence").fill("85")
    expect(row(page, "L")).to_contain_text("Backed off")
    children = row(page, "L").locator(".beneath b").all_text_contents()
    assert sorted(children) == ["L1", "L2"]
    row(page, "L").locator(".beneath button").first.dblclick()
    expect_accepted(page, children[0])
    expect(page.locator(".row").first).to_contain_text("In place of L")
    expect(row(page, "L")).to_have_count(0)
    page.keyboard.press("Control+z")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("2")
    expect_accepted(page, children[1])


def test_a_code_whose_evidence_was_edited_away_says_so(server, visit):
    server.post("v1/reviews", json=DRAFT)
    page = visit(server, "#draft")
    expect_open(page, "draft")
    button(page, "Edit text").click()
    page.get_by_label("Note text").evaluate("(box) => box.setSelectionRange(0, 'Has sepsis. '.length)")
    page.keyboard.press("Delete")
    expect(row(page, "S")).to_contain_text("Its evidence was edited away")


def test_evidence_stays_in_sight_at_1024_pixels_even_with_windows_line_ends(server, visit):
    server.post("v1/reviews", json=DRAFT | {"text": "Seen today.\r\n" * 80 + "Has sepsis."})
    page = visit(server, "#draft")
    page.set_viewport_size({"width": 1024, "height": 700})
    expect_open(page, "draft")
    row(page, "S").click()
    for part in (page.locator("mark.chosen", has_text="sepsis"), row(page, "S"), button(page, "Finish")):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_reasons_contexts_and_flags_are_shown(serve, visit):
    def with_reasons(route):
        prediction = route.fetch().json()
        first, *_, last = prediction["suggestions"]
        first["reasons"] = ["Index: <b>Sepsis</b>"]
        last |= {"score": 0.001, "reasons": ["Term: asthma", 'Denied: the note says "no".']}
        route.fulfill(json=prediction | {"flags": ["several_events"]})

    page = visit(serve(database=None))
    page.route("**/v1/suggest", with_reasons)
    page.get_by_label("Note text").fill("Has sepsis. Seen today.")
    expect(row(page, "S")).to_contain_text("Index: <b>Sepsis</b>")
    expect(page.locator(".heading:text('left out') + .row .context")).to_have_text('Denied: the note says "no".')
    expect(page.locator("#remarks")).to_contain_text("several events")


def test_the_checks_run_as_codes_are_accepted_and_finish_asks_about_an_error(server, visit):
    server.post("v1/reviews", json=DRAFT)
    page = visit(server, "#draft")
    page.get_by_label("Add a code").fill("lung diseases")
    page.get_by_role("option", name="Lung diseases").dblclick()
    expect_accepted(page, "S", "L")
    expect(page.locator("#errors li")).to_contain_text("L")
    finish(page)
    button(page, "Go back").click()
    expect_status(page, "Saved")
    assert exported(server) == []
    finish(page)
    button(page, "Finish anyway").click()
    expect(page.locator("#message")).to_have_text("Finished draft.")


def test_a_late_reply_never_replaces_a_newer_one(serve, visit):
    page, held = visit(serve(database=None)), []
    page.route(
        "**/v1/suggest", lambda route: held.append(route) if "sepsis" in route.request.post_data else route.continue_()
    )
    with page.expect_request("**/v1/suggest"):
        page.get_by_label("Note text").fill("Has sepsis.")
    with page.expect_event("requestfailed"):  # it is withdrawn, so the server can stop working on it
        page.get_by_label("Note text").fill("Has angina.")
    expect(page.locator(".row").first).to_have_attribute("data-code", "H2")
