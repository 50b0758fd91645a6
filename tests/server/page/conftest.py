"""Real browsers, and servers in this process for them to visit."""

import threading
from contextlib import ExitStack

import httpx
import pytest
import uvicorn
from page_helpers import program
from playwright.sync_api import expect, sync_playwright
from server_helpers import PATIENCE, wait_until

from hicu.server.app import listen, make_app

WAIT = 30_000  # milliseconds, which only a failing test uses up


@pytest.fixture(scope="module")
def chromium():
    """Each test's server has its own port, so pages share no storage with those of other tests."""
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=WAIT)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"]).new_context()


@pytest.fixture
def serve(coder, database):
    """Start a server on a loopback port, and return a client of it. The client's `stop()` stops the server."""
    with ExitStack() as running:

        def start(coder=coder, database=database, port=0, **options):
            listener = listen("127.0.0.1", port)
            app = make_app(coder, database, **options)
            # A connection that the server closes for being idle would fail a request sent at that moment.
            config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_keep_alive=PATIENCE)
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            client = running.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE, verify=False))

            def stop():
                server.should_exit = True
                thread.join()

            client.stop = stop
            thread.start()
            running.callback(stop)
            wait_until(lambda: server.started)
            return client

        yield start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def visit(chromium, serve):
    """Open a page as one reviewer. A script error, an alert or a breach of the policy fails the test."""
    pages, faults = [], []

    def on_dialog(dialog):
        if dialog.type != "beforeunload":
            faults.append(dialog.message)
        dialog.accept()

    def opened(server, path="", reviewer="R1"):
        site = str(server.base_url)
        page = chromium.new_page()
        pages.append(page)
        page.set_default_timeout(WAIT)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", on_dialog)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: site.rstrip("/") in request.url or faults.append(request.url))
        page.add_init_script(f"try {{ localStorage.reviewer = {reviewer or ''!r} }} catch {{}}")
        page.goto(site + path)
        if reviewer:
            page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []
