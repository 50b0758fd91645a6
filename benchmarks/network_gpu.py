"""The network on a GPU at MIMIC-III's shape, beside the plain network in bf16 with bucketed lengths.

python benchmarks/network_gpu.py [training] [prediction] [presets]

Both sides start from the same encoded notes and score every code. The plain side gets batches of like lengths, and ours
takes the notes in random order, as `hicu train` and `hicu predict` do. Passes are timed once every shape has been met.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from network_speed import WORDS, Side, code_shares, draw_notes, our_network
from plain import DIMENSIONS, Plain
from running import hierarchy, main, split, target
from scipy import sparse

import hicu
from hicu.scorers.network.losses import chosen_loss
from hicu.scorers.network.word_vectors import random_vectors
from hicu.settings.presets import PRESETS
from hicu.settings.schema import Settings

NOTES, CODES, WARM_PASSES, TIMED_PASSES = 1024, 8922, 2, 3
BUCKET = 64  # the plain side pads to a multiple of this, so that cuDNN reuses its plans
SETTINGS = Settings(precision="bf16", device="cuda")
PRETRAINED = "google/bert_uncased_L-2_H-128_A-2"
Step = Callable[[list[np.ndarray], sparse.csr_array], object]


def plain_step(work: str) -> Step:
    network = Plain(random_vectors(WORDS, DIMENSIONS, 0), code_shares(CODES)).cuda().train(work == "train")
    optimiser = torch.optim.AdamW(network.parameters(), lr=5e-5, fused=True)
    loss = chosen_loss(SETTINGS)

    @torch.autocast("cuda", torch.bfloat16)
    def logits(notes: list[np.ndarray]) -> torch.Tensor:
        return network([*notes[:-1], np.pad(notes[-1], (0, -len(notes[-1]) % BUCKET))])

    def train(notes: list[np.ndarray], truth: sparse.csr_array) -> None:
        targets = torch.from_numpy(truth.toarray()).cuda(non_blocking=True)
        optimiser.zero_grad()
        loss(logits(notes), targets).backward()
        optimiser.step()

    return train if work == "train" else torch.no_grad()(lambda notes, _: logits(notes).sigmoid().cpu())


def our_step(work: str) -> Step:
    loop, scorer = our_network(Side("exact", work), SETTINGS)
    if work == "predict":
        return lambda notes, _: scorer.inference.score(notes, None)
    gradients, optimiser = loop.gradients(), loop.optimiser()
    return lambda notes, truth: loop.step(gradients, optimiser, notes, truth)


def notes_per_second(step: Step, batch: int, *, bucketed: bool) -> float:
    random = np.random.default_rng(0)
    notes, truth = draw_notes(random, NOTES, CODES)
    truth = sparse.csr_array(truth)
    seconds = []
    for _ in range(WARM_PASSES + TIMED_PASSES):
        order = np.argsort(list(map(len, notes))) if bucketed else random.permutation(NOTES)
        batches = [([notes[row] for row in rows], truth[rows]) for rows in random.permutation(order.reshape(-1, batch))]
        started = time.perf_counter()
        for arguments in batches:
            step(*arguments)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
    print("  seconds for each pass:", " ".join(f"{taken:.2f}" for taken in seconds))
    return NOTES / statistics.median(seconds[WARM_PASSES:])


def against_plain(work: str, batch: int) -> float:
    rates = []
    for name, make in (("plain", plain_step), ("ours", our_step)):
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        rates.append(notes_per_second(make(work), batch, bucketed=name == "plain"))
        gigabytes = torch.cuda.max_memory_allocated() / 2**30
        print(f"{work}, batch {batch}, {name}: {rates[-1]:,.0f} notes/s, {gigabytes:.1f} GB", flush=True)
    return rates[1] / rates[0]


def training() -> None:
    target("training at the paper's batch of 8, ours over plain", against_plain("train", 8), least=2)
    print(f"At a batch of 32: {against_plain('train', 32):.2f} times")


def prediction() -> None:
    target("prediction at the paper's batch of 8, ours over plain", against_plain("predict", 8), least=2)
    print(f"At a batch of 32: {against_plain('predict', 32):.2f} times")


def run_preset(name: str, pretrained: str = PRETRAINED) -> None:
    """An epoch at each level on 64 abstracts, at the preset's own sizes, in fp32 and in bf16."""
    train, dev = (hicu.read_corpus(split("medline-disease", part)).subset(range(64)) for part in ("train", "dev"))
    tree = hicu.load_hierarchy(hierarchy("medline-disease"))
    settings = {"preset": name, "epochs": 1, "level_epochs": 1, "word_vectors": "random", "device": "cuda"}
    if PRESETS[name]["encoder"] == "pretrained":
        settings |= {"pretrained": pretrained, "download": True}
    for precision in ("fp32", "bf16"):
        coder = hicu.train(train, tree, dev=dev, settings=settings | {"precision": precision})
        with tempfile.TemporaryDirectory() as folder:
            coder.save(Path(folder, "model"))
            loaded = hicu.Coder.load(Path(folder, "model"))
        assert loaded.suggest(dev.texts) == coder.suggest(dev.texts), name
    print(f"{name}: trained, saved, loaded and scored the same", flush=True)


def presets() -> None:
    for name in PRESETS:
        run_preset(name)


if __name__ == "__main__":
    print(torch.cuda.get_device_name())
    main(training, prediction, presets)
