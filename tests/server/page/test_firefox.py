"""The keyboard and the highlights in a stock Firefox, which Playwright cannot drive and Mozilla's Marionette can."""

import socket

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from page_helpers import DRAFT, NOTE, program, stored
from server_helpers import PATIENCE, exported, wait_until


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def open(self, server, path=""):
        self.driver.navigate(f"{server.base_url}{path}")
        self.wait_for("#name-dialog[open]")
        self.type("R1" + Keys.RETURN)
        self.wait_for("body[data-ready]:not([data-busy])")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, arguments)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)"
        return self.run(script, selector) or []  # there is no answer while one page replaces another

    def wait_for(self, selector, words=""):
        wait_until(lambda: any(words in text for text in self.texts(selector)))

    def expect_accepted(self, *codes):
        wait_until(lambda: self.texts("#accepted b") == list(codes))

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def type(self, text):
        self.driver.actions.sequence("key", "keyboard").send_keys(text).perform()

    def press(self, modifier, key):
        self.driver.actions.sequence("key", "keyboard").key_down(modifier).send_keys(key).key_up(modifier).perform()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = program("firefox-esr", "firefox")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=path,
        port=port,
        headless=True,
        prefs={"network.dns.disabled": True},  # so that it reaches nothing but the test's server
        workspace=str(folder),
        gecko_log=str(folder),
        startup_timeout=PATIENCE,
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=800)
        yield Firefox(driver)
    finally:
        profiles = [driver.instance.profile, driver.instance.runner.profile]
        driver.cleanup()
        for profile in profiles:
            profile.restore = False  # or it cleans up again as Python ends, and fails


def test_a_highlight_lies_on_its_words_after_emoji_and_wrapped_lines(server, firefox):
    server.post("v1/reviews", json=DRAFT | {"text": "Seen today, and stable. " * 200 + NOTE, "accepted": ["L2"]})
    firefox.open(server, "#draft")
    firefox.wait_for('.row[data-code="L2"] progress')
    firefox.click('.row[data-code="L2"] .name')
    firefox.wait_for("mark.chosen", "pneumonia")
    assert firefox.texts("mark.chosen")[0] in ("pneumonia", "Has pneumonia")
    measure = (
        "const box = document.getElementById(arguments[0]); return [box.clientWidth, box.scrollHeight, box.scrollTop]"
    )
    width, height, scrolled = firefox.run(measure, "note")
    assert firefox.run(measure, "marks") == pytest.approx([width, height, scrolled], abs=2)
    assert scrolled > 0


def test_keys_decide_and_typing_does_not(server, firefox):
    server.post("v1/reviews", json=DRAFT)
    firefox.open(server, "#draft")
    firefox.wait_for(".row.chosen")
    firefox.click("#note")
    firefox.type(" Has asthma.")
    firefox.wait_for("#message", "locked")
    firefox.type(Keys.ESCAPE + "Arrhythmia")
    firefox.wait_for("#message", "Typing here changes nothing")
    firefox.expect_accepted("S")
    firefox.press(Keys.ALT, "a")
    firefox.expect_accepted("S", "H2")
    firefox.click('.row[data-code="H2"] .name')
    firefox.press(Keys.SHIFT, Keys.ARROW_UP)
    firefox.expect_accepted("H2", "S")
    firefox.type("r")
    firefox.expect_accepted("S")
    firefox.press(Keys.CONTROL, "z")
    firefox.type("/asthma" + Keys.RETURN)
    firefox.press(Keys.CONTROL, Keys.RETURN)
    firefox.wait_for("#message", "Finished draft.")
    assert (exported(server)[0]["codes"], stored(server, "draft")["rejected"]) == (["H2", "S", "L1"], [])
