"""`hicu serve` as a process: killed, stopped, loaded, and behind nginx."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from helpers import ROOT, write_table
from server_helpers import PATIENCE, REVIEW, TOKEN, bearer, counts, load, numbered_rows, take, wait_until


def client_of(server):
    """It keeps no connection, since the server may close an idle one just as it is used again."""
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(base_url=server.url, trust_env=False, timeout=PATIENCE, verify=False, limits=limits)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_told_to_stop_it_finishes_the_open_request_and_has_logged_no_note(start_server):
    server, body = start_server(), b'{"text": "SECRET has asthma."}'
    with client_of(server) as client:
        client.get("/v1/codes?q=SECRET")
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as slow:
        headers = {"Content-Type": "application/json", "Content-Length": len(body), "Expect": "100-continue"}
        slow.request("POST", "/v1/suggest", headers=headers)
        assert slow.sock.recv(1, socket.MSG_PEEK)  # the server has begun the request, and asks for its body
        server.process.terminate()
        wait_until(lambda: not is_listening(server.port))
        slow.send(body)
        assert json.load(slow.getresponse())["codes"] == ["L1"]
    server.process.wait(PATIENCE)
    assert "SECRET" not in server.process.stderr.read()


def test_twenty_clients_finish_each_note_exactly_once_through_a_kill(start_server, tmp_path):
    server, acknowledged, killed = start_server("--reviews", "r.sqlite"), [], threading.Event()
    with client_of(server) as client:
        worklist = load(client, numbered_rows(120))
    restarted = threading.Event()

    def until_answered(request):
        try:
            return request()
        except httpx.TransportError:
            assert restarted.wait(PATIENCE)
            return request()

    def work(reviewer):
        with client_of(server) as client:
            while note := until_answered(lambda: take(client, worklist, reviewer)):
                review = note | {"reviewer": reviewer, "accepted": ["S"], "finished": True, "save_id": reviewer}
                until_answered(lambda review=review: client.post("/v1/reviews", json=review)).raise_for_status()
                acknowledged.append((note["note_id"], reviewer))
                if len(acknowledged) >= 30 and not killed.is_set():
                    server.process.kill()
                    killed.set()

    with ThreadPoolExecutor(20) as pool:
        workers = [pool.submit(work, f"R{number}") for number in range(20)]
        assert killed.wait(PATIENCE)
        server.process.wait()
        finished_at_the_kill = len(acknowledged)
        start_server("--reviews", "r.sqlite", "--port", server.port)
        restarted.set()
    for worker in workers:
        worker.result()
    with closing(sqlite3.connect(tmp_path / "r.sqlite")) as database:
        stored = database.execute("SELECT note_id, reviewer FROM reviews").fetchall()
    assert sorted(stored) == sorted(acknowledged)
    assert finished_at_the_kill < len(stored) == len(dict(stored)) == 120


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="it finds the scoring process in /proc")
def test_a_large_note_holds_up_no_small_one_and_is_dropped_when_its_client_goes(start_server, tmp_path):
    synonyms = write_table(tmp_path / "synonyms.csv", [("synonym", "code"), ("tight chest", "H2")])
    server = start_server("--synonyms", synonyms)

    def children():
        processes = []
        for status in Path("/proc").glob("[0-9]*/status"):
            try:
                if f"\nPPid:\t{server.process.pid}\n" in status.read_text():
                    processes.append(int(status.parent.name))
            except OSError:  # it has ended meanwhile
                continue
        return processes

    with client_of(server) as client, closing(http.client.HTTPConnection("127.0.0.1", server.port)) as large:
        body = json.dumps({"text": "Has sepsis. " * 170_000})
        large.request("POST", "/v1/suggest", body, {"Content-Type": "application/json"})
        (worker,) = wait_until(
            lambda: [child for child in children() if b"worker" in Path(f"/proc/{child}/cmdline").read_bytes()]
        )
        os.kill(worker, signal.SIGSTOP)  # so the large note takes for ever
        assert client.post("/v1/suggest", json={"text": "Tight chest"}).json()["codes"] == ["H2"]
        large.close()
        wait_until(lambda: worker not in children())
        assert client.post("/v1/suggest", json={"text": "Has asthma. " * 10_000}).json()["codes"] == ["L1"]


@pytest.mark.skipif(not (shutil.which("nginx") and shutil.which("openssl")), reason="nginx or openssl is not on PATH")
def test_the_manuals_nginx_example_serves_over_tls(start_server, tmp_path):
    name = "coding.example.org"
    server = start_server("--reviews", "r.sqlite", "--allow-host", name, HICU_TOKEN=TOKEN)
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "coding.key"]
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"]
    command = ["openssl", "req", "-x509", *key, *subject, "-out", "coding.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    example = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/operating.md").read_text("utf-8"), re.DOTALL)[1]
    local = {"listen 443": f"listen 127.0.0.1:{port}", "/etc/ssl": str(tmp_path), ":8000": f":{server.port}"}
    for there, here in local.items():
        assert there in example
        example = example.replace(there, here)
    folders = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {folders} {example} }}"
    (tmp_path / "nginx.conf").write_text(settings)

    def has_started():
        assert nginx.poll() is None
        return is_listening(port)

    # The connection goes to loopback. The name is given only in the handshake and in the headers.
    client = httpx.Client(
        base_url=f"https://127.0.0.1:{port}",
        headers={"Host": f"{name}:{port}", "Origin": f"https://{name}:{port}"},
        event_hooks={"request": [lambda request: request.extensions.update(sni_hostname=name)]},
        verify=ssl.create_default_context(cafile=tmp_path / "coding.pem"),
        trust_env=False,
        timeout=PATIENCE,
    )
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "errors.log"]) as nginx, client:
        try:
            wait_until(has_started)
            assert [client.get(path).status_code for path in ("/", "/v1/model", "/metrics")] == [200, 401, 403]
            client.headers.update(bearer(TOKEN))
            assert client.post("/v1/reviews", json=REVIEW).status_code == 201
            assert client.get("/v1/export", headers={"Origin": "https://other.example"}).status_code == 403
            assert client.get("/v1/export", headers={"Host": "other.example"}).status_code == 400
            padded = [("id", "text", "unused"), *((f"n{row}", "Has sepsis.", "x" * 10**6) for row in range(20))]
            assert counts(client, load(client, padded)) == (20, 0, 0)
        finally:
            nginx.terminate()
