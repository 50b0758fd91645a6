"""Two processes under torchrun. They run this file, so that one start serves every test."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse

import hicu
from hicu.cli import main
from hicu.scorers.base import Run
from hicu.scorers.network import loop
from hicu.scorers.network.codes import FreeVectors
from hicu.scorers.network.curriculum import Level
from hicu.scorers.network.decoder import Decoder
from hicu.scorers.network.losses import chosen_loss
from hicu.scorers.network.model import HicuNetwork
from hicu.scorers.network.reader import WordReader
from hicu.scorers.network.word_vectors import random_vectors
from hicu.settings.schema import Settings
from hicu.utils.processes import Place, launched_place

SETS = [word for pair in ("epochs=1", "dimensions=16", "precision=fp32", "device=cpu") for word in ("--set", pair)]


def gradients(place, tokens_at_once=2**16):
    """Of five notes, which two processes cannot share evenly."""
    torch.manual_seed(0)
    random, settings = np.random.default_rng(0), Settings(precision="fp32", device="cpu")
    notes, truth = [random.integers(0, 30, n) for n in (3, 40, 9, 1, 17)], sparse.csr_array(np.eye(5, 6, dtype="f"))
    network = HicuNetwork(WordReader(random_vectors(30, 8, 0), "cnn"), Decoder(FreeVectors(8, 8), None))
    network.register_buffer("fixed", torch.zeros(1))
    network.enter(Level(np.arange(6), None, sparse.eye_array(6)), truth)
    recipe = loop.Recipe(0.1, 5, tokens_at_once=tokens_at_once)
    gradients = loop.Loop(network, chosen_loss(settings), settings, Run(place=place), recipe).gradients()
    gradients.compute(notes, truth)
    if place.size > 1:  # no forward pass exchanges buffers
        assert not gradients.network.will_sync_module_buffers()
    return torch.cat([weight.grad.flatten() for weight in network.parameters()]).tolist()


def work(folder):
    place = launched_place()
    (folder / f"gradients-{place.rank}.json").write_text(json.dumps(gradients(place, tokens_at_once=10)))

    def run(*arguments):
        with suppress(SystemExit):
            main(list(map(str, arguments)))
        torch.distributed.barrier()

    def train(name, *options):
        run(
            "train", folder / "train.jsonl", "--hierarchy", folder / "tree.tsv", "--out", folder / name, *SETS, *options
        )

    train("stack", "--set", "network=true", "--set", "levels=1", "--set", "batch_size=40")
    train("svc", "--model", "svc")
    options = ("--model", "hicu", "--set", "encoder=dense", "--set", "hidden=16", "--set", "shortlist=4")
    options += ("--set", "batch_size=20", "--set", "learning_rate=0.02", "--set", "epochs=3")
    train("hicu", *options)
    step, taken = loop.Loop.step, iter(range(10**6))
    loop.Loop.step = lambda *arguments: sys.exit() if next(taken) == 40 else step(*arguments)
    loop._SECONDS_BETWEEN_CHECKPOINTS = 0
    train("resumed", *options)
    train("resumed", *options, "--resume")
    train("unequal", *options, "--seed", place.rank)
    run("predict", folder / "hicu", folder / "notes.jsonl", "--out", folder / "coded.jsonl")


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    from helpers import notes, write_corpus, write_tree

    folder = tmp_path_factory.mktemp("launched")
    write_corpus(folder / "train.jsonl", notes(100)), write_tree(folder / "tree.tsv")
    write_corpus(folder / "notes.jsonl", notes(2 * 256 + 17, seed=2))
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    done = subprocess.run(
        [*command, "--nproc-per-node=2", __file__, folder], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return folder, done.stderr


def test_two_processes_have_the_gradients_of_one(launched):
    for rank in (0, 1):
        shared = json.loads((launched[0] / f"gradients-{rank}.json").read_text())
        assert shared == pytest.approx(gradients(Place()), abs=1e-6)


def test_one_process_speaks_and_writes_a_model_that_has_learnt_at_every_level(launched):
    folder, said = launched
    assert said.count("Saved model") == 4
    assert "3/3 (7 codes)" in said
    for name in ("stack", "svc", "hicu"):
        assert (
            hicu.evaluate(hicu.Coder.load(folder / name), hicu.read_corpus(folder / "notes.jsonl").subset(range(50)))[
                "map"
            ]
            > 0.9
        )
    assert "2 processes" in (folder / "stack" / "README.md").read_text()


def test_two_processes_resume_to_the_same_model(launched):
    folder, said = launched
    assert said.count("Resuming at step 40") == 1
    assert hicu.Coder.load(folder / "resumed").id == hicu.Coder.load(folder / "hicu").id


def test_processes_that_differ_are_refused(launched):
    assert "different data or settings" in launched[1]
    assert not (launched[0] / "unequal").exists()


def test_two_processes_code_each_note_once_and_in_order(launched, run):
    folder = launched[0]
    shared = [json.loads(line) for line in (folder / "coded.jsonl").read_text().splitlines()]
    alone = [json.loads(line) for line in run("predict", folder / "hicu", folder / "notes.jsonl")[1].splitlines()]
    assert [(line["id"], line["codes"]) for line in shared] == [(line["id"], line["codes"]) for line in alone]
    assert len(shared) == 529


if __name__ == "__main__":
    work(Path(sys.argv[1]))
