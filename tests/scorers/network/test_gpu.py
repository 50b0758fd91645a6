"""The padded path that a GPU takes, held to the CPU's. Without a GPU it is taken on the CPU, but for the graphs."""

import copy
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from helpers import QUICK, TREE, notes
from hypothesis import given, strategies
from scipy import sparse
from torch.utils._python_dispatch import TorchDispatchMode

import hicu
from hicu.coder.coder import model_of
from hicu.scorers.base import Run
from hicu.scorers.network import hardware, inference
from hicu.scorers.network.codes import FreeVectors
from hicu.scorers.network.curriculum import Level
from hicu.scorers.network.decoder import Decoder
from hicu.scorers.network.loop import Loop, Recipe
from hicu.scorers.network.losses import chosen_loss
from hicu.scorers.network.model import HicuNetwork
from hicu.scorers.network.packing import round_batch
from hicu.scorers.network.reader import WordReader
from hicu.scorers.network.word_vectors import random_vectors
from hicu.settings.schema import Settings

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
TINY = {"epochs": 1, "dimensions": 8, "hidden": 6, "batch_size": 12, "precision": "fp32", "word_vectors": "random"}
VARIANTS = [
    {"encoder": "cnn", "shortlist": 4},
    {"encoder": "multirescnn", "attention": "cross"},
    {"encoder": "bilstm", "decoder": "jointlaat"},
    {"encoder": "rac", "decoder": "rac"},
    {"encoder": "dense", "decoder": "msatt-kg"},
    {"encoder": "caml", "decoder": "hypercore"},
]
TEXTS = [*notes(8, seed=2).texts, "x", "Seen today. Has angina; sleeps well. " * 30]


@pytest.fixture(autouse=True)
def with_graphs(monkeypatch):
    monkeypatch.setenv("HICU_CUDA_GRAPHS", "1")


@pytest.fixture
def padded(monkeypatch):
    monkeypatch.setattr(hardware, "pads_batches", lambda device: True)


@contextmanager
def on_the_cpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: False)
        patch.setattr(hardware, "pads_batches", lambda device: False)
        yield


def train(**settings):
    return hicu.train(notes(12), TREE, dev=notes(6, seed=1), model="hicu", settings=TINY | {"levels": 2} | settings)


@given(strategies.lists(strategies.integers(1, 700), min_size=1, max_size=6), strategies.integers(0, 2))
def test_a_rounded_batch_has_each_note_in_its_row_and_a_gap_after_it(lengths, spare_rows):
    encoded = [np.full(length, row) for row, length in enumerate(lengths)]
    (words, places, cells), rows, columns = round_batch(encoded, 3, len(lengths) + spare_rows)
    tokens = sum(lengths)
    assert (cells[:tokens] // columns).tolist() == words[:tokens].tolist() == np.concatenate(encoded).tolist()
    assert (cells[tokens:] == rows * columns).all()
    assert (np.diff(places) == np.where(np.diff(cells // columns), 4, 1)).all()
    assert len(words) <= max(tokens + 255, tokens * 9 / 8)


@pytest.mark.parametrize("settings", VARIANTS, ids=lambda settings: settings["encoder"])
def test_the_gpus_path_gives_the_scores_and_evidence_of_the_cpus(settings, padded, monkeypatch, tmp_path):
    monkeypatch.setattr(inference, "_MOST_CELLS", 200)  # so that the longest text has a group of its own
    coder = train(**settings)
    coder.save(tmp_path / "model")
    with on_the_cpu():
        expected = model_of(hicu.Coder.load(tmp_path / "model")).scorer.read(TEXTS)
    for _ in range(3):  # on a GPU: without a graph, recording one, and replaying it
        batch = model_of(coder).scorer.read(TEXTS)
        assert batch.scores.toarray() == pytest.approx(expected.scores.toarray(), abs=1e-3)
    assert batch.evidence(1, [0, 3]) == expected.evidence(1, [0, 3])
    assert copy.deepcopy(model_of(coder).scorer).score(TEXTS).toarray() == pytest.approx(batch.scores.toarray())


@pytest.mark.parametrize(("encoder", "longest"), [("cnn", 90), ("bilstm", 90), ("multirescnn", 192)])
def test_the_gpus_path_gives_the_gradients_of_the_cpus(encoder, longest, padded):
    """Batch norm would see a filler note, so MultiResCNN's 256 tokens need none."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    truth = sparse.csr_array(np.eye(4, 6, dtype="f"))
    reader = WordReader(random_vectors(30, 8, 0), encoder, hidden=6)
    network = HicuNetwork(reader, Decoder(FreeVectors(reader.projection.key_width, reader.encoder.width), None))
    network.enter(Level(np.arange(6), None, sparse.eye_array(6)), truth)
    settings = Settings(precision="fp32")

    def gradients():
        return Loop(copy.deepcopy(network), chosen_loss(settings), settings, Run(), Recipe(0.1, 4)).gradients()

    ours = gradients()
    for _ in range(4):
        batch = [random.integers(0, 30, length) for length in random.permutation([3, 60, 1, longest])]
        ours.compute(batch, truth)
        with on_the_cpu():
            plain = gradients()
            plain.compute(batch, truth)
        found, expected = (
            torch.cat([weight.grad.flatten().cpu() for weight in side.weights]) for side in (ours, plain)
        )
        assert (found - expected).norm() < 3e-3 * expected.norm()


def test_the_gpus_path_learns_in_bf16_with_a_shortlist_for_the_cpu(padded, tmp_path):
    settings = QUICK | {"precision": "bf16", "shortlist": 4, "levels": 2}
    hicu.train(notes(120), TREE, dev=notes(30, seed=1), model="hicu", settings=settings).save(tmp_path / "model")
    with on_the_cpu():
        assert hicu.evaluate(hicu.Coder.load(tmp_path / "model"), notes(40, seed=2))["map"] > 0.9


class Operations(TorchDispatchMode):
    """Notes the name of each operation that is run."""

    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names.add(operation.overloadpacket.__name__)
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("settings", VARIANTS[:2], ids=lambda settings: settings["encoder"])
def test_no_operation_of_the_gpus_step_has_to_tell_the_host_a_value(settings, padded, monkeypatch):
    operations, step = Operations(), Loop.step

    def watched(*arguments):
        with operations:
            return step(*arguments)

    monkeypatch.setattr(Loop, "step", watched)
    train(**settings, levels=1, device="cpu")
    assert {"bmm", "_softmax_backward_data", "_fused_adamw_"} <= operations.names
    waiting = {"_local_scalar_dense", "nonzero", "masked_select", "index", "repeat_interleave", "_unique2", "equal"}
    assert not operations.names & waiting


@needs_gpu
@pytest.mark.parametrize("settings", VARIANTS, ids=lambda settings: settings["encoder"])
def test_the_host_never_waits_for_the_gpu_within_a_step(settings, monkeypatch):
    step, record = Loop.step, torch.cuda.graph.__enter__

    def watched(function, mode):
        def call(*arguments):
            before = torch.cuda.get_sync_debug_mode()
            torch.cuda.set_sync_debug_mode(mode)
            try:
                return function(*arguments)
            finally:
                torch.cuda.set_sync_debug_mode(before)

        return call

    monkeypatch.setattr(Loop, "step", watched(step, "error"))
    monkeypatch.setattr(torch.cuda.graph, "__enter__", watched(record, "default"))  # once for each shape
    assert model_of(train(**settings, precision="bf16")).card.facts["trained on"] == "cuda, bf16"
