import os
import re
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from helpers import PARENTS, TITLES, notes

import hicu
from hicu.hierarchy.system import CodeSystem
from hicu.server.app import make_app
from hicu.server.store.database import Database


def wheezy(seed):
    return (hicu.Document(f"w{seed}-{number}", "wheezy chest", [f"L{1 + number % 2}"]) for number in range(100))


@pytest.fixture(scope="session")
def served_model(tmp_path_factory):
    """A model that cannot tell L1 from L2 in a wheezy chest, and has markup in a title. H and L are not assignable."""
    tree = hicu.Hierarchy.from_parents(PARENTS, TITLES | {"H2": "Angina <img src=x onerror=alert(1)>"})
    nodes = (tree[code]._replace(assignable=code not in ("H", "L")) for code in tree)
    train, dev = (hicu.Corpus([*notes(200, seed), *wheezy(seed)]) for seed in (0, 1))
    folder = tmp_path_factory.mktemp("served") / "model"
    hicu.train(train, hicu.Hierarchy([CodeSystem("codes", "", nodes)]), dev=dev, model="svc").save(folder)
    return folder


@pytest.fixture
def coder(served_model):
    return hicu.Coder.load(served_model)


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path / "r.sqlite", create=True)


@pytest.fixture
def connect(coder, database):
    """A client of a new server in this process. It has the test's model and database unless it is given others."""
    with ExitStack() as clients:

        def connected(coder=coder, database=database, **options):
            return clients.enter_context(TestClient(make_app(coder, database, **options), "http://localhost"))

        yield connected


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def start_server(served_model, tmp_path):
    """Start `hicu serve` on a free loopback port."""
    started = []

    def start(*options, **environment):
        command = [sys.executable, "-m", "hicu", "serve", served_model, "--port", "0", *map(str, options)]
        process = subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, env=os.environ | environment, cwd=tmp_path
        )
        started.append(process)
        url = re.search(r"http://\S+:(\d+)", process.stderr.readline())
        return SimpleNamespace(url=url[0], port=int(url[1]), process=process)

    yield start
    for process in started:
        process.kill()
        process.communicate()
