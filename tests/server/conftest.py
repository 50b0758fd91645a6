import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from helpers import PARENTS, TITLES, notes

import hicu


def wheezy(seed):
    return (hicu.Document(f"w{seed}-{at}", "wheezy chest", [f"L{1 + at % 2}"]) for at in range(100))


@pytest.fixture(scope="session")
def served_model(tmp_path_factory):
    """A model that cannot tell L1 from L2 in a wheezy chest, and has markup in a title."""
    tree = hicu.Hierarchy.from_parents(PARENTS, TITLES | {"H2": "Angina <img src=x onerror=alert(1)>"})
    train, dev = (hicu.Corpus([*notes(200, seed), *wheezy(seed)]) for seed in (0, 1))
    folder = tmp_path_factory.mktemp("served") / "model"
    hicu.train(train, tree, dev=dev, model="svc").save(folder)
    return folder


@pytest.fixture
def start_server(served_model, tmp_path):
    """Start `hicu serve` on a free loopback port."""
    started = []

    def start(*options, **environment):
        command = [sys.executable, "-m", "hicu", "serve", served_model, "--port", "0", *options]
        process = subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, env=os.environ | environment, cwd=tmp_path
        )
        started.append(process)
        return SimpleNamespace(url=re.search(r"http://\S+", process.stderr.readline())[0], process=process)

    yield start
    for process in started:
        process.kill()
        process.communicate()
