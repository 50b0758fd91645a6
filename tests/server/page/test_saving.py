"""What the page says is saved, is."""

import pytest
from page_helpers import (
    DRAFT,
    button,
    expect_accepted,
    expect_open,
    expect_status,
    finish,
    hold_requests,
    lose_reply,
    row,
    settle,
    stored,
)
from playwright.sync_api import expect
from server_helpers import exported, wait_until


@pytest.fixture
def page(server, visit):
    """R1 has opened their draft."""
    server.post("v1/reviews", json=DRAFT)
    page = visit(server, "#draft")
    expect_open(page, "draft")
    return page


def test_a_finish_straight_after_a_search_waits_for_its_code(server, page):
    release = hold_requests(page, "**/v1/codes?*")
    page.get_by_label("Add a code").fill("asthma")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+Enter")
    release()
    expect(page.locator("#message")).to_have_text("Finished draft.")
    assert exported(server)[0]["codes"] == ["S", "L1"]


def test_a_draft_saves_itself_and_a_change_during_a_save_is_saved_after_it(server, page):
    release = hold_requests(page, "**/v1/reviews")
    page.get_by_label("Accept H2").click()
    expect_status(page, "Saving…")
    page.get_by_label("Reject S").click()
    release()
    expect_status(page, "Saved")
    assert (stored(server, "draft")["accepted"], stored(server, "draft")["rejected"]) == (["H2"], ["S"])


def test_a_finish_is_not_dropped_while_ctrl_s_is_on_its_way(server, page):
    release = hold_requests(page, "**/v1/reviews")
    page.get_by_label("Accept H2").click()
    page.keyboard.press("Control+s")
    expect_status(page, "Saving…")
    page.keyboard.press("Control+Enter")
    release()
    expect(page.locator("#message")).to_have_text("Finished draft.")
    assert exported(server)[0]["codes"] == ["S", "H2"]


def test_a_code_that_is_added_while_another_note_opens_is_saved_first(server, page):
    release_note, release_code = hold_requests(page, "**/v1/reservations"), hold_requests(page, "**/v1/codes?*")
    server.post("v1/reviews", json=DRAFT | {"note_id": "other"})
    with page.expect_request("**/v1/reservations"):
        page.evaluate("location.hash = 'other'")
    page.get_by_label("Add a code").fill("asthma")
    page.keyboard.press("Enter")
    with page.expect_event("requestfinished", lambda request: request.url.endswith("/reservations")):
        release_note()
    release_code()
    expect_open(page, "other")
    assert stored(server, "draft")["accepted"] == ["S", "L1"]


def test_a_decision_is_not_replaced_by_an_older_copy_of_the_same_note(server, page):
    held = []
    page.route("**/v1/reservations", lambda route: held.append((route, route.fetch())))
    page.locator('#worklist [data-id="draft"]').click()
    wait_until(lambda: page.evaluate("true") and held)  # a call to the page lets the route's handler run
    page.get_by_label("Accept H2").click()
    ((route, reply),) = held
    route.fulfill(response=reply)
    settle(page)
    expect_accepted(page, "S", "H2")
    expect_status(page, "Saved")
    assert stored(server, "draft")["accepted"] == ["S", "H2"]


def test_a_search_that_finds_nothing_and_then_fails_is_no_script_error(page):
    page.get_by_label("Add a code").fill("zebra")
    expect(page.locator("#found")).to_be_visible()
    page.route("**/v1/codes?*", lambda route: route.abort())
    with page.expect_event("requestfailed"):
        page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("No code was added")


def test_a_change_during_a_finish_shows_as_changed_and_ctrl_s_keeps_the_note_finished(server, page):
    release = hold_requests(page, "**/v1/reviews")
    page.get_by_label("Accept H2").click()
    with page.expect_request("**/v1/check"):
        finish(page)
    release()
    expect(page.locator("#message")).to_have_text("Finished draft.")
    release = hold_requests(page, "**/v1/reviews")
    page.get_by_label("Reject S").click()
    finish(page)
    expect_status(page, "Saving…")
    page.get_by_label("Accept S").click()
    release()
    expect_status(page, "Changed")
    settle(page)
    expect(page.locator("#message")).to_have_text("")
    assert exported(server)[0]["codes"] == ["H2"]
    button(page, "New note").click()
    button(page, "Stay").click()
    settle(page)
    page.keyboard.press("Control+s")
    expect_status(page, "Saved")
    assert exported(server)[0]["codes"] == ["H2", "S"]


def test_saving_mine_after_a_finished_review_keeps_it_in_the_export(server, page):
    server.post("v1/reviews", json=DRAFT | {"base_version": 1, "reviewer": "R2", "accepted": ["L1"], "finished": True})
    page.get_by_label("Accept H2").click()
    expect(page.locator("#notice")).to_contain_text("saved by R2")
    expect_status(page, "Not saved")
    button(page, "Save mine after it").click()
    expect(page.locator("#question-details")).to_contain_text("R2 accepted L1")
    button(page, "Save mine").click()
    expect_status(page, "Saved")
    assert exported(server)[0]["codes"] == ["S", "H2"]


def test_the_saved_review_can_be_opened_in_place_of_mine(server, page):
    server.post("v1/reviews", json=DRAFT | {"base_version": 1, "accepted": ["L1"]})
    page.get_by_label("Accept H2").click()
    button(page, "Open the saved one").click()
    expect_accepted(page, "L1")
    expect_status(page, "Saved")


def test_a_new_note_pasted_over_a_draft_leaves_the_draft_and_inherits_nothing(server, page):
    button(page, "Edit text").click()
    release = hold_requests(page, "**/v1/reviews")
    page.get_by_label("Patient", exact=True).fill("p2")
    page.get_by_label("Note text").fill("Has pneumonia.")
    expect_status(page, "Saving…")
    page.keyboard.type("x")  # while the draft's last change is on its way
    release()
    expect(page.locator("#note-name")).to_contain_text("note-")
    expect_status(page, "Saved")
    new = stored(server, page.locator("#note-name").text_content())
    assert (new["text"], new["patient"], new["accepted"]) == ("Has pneumonia.", "", [])
    assert stored(server, "draft").items() >= {"text": DRAFT["text"], "patient": "p2"}.items()


@pytest.mark.parametrize("failing", [lose_reply, lambda route: route.fulfill(status=502, body="<html>")])
def test_a_save_that_fails_or_loses_its_reply_is_stored_once_and_leaves_no_error(server, page, failing):
    is_failing = True
    page.route("**/v1/reviews", lambda route: failing(route) if is_failing else route.continue_())
    page.get_by_label("Accept H2").click()
    expect_status(page, "Not saved")
    expect(page.locator("#notice")).to_contain_text("keeps trying")
    is_failing = False
    expect_status(page, "Saved")
    expect(page.locator("#notice, #message")).to_have_text(["", ""])
    assert stored(server, "draft").items() >= {"accepted": ["S", "H2"], "version": 2}.items()


def test_a_finish_goes_through_after_the_server_restarts_with_another_model(serve, server, page, trained):
    other = trained("svc")
    page.get_by_label("Accept H2").click()
    expect_status(page, "Saved")
    release = hold_requests(page, "**/v1/reviews")
    finish(page)
    expect_status(page, "Saving…")
    server.stop()
    release()
    expect_status(page, "Not saved")
    restarted = serve(other, port=server.base_url.port)
    expect_status(page, "Saved")
    expect(page.locator("#model")).to_contain_text(other.id)
    assert stored(restarted, "draft").items() >= {"accepted": ["S", "H2"], "model": other.id, "finished": True}.items()


def test_suggestions_that_failed_can_be_asked_for_again(server, visit):
    page = visit(server)
    page.route("**/v1/suggest", lambda route: route.abort(), times=1)
    page.get_by_label("Note text").fill("Has sepsis. \ud83d")
    button(page, "Try again").click()
    expect(row(page, "S")).to_be_visible()
    expect(page.locator("#remarks")).not_to_contain_text("cannot be reached")


def test_a_save_that_is_refused_says_why_and_goes_through_once_mended(page):
    button(page, "Edit text").click()
    page.get_by_label("Patient", exact=True).fill("1.2E+15")
    page.keyboard.press("Control+s")
    expect(page.locator("#notice")).to_contain_text("a spreadsheet has rounded")
    page.get_by_label("Patient", exact=True).fill("p2")
    expect_status(page, "Saved")


def test_a_link_opens_its_review_in_a_page_that_is_open_already(server, page):
    server.post("v1/reviews", json=DRAFT | {"note_id": "../a b#?", "accepted": ["L1"]})
    page.evaluate("location.hash = encodeURIComponent('../a b#?')")
    expect_open(page, "../a b#?")
    expect_accepted(page, "L1")
    page.evaluate("location.hash = 'absent'")
    expect(page.locator("#message")).to_have_text("There is no such note.")
