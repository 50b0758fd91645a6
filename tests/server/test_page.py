"""The review page in a real browser."""

import os
import shutil

import pytest
from helpers import write_table, write_tree
from playwright.sync_api import expect, sync_playwright

import hicu

NOTE = "😀 Me\u0301nie\u0300re <script>document.title='run'</script> 👍🏽 Has pneumonia. Has angina. Seen today."


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH: install it to test the page")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open a page as one reviewer. A script error, an alert or a breach of the policy fails the test."""
    contexts, faults = [], []

    def opened(url, reviewer="R1"):
        contexts.append(browser.new_context())
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(url.split("#")[0]) or faults.append(request.url))
        page.goto(url)
        if reviewer:
            page.get_by_label("Reviewer").fill(reviewer)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def row(page, code):
    return page.locator(f'.row[data-code="{code}"]')


def test_review_a_note_reload_export_and_train_on_the_export(start_server, visit, tmp_path, run):
    page = visit(start_server("--reviews", "r.sqlite").url)
    page.get_by_label("Note text").fill(NOTE)
    row(page, "L2").click()
    expect(page.locator("mark.chosen").first).to_contain_text("pneumonia")
    assert page.locator("mark.chosen").first.text_content() in ("pneumonia", "Has pneumonia")
    expect(row(page, "L2")).to_contain_text("Lung diseases")
    expect(row(page, "H2")).to_contain_text("<img src=x")
    page.keyboard.press("a")
    page.get_by_label("Reject H2").click()
    page.keyboard.press("/")
    page.keyboard.type("systolic fail")
    page.keyboard.press("Enter")
    expect(page.locator("#accepted li")).to_have_text(["L2", "H1.1"])
    page.keyboard.press("Control+Enter")
    expect(page.locator("#message")).to_contain_text("Finished note-")
    expect(page.get_by_label("Note text")).not_to_be_editable()

    page.reload()
    expect(page.get_by_label("Note text")).to_have_value(NOTE)
    expect(page.locator("#accepted li")).to_have_text(["L2", "H1.1"])
    expect(page.get_by_label("Reject H2")).to_have_attribute("aria-pressed", "true")
    assert (page.title(), page.locator("main script, main img").count()) == ("hicu review", 0)

    page.get_by_role("button", name="New", exact=True).click()
    expect(page.get_by_label("Note text")).to_have_value("")
    page.get_by_label("Note text").fill("Has sepsis.")
    page.get_by_label("Accept S", exact=True).click()
    page.get_by_role("button", name="Finish", exact=True).click()
    expect(page.locator("#progress-words")).to_have_text("2 of 2 finished")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export finished").click()
    download.value.save_as(tmp_path / "export.jsonl")
    assert {(d.text, d.codes) for d in hicu.read_corpus(tmp_path / "export.jsonl")} == {
        (NOTE, ("L2", "H1.1")),
        ("Has sepsis.", ("S",)),
    }
    assert (
        run(
            "train",
            tmp_path / "export.jsonl",
            "--hierarchy",
            write_tree(tmp_path / "t.tsv"),
            "--out",
            tmp_path / "m",
            "--model",
            "svc",
        )[0]
        == 0
    )


def test_a_late_reply_never_replaces_a_newer_one(start_server, visit):
    page, held = visit(start_server().url, reviewer=None), []
    page.route(
        "**/v1/suggest", lambda route: held.append(route) if "sepsis" in route.request.post_data else route.continue_()
    )
    with page.expect_request("**/v1/suggest"):
        page.get_by_label("Note text").fill("Has sepsis.")
    page.get_by_label("Note text").fill("Has angina.")
    expect(page.locator(".row").first).to_have_attribute("data-code", "H2")
    with page.expect_response("**/v1/suggest"):
        held[0].continue_()
    page.wait_for_timeout(300)
    assert page.locator(".row").first.get_attribute("data-code") == "H2"


def test_the_slider_backs_off_and_one_key_makes_it_specific(start_server, visit):
    page = visit(start_server().url, reviewer=None)
    page.get_by_label("Note text").fill("wheezy chest")
    expect(row(page, "L1")).to_be_visible()
    page.locator("#confidence").fill("85")
    expect(row(page, "L")).to_contain_text("Backed off")
    page.keyboard.press("Escape")
    children = row(page, "L").locator(".beneath b").all_text_contents()
    assert sorted(children) == ["L1", "L2"]
    page.keyboard.press("2")
    expect(page.locator("#accepted li")).to_have_text(children[1:])


def test_a_worklist_takes_the_least_certain_first_and_shows_progress(start_server, visit, tmp_path):
    page = visit(start_server("--reviews", "r.sqlite").url)
    table = write_table(
        tmp_path / "n.csv", [("id", "text"), ("sure", "Has sepsis. Seen today."), ("unsure", "wheezy chest today")]
    )
    page.locator("#file").set_input_files(table)
    expect(page.locator("#note-name")).to_have_text("unsure")
    expect(page.locator(".row.chosen")).to_be_visible()
    page.keyboard.press("a")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#note-name")).to_have_text("sure")
    page.reload()
    expect(page.locator("#progress-words")).to_have_text("1 of 1 finished")
    page.locator("#file").set_input_files(table)
    expect(page.locator("#progress-words")).to_have_text("1 of 2 finished")


def test_a_worklist_skips_what_a_colleague_finished_and_keeps_two_files_apart(start_server, visit, tmp_path):
    url, rows = start_server("--reviews", "r.sqlite").url, [("id", "text"), ("1", "wheezy chest"), ("2", "Has sepsis.")]
    first, second = visit(url), visit(url, reviewer="R2")
    for page in (first, second):
        page.locator("#file").set_input_files(write_table(tmp_path / "a.csv", rows))
        expect(page.locator("#note-name")).to_have_text("1")
    second.locator("#worklist button").nth(1).click()
    for page, code in ((second, "S"), (first, "L1")):
        page.get_by_label(f"Accept {code}", exact=True).click()
        page.keyboard.press("Control+Enter")
        expect(page.locator("#message")).to_contain_text("Finished")
    expect(first.locator("#progress-words")).to_have_text("2 of 2 finished")
    expect(first.locator("#note-name")).to_have_text("1")
    for at, text in enumerate(("Has angina.", "Has asthma."), 3):
        first.locator("#file").set_input_files(write_table(tmp_path / "b.csv", [("id", "text"), ("9", text)]))
        expect(first.locator("#progress-words")).to_have_text(f"2 of {at} finished")


def test_two_people_saving_one_note_are_told(start_server, visit):
    first = visit(start_server("--reviews", "r.sqlite").url)
    first.get_by_label("Note text").fill("Has sepsis. Has angina.")
    first.keyboard.press("Control+s")
    expect(first.locator("#message")).to_contain_text("Saved note-")
    second = visit(first.url, reviewer="R2")
    for page, code in ((second, "S"), (first, "H2")):
        page.get_by_label(f"Accept {code}", exact=True).click()
        with page.expect_response("**/v1/reviews"):
            page.keyboard.press("Control+s")
    expect(first.locator("#conflict-words")).to_contain_text("R2 accepted S")
    first.get_by_role("button", name="Open theirs").click()
    expect(first.locator("#accepted li")).to_have_text(["S"])


def test_the_page_asks_for_the_token(start_server, visit):
    page = visit(start_server(HICU_TOKEN="0123456789abcdef").url, reviewer=None)
    page.locator("#token").fill("0123456789abcdef")
    page.keyboard.press("Enter")
    page.get_by_label("Note text").fill("Has sepsis.")
    expect(row(page, "S")).to_be_visible()
