"""`hicu serve` under a bounded load on loopback, with the CodiEsp model that `stack.py codiesp` leaves. Linux only.

python benchmarks/serving.py [latency] [throughput] [memory]
"""

import http.client
import itertools
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from running import RUNS, main, split, target
from running import hicu as command

import hicu

MODEL, CLIENTS = RUNS / "codiesp-en" / "stack", 8
PARTS = [split("codiesp-en", name) for name in ("train", "dev", "test")]


@contextmanager
def serving() -> Iterator[tuple[int, int]]:
    """The port and the process id."""
    with subprocess.Popen(
        [sys.executable, "-m", "hicu", "serve", MODEL, "--port", "0"], stderr=subprocess.PIPE, text=True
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
            sizes.append(int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024)
    print("MB after each 1,000 requests:", sizes)
    target("errors", errors, most=0)
    target("memory at the end over that after 1,000 requests", sizes[-1] / sizes[0], most=1.05)


if __name__ == "__main__":
    main(latency, throughput, memory)
