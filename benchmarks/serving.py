"""`hicu serve` under a bounded load on loopback, with the CodiEsp model that `stack.py codiesp` leaves. Linux only.

python benchmarks/serving.py [latency] [throughput] [memory] [large] [worklist]
"""

import http.client
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from running import RUNS, main, split, target
from running import hicu as command

import hicu

MODEL, CLIENTS = RUNS / "codiesp-en" / "stack", 8
PARTS = [split("codiesp-en", name) for name in ("train", "dev", "test")]


@contextmanager
def serving(*options: object) -> Iterator[tuple[int, int]]:
    """The port and the process id."""
    with subprocess.Popen(
        [sys.executable, "-m", "hicu", "serve", MODEL, "--port", "0", *map(str, options)],
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            yield int(re.search(r":(\d+)$", server.stderr.readline())[1]), server.pid
        finally:
            server.terminate()


def post(connection: http.client.HTTPConnection, text: str) -> int:
    connection.request("POST", "/v1/suggest", json.dumps({"text": text}).encode(), {"Content-Type": "application/json"})
    reply = connection.getresponse()
    reply.read()
    return reply.status


def load(port: int, texts: list[str]) -> int:
    """Send each text once, from eight clients. Returns the number of errors."""

    def client(own: list[str]) -> int:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        return sum(post(connection, text) != 200 for text in own)

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, (texts[start::CLIENTS] for start in range(CLIENTS))))


def latency() -> None:
    texts, coder, medians = hicu.read_corpus(PARTS[2]).texts[:150], hicu.Coder.load(MODEL), {}
    with serving() as (port, _):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        for name, ask in {
            "served": lambda text: post(connection, text),
            "direct": lambda text: coder.suggest([text]),
        }.items():
            clock = [time.perf_counter(), *((ask(text), time.perf_counter())[1] for text in texts)]
            medians[name] = statistics.median(after - before for before, after in itertools.pairwise(clock))
    print(*(f"{name}: {1000 * seconds:.0f} ms;" for name, seconds in medians.items()))
    target("median latency, served over direct", medians["served"] / medians["direct"], most=1.3)


def throughput() -> None:
    """All 1,000 notes. The command's rate is given with and without its start, and held to the second."""
    texts, notes = hicu.read_corpus(*PARTS).texts, RUNS / "codiesp-en" / "all.jsonl"
    notes.write_bytes(b"".join(part.read_bytes() for part in PARTS))
    whole, start = command("predict", MODEL, notes).seconds, command("predict", MODEL, "--text", "Fever.").seconds
    with serving() as (port, _):
        started = time.perf_counter()
        errors, served = load(port, texts), time.perf_counter() - started
    rates = {"served": served, "command": whole, "command after its start": whole - start}
    print(*(f"{name}: {len(texts) / seconds:.0f} notes/s;" for name, seconds in rates.items()))
    target("errors", errors, most=0)
    target("notes per second, served over the command after its start", (whole - start) / served, least=0.7)


def memory() -> None:
    """10,000 requests, each 300 characters of a note, so that every part of the corpus is met."""
    pieces = [text[at : at + 300] for text in hicu.read_corpus(*PARTS).texts for at in range(0, len(text), 300)]
    texts, sizes, errors = itertools.cycle(pieces), [], 0
    with serving() as (port, process):
        for _ in range(10):
            errors += load(port, list(itertools.islice(texts, 1000)))
            sizes.append(megabytes(process, "VmRSS"))
    print("MB after each 1,000 requests:", sizes)
    target("errors", errors, most=0)
    target("memory at the end over that after 1,000 requests", sizes[-1] / sizes[0], most=1.05)


def large() -> None:
    """Small requests, one after another, for as long as a note of 2,000,000 characters is being coded."""
    texts = hicu.read_corpus(*PARTS).texts
    large_note = "\n".join(texts)[:2_000_000]
    with serving() as (port, _), ThreadPoolExecutor(1) as pool:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        started = time.perf_counter()
        status = pool.submit(post, http.client.HTTPConnection("127.0.0.1", port, timeout=600), large_note)
        seconds = []
        while not status.done():
            seconds.append(timed(connection, "POST", "/v1/suggest", {"text": texts[len(seconds) % len(texts)]})[0])
            time.sleep(0.1)
        print(f"The large note: status {status.result()} in {time.perf_counter() - started:.1f} s.")
    print(f"{len(seconds)} small requests beside it: median {1000 * statistics.median(seconds):.0f} ms.")
    target("seconds for the slowest small request", max(seconds), most=1)


def timed(connection: http.client.HTTPConnection, method: str, path: str, body: Any = None) -> tuple[float, Any]:
    """The seconds that a call takes, and its reply. A body is a dict or an open file."""
    started = time.perf_counter()
    content = json.dumps(body) if isinstance(body, dict) else body
    connection.request(method, path, content, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    answer = json.load(reply)
    assert reply.status < 300, answer
    return time.perf_counter() - started, answer


def worklist() -> None:
    """A list of 50,000 notes: its load, and what a coder waits for while it is ranked in the background."""
    texts = itertools.cycle(hicu.read_corpus(*PARTS).texts)
    with tempfile.TemporaryDirectory() as folder, serving("--reviews", Path(folder, "r.sqlite")) as (port, process):
        file = Path(folder, "notes.jsonl")
        with file.open("w") as lines:
            lines.writelines(json.dumps({"id": f"n{row}", "text": next(texts)}) + "\n" for row in range(50_000))
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600, blocksize=2**16)
        before = megabytes(process, "VmHWM")
        with file.open("rb") as body:
            seconds, stored = timed(connection, "POST", "/v1/worklists?name=notes.jsonl", body)
        print(f"Loaded {stored['notes']:,} notes, {file.stat().st_size // 10**6} MB, in {seconds:.1f} s.")
        print(f"The server's peak memory rose by {megabytes(process, 'VmHWM') - before} MB.")
        route, page = f"/v1/worklists/{stored['id']}", f"/v1/notes?worklist={stored['id']}"
        rounds = []
        for _ in range(15):
            taking, note = timed(connection, "POST", f"{route}/next", {"reviewer": "R1"})
            review = note | {"reviewer": "R1", "accepted": ["I10"], "finished": True}
            rounds.append(
                {
                    "the next note": taking,
                    "a save": timed(connection, "POST", "/v1/reviews", review)[0],
                    "the counts": timed(connection, "GET", route)[0],
                    "a page of the list": timed(connection, "GET", page)[0],
                    "a search of every text": timed(connection, "GET", f"{page}&q=absent+words")[0],
                }
            )
    for name in rounds[0]:
        target(f"median seconds for {name}", statistics.median(times[name] for times in rounds), most=1)


def megabytes(process: int, field: str) -> int:
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024


if __name__ == "__main__":
    main(latency, throughput, memory, large, worklist)
